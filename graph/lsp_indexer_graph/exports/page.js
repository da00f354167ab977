
// Names come from an untrusted repository: they reach the document only as text nodes.
"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const BOX = { width: 204, height: 40, column: 284, row: 50, margin: 18 };
const BRANCHES = 12, ROWS = 50;

const files = data.files.map(([path, state, reason, sites, unresolved]) => ({ path, state, reason, sites, unresolved }));
const nodes = data.nodes.map(([file, tail, kind, name, line, signature, doc, callers, callees]) => {
  const path = file < 0 ? "" : files[file].path;
  return { id: path + tail, path, kind, name, line, signature, doc, gaps: { callers, callees }, callers: [], callees: [] };
});
data.nodes.forEach((row, source) => {
  for (const [target, label, ...lines] of row[9]) {
    const [confidence, via] = data.labels[label], path = nodes[source].path;
    nodes[source].callees.push({ node: nodes[target], confidence, via, lines, path });
    nodes[target].callers.push({ node: nodes[source], confidence, via, lines, path });
  }
});
for (const [number, mark] of data.marks) nodes[number].mark = mark;
const byId = new Map(nodes.map((node) => [node.id, node]));
const degree = (node) => (node.path ? (node.callers.length + 1) * (node.callees.length + 1) : 0);
const ranked = [...nodes].sort((a, b) => degree(b) - degree(a));
const markOrder = (node) => (node.kind === "entry" ? 0 : node.mark === "affected" ? 2 : 1);
const marked = ranked.filter((node) => node.mark).sort((a, b) => markOrder(a) - markOrder(b));
let centre, selected;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}
const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) => fill(document.createElementNS($("graph").namespaceURI, tag), attributes, children);
const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
const shorten = (text, most) => (text.length > most ? "…" + text.slice(1 - most) : text);
const place = (node) => (node.path ? `${node.path}:${node.line}` : "library");
const sites = (call) => `${call.path}:${call.lines.join(", ")} · ${call.confidence} (${call.via})`;
const markOf = (node) => node.mark && html("span", { class: `mark ${node.mark}` }, node.mark);

// Lists

function row(node, note) {
  return html("button", { class: "row", title: node.id, click: () => focusOn(node) }, markOf(node), node.name, html("small", {}, note));
}

function paged(items, render, from = 0) {
  const rest = items.length - from - ROWS;
  const click = (event) => event.currentTarget.replaceWith(paged(items, render, from + ROWS));
  const more = rest > 0 && html("button", { class: "action", click }, `Show more (${rest.toLocaleString("en")} left)`);
  return html("div", {}, items.slice(from, from + ROWS).map(render), more);
}

function search() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  let [title, found] = marked.length ? [`Changed and affected (${marked.length})`, marked] : ["Best connected", ranked];
  if (words.length) {
    const groups = [[], [], []];
    for (const node of ranked) {
      const id = (node.lower ??= node.id.toLowerCase());
      if (!words.every((word) => id.includes(word))) continue;
      const name = "." + node.name.toLowerCase();
      groups[name.endsWith("." + words.at(-1)) ? 0 : name.includes(words.at(-1)) ? 1 : 2].push(node);
    }
    found = groups.flat();
    title = count(found.length, "result");
  }
  $("results").replaceChildren(html("h3", {}, title), paged(found, (node) => row(node, place(node))));
}

function verdict(node, side) {
  const gaps = node.gaps[side];
  if (!gaps.length) return html("div", { class: "verdict", id: `${side}-verdict` }, "Complete");
  const reasons = gaps.slice(0, data.gapsKept).map((number) => {
    const [kind, file, line, reason] = data.gaps[number];
    return html("small", {}, html("b", {}, kind), ` ${[file, line].filter(Boolean).join(":")} ${reason}`);
  });
  const more = gaps.length > data.gapsKept && html("small", {}, `More gaps: “lsp-indexer ${side}” lists them.`);
  return html("div", { class: "verdict open", id: `${side}-verdict` }, `Not complete: there may be more ${side}`, reasons, more);
}

