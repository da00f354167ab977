// The rows that page.py wrote, with their fields named.
const data = JSON.parse($("data").textContent);
const review = data.review?.result;

const files = data.files.map(([path, state, reason, sites, unresolved, isCounted, open]) => (
  { path, state, reason, sites, unresolved, isCounted, open }
));
const gaps = data.gaps.map(([kind, file, line, reason, text]) => ({ kind, file, line, reason, text }));
const gapLists = data.gapLists.map(([totals, kept]) => ({ totals, kept: kept.map((one) => gaps[one]) }));
const nodes = data.nodes.map(([file, tail, kind, name, line, end, signature, doc, entry, callers, callees]) => {
  const path = file < 0 ? "" : files[file].path;
  const hiding = { callers: gapLists[callers], callees: gapLists[callees] };
  return { id: path + tail, path, kind, name, line, end, signature, doc, entry, hiding, callers: [], callees: [] };
});
data.nodes.forEach((row, source) => {
  for (const [target, label, ...lines] of row.at(-1)) {
    const [confidence, via] = data.labels[label], path = nodes[source].path;
    nodes[source].callees.push({ node: nodes[target], confidence, via, lines, path });
    nodes[target].callers.push({ node: nodes[source], confidence, via, lines, path });
  }
});
const byId = new Map(nodes.map((node) => [node.id, node]));
const degree = (node) => (node.path ? (node.callers.length + 1) * (node.callees.length + 1) : 0);
const ranked = [...nodes].sort((a, b) => degree(b) - degree(a));

// A later mark replaces an earlier one.
const MARKS = [["affected", "affected"], ["changed"], ["possibly_broken", "possibly broken"], ["broken_callers", "broken"]];
for (const [list, mark] of review ? MARKS : []) {
  for (const one of review[list]) if (byId.has(one.id) && one.change !== "removed") byId.get(one.id).mark = mark ?? one.change;
}

const place = (node) => (node.path ? at(node.path, node.line) : "library");
const sites = (call) => `${call.path}:${call.lines.join(", ")} · ${call.confidence} (${call.via})`;
const short = (id) => byId.get(id)?.name ?? id.split("::").at(-1);
const toCalls = (id) => ({ view: "calls", id });
const row = (node, note) => link(toCalls(node.id), { class: "row", title: node.id }, badge(node.mark), node.name, html("small", {}, note));

function gapRow({ file, line, reason, text }) {
  return html("div", { class: "gap" }, html("b", {}, at(file, line)), ` ${reason}`, text && html("code", {}, text));
}

const isSymbol = (node) => node.path && !["file", "field", "entry"].includes(node.kind);

// Each kind with its number, open or folded. `command` lists those that the page lacks.
function gapsByKind({ totals, kept }, command) {
  const kinds = grouped(kept, (gap) => gap.kind);
  return Object.entries(totals).map(([kind, total]) => {
    const held = kinds.get(kind) ?? [], lacking = total - held.length;
    return html("details", { open: total <= 4 ? "" : undefined }, html("summary", {}, `${kind} (${number(total)})`), paged(held, gapRow, 8),
      lacking > 0 && html("small", {}, `The page lacks ${number(lacking)} of these. “${command}” lists them all.`));
  });
}
