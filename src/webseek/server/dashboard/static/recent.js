// Recent searches. The history holds queries and attempts, and never results.

import { call } from "./api.js";
import { timeline } from "./charts.js";
import { ago, card, empty, h, heading, millis, notice, pill, plural, redrawn } from "./dom.js";

const opened = new Set(); // so that a refresh closes nothing

export function recent({ refresh }) {
  let cleared = null;
  const view = redrawn(({ kept, words, searches }) => {
    const none = kept
      ? empty("No searches yet", "Searches from your agents and from the command line show here.", h("a.button", { href: "#search" }, "Try a search"))
      : empty("History is off", "Switch it on to see what is searched for.", h("a.button", { href: "#settings" }, "Open settings"));
    return [
      heading("Recent searches", words, h("button", { id: "clear", onclick: clear }, "Clear history and cache")),
      cleared && notice(...cleared),
      searches.length ? h("section.card.flush", null, searches.map(entry)) : card(null, null, none),
    ];
  });

  async function clear() {
    cleared = await call("POST", "clear").then(
      (reply) => ["good", `Cleared the history, and ${plural(reply.cleared, "item")} from the cache.`],
      (error) => ["bad", error.message],
    );
    await refresh();
    view.redraw();
  }

  return { nodes: view.nodes, update: async (state) => view.update({ ...state.history, searches: await call("GET", "history") }) };
}

function entry({ at, query, user, results, cached, failed, attempts, pages, ms }) {
  const winners = attempts.filter((each) => each.status === "ok").map((each) => each.provider);
  const facts = [user, ago(at), cached ? "from the cache" : winners.join(", "), ms !== null && millis(ms)].filter(Boolean);
  const verdict = failed ? pill("bad", "Failed") : pill(results ? "good" : "plain", plural(results, "result"));
  return h(
    "details.past",
    { "data-at": at, open: opened.has(at), ontoggle: ({ target }) => (target.open ? opened.add(at) : opened.delete(at)) },
    h("summary", { id: `search-${at}` }, h("span.query", null, query), h("small", null, facts.join(" · ")), verdict),
    attempts.length ? timeline(attempts, pages, ms) : h("small", null, "No provider was asked."),
  );
}
