// Settings. Each change is saved to config.toml as it is made.

import { call } from "./api.js";
import { card, h, heading, icon, prose, put, toast } from "./dom.js";

const ICONS = { up: "M4 10l4-4 4 4", down: "M4 6l4 4 4-4", remove: "M4.5 4.5l7 7m0-7l-7 7" };
const PROVIDER_LIMITS = [
  ["timeout", "Timeout, s", "usual"],
  ["rate", "Requests a second", "usual"],
  ["monthly_limit", "Monthly limit", "none"],
];

export function settings(first, { showStatus }) {
  let state = first;
  let saving = Promise.resolve();
  const order = h(".stack");
  const isLocked = (key) => key in state.overridden;

  /** Saves run one after another, so that quick changes land in the order they were made. */
  function save(changes) {
    const attempt = async () => {
      const before = state;
      try {
        state = await call("PATCH", "settings", changes);
      } catch (error) {
        toast(error.message, "bad");
        return false;
      }
      toast("Saved. The next search uses it.");
      showStatus(state);
      const shape = ({ chain, choices, settings }) => JSON.stringify([chain, choices, settings.chain, settings.prefer]);
      if (shape(before) !== shape(state)) drawOrder();
      return true;
    };
    return (saving = saving.then(attempt));
  }

  function field(key, label, hint, control) {
    const text = isLocked(key) ? `Set by \`${state.overridden[key]}\`, which overrides the file.` : hint;
    control.setAttribute("aria-describedby", `${key}-hint`);
    const words = h("div", null, h("label", { for: key }, label), h("small", { id: `${key}-hint` }, prose(text)));
    return h(".field", null, words, control);
  }

  function toggle(key, label, hint, usual) {
    const onchange = async ({ target }) => {
      if (!(await save({ [key]: target.checked }))) target.checked = !target.checked;
    };
    const props = { id: key, type: "checkbox", role: "switch", checked: state.settings[key] ?? usual, onchange };
    return field(key, label, hint, h("input.switch", { ...props, disabled: isLocked(key) }));
  }

  /** An empty box restores the default. The server does all the checking. */
  function box(key, props, tag = "input") {
    const listed = Array.isArray(state.settings[key]);
    const shown = () => (listed ? state.settings[key].join("\n") : String(state.settings[key] ?? ""));
    const onchange = async ({ target }) => {
      const typed = target.value;
      const value = listed ? typed.split(/[\s,]+/).filter(Boolean) : typed.trim();
      const saved = await save({ [key]: value.length ? value : null });
      target.ariaInvalid = String(!saved);
      if (saved && target.value === typed) target.value = shown();
    };
    const control = h(tag, { id: key, disabled: isLocked(key), spellcheck: "false", onchange, ...props });
    control.value = shown();
    return control;
  }

  const figure = (key, label, hint, placeholder) => field(key, label, hint, box(key, { inputmode: "decimal", placeholder }));
  const domains = (key, label, hint, placeholder) => field(key, label, hint, box(key, { rows: 3, placeholder }, "textarea"));

  function preferred() {
    const { chain, settings } = state;
    const onchange = ({ target: { value } }) => {
      if (!value) save({ chain: null, prefer: null });
      else save(settings.chain.length ? { chain: [value, ...chain.filter((name) => name !== value)] } : { prefer: [value] });
    };
    const chosen = settings.chain.length || settings.prefer.length ? chain[0] : "";
    const options = ["", ...state.choices].map((value) => h("option", { value, selected: value === chosen }, value || "Automatic"));
    const key = isLocked("chain") ? "chain" : "prefer";
    const hint = "Automatic resets the order: your own servers, then your keys, then keyless services.";
    return field(key, "Preferred provider", hint, h("select", { id: key, onchange, disabled: isLocked(key) }, options));
  }

  function link(name, at, chain) {
    const others = chain.filter((each) => each !== name);
    const button = (kind, label, changed, possible) => {
      const usable = possible && !isLocked("chain");
      const props = { id: `${kind}-${name}`, "aria-label": label, title: label, "aria-disabled": String(!usable) };
      return h("button.icon", { ...props, onclick: () => usable && save({ chain: changed }) }, icon(ICONS[kind]));
    };
    const limit = ([key, label, placeholder]) =>
      h("label", null, h("small", null, label), box(`providers.${name}.${key}`, { "aria-label": `${name}: ${label}`, inputmode: "decimal", placeholder }));
    return h(
      "li",
      null,
      h("h3", null, name),
      h(".limits", null, `providers.${name}.timeout` in state.settings && PROVIDER_LIMITS.map(limit)),
      h(
        ".moves",
        null,
        button("up", `Move ${name} up`, others.toSpliced(at - 1, 0, name), at > 0),
        button("down", `Move ${name} down`, others.toSpliced(at + 1, 0, name), at < others.length),
        button("remove", `Remove ${name} from the chain`, others, others.length > 0),
      ),
    );
  }

  function drawOrder() {
    const focused = document.activeElement.id;
    const { chain } = state;
    const add = (name) => h("button", { "aria-label": `Add ${name} to the chain`, disabled: isLocked("chain"), onclick: () => save({ chain: [...chain, name] }) }, `Add ${name}`);
    const spare = state.choices.filter((name) => !chain.includes(name));
    put(order, preferred(), h("ol.chain", null, chain.map(link)), spare.length > 0 && h(".row.options", null, spare.map(add)));
    document.getElementById(focused)?.focus();
  }

  drawOrder();
  const userLimit = (name) => figure(`users.${name}.monthly_limit`, name, "Searches and reads a month.", "no limit");
  return [
    heading("Settings", "Saved to `config.toml` as you go. Keys, addresses and commands are set only from the command line."),
    card(
      "Search",
      null,
      toggle("enabled", "Web search", "When it is off, agents fall back on their own search, if they have one."),
      toggle("fallback", "Fall back", "Ask the next provider when one fails, finds nothing or is slow."),
      toggle("keyless", "Keyless services", "Allow public services that need no account to see queries."),
      toggle("history", "Keep recent searches", "Queries and attempts, for the admin alone.", !state.team),
    ),
    card("The chain", null, order),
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
      domains("allowed_domains", "Allowed domains", "One a line, with its subdomains. Empty allows all.", "docs.python.org"),
      domains("blocked_domains", "Blocked domains", "A block beats an allow. A rule may narrow to a path.", "example.com/ads"),
      field("country", "Country", "A two-letter code, such as de.", box("country", { placeholder: "any" })),
      field("language", "Language", "A code such as de or pt-br.", box("language", { placeholder: "any" })),
    ),
    Object.keys(state.users).length > 0 && card("Team", null, Object.keys(state.users).map(userLimit)),
    h("small.about", null, `webseek ${state.version} · state in ${state.store}`),
  ];
}