function describe(node) {
  $("details").replaceChildren(html("div", {},
    html("h2", {}, node.name),
    html("small", {}, markOf(node), `${node.kind} · ${place(node)}`),
    node.signature && html("pre", {}, node.signature),
    node.doc && html("p", { class: "doc", title: node.doc }, node.doc),
    node !== centre.node && html("button", { class: "action", click: () => focusOn(node) }, "Centre on this"),
    ...["callers", "callees"].map((side) => [
      html("h3", {}, `${side} (${node[side].length})`),
      verdict(node, side),
      paged(node[side], (call) => row(call.node, sites(call))),
    ]),
  ));
}

// The drawing: a tree of callers to the left of the centre, and one of callees to its right

const branch = (node, call) => ({ node, call, children: { callers: [], callees: [] } });

function grow(parent, side) {
  const priority = (call) => (call.node.mark ? 0 : !call.node.path ? 3 : call.confidence === "extracted" ? 1 : 2);
  const calls = [...parent.node[side]].sort((a, b) => priority(a) - priority(b));
  const known = parent.children[side];
  parent.children[side] = calls.slice(0, known.length + BRANCHES).map((call, at) => known[at] ?? branch(call.node, call));
}

function arrange(side) {
  const boxes = [];
  let next = 0;
  const visit = (item, depth) => {
    const children = [...(item.children?.[side] ?? [])];
    const rest = children.length && item.node[side].length - children.length;
    if (rest) children.push({ rest, parent: item });
    const placed = children.map((child) => visit(child, depth + 1));
    const y = placed.length ? (placed[0].y + placed.at(-1).y) / 2 : next++ * BOX.row;
    const box = { item, side, x: depth * BOX.column * (side === "callers" ? -1 : 1), y };
    for (const child of placed) child.parent = box;
    boxes.push(box);
    return box;
  };
  const middle = visit(centre, 0).y;
  for (const box of boxes) box.y -= middle;
  return boxes.slice(0, -1);
}

function drawEdge(box) {
  const [from, to] = box.side === "callers" ? [box, box.parent] : [box.parent, box];
  const x1 = from.x + BOX.width, x2 = to.x, y1 = from.y + BOX.height / 2, y2 = to.y + BOX.height / 2, bend = (x1 + x2 - 6) / 2;
  const d = `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2 - 6} ${y2}`;
  return svg("g", {},
    svg("path", { class: `edge ${box.item.call.confidence}`, d }, svg("title", {}, sites(box.item.call))),
    svg("path", { class: "arrow", d: `M${x2} ${y2}l-7 -4v8z` }));
}

function drawBox({ item, side, x, y }) {
  const node = item.node;
  const click = () => {
    if (item.rest) grow(item.parent, side);
    else if (side && item.children[side].length) item.children[side] = [];
    else if (side) grow(item, side);
    selected = item.rest ? item.parent : item;
    draw();
  };
  const keydown = (event) => event.key === "Enter" && click();
  const attributes = { transform: `translate(${x} ${y})`, tabindex: 0, role: "button", click, keydown };
  const frame = svg("rect", { width: BOX.width, height: BOX.height, rx: 8 });
  if (item.rest) return svg("g", { ...attributes, class: "box more" }, frame, svg("text", { x: 12, y: 24 }, `${item.rest} more ${side}`));
  const classes = ["box", item === centre && "centre", item === selected && "selected", node.mark].filter(Boolean);
  const hidden = side && !item.children[side].length && node[side].length;
  return svg("g", { ...attributes, class: classes.join(" "), "data-id": node.id },
    svg("title", {}, [node.id, node.signature, item.call && sites(item.call)].filter(Boolean).join("\n")),
    frame,
    svg("text", { x: 12, y: 17 }, shorten(node.name, 25)),
    svg("text", { x: 12, y: 32, class: "place" }, shorten(place(node), 25)),
    hidden && svg("text", { x: BOX.width - 8, y: 32, class: "place", "text-anchor": "end" }, `+${hidden}`),
    node.mark && svg("text", { x: BOX.width - 10, y: 3, class: "tag", "text-anchor": "end" }, node.mark),
    node.gaps.callers.length && [svg("circle", { cx: 1, cy: 3, r: 7 }), svg("text", { x: 1, y: 7, class: "bang", "text-anchor": "middle" }, "!")]);
}

