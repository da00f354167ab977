// The opening view: the ways into the program, and one folder's parts with the calls between them.
const partOf = (path, prefix) => (path.startsWith(prefix) ? path.slice(prefix.length).match(/^[^/]*\/?/)[0] : undefined);

// Outside the folder, a file goes by the first part of its path that differs.
function partOrOther(path, prefix) {
  let shared = prefix;
  while (!path.startsWith(shared)) shared = shared.replace(/[^/]*\/?$/, "");
  return shared === prefix ? partOf(path, prefix) : `/${shared}${partOf(path, shared)}`;
}

function crumbs(view, path) {
  const parts = path.match(/[^/]+\/?/g) ?? [];
  return html("nav", { class: "crumbs", "aria-label": "Folders" }, link({ view }, { class: "action" }, "Project"),
    parts.map((name, depth) => link({ view, path: parts.slice(0, depth + 1).join("") }, { class: "action" }, name)));
}

function part(prefix, name, inside) {
  const calls = inside.flatMap((node) => node.callees).filter((call) => call.node.path);
  const others = [...grouped(calls, (call) => partOrOther(call.node.path, prefix))].filter(([other]) => other !== name);
  const most = Math.max(...others.map(([, some]) => some.length));
  const state = name.endsWith("/") ? { view: "project", path: prefix + name } : toCalls(prefix + name);
  const between = ([other, some]) => html("details", { class: "between" },
    html("summary", { style: `--share: ${(100 * some.length) / most}%` }, html("b", {}, number(some.length)), `→ ${other}`),
    paged([...grouped(some, (call) => call.node)].sort((a, b) => b[1].length - a[1].length), ([node, its]) => row(node, count(its.length, "caller")), 8));
  return html("div", { class: "tile" }, link(state, { class: "name" }, name),
    html("small", {}, count(inside.filter(isSymbol).length, "symbol")),
    paged(others.sort((a, b) => b[1].length - a[1].length), between, 5));
}

function showProject({ path = "" }) {
  const own = nodes.filter((node) => node.path?.startsWith(path) && node.path);
  const entries = [...grouped(own.filter((node) => node.entry), (node) => node.entry)].sort((a, b) => b[1].length - a[1].length);
  const handler = (entry) => entry.callees.find((call) => call.via === "handler")?.node.name;
  const parts = [...grouped(own, (node) => partOf(node.path, path))].sort((a, b) => b[1].length - a[1].length);
  show($("project"), crumbs("project", path),
    !own.length && html("p", { class: "verdict open" }, `This page has nothing under “${path}”.`),
    entries.length && html("h3", {}, `Entry points (${number(entries.flatMap(([, some]) => some).length)})`),
    html("div", { class: "tiles", id: "entries" }, entries.map(([kind, some]) => html("div", { class: "tile" }, html("span", { class: "name" }, `${kind} (${number(some.length)})`),
      paged(some, (entry) => row(entry, [handler(entry), place(entry)].filter(Boolean).join(" · ")), 5)))),
    html("h3", {}, "Folders and files, and the calls between them"),
    html("div", { class: "tiles", id: "parts" }, parts.map(([name, inside]) => part(path, name, inside))));
}
