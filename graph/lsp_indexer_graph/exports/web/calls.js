// A tree of callers to the left of the centre, one of callees to its right, and the panel of the chosen box.
// A box goes by its way from the centre, such as `callers.3.0`. The address says how many branches each one shows.
const BOX = { width: 204, height: 40, column: 272, row: 50, margin: 18 };
const BRANCHES = 12, SIDES = ["callers", "callees"];
let drawn = { boxes: new Map() };
let anchor; // the box that is to stay where it is on the screen, and the one that will take its place

function neighbours(node, side) {
  const priority = (call) => (call.node.mark && call.node.mark !== "affected" ? 0 : !call.node.path ? 3 : call.confidence === "extracted" ? 1 : 2);
  return [...node[side]].sort((a, b) => priority(a) - priority(b));
}

function arrange(centre, side, opened) {
  const boxes = [];
  let next = 0;
  const visit = (box, depth) => {
    const calls = box.node ? neighbours(box.node, side) : [], shown = calls.slice(0, opened.get(box.key) ?? (depth ? 0 : BRANCHES));
    const children = shown.map((call, index) => ({ key: `${box.key}.${index}`, node: call.node, call }));
    if (shown.length && shown.length < calls.length) children.push({ key: `${box.key}.more`, rest: calls.length - shown.length });
    for (const child of children) visit(Object.assign(child, { parent: box }), depth + 1);
    const y = children.length ? (children[0].y + children.at(-1).y) / 2 : next++ * BOX.row;
    boxes.push(Object.assign(box, { side, y, shown: shown.length, x: depth * BOX.column * (side === "callers" ? -1 : 1) }));
  };
  visit({ key: side, node: centre }, 0);
  const middle = boxes.at(-1).y;
  for (const box of boxes) box.y -= middle;
  return boxes.slice(0, -1);
}

function drawEdge(box) {
  const [from, to] = box.side === "callers" ? [box, box.parent] : [box.parent, box];
  const x1 = from.x + BOX.width, x2 = to.x, y1 = from.y + BOX.height / 2, y2 = to.y + BOX.height / 2, bend = (x1 + x2 - 6) / 2;
  const d = `M${x1} ${y1}C${bend} ${y1} ${bend} ${y2} ${x2 - 6} ${y2}`;
  return svg("g", {},
    svg("path", { class: `edge ${box.call.confidence}`, d }, svg("title", {}, sites(box.call))),
    svg("path", { class: "arrow", d: `M${x2} ${y2}l-7 -4v8z` }));
}

function press(box) {
  const { opened, centre, chosen } = drawn, holder = box.rest ? box.parent : box;
  if (box.rest) opened.set(holder.key, holder.shown + BRANCHES);
  else if (box.shown && box === chosen) for (const key of [...opened.keys()]) `${key}.`.startsWith(`${box.key}.`) && opened.delete(key);
  else if (box.side && !box.shown && box.node[box.side].length) opened.set(box.key, BRANCHES);
  anchor = { from: box, to: box.rest ? `${holder.key}.${holder.shown}` : box.key };
  const open = [...opened].map((pair) => pair.join("_")).join("-");
  go({ ...toCalls(centre.id), open, box: box.rest ? chosen.side && chosen.key : box.side && box.key });
}

function drawBox(box) {
  const { node, side, x, y } = box, shorten = (text) => (text.length > 25 ? `…${text.slice(-24)}` : text);
  const keydown = (event) => ["Enter", " "].includes(event.key) && (event.preventDefault(), press(box));
  const attributes = { transform: `translate(${x} ${y})`, tabindex: 0, role: "button", click: () => press(box), keydown };
  const frame = svg("rect", { width: BOX.width, height: BOX.height, rx: 8 });
  if (box.rest) return svg("g", { ...attributes, class: "box more" }, frame, svg("text", { x: 12, y: 24 }, `${number(box.rest)} more ${side}`));
  const classes = ["box", !side && "centre", box === drawn.chosen && "selected", node.mark?.replace(" ", "-")].filter(Boolean);
  const hidden = side && !box.shown && node[side].length;
  return svg("g", { ...attributes, class: classes.join(" "), "data-id": node.id, "aria-expanded": side && node[side].length ? box.shown > 0 : undefined },
    svg("title", {}, [node.id, node.signature, box.call && sites(box.call)].filter(Boolean).join("\n")),
    frame,
    svg("text", { x: 12, y: 17 }, shorten(node.name)),
    svg("text", { x: 12, y: 32, class: "place" }, shorten(place(node))),
    hidden && svg("text", { x: BOX.width - 8, y: 32, class: "place", "text-anchor": "end" }, `+${hidden}`),
    node.mark && svg("text", { x: BOX.width - 10, y: 3, class: "tag", "text-anchor": "end" }, node.mark),
    node.hiding.callers.kept.length && [svg("circle", { cx: 1, cy: 3, r: 7 }), svg("text", { x: 1, y: 7, class: "bang", "text-anchor": "middle" }, "!")]);
}

