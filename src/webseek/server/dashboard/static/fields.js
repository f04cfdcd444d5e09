// The controls of the settings form. Each is made once, and `sync`s with the server's state unless it is being edited.

import { CROSS, h, icon, once, patch, prose, put } from "./dom.js";

const text = (value) => String(value ?? "");

/** Where a value comes from. */
export function origin(source) {
  if (!source) return "Default";
  if (source.limit) return `Partly off: \`${source.name}\` ${source.limit}. Switch it on to override that`;
  return source.locked ? `Set by \`${source.name}\`, which overrides the file` : `From \`${source.name}\``;
}

/** A control's error message. It stays until `show` is called without one. */
export function mistakeOf(control, id) {
  const node = h("p.mistake", { id: `${id}-mistake`, role: "alert" });
  control?.setAttribute("aria-describedby", `${id}-hint ${id}-origin ${node.id}`);
  function show(error) {
    put(node, error && prose(error.message));
    if (control) control.ariaInvalid = String(Boolean(error));
  }
  return { node, show };
}

/** A control beside its label, hint and source, above its error message. */
export function field(form, key, label, hint, control, mistake) {
  const from = h("small.origin", { id: `${key}-origin` });
  const words = h("div", null, h("label", { for: key }, label), from, h("small", { id: `${key}-hint` }, prose(hint)));
  form.follow(({ sources }) => patch(from, prose(origin(sources[key]))));
  return h(".field", { "data-key": key }, words, control, mistake.node);
}

/** Call `commit` when a choice is made. Arrow keys in a closed menu fire `change` on each step, which is not a choice. */
export function whenChosen(control, mistake, commit, restore) {
  let keyIsDown = false;
  function settle(then) {
    delete control.dataset.browsing;
    mistake.show();
    then();
  }
  for (const type of ["keydown", "keypress"]) {
    control.addEventListener(type, () => {
      keyIsDown = control instanceof HTMLSelectElement;
      setTimeout(() => (keyIsDown = false));
    });
  }
  control.addEventListener("change", () => {
    if (!keyIsDown) return settle(commit);
    control.dataset.browsing = "true";
    mistake.show({ message: "Not saved yet. Press Enter to choose this, or Escape to go back." });
  });
  control.addEventListener("keydown", (event) => {
    if (!control.dataset.browsing || !["Enter", "Escape"].includes(event.key)) return;
    event.preventDefault();
    settle(event.key === "Enter" ? commit : restore);
  });
  control.addEventListener("blur", () => control.dataset.browsing && settle(restore));
}

/** A switch or a menu, which shows the saved value again when a change is refused. */
function choice(form, key, label, hint, control, read, write) {
  const mistake = mistakeOf(control, key);
  let saves = 0;
  const sync = form.follow(({ settings, sources }) => {
    if (!saves && !control.dataset.browsing) write(settings[key], sources[key]);
    control.disabled = Boolean(sources[key]?.locked);
  });
  async function commit() {
    const values = { [key]: read() };
    saves += 1;
    await form.set(label, () => ({ values })).then(() => mistake.show(), mistake.show);
    saves -= 1;
    sync();
  }
  whenChosen(control, mistake, commit, sync);
  return field(form, key, label, hint, control, mistake);
}

export function toggle(form, key, label, hint) {
  const control = h("input.switch", { id: key, type: "checkbox", role: "switch" });
  function write(value, source) {
    control.indeterminate = Boolean(source?.limit);
    control.checked = !control.indeterminate && (value ?? true);
  }
  return choice(form, key, label, hint, control, () => control.checked, write);
}

/** `options` are pairs of a value and its label. */
export function menu(form, key, label, hint, options) {
  const control = h("select", { id: key }, options.map(([, words]) => h("option", null, words)));
  const write = (value) => (control.selectedIndex = options.findIndex(([each]) => each === value));
  return choice(form, key, label, hint, control, () => options[control.selectedIndex][0], write);
}

/** Call `commit` on Enter, and on leaving the control unless what it holds was refused already. Escape calls `drop`. */
function whenEntered(control, commit, drop) {
  let tried = null;
  let busy = false;
  async function enter(byKey) {
    if (busy && tried === control.value) return;
    [tried, busy] = [control.value, true];
    await commit(tried, byKey);
    busy = false;
  }
  control.addEventListener("input", () => (tried = null));
  control.addEventListener("blur", () => tried !== control.value && document.hasFocus() && enter());
  control.addEventListener("keydown", ({ key }) => (key === "Enter" ? enter(true) : key === "Escape" && drop()));
}

/** A text box. An empty one takes its key out of the file. The server does all the checking. */
export function box(form, key, label, props) {
  const control = h("input", { id: key, spellcheck: "false", autocomplete: "off", ...props });
  const mistake = mistakeOf(control, key);
  let seen = null; // the saved value that the text started from
  let saves = 0;
  const edited = () => control.value !== text(seen);
  const reset = () => (control.value = text((seen = form.state.settings[key] ?? null)));
  form.follow(({ sources }) => {
    if (!edited() && !saves) reset();
    control.disabled = Boolean(sources[key]?.locked);
  });
  form.guard(() => key in form.state.settings && edited());

  async function commit(typed, byKey) {
    const mayCorrectFile = byKey && form.state.outdated; // the box then shows the last good value, not the file's
    if (!edited() && !saves && !mayCorrectFile) return mistake.show();
    saves += 1;
    try {
      await form.set(label, () => ({ values: { [key]: typed.trim() || null }, seen: { [key]: seen } }));
      mistake.show();
      if (control.value === typed) reset();
    } catch (error) {
      if (error.status !== 409) return mistake.show(error);
      await form.refresh();
      mistake.show({ message: `${error.message} Press Enter to replace that, or Escape to keep it.` });
    } finally {
      saves -= 1;
    }
    seen = form.state.settings[key] ?? null;
  }

  whenEntered(control, commit, () => {
    reset();
    mistake.show();
  });
  return { control, mistake };
}

export function boxField(form, key, label, hint, props) {
  const { control, mistake } = box(form, key, label, props);
  return field(form, key, label, hint, control, mistake);
}

/** A list whose items are added and removed one at a time, so that those added elsewhere stay. */
export function listField(form, key, label, hint, placeholder) {
  const control = h("input", { id: key, placeholder, spellcheck: "false", autocomplete: "off" });
  const mistake = mistakeOf(control, key);
  const items = h("ul.chips");
  let shown = "";

  function chip(item, locked) {
    async function remove() {
      await form.changeList(label, key, "remove", item).then(() => control.value || mistake.show(), mistake.show);
      if (document.activeElement === document.body) control.focus();
    }
    const button = h("button.icon", { "aria-label": `Remove ${item} from ${label}`, onclick: once(remove) }, icon(CROSS));
    return h("li", null, item, !locked && button);
  }

  form.follow(({ settings, sources }) => {
    control.disabled = Boolean(sources[key]?.locked);
    if (shown !== (shown = JSON.stringify(settings[key]))) put(items, settings[key].map((item) => chip(item, control.disabled)));
  });
  form.guard(() => control.value.trim() !== "");

  /** Add the typed item. The box is cleared at once, and refilled if the item is rejected. */
  async function commit(typed) {
    if (!typed.trim()) return mistake.show();
    control.value = "";
    try {
      await form.changeList(label, key, "add", typed);
      if (!control.value) mistake.show();
    } catch (error) {
      control.value = `${typed} ${control.value}`.trim();
      mistake.show(error);
    }
  }

  whenEntered(control, commit, () => {
    control.value = "";
    mistake.show();
  });
  return field(form, key, label, hint, h(".list", null, control, items), mistake);
}
