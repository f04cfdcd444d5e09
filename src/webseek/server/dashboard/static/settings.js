// Settings. The form is made once, so that a mistake or a half-typed value outlasts a refresh and a visit elsewhere.

import { chainEditor } from "./chain.js";
import { card, h, heading, put } from "./dom.js";
import { boxField, listField, menu, toggle } from "./fields.js";
import { saver } from "./saving.js";

const TEAM_HISTORY = [[null, "Only mine"], [true, "Everyone's"], [false, "Nobody's"]];

export function settings({ refresh, receive }, first) {
  const followers = [];
  const guards = [];
  const form = {
    ...saver(receive),
    refresh,
    state: first,
    /** Call `sync` now and with every new state. Returns a function that calls it again. */
    follow(sync) {
      followers.push(sync);
      sync(form.state);
      return () => sync(form.state);
    },
    /** Warn before the page is left while `unsaved()` holds. */
    guard: (unsaved) => guards.push(unsaved),
  };
  addEventListener("beforeunload", (event) => (form.busy() || guards.some((unsaved) => unsaved())) && event.preventDefault());

  function update(state) {
    form.state = state;
    for (const sync of followers) sync(state);
  }

  const figure = (key, label, hint, placeholder) => boxField(form, key, label, hint, { inputmode: "decimal", placeholder });
  const history = ["history", "Keep recent searches", "Queries and attempts, for the admin alone."];
  const nodes = [
    heading("Settings", "Saved to `config.toml` as you go. Keys, addresses and commands are set only from the command line."),
    card(
      "Search",
      null,
      toggle(form, "enabled", "Web search", "When it is off, agents fall back on their own search, if they have one."),
      toggle(form, "fallback", "Fall back", "Ask the next provider in the chain when one fails, finds nothing or is slow."),
      toggle(form, "keyless", "Keyless services", "Allow public services that need no account to see queries."),
      first.team ? menu(form, ...history, TEAM_HISTORY) : toggle(form, ...history),
    ),
    card("The chain", null, chainEditor(form)),
    card(
      "Limits",
      null,
      figure("timeout", "Search timeout", "Seconds for the whole search.", "automatic"),
      figure("tokens", "Reply size", "Tokens that a model gets unless it asks for more."),
      figure("max_tokens", "Largest reply", "Lower it for a model with a small context."),
      figure("cache_ttl", "Cache lifetime", "Seconds. 0 switches the cache off."),
    ),
    card(
      "Results",
      null,
      listField(form, "allowed_domains", "Allowed domains", "Each with its subdomains. With none, all are allowed.", "Add one, such as docs.python.org"),
      listField(form, "blocked_domains", "Blocked domains", "A block beats an allow. A rule may narrow to a path.", "Add one, such as example.com/ads"),
      boxField(form, "country", "Country", "A code such as de, for providers that take one.", { placeholder: "any" }),
      boxField(form, "language", "Language", "A code such as de or pt-br, for providers that take one.", { placeholder: "any" }),
    ),
    team(form, figure),
    h("small.about", null, `webseek ${first.version} · state in ${first.store}`),
    form.bar,
  ];
  return { nodes, update };
}

function team(form, figure) {
  const members = h("div");
  const node = card("Team", null, members);
  let shown = "";
  form.follow(({ users }) => {
    const names = Object.keys(users);
    node.hidden = !names.length;
    if (shown === (shown = String(names))) return;
    put(members, names.map((name) => figure(`users.${name}.monthly_limit`, name, "Searches and reads a month.", "no limit")));
  });
  return node;
}
