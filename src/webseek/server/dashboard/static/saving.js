// The save queue, with confirmation prompts and undo.

import { call } from "./api.js";
import { CROSS, h, icon, once, prose, put } from "./dom.js";

/** `receive` is given the state after each reply. */
export function saver(receive) {
  const bar = h("div", { id: "saved", role: "status" });
  let queue = Promise.resolve();
  let pending = 0;
  let last = null; // the last change that was saved, with what undoes it

  /** Undo is hidden beside an error, where it would seem to apply to the rejected value, until that is closed. */
  function say(tone, text) {
    const refused = tone === "bad";
    const undoButton = last && !refused && h("button", { id: "undo", onclick: once(undo) }, `Undo the change to ${last.label}`);
    const dismiss = () => (refused && last ? say("plain", `Saved earlier: ${last.label}.`) : put(bar));
    const close = h("button.icon", { "aria-label": "Close this message", onclick: once(dismiss) }, icon(CROSS));
    put(bar, h(`div.${tone}`, null, h("p", null, prose(text)), undoButton, close));
  }

  const saySaving = () => put(bar, h(".plain", null, h("p", null, "Saving…")));

  /** `body` is called when its turn comes, and so sees the saves before it. */
  function save(label, method, name, body) {
    pending += 1;
    saySaving();
    const saved = queue.then(() => attempt(label, method, name, body())).finally(() => (pending -= 1));
    queue = saved.catch(() => say("bad", `${label} was not saved.`));
    return saved;
  }

  async function attempt(label, method, name, body) {
    saySaving();
    const { result, state } = await call(method, name, body);
    receive(state);
    if (result.questions.length) put(bar);
    if (result.questions.length && (await ask(result.questions))) {
      return attempt(label, method, name, { ...body, agreed: result.questions });
    }
    if (!result.saved) return say("plain", "Nothing was changed.");
    last = result.undo && !body.undoes ? { label, change: result.undo } : null;
    const words = [`${body.undoes ? "Undone" : "Saved"}: ${label}.`, ...result.effects, ...result.warnings];
    say(result.warnings.length ? "warn" : "good", words.join(" "));
  }

  function undo() {
    const { label, change } = last;
    const refused = (error) => queue.then(() => say("bad", error.message));
    save(label, "PATCH", "settings", () => change).catch(refused);
  }

  return {
    bar,
    busy: () => pending > 0,
    set: (label, change) => save(label, "PATCH", "settings", change),
    changeList: (label, key, action, item) => save(label, "POST", "list", () => ({ key, action, item })),
  };
}

/** A confirmation dialog. The safe answer has the focus, so that a stray Enter or Escape changes nothing. */
function ask(questions) {
  const answer = (value) => () => dialog.close(value);
  const dialog = h(
    "dialog.card",
    { "aria-labelledby": "question" },
    h("h2", { id: "question" }, "Save this change?"),
    questions.map((text) => h("p", null, prose(text))),
    h(".row", null, h("button", { autofocus: true, onclick: answer("") }, "Cancel"), h("button.primary", { onclick: answer("yes") }, "Save")),
  );
  document.body.append(dialog);
  dialog.showModal();
  return new Promise((resolve) =>
    dialog.addEventListener("close", () => {
      dialog.remove();
      resolve(dialog.returnValue === "yes");
    }),
  );
}
