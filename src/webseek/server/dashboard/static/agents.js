// Which agents on the server's machine are set up. Changing that edits their files, so it is left to the command.

import { call } from "./api.js";
import { h, heading, pill, prose } from "./dom.js";

export async function agents() {
  const known = await call("GET", "agents");
  known.sort((a, b) => b.set_up - a.set_up || b.found - a.found);
  return [
    heading("Agents", "The coding agents on this machine. `webseek setup` gives search to all that it finds."),
    h(".agents", null, known.map(agent)),
  ];
}

function agent({ name, label, found, set_up }) {
  let [badge, next] = [pill("plain", "Not found"), `Once it is installed, run \`webseek setup ${name}\``];
  if (found) [badge, next] = [pill("warn", "Not set up"), `Run \`webseek setup ${name}\``];
  if (set_up) [badge, next] = [pill("good", "Set up"), "Check it with `webseek doctor`"];
  return h("section.card", { "data-agent": name }, h("header", null, h("h2", null, label), badge), h("small", null, prose(next)));
}
