// Names come from an untrusted repository: they reach the document only as text nodes.
const $ = (id) => document.getElementById(id);
const ROWS = 50;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== undefined) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS($("graph").namespaceURI, tag), attributes, children);
const show = (element, ...children) => (element.replaceChildren(), fill(element, {}, children));
const number = (value) => value.toLocaleString("en");
const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
const percent = (share) => `${(Math.floor(1000 * share + 1e-9) / 10).toFixed(1)}%`; // rounded down, so 100% means all
const at = (file, line) => [file, line].filter(Boolean).join(":");
const badge = (mark) => mark && html("span", { class: `mark ${mark.replace(" ", "-")}` }, mark);

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return groups;
}

function paged(items, render, size = ROWS, from = 0) {
  const rest = items.length - from - size;
  const click = ({ currentTarget }) => {
    const next = paged(items, render, ROWS, from + size);
    currentTarget.replaceWith(next);
    fill(next, { tabindex: -1 }, []).focus({ preventScroll: true });
  };
  const more = rest > 0 && html("button", { class: "action more-rows", click }, `Show more (${number(rest)} left)`);
  return html("div", {}, items.slice(from, from + size).map(render), more);
}

// The address holds the whole view. One with no `=` is a symbol's id.
function address() {
  const hash = location.hash.slice(1);
  return Object.fromEntries(new URLSearchParams(!hash || hash.includes("=") ? hash : `view=calls&id=${hash.replaceAll("+", "%2B")}`));
}
const href = (state) => `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
const link = (state, attributes, ...children) => html("a", { ...attributes, href: href(state) }, children);
