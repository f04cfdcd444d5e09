// The chain's part of the settings form: its order, its members, and each one's limits.

import { CROSS, h, icon, once, patch, prose, put } from "./dom.js";
import { box, field, mistakeOf, origin, whenChosen } from "./fields.js";

const ICONS = { up: "M4 10l4-4 4 4", down: "M4 6l4 4 4-4", remove: CROSS };
const LIMITS = [
  ["timeout", "Timeout, s", "default"],
  ["rate", "Requests a second", "default"],
  ["monthly_limit", "Monthly limit", "none"],
];
const isLocked = ({ sources }) => Boolean(sources.chain?.locked);

export function chainEditor(form) {
  const list = h("ol.chain");
  const spare = h(".row.options");
  const order = h("small.order");
  const mistake = mistakeOf(null, "chain");
  const rows = new Map();
  let shown = "";

  async function change(action, name) {
    await form.changeList("The chain", "chain", action, name).then(() => mistake.show(), mistake.show);
    if (document.activeElement === document.body) document.getElementById("undo")?.focus();
  }

  form.follow((state) => {
    const { chain, choices, settings, sources, summary } = state;
    const from = settings.chain.length ? `The chain is set in \`${sources.chain.name}\`, so no other provider joins.` : "The chain is automatic.";
    patch(order, prose(`${from} ${summary.order}`));
    if (shown === (shown = JSON.stringify([chain, choices]))) return;
    const focused = document.activeElement;
    for (const name of chain) if (!rows.has(name)) rows.set(name, row(form, name, change));
    put(list, chain.map((name) => rows.get(name)));
    const add = (name) =>
      h("button", { "aria-label": `Add ${name} to the chain`, disabled: isLocked(state), onclick: once(() => change("add", name)) }, `+ ${name}`);
    put(spare, choices.filter((name) => !chain.includes(name)).map(add));
    focused?.focus();
  });
  return h(".stack", null, preferred(form), order, list, mistake.node, spare);
}

function preferred(form) {
  const control = h("select", { id: "prefer" });
  const mistake = mistakeOf(control, "prefer");
  const hint = "It is asked first. Automatic means your own servers, then your keys, then keyless services.";
  const node = field(form, "prefer", "Preferred provider", hint, control, mistake);
  let saves = 0;
  let shown = "";
  const sync = form.follow((state) => {
    const { chain, choices, settings, sources } = state;
    if (shown !== (shown = String(choices.toSorted()))) {
      put(control, ["", ...choices].map((value) => h("option", { value }, value || "Automatic")));
    }
    if (!saves && !control.dataset.browsing) control.value = settings.chain.length || settings.prefer.length ? chain[0] : "";
    control.disabled = isLocked(state) || Boolean(sources.prefer?.locked && !settings.chain.length);
    patch(node.querySelector(".origin"), prose(origin(sources[settings.chain.length ? "chain" : "prefer"])));
  });
  async function commit() {
    saves += 1;
    await form.changeList("Preferred provider", "chain", control.value ? "prefer" : "automatic", control.value).then(() => mistake.show(), mistake.show);
    saves -= 1;
    sync();
  }
  whenChosen(control, mistake, commit, sync);
  return node;
}

function row(form, name, change) {
  function button(action, label, possible) {
    const node = h("button.icon", { "aria-label": label, title: label }, icon(ICONS[action]));
    node.addEventListener("click", once(() => node.ariaDisabled === "false" && change(action, name)));
    form.follow((state) => (node.ariaDisabled = String(isLocked(state) || !possible(state.chain))));
    return node;
  }

  const mistakes = [];
  function limit([setting, label, placeholder]) {
    const key = `providers.${name}.${setting}`;
    const { control, mistake } = box(form, key, `${name}: ${label}`, { "aria-label": `${name}: ${label}`, inputmode: "decimal", placeholder });
    const from = h("small.origin", { id: `${key}-origin` });
    form.follow(({ sources }) => patch(from, sources[key] && prose(origin(sources[key]))));
    mistake.node.dataset.label = label;
    mistakes.push(mistake.node);
    return h("label", null, h("small", null, label), control, from);
  }

  const verdict = h("small");
  form.follow(({ providers }) => patch(verdict, providers.find((each) => each.name === name)?.verdict));
  return h(
    "li",
    { "data-link": name },
    h(".who", null, h("h3", null, name), verdict),
    h(".limits", null, `providers.${name}.timeout` in form.state.settings && LIMITS.map(limit)),
    h(
      ".moves",
      null,
      button("up", `Move ${name} up`, (chain) => chain[0] !== name),
      button("down", `Move ${name} down`, (chain) => chain.at(-1) !== name),
      button("remove", `Remove ${name} from the chain`, (chain) => chain.length > 1),
    ),
    mistakes,
  );
}