function draw(centre, state) {
  const pairs = (state.open ?? "").split("-").filter(Boolean).map((pair) => pair.split("_"));
  const opened = new Map(pairs.map(([key, shown]) => [key, Number(shown) || 0]));
  const boxes = [{ key: "centre", node: centre, x: 0, y: 0 }, ...SIDES.flatMap((side) => arrange(centre, side, opened))];
  const hadFocus = $("scene").contains(document.activeElement), before = drawn.chosen?.node;
  drawn = { centre, opened, boxes: new Map(boxes.map((box) => [box.key, box])), chosen: boxes.find((box) => box.node && box.key === state.box) ?? boxes[0] };
  for (const box of boxes) box.element = drawBox(box);
  show($("scene"), boxes.filter((box) => box.call).map(drawEdge), boxes.map((box) => box.element));
  const span = (axis, size) => {
    const values = boxes.map((box) => box[axis]), least = Math.min(...values);
    return [least - BOX.margin, Math.max(...values) - least + size + 2 * BOX.margin];
  };
  const [left, width] = span("x", BOX.width), [top, height] = span("y", BOX.height), kept = drawn.boxes.get(anchor?.to);
  extent = { left, top, width, height };
  if (kept) aim(camera.x + (anchor.from.x - kept.x) * camera.scale, camera.y + (anchor.from.y - kept.y) * camera.scale);
  else fit();
  if (kept && hadFocus) kept.element.focus({ preventScroll: true });
  anchor = undefined;
  describe(drawn.chosen.node, drawn.chosen.side);
  if (drawn.chosen.node !== before) $("details").scrollTop = 0;
}

function verdict(node, side) {
  const hiding = node.hiding[side], total = Object.values(hiding.totals).reduce((a, b) => a + b, 0), id = `${side}-verdict`;
  if (!total) return html("div", { class: "verdict", id }, `No other ${side}`);
  const command = `lsp-indexer ${side} --json --limit 0`;
  return html("div", { class: "verdict open", id }, `Not complete: ${count(total, "gap")} could hide more ${side}`, gapsByKind(hiding, command));
}

function describe(node, isAside) {
  const file = node.kind === "file" && files.find((one) => one.path === node.path);
  show($("details"),
    html("h2", {}, node.name),
    html("small", {}, badge(node.mark), `${node.entry || node.kind} · ${place(node)}`),
    review && inReview(node.id),
    node.signature && html("pre", {}, node.signature),
    node.doc && html("p", { class: "doc", title: node.doc }, node.doc),
    isAside && link(toCalls(node.id), { class: "action" }, "Centre on this"),
    file && link({ view: "coverage", path: file.path }, { class: "action" }, `${count(file.unresolved, "unresolved site")} in this file`),
    SIDES.map((side) => [html("h3", {}, `${side} (${number(node[side].length)})`), verdict(node, side), paged(node[side], (call) => row(call.node, sites(call)))]));
}

function showCalls(state) {
  const centre = state.id === undefined ? nodes[data.focus] ?? ranked.find((node) => node.mark && node.mark !== "affected") ?? ranked[0] : byId.get(state.id);
  if (centre) return draw(centre, state);
  const alike = state.id ? found(short(state.id)).slice(0, 10) : [];
  drawn = { boxes: new Map() };
  show($("scene"));
  show($("details"), html("div", { class: "verdict open", id: "missing" }, state.id ? `This page has no symbol “${state.id}”.` : "This page has no symbols."),
    review && inReview(state.id), alike.length && html("h3", {}, "With a like name"), alike.map((node) => row(node, place(node))));
}