function draw() {
  const boxes = [...arrange("callers"), ...arrange("callees"), { item: centre, x: 0, y: 0 }];
  const span = (axis, size) => {
    const values = boxes.map((box) => box[axis]), least = Math.min(...values);
    return [least - BOX.margin, Math.max(...values) - least + size + 2 * BOX.margin];
  };
  const [left, width] = span("x", BOX.width), [top, height] = span("y", BOX.height);
  $("graph").replaceChildren();
  fill($("graph"), { width, height, viewBox: `${left} ${top} ${width} ${height}` },
    [boxes.filter((box) => box.item.call).map(drawEdge), boxes.map(drawBox)]);
  $("graph").querySelector(".selected").scrollIntoView({ block: "center", inline: "center" });
  describe(selected.node);
}

function focusOn(node, remember = true) {
  show("calls");
  centre = selected = branch(node);
  grow(centre, "callers");
  grow(centre, "callees");
  draw();
  if (remember) location.hash = encodeURIComponent(node.id);
}

// Coverage

function tally(group) {
  const total = { sites: 0, unresolved: 0, states: new Map() };
  for (const file of group) {
    total.sites += file.sites;
    total.unresolved += file.unresolved;
    total.states.set(file.state, (total.states.get(file.state) ?? 0) + 1);
  }
  // Rounded down, so that 100% means all.
  total.share = total.sites ? `${Math.floor((1000 * (total.sites - total.unresolved)) / total.sites) / 10}%` : "–";
  return total;
}

function showFolder(prefix) {
  const groups = new Map();
  for (const file of files.filter((file) => file.path.startsWith(prefix))) {
    const name = file.path.slice(prefix.length).match(/^[^/]*\/?/)[0];
    if (!groups.has(name)) groups.set(name, []);
    groups.get(name).push(file);
  }
  const tiles = [...groups].map(([name, group]) => {
    const total = tally(group), folder = name.endsWith("/"), states = [...total.states].sort();
    const click = () => (folder ? showFolder(prefix + name) : focusOn(byId.get(prefix + name)));
    return html("button", { class: "tile", click }, html("b", {}, total.share), name,
      html("span", { class: "bar" }, states.map(([state, number]) => html("i", { class: state, style: `flex:${number}` }))),
      html("small", {}, `${count(total.sites, "site")}, ${total.unresolved.toLocaleString("en")} unresolved`),
      html("small", {}, folder ? states.map(([state, n]) => `${n} ${state}`).join(" · ") : [group[0].state, group[0].reason].filter(Boolean).join(" · ")));
  });
  const parts = prefix.split("/").slice(0, -1);
  const crumbs = ["Project", ...parts].map((name, depth) =>
    html("button", { class: "action", click: () => showFolder(parts.slice(0, depth).map((part) => part + "/").join("")) }, `${name} /`));
  $("coverage").replaceChildren(html("div", {}, crumbs),
    html("small", {}, "The figure is the share of call sites that are accounted for. The bar shows files by state."),
    html("div", { class: "tiles" }, tiles));
}

// Start

function show(tab) {
  for (const name of ["calls", "coverage"]) {
    $(name).hidden = name !== tab;
    $(`show-${name}`).setAttribute("aria-pressed", name === tab);
  }
}

const linked = () => byId.get(new URLSearchParams("id=" + location.hash.slice(1)).get("id"));
for (const tab of ["calls", "coverage"]) $(`show-${tab}`).onclick = () => show(tab);
$("search").oninput = search;
$("search").onkeydown = (event) => { if (event.key === "Enter") $("results").querySelector(".row")?.click(); };
$("theme").onclick = () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};
addEventListener("hashchange", () => {
  const node = linked() ?? first;
  if (node && node !== centre.node) focusOn(node, false);
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === $("search")) return;
  event.preventDefault();
  show("calls");
  $("search").focus();
});
const symbols = nodes.filter((node) => node.path && !["file", "field"].includes(node.kind)).length;
$("summary").textContent = `${data.mode} · ${count(files.length, "file")} · ${count(symbols, "symbol")} · ${tally(files).share} of sites accounted for`;
$("notice").textContent = [data.cut && `This page is ${data.cut}.`, data.stale && `${count(data.stale, "file")} changed since indexing.`].filter(Boolean).join(" ");
$("notice").hidden = !$("notice").textContent;
const first = nodes[data.focus] ?? marked.find(markOrder) ?? marked[0] ?? ranked[0];
search();
showFolder("");
if (first) focusOn(linked() ?? first, false);
