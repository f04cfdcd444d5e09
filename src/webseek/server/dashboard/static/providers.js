// The engine's verdict on each provider and reader, their usage, and each client's usage on a team server.

import { call } from "./api.js";
import { daily, meter, sparkline, swatch } from "./charts.js";
import { ago, card, empty, finding, h, heading, millis, number, pill, plural, prose, redrawn, sentence } from "./dom.js";

const TONES = { ready: "good", untried: "plain", not_asked: "plain", failing: "bad", needs_setup: "bad" };
const TESTING = { verdict: "note", message: "Sending one search…" };
const tests = new Map(); // doctor's last check of each provider

export function providers({ refresh }) {
  const view = redrawn((state) => page(state, test));

  async function test(name) {
    if (tests.get(name) === TESTING) return;
    tests.set(name, TESTING);
    view.redraw();
    const check = await call("POST", "test", { provider: name }).catch(({ message }) => ({ verdict: "fail", message }));
    tests.set(name, { ...check, time: new Date().toLocaleTimeString() });
    await refresh();
    view.redraw();
  }

  return view;
}

function page(state, test) {
  const { providers, readers, summary } = state;
  const all = [...providers, ...readers.filter((reader) => !providers.some((each) => each.name === reader.name))];
  const used = all.filter((each) => Object.keys(each.days).length).map((each, index) => ({ ...each, index }));
  const colourOf = (report) => used.findIndex((each) => each.name === report.name); // there are too few for all
  const legend = h(".legend", null, used.map((each) => h("span", null, swatch(each.index), each.name)));
  const start = h("a.button", { href: "#search" }, "Try a search");
  const table = (label, rows) =>
    h(
      "section.card.flush",
      { "aria-label": `${label}s` },
      h(".provider.labels", { "aria-hidden": "true" }, [label, "Health", "Latency", "This month", ""].map((text) => cell(text))),
      rows,
    );
  return [
    heading("Providers", summary.order),
    tiles(summary),
    providers.length
      ? table("Provider", providers.map((each) => row("provider", each, colourOf(each), tester(each, test))))
      : card(null, null, empty("No provider is set up", "Add a key with `webseek keys set NAME`.")),
    table("Reader", readers.map((each) => row("reader", each, colourOf(each)))),
    card("Requests a day", legend, used.length ? daily(used) : empty("No requests yet", "Searches from every agent on this store show here.", start)),
    state.team && team(state),
  ];
}

const cell = (...content) => h("div", null, content);

function tiles({ ready, asked, untried, used, answered, failed, latency_ms }) {
  const tile = (label, value, note) => h(".card.tile", null, h("span", null, label), h("b", null, value), h("small", null, note));
  return h(
    ".tiles",
    null,
    tile("Ready", `${ready} of ${asked}`, untried ? `${untried} not tried yet` : "of those that are asked"),
    tile("Requests this month", number(used), "to search providers"),
    tile("Answered", answered + failed ? `${+((100 * answered) / (answered + failed)).toFixed(1)}%` : "–", plural(failed, "failed attempt")),
    tile("Median latency", latency_ms === null ? "–" : millis(latency_ms), "of the latest replies"),
  );
}

function key(report) {
  if (report.keyless) return "Keyless service";
  if (!report.key_env) return report.recipient;
  return [h("code", null, report.key_env), report.key_set ? " is set" : " is not set"];
}

function tester({ name, paid }, test) {
  const title = paid ? "Sends one real search, which spends quota" : "Sends one real search";
  const props = { id: `test-${name}`, "aria-label": `Test ${name}`, "aria-busy": String(tests.get(name) === TESTING), title };
  const check = tests.get(name);
  return [
    h("button", { ...props, onclick: () => test(name) }, "Test"),
    check && h(".tested", { role: "status" }, finding(check), check.time && h("time", null, `Tested at ${check.time}`)),
  ];
}

function row(kind, report, index, testing) {
  const { name, state, verdict, cause, fix, answered, failed, timings_ms } = report;
  const latency = timings_ms.length ? h("b", null, millis(report.latency_ms)) : `${millis(report.latency_ms)} expected`;
  const share = answered + failed > 0 && h("small", null, `${number(answered)} of ${number(answered + failed)} answered`);
  return h(
    ".provider",
    { [`data-${kind}`]: name },
    cell(h("h3", { title: report.recipient }, swatch(index), name), h("small", null, key(report))),
    cell(pill(TONES[state] ?? "warn", verdict), share),
    h(".latency", null, timings_ms.length > 1 && sparkline(timings_ms, index), h("span", null, latency)),
    meter(report.used, report.monthly_limit),
    cause && h("p.cause", null, prose(`${sentence(cause)} ${fix}`.trim())),
    testing,
  );
}

function team({ users, settings }) {
  const member = ([name, { used, last_at }]) =>
    h(
      ".member",
      { "data-user": name },
      cell(h("h3", null, name), h("small", null, last_at ? `Last call ${ago(last_at)}` : "No calls yet")),
      meter(used, settings[`users.${name}.monthly_limit`]),
    );
  const members = Object.entries(users).map(member);
  const none = empty("There are no clients", "Every search is refused until the tokens file has a `NAME:TOKEN` line.");
  return card("Team", h("small", null, "Calls this month"), members.length ? h(".members", null, members) : none);
}
