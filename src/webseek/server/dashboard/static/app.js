// The frame: navigation, theme, signing in, and loading what a view shows.

import { agents } from "./agents.js";
import { call, hasToken, keepToken, SignedOut, takeTokenFromAddress } from "./api.js";
import { card, empty, h, notice, pill, prose, put } from "./dom.js";
import { providers } from "./providers.js";
import { recent } from "./recent.js";
import { search } from "./search.js";
import { settings } from "./settings.js";

const VIEWS = {
  providers: { label: "Providers", draw: providers, live: true },
  search: { label: "Try it", draw: search },
  recent: { label: "Recent", draw: recent, live: true },
  agents: { label: "Agents", draw: agents },
  settings: { label: "Settings", draw: settings },
};
const REFRESH_MS = 10000;
const main = document.getElementById("view");
const current = () => (Object.hasOwn(VIEWS, location.hash.slice(1)) ? location.hash.slice(1) : "providers");
let turn = 0;
let signedIn = false;

async function show() {
  const mine = ++turn;
  const name = current();
  let content;
  try {
    const state = await call("GET", "state");
    content = [warnings(state), await VIEWS[name].draw(state, { reload: show, showStatus })];
    signedIn = true;
    showStatus(state);
  } catch (error) {
    signedIn = !(error instanceof SignedOut);
    content = signedIn ? failure(error) : signIn();
    showStatus(null);
  }
  if (mine !== turn) return;
  const focused = document.activeElement?.id;
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#${name}` ? "page" : null;
  document.title = `${VIEWS[name].label} · webseek`;
  put(main, content);
  (main.querySelector("[autofocus]") ?? document.getElementById(focused))?.focus({ preventScroll: true });
}

function showStatus(state) {
  const status = state && (state.settings.enabled ? pill("good", "Search is on") : pill("warn", "Search is off"));
  put(document.getElementById("status"), status);
}

function warnings({ store_fault, notes }) {
  const store = store_fault && `The store cannot be used: ${store_fault}. Searches go on, but are counted only here.`;
  return [store, ...notes].filter(Boolean).map((text) => notice("warn", text));
}

const failure = (error) =>
  card(null, null, empty("This page cannot be shown", error.message, h("button", { onclick: show }, "Try again")));

function signIn() {
  const field = h("input", { type: "password", "aria-label": "Admin token", autocomplete: "off", autofocus: true });
  const onsubmit = (event) => {
    event.preventDefault();
    keepToken(field.value);
    show();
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
  show();
}

setUpTheme();
put(
  document.getElementById("nav"),
  Object.entries(VIEWS).map(([name, { label }]) => h("a", { href: `#${name}` }, label)),
);
addEventListener("hashchange", arrive);
setInterval(() => signedIn && VIEWS[current()].live && !document.hidden && show(), REFRESH_MS);
arrive();
