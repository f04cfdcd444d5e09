// The page shell: navigation, theme, signing in, and loading what a view shows.

import { agents } from "./agents.js";
import { call, hasToken, keepToken, SignedOut, takeTokenFromAddress } from "./api.js";
import { card, empty, h, notice, patch, pill, prose, put } from "./dom.js";
import { providers } from "./providers.js";
import { recent } from "./recent.js";
import { search } from "./search.js";
import { settings } from "./settings.js";

// `make` gives a view: its `nodes`, and perhaps `update(state)` and `arrive()`. One that is `kept` is made only once.
const VIEWS = {
  providers: { label: "Providers", make: providers, kept: true },
  search: { label: "Try it", make: search, kept: true },
  recent: { label: "Recent", make: recent },
  agents: { label: "Agents", make: agents },
  settings: { label: "Settings", make: settings, kept: true },
};
const REFRESH_MS = 3000;
const main = document.getElementById("view");
const notices = h(".stack.notices");
const current = () => (Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "providers");
const made = {};
let shown = null; // the name of the view on the page
let latest = 0; // a state that was asked for before another arrived is out of date
let refreshing = 0;
let signedIn = false;

/** Show the current view with the server's state as it is now. */
async function refresh() {
  const mine = ++latest;
  refreshing += 1;
  try {
    const state = await call("GET", "state");
    if (mine === latest) await show(state);
  } catch (error) {
    if (mine === latest) showFailure(error);
  } finally {
    refreshing -= 1;
  }
}

/** Apply the state from a save's reply. */
function receive(state) {
  latest += 1;
  made.settings.update(state);
  show(state).catch(showFailure);
}

async function show(state) {
  const name = current();
  signedIn = true;
  showStatus(state.settings.enabled ? pill("good", "Search is on") : pill("warn", "Search is off"));
  showNotices("warn", warnings(state));
  if (!made[name] || (shown !== name && !VIEWS[name].kept)) made[name] = VIEWS[name].make({ refresh, receive }, state);
  const view = made[name];
  await view.update?.(state);
  if (shown === name || name !== current() || view !== made[name]) return;
  shown = name;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  document.title = `${VIEWS[name].label} · webseek`;
  put(main, notices, view.nodes);
  scrollTo(0, 0);
  view.arrive?.();
}

const showStatus = (status) => patch(document.getElementById("status"), status);

const showNotices = (tone, texts) => patch(notices, texts.map((text) => notice(tone, text)));

function warnings({ store_fault, warnings }) {
  const store = `The store cannot be used: ${store_fault}. Searches go on, but are counted only here.`;
  return store_fault ? [store, ...warnings] : warnings;
}

/** Show an error. A view that is already on the page stays, with whatever was typed into it. */
function showFailure(error) {
  signedIn = !(error instanceof SignedOut);
  showStatus(null);
  if (signedIn && shown === current()) return showNotices("bad", [error.message]);
  shown = null;
  const again = h("button", { onclick: refresh }, "Try again");
  put(main, signedIn ? card(null, null, empty("This page cannot be shown", error.message, again)) : signIn());
  main.querySelector("[autofocus]")?.focus();
}

function signIn() {
  const field = h("input", { type: "password", "aria-label": "Admin token", placeholder: "Admin token", autocomplete: "off", autofocus: true });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(field.value);
    refresh();
  };
  return h(
    "form.card.sign-in",
    { onsubmit },
    h("h1", null, "Sign in"),
    h("p", null, prose("Run `webseek config` on this server, or paste the token from `admin-token` in its webseek folder.")),
    hasToken() && notice("bad", "That is not this server's admin token."),
    h(".row", null, field, h("button.primary", null, "Sign in")),
  );
}

function setUpTheme() {
  const root = document.documentElement;
  root.dataset.theme = localStorage.getItem("webseek-theme") ?? "";
  document.getElementById("theme").addEventListener("click", () => {
    const now = root.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
    localStorage.setItem("webseek-theme", (root.dataset.theme = now === "dark" ? "light" : "dark"));
  });
}

function arrive() {
  takeTokenFromAddress();
  refresh();
}

setUpTheme();
put(
  document.getElementById("nav"),
  Object.entries(VIEWS).map(([name, { label }]) => h("a", { href: `#${name}` }, label)),
);
addEventListener("hashchange", arrive);
const poll = () => signedIn && shown && !refreshing && !document.hidden && refresh();
addEventListener("focus", poll);
setInterval(poll, REFRESH_MS);
arrive();
