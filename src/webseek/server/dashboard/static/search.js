// Try it: one search, with its results, the text that a model gets, and its attempts.

import { call } from "./api.js";
import { timeline } from "./charts.js";
import { card, empty, h, heading, notice, number, plural, put } from "./dom.js";

const PERIODS = [["", "Any time"], ...["day", "week", "month", "year"].map((each) => [each, `Past ${each}`])];
let last = null; // kept while other views are shown

export function search(state) {
  const output = h(".stack", { "aria-live": "polite" }, last ? answer(last.reply) : invitation());
  const button = h("button.primary", null, "Search");
  const typed = last?.typed ?? {};
  const select = (name, label, options) =>
    h("select", { name, "aria-label": label }, options.map(([value, text]) => h("option", { value, selected: typed[name] === value }, text)));

  async function onsubmit(event) {
    event.preventDefault();
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    const fields = Object.fromEntries(new FormData(event.target));
    try {
      last = { typed: fields, reply: await call("POST", "search", fields) };
      put(output, answer(last.reply));
    } catch (error) {
      put(output, notice("bad", error.message));
    }
    button.ariaBusy = "false";
  }

  const query = { name: "query", type: "search", "aria-label": "Query", placeholder: "Search as an agent would" };
  const domains = { name: "allowed_domains", "aria-label": "Only these domains", placeholder: "Only these domains" };
  const form = h(
    "form.card.ask",
    { onsubmit },
    h(".row", null, h("input", { ...query, value: typed.query, required: true, autofocus: true }), button),
    h(
      ".row.options",
      null,
      select("provider", "Provider", [["", "The whole chain"], ...state.choices.map((name) => [name, name])]),
      select("since", "Age", PERIODS),
      h("input", { ...domains, value: typed.allowed_domains }),
      h("label", null, h("input", { type: "checkbox", name: "read", checked: Boolean(typed.read) }), "Read the top pages"),
    ),
  );
  return [heading("Try it", "A real search through the chain, past the cache."), form, output];
}

const invitation = () =>
  card(null, null, empty("Nothing searched yet", "You will see the results, each attempt, and the exact text that a model gets."));

function answer({ outcome, text, tokens }) {
  const nothing = outcome.error
    ? empty("No results", "The attempts above say what went wrong.")
    : empty("Nothing found", "The search worked. Try other words or fewer filters.");
  return [
    outcome.error && notice("bad", outcome.error),
    outcome.notes.map((note) => notice("warn", note)),
    card("Attempts", null, timeline(outcome.attempts)),
    h(
      ".halves",
      null,
      card(
        "Results",
        h("small", null, plural(outcome.results.length, "page")),
        outcome.answer && h(".answer", null, h("small", null, "A model's answer"), h("p", null, outcome.answer)),
        outcome.results.length ? h("ol.results", null, outcome.results.map(result)) : nothing,
      ),
      card("What the model gets", h("small", null, `about ${number(tokens)} tokens`), h("pre", { id: "model-text", tabindex: 0 }, text)),
    ),
  ];
}

function result({ title, url, snippet, published, provider }) {
  const link = /^https?:\/\//.test(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, title) : title;
  const source = [url, published, provider].filter(Boolean).join(" · ");
  return h("li", null, h("h3", null, link), h("small", null, source), h("p", null, snippet));
}
