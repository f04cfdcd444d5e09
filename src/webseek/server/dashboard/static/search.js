// Try it: one search or read, with its timeline and the text that a model gets. A call goes on while other views show.

import { call } from "./api.js";
import { timeline } from "./charts.js";
import { card, empty, h, heading, millis, notice, number, plural, prose, put } from "./dom.js";

const PERIODS = [["", "Any time"], ...["day", "week", "month", "year"].map((each) => [each, `Past ${each}`])];
const options = (pairs) => pairs.map(([value, text]) => h("option", { value }, text));
const input = (name, label, props) => h("input", { name, "aria-label": label, placeholder: label, ...props });

export function search() {
  const provider = h("select", { name: "provider", "aria-label": "Provider" });
  const results = (reply) => searched(reply, readResult);
  const searching = tool(
    "search",
    "search",
    "Search",
    input("query", "Query", { type: "search", placeholder: "Search as an agent would", required: true }),
    [
      provider,
      h("select", { name: "since", "aria-label": "Age" }, options(PERIODS)),
      input("allowed_domains", "Only these domains"),
      h("label", null, h("input", { type: "checkbox", name: "read" }), "Read the top pages"),
    ],
    results,
  );
  const onSite = tool(
    "site",
    "search",
    "Search",
    input("query", "Question for the site", { type: "search", required: true }),
    [
      input("allowed_domains", "Site", { placeholder: "Site or repository: docs.python.org/3", required: true }),
      h("small", null, "The site itself is searched, beside the providers."),
    ],
    results,
  );
  const whichProject = h("small");
  const inPackage = tool(
    "package",
    "search",
    "Search",
    input("query", "Question for the package", { type: "search", required: true }),
    [input("package", "Package", { placeholder: "Package: httpx, httpx@0.27 or httpx@..latest", required: true }), whichProject],
    results,
  );
  const reading = tool(
    "read",
    "read",
    "Read",
    input("url", "Address", { type: "search", placeholder: "https://example.com/page#section", required: true }),
    [input("about", "Only what answers this question"), input("find", "Only places with this text")],
    read,
  );
  const tools = new Map([
    [searching, "Search the web"],
    [onSite, "Search a site"],
    [inPackage, "Search a package"],
    [reading, "Read an address"],
  ]);
  const tabs = new Map([...tools].map(([each, label]) => [each, h("button", { onclick: () => choose(each) }, label)]));
  let chosen = searching;

  function choose(wanted) {
    chosen = wanted;
    for (const [each, tab] of tabs) {
      tab.ariaPressed = String(each === chosen);
      each.node.hidden = each !== chosen;
    }
    chosen.field.focus({ preventScroll: true });
  }

  function readResult(url) {
    choose(reading);
    reading.form.reset();
    reading.field.value = url;
    reading.form.requestSubmit();
    scrollTo(0, 0);
  }

  function update({ choices, project }) {
    const where = project
      ? `From the project in \`${project}\`, where this server was started.`
      : "A team's server reads no project. Run `webseek config` in yours, on your own machine.";
    put(whichProject, prose(where));
    for (const control of inPackage.form.elements) control.disabled = !project;
    if (String([...provider.options].map((each) => each.value)) === String(["", ...choices])) return;
    const before = provider.value;
    put(provider, options([["", "The whole chain"], ...choices.map((name) => [name, name])]));
    provider.value = choices.includes(before) ? before : "";
  }

  const title = heading("Try it", "A real call, as an agent makes it, past the cache.", h(".tabs", null, [...tabs.values()]));
  return { nodes: [title, ...[...tools.keys()].map((each) => each.node)], update, arrive: () => choose(chosen) };
}

/** A form, and under it the answer to its latest call. */
function tool(name, route, verb, field, extras, draw) {
  const invitation = empty("Nothing tried yet", "You will see each step of the call, and the exact text that a model gets.");
  const output = h(".stack", { "aria-live": "polite" }, card(null, null, invitation));
  const button = h("button.primary", null, verb);
  let latest = 0;

  async function send(fields) {
    const mine = ++latest;
    button.ariaBusy = "true";
    put(output, card(null, null, empty(`${verb}ing…`, "")));
    const again = (more) => send({ ...fields, ...more });
    const content = await call("POST", route, fields).then((reply) => draw(reply, again), (error) => notice("bad", error.message));
    if (mine !== latest) return;
    put(output, content);
    button.ariaBusy = "false";
  }

  let sent = "";
  function onsubmit(event) {
    event.preventDefault();
    const fields = Object.fromEntries(new FormData(form));
    if (button.ariaBusy === "true" && sent === JSON.stringify(fields)) return;
    sent = JSON.stringify(fields);
    send(fields);
  }

  const form = h("form.card.ask", { onsubmit }, h(".row", null, field, button), h(".row.options", null, extras));
  return { node: h(".stack", { id: name + "-tool" }, form, output), form, field };
}

const steps = (attempts, pages, ms) => card("Timeline", h("small", null, `${millis(ms)} in all`), timeline(attempts, pages, ms));
const modelText = (text, tokens, more) =>
  card("What the model gets", h("small", null, `about ${number(tokens)} tokens`), h("pre", { tabindex: 0 }, text), more);

function searched({ outcome, text, tokens, ms }, onRead) {
  const nothing = outcome.error
    ? empty("No results", "The timeline says what went wrong.")
    : empty("Nothing found", "The search worked. Try other words or fewer filters.");
  return [
    outcome.error && notice("bad", outcome.error),
    outcome.notes.map((note) => notice("warn", note)),
    steps(outcome.attempts, outcome.pages, ms),
    h(
      ".halves",
      null,
      card(
        "Results",
        h("small", null, plural(outcome.results.length, "result")),
        outcome.answer && h(".answer", null, h("small", null, "A model's answer"), h("p", null, outcome.answer)),
        outcome.results.length ? h("ol.results", null, outcome.results.map((each) => result(each, onRead))) : nothing,
      ),
      modelText(text, tokens),
    ),
  ];
}

function result({ title, url, snippet, published, provider, package: from }, onRead) {
  const link = /^https?:\/\//.test(url) ? h("a", { href: url, target: "_blank", rel: "noreferrer" }, title) : title;
  const source = [url, published, from ?? provider].filter(Boolean).join(" · ");
  const button = h("button.link", { "aria-label": `Read ${url}`, onclick: () => onRead(url) }, "Read");
  return h("li", null, h("h3", null, link), h("small", null, source, " · ", button), h("p", null, snippet));
}

function read({ page, failed_readers, text, tokens, ms }, again) {
  const step = { url: page.url, status: page.kind ?? "ok", reader: page.reader, ms, failed_readers };
  const more = page.next_offset !== null && h("button.more", { onclick: () => again({ offset: page.next_offset }) }, "Read on");
  return [page.error && notice("bad", page.error), steps([], [step], ms), modelText(text, tokens, more)];
}
