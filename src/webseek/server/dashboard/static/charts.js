// The charts, in plain elements and SVG. Each also says its figures in words, for screen readers.

import { h, millis, number, plural, prose, sum, svg } from "./dom.js";

const DAYS = 30;
const COLOURS = 6;
const NOTABLE_WAIT_MS = 200;
const percent = (share) => `${(100 * share).toFixed(2)}%`;
const dayName = (day) => new Date(day).toLocaleDateString("en", { month: "short", day: "numeric", timeZone: "UTC" });

const colour = (index) => (index < 0 ? "var(--edge)" : `var(--series-${index % COLOURS})`);
export const swatch = (index) => h("i.swatch", { style: { background: colour(index) } });
const tone = (status) => ({ ok: "good", empty: "plain", cancelled: "cut", skipped: "warn" })[status] ?? "bad";
const statusName = (status) => ({ ok: "answered", empty: "found nothing" })[status] ?? status.replace("_", " ");

/** A round number of at least `value`, whose half is whole too. */
function ceiling(value) {
  const unit = 10 ** Math.floor(Math.log10(Math.max(value, 1)));
  return [2, 4, 6, 8, 10].map((step) => step * unit).find((top) => top >= value);
}

/** Requests on each of the last days, stacked by source. Each report has the `index` of its colour. */
export function daily(reports) {
  const days = Array.from({ length: DAYS }, (_, at) =>
    new Date(Date.now() - (DAYS - 1 - at) * 86400000).toISOString().slice(0, 10),
  );
  const totals = days.map((day) => sum(reports.map((each) => each.days[day] ?? 0)));
  const top = ceiling(Math.max(...totals));
  const column = (day) => {
    const used = reports.map((each) => ({ ...each, count: each.days[day] })).filter((each) => each.count);
    const title = [dayName(day), ...used.map((each) => `${each.name}: ${number(each.count)}`)].join("\n");
    const part = (each) => h("i", { style: { height: percent(each.count / top), background: colour(each.index) } });
    return h(".column", { title }, used.map(part));
  };
  return h(
    ".daily",
    { role: "img", "aria-label": `${plural(sum(totals), "request")} in ${DAYS} days, ${totals.at(-1)} today` },
    h(".y-axis", null, [top, top / 2, 0].map((value) => h("span", null, number(value)))),
    h(".columns", null, days.map(column)),
    h(".x-axis", null, [0, 10, 19, DAYS - 1].map((at) => h("span", null, dayName(days[at])))),
  );
}

/** The times of a provider's latest replies. */
export function sparkline(timings, index) {
  const top = Math.max(...timings, 1);
  const points = timings.map((ms, at) => `${(100 * at) / (timings.length - 1)},${28 - (25 * ms) / top}`).join(" ");
  const label = `Latest replies took ${millis(Math.min(...timings))} to ${millis(top)}`;
  return svg(
    "svg",
    { class: "spark", viewBox: "0 0 100 30", preserveAspectRatio: "none", role: "img", style: { color: colour(index) } },
    svg("title", null, label),
    svg("polygon", { points: `0,30 ${points} 100,30` }),
    svg("polyline", { points }),
  );
}

/** This month's use against its limit. */
export function meter(used, limit) {
  if (used === null) return h(".meter", null, h("span", null, "The count was lost"));
  const share = limit === null ? 0 : Math.min(1, limit ? used / limit : 1);
  const level = share >= 1 ? "bad" : share >= 0.8 ? "warn" : "accent";
  return h(
    ".meter",
    null,
    h("span", null, h("b", null, number(used)), limit === null ? " · no limit" : ` of ${number(limit)}`),
    limit !== null && h(".track", null, h(`i.${level}`, { style: { width: percent(share) } })),
  );
}

/** Each attempt and each page as a bar on the call's clock. The history knows a page by its number alone. */
export function timeline(attempts, pages, ms) {
  const total = Math.max(ms ?? 0, ...[...attempts, ...pages].map((each) => (each.start_ms ?? 0) + each.ms), 1);
  const bar = (kind, from, length) => h(`i.${kind}`, { style: { left: percent(from / total), width: percent(length / total) } });
  const row = (name, tag, words, { status, ms, start_ms = 0, wait_ms = 0, detail }) =>
    h(
      "li",
      null,
      h("b", null, name, tag && h("span.tag", null, tag)),
      h(".lane", null, wait_ms >= NOTABLE_WAIT_MS && bar("wait", start_ms, wait_ms), bar(tone(status), start_ms + wait_ms, ms - wait_ms)),
      h("span.verdict", null, words, (ms > 0 || status !== "skipped") && ` · ${millis(ms - wait_ms)}`, wait_ms >= NOTABLE_WAIT_MS && `, after waiting ${millis(wait_ms)}`),
      detail && h("small", null, prose(detail)),
    );
  const attempt = (each) => row(each.provider, each.hedge && "hedge", statusName(each.status), each);
  const page = (each, at) => {
    const name = h("span.address", { title: each.url }, each.url.replace(/^https?:\/\//, "") || `page ${at + 1}`);
    const readers = (each.failed_readers ?? []).map((tried) => row(tried.provider, "reader", statusName(tried.status), tried));
    return [row(name, each.reader, each.status === "ok" ? "read" : statusName(each.status), each), readers];
  };
  const scale = h("li", { "aria-hidden": "true" }, h("b"), h(".scale", null, h("span", null, "0"), h("span", null, millis(total))));
  return h("ol.timeline", { "aria-label": "Timeline" }, attempts.map(attempt), pages.map(page), scale);
}
