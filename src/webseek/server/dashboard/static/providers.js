// Health, latency and usage of each provider, and each token's usage on a team server.

import { call } from "./api.js";
import { daily, meter, sparkline, statusName, swatch } from "./charts.js";
import { ago, card, duration, empty, h, heading, millis, number, pill, plural, prose, sum, toast } from "./dom.js";

const PROBE = "python documentation";
const testing = new Set();

export function providers(state, { reload }) {
  const reports = state.providers;
  const title = heading("Providers", "Asked in this order. The next one starts when one fails or is slower than usual.");
  if (!reports.length) {
    return [title, card(null, null, empty("No provider is set up", "Add a key with `webseek keys set NAME`."))];
  }
  const legend = h(".legend", null, reports.map((each, index) => h("span", null, swatch(index), each.name)));
  const used = reports.some((each) => Object.keys(each.days).length);
  const start = h("a.button", { href: "#search" }, "Try a search");
  const columns = h(".provider.labels", { "aria-hidden": "true" }, ["Provider", "Health", "Latency", "This month", ""].map((label) => cell(label)));
  return [
    title,
    tiles(reports),
    h("section.card.flush", { "aria-label": "The chain" }, columns, reports.map((each, at) => row(each, at, reload))),
    card("Requests a day", used && legend, used ? daily(reports) : empty("No requests yet", "Searches from every agent on this store show here.", start)),
    state.team && team(state),
  ];
}

const cell = (...content) => h("div", null, content);
const spent = (report) => report.monthly_limit !== null && (report.used ?? Infinity) >= report.monthly_limit;
const answers = (report) => (report.statuses.ok ?? 0) + (report.statuses.empty ?? 0);
const finished = (report) => sum(Object.values(report.statuses)) - (report.statuses.cancelled ?? 0);

function tiles(reports) {
  const chain = reports.filter((each) => each.in_chain);
  const ready = chain.filter((each) => !each.problem && !each.resting_seconds && !spent(each));
  const timings = reports.flatMap((each) => each.timings_ms).sort((a, b) => a - b);
  const [answered, ended] = [answers, finished].map((figure) => sum(reports.map(figure)));
  const tile = (label, value, note) => h(".card.tile", null, h("span", null, label), h("b", null, value), h("small", null, note));
  return h(
    ".tiles",
    null,
    tile("Ready", `${ready.length} of ${chain.length}`, ready.length ? `${ready[0].name} goes first` : "See the causes below"),
    tile("Requests this month", number(sum(reports.map((each) => each.used ?? 0))), `across ${plural(reports.length, "provider")}`),
    tile("Answered", ended ? `${+((100 * answered) / ended).toFixed(1)}%` : "–", plural(ended - answered, "failed attempt")),
    tile("Median latency", timings.length ? millis(timings[timings.length >> 1]) : "–", "of the latest replies"),
  );
}

function health(report) {
  if (report.problem) return [pill("bad", "Needs setup"), `It ${report.problem}.`];
  if (spent(report)) return [pill("warn", "Limit reached"), "Skipped until next month."];
  if (report.resting_seconds) return [pill("warn", `Resting for ${duration(report.resting_seconds)}`), report.rest_cause];
  if (!report.in_chain) return [pill("plain", "Not in the chain"), "Add it under Settings."];
  if (!finished(report)) return [pill("plain", "Ready"), "Not tried this month"];
  const share = answers(report) / finished(report);
  return [share < 0.5 ? pill("warn", "Often failing") : pill("good", "Healthy"), `${Math.round(100 * share)}% answered`];
}

function key(report) {
  if (report.keyless) return "Keyless service";
  if (!report.key_env) return report.recipient;
  return [h("code", null, report.key_env), report.key_set ? " is set" : " is not set"];
}

function row(report, index, reload) {
  const [badge, why] = health(report);
  const busy = testing.has(report.name);
  const label = `Test ${report.name}`;
  const test = { id: `test-${report.name}`, "aria-label": label, "aria-busy": String(busy), title: "Sends one real search" };
  const latency = h("span", null, h("b", null, millis(report.latency_ms)), !report.timings_ms.length && " expected");
  return h(
    ".provider",
    { "data-provider": report.name },
    cell(h("h3", { title: report.recipient }, swatch(index), report.name), h("small", null, key(report))),
    cell(badge, h("small", null, prose(why))),
    h(".latency", null, report.timings_ms.length > 1 && sparkline(report.timings_ms, index), latency),
    meter(report.used, report.monthly_limit),
    h("button", { ...test, onclick: () => busy || probe(report.name, reload) }, busy ? "Testing" : "Test"),
  );
}

async function probe(name, reload) {
  testing.add(name);
  reload();
  try {
    const { outcome } = await call("POST", "search", { query: PROBE, provider: name });
    const { status, ms, detail } = outcome.attempts.at(-1);
    if (status === "ok") toast(`${name} answered with ${plural(outcome.results.length, "result")} in ${millis(ms)}.`);
    else toast(`${name}: ${detail ?? statusName(status)}.`, "bad");
  } catch (error) {
    toast(error.message, "bad");
  }
  testing.delete(name);
  if (["", "#providers"].includes(location.hash)) reload();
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
  const none = empty("There are no tokens", "Every search is refused until the tokens file has a `NAME:TOKEN` line.");
  return card("Team", h("small", null, "Calls this month"), members.length ? h(".members", null, members) : none);
}
