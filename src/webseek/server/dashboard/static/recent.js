// Recent searches. The history holds queries and attempts, and never results.

import { call } from "./api.js";
import { timeline } from "./charts.js";
import { ago, card, empty, h, heading, millis, pill, plural, toast } from "./dom.js";

const opened = new Set(); // so that a refresh closes nothing

export async function recent({ team, settings }, { reload }) {
  const searches = await call("GET", "history");
  const kept = settings.history ?? !team;

  async function onclick() {
    await call("POST", "clear").then(
      () => toast("The history and the cache are cleared."),
      (error) => toast(error.message, "bad"),
    );
    reload();
  }

  const off = team ? "The team's searches are not recorded." : "Searches are not recorded.";
  const clear = searches.length > 0 && h("button", { id: "clear", onclick }, "Clear history and cache");
  const none = kept
    ? empty("No searches yet", "Searches from your agents and from the command line show here.", h("a.button", { href: "#search" }, "Try a search"))
    : empty("History is off", "Switch it on to see what is searched for.", h("a.button", { href: "#settings" }, "Open settings"));
  return [
    heading("Recent searches", kept ? "Only the admin sees these. Open one for its attempts." : off, clear),
    searches.length ? h("section.card.flush", null, searches.map(entry)) : card(null, null, none),
  ];
}

function entry({ at, query, user, results, cached, failed, attempts }) {
  const winners = attempts.filter((each) => each.status === "ok").map((each) => each.provider);
  const ms = Math.max(0, ...attempts.map((each) => (each.start_ms ?? 0) + each.ms));
  const facts = [user, ago(at), cached ? "from the cache" : [winners.join(", "), millis(ms)]].flat().filter(Boolean);
  const verdict = failed ? pill("bad", "Failed") : pill(results ? "good" : "plain", plural(results, "result"));
  return h(
    "details.past",
    { open: opened.has(at), ontoggle: ({ target }) => (target.open ? opened.add(at) : opened.delete(at)) },
    h("summary", { id: `search-${at}` }, h("span.query", null, query), h("small", null, facts.join(" · ")), verdict),
    attempts.length ? timeline(attempts) : h("small", null, "No provider was asked."),
  );
}
