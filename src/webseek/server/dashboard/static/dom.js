// DOM helpers. Strings only ever become text nodes; the page's CSP refuses every way to parse one as markup.

/** An element from "tag.class.class", its attributes and listeners, and its children. */
export function h(spec, props, ...children) {
  const [tag, ...classes] = spec.split(".");
  const node = document.createElement(tag || "div");
  node.classList.add(...classes);
  return fill(node, props, children);
}

export function svg(tag, props, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), props, children);
}

function fill(node, props, children) {
  for (const [name, value] of Object.entries(props ?? {})) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (name === "style") for (const pair of Object.entries(value)) node.style.setProperty(...pair);
    else if (value === true) node.setAttribute(name, "");
    else if (value !== false && value != null) node.setAttribute(name, value);
  }
  return put(node, children);
}

/** Replace a node's children. Nested lists are flattened, and null, false and "" are left out. */
export function put(node, ...children) {
  node.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return node;
}

export const CROSS = "M4.5 4.5l7 7m0-7l-7 7";
export const icon = (path) => svg("svg", { viewBox: "0 0 16 16", "aria-hidden": "true" }, svg("path", { d: path }));
export const pill = (tone, text) => h(`span.pill.${tone}`, null, h("span", null, text));
export const notice = (tone, text) => h(`p.notice.${tone}`, { role: tone === "bad" && "alert" }, prose(text));
export const empty = (title, text, action) => h(".empty", null, h("h3", null, title), h("p", null, prose(text)), action);
export const heading = (title, text, action) =>
  h("header.heading", null, h("div", null, h("h1", null, title), h("p", null, prose(text))), action);
export const card = (title, aside, ...body) =>
  h("section.card", null, title && h("header", null, h("h2", null, title), aside), body);

/** One of our messages, with its `commands` set as code. */
export const prose = (text) => text.split("`").map((part, at) => (at % 2 ? h("code", null, part) : part));

/** One of the engine's phrases as a sentence. */
export const sentence = (phrase) => `${phrase[0].toUpperCase()}${phrase.slice(1)}.`;

const TONES = { ok: "good", note: "plain", warn: "warn", fail: "bad" };

/** One of doctor's checks. */
export const finding = ({ verdict, message }) =>
  h(`p.finding.${TONES[verdict]}`, null, h("b", null, verdict), h("span", null, prose(message)));

/** A click handler that ignores a double click's second half, which would land on whatever has moved under it. */
export const once = (act) => (event) => event.detail < 2 && act();

/** Like `put`, but updates existing nodes in place, which preserves the selection and the focus. */
export const patch = (node, ...children) => patchChildren(node, h("div", null, children));

/** A node's identity for in-place updates. One with a listener needs an id or a data attribute. */
const keyOf = (node) => JSON.stringify([node.nodeName, node.id, node.dataset, node.classList?.value]);

function patchChildren(node, fresh) {
  const spare = Map.groupBy(node.childNodes, keyOf);
  const children = [...fresh.childNodes].map((child) => patchNode(spare.get(keyOf(child))?.shift(), child));
  for (const child of [...spare.values()].flat()) child.remove();
  children.forEach((child, at) => node.childNodes[at] === child || node.insertBefore(child, node.childNodes[at] ?? null));
}

function patchNode(node, fresh) {
  if (!node || node.isEqualNode(fresh)) return node ?? fresh;
  if (node instanceof Text) return patchText(node, fresh.data);
  for (const name of node.getAttributeNames()) if (!fresh.hasAttribute(name)) node.removeAttribute(name);
  for (const { name, value } of fresh.attributes) {
    if (name === "style") node.style.cssText = value; // the CSP refuses the attribute
    else if (node.getAttribute(name) !== value) node.setAttribute(name, value);
  }
  patchChildren(node, fresh);
  return node;
}

function patchText(node, text) {
  const most = Math.min(node.length, text.length);
  let [start, end] = [0, 0];
  while (start < most && node.data[start] === text[start]) start += 1;
  while (start + end < most && node.data.at(-1 - end) === text.at(-1 - end)) end += 1;
  node.replaceData(start, node.length - start - end, text.slice(start, text.length - end));
  return node;
}

/** A view that is rendered entirely from its data. */
export function redrawn(draw) {
  const node = h(".stack");
  let data;
  const redraw = () => patch(node, draw(data));
  function update(latest) {
    data = latest;
    redraw();
  }
  return { nodes: [node], update, redraw };
}

export const number = (value) => value.toLocaleString("en");
export const sum = (values) => values.reduce((total, value) => total + value, 0);
export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;
export const millis = (ms) => (ms < 1000 ? `${ms} ms` : `${(ms / 1000).toFixed(1)} s`);

export function duration(seconds) {
  if (seconds < 90) return `${Math.max(1, Math.round(seconds))} s`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min`;
  return seconds < 172800 ? `${Math.round(seconds / 3600)} h` : `${Math.round(seconds / 86400)} days`;
}

export const ago = (at) => `${duration(Date.now() / 1000 - at)} ago`;
