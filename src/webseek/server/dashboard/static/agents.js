// Doctor's verdict on each agent of the server's machine. Fixing one edits its files, so only the CLI does that.

import { call } from "./api.js";
import { card, empty, finding, h, heading, notice, pill, put } from "./dom.js";

const BADGES = {
  ok: ["good", "Starts"], // not "Works", since no search is sent
  warn: ["warn", "Needs attention"],
  fail: ["bad", "Broken"],
  not_set_up: ["plain", "Not set up"],
};

export function agents() {
  const output = h(".stack", { "aria-live": "polite" });
  const button = h("button", { onclick: examine }, "Check again");

  async function examine() {
    if (button.ariaBusy === "true") return;
    button.ariaBusy = "true";
    put(output, card(null, null, empty("Checking", "Each agent's entry is started, as the agent would start it.")));
    put(output, await call("GET", "agents").then(verdicts, (error) => notice("bad", error.message)));
    button.ariaBusy = "false";
  }

  examine();
  const title = heading("Agents", "What `webseek doctor` says of the coding agents on this machine. No search is sent.", button);
  return { nodes: [title, output] };
}

const verdicts = ({ search, found, others }) => [
  search.verdict !== "ok" && card("Search", null, finding(search)),
  found.length
    ? h(".agents", null, found.map(agent))
    : card(null, null, empty("No agent was found", "`webseek setup AGENT` sets one up by name.")),
  others.length > 0 && h("small.about", null, `Not found here: ${others.join(", ")}.`),
];

const agent = ({ name, label, state, checks }) =>
  h("section.card", { "data-agent": name }, h("header", null, h("h2", null, label), pill(...BADGES[state])), checks.map(finding));
