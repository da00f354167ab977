// The figures of `status` and `coverage`, with the worst files first.
const sum = (some, key) => some.reduce((total, file) => total + file[key], 0);

// The project's figure covers only the languages that it asked for.
function share(some) {
  const counted = some.filter((file) => file.isCounted), sites = sum(counted, "sites");
  return counted.length ? percent(sites ? 1 - sum(counted, "unresolved") / sites : 1) : "not counted";
}

const badness = (some) => sum(some.filter((file) => file.isCounted), "unresolved") + some.filter((file) => file.state !== "precise").length / 2;
const stateOf = (file) => [file.state, file.reason].filter(Boolean).join(": ");

function coverageTile(path, name, some) {
  const states = [...grouped(some, (file) => file.state)].sort();
  return link({ view: "coverage", path }, { class: "tile" }, html("b", {}, share(some)), name,
    html("span", { class: "bar" }, states.map(([state, its]) => html("i", { class: state, style: `flex:${its.length}` }))),
    html("small", {}, `${count(sum(some, "sites"), "site")}, ${number(sum(some, "unresolved"))} unresolved`),
    html("small", {}, name.endsWith("/") ? states.map(([state, its]) => `${its.length} ${state}`).join(" · ") : stateOf(some[0])));
}

function fileCoverage(file) {
  const site = ([line, , name, reason, text]) => gapRow({ line: `line ${line}`, reason: `${name || "a call"}: ${reason}`, text });
  return [
    html("p", { class: file.state === "precise" ? "verdict" : "verdict open" }, `${stateOf(file)}. ${count(file.sites, "site")}, ${number(file.unresolved)} unresolved.`),
    byId.has(file.path) && link(toCalls(file.path), { class: "action" }, "Show its calls"),
    [...grouped(file.open, (one) => one[1])].sort().reverse().map(([kind, some]) => [html("h3", {}, `${kind} sites (${number(some.length)})`), paged(some, site)]),
  ];
}

function showCoverage({ path = "" }) {
  const file = files.find((one) => one.path === path), inside = files.filter((one) => one.path.startsWith(path));
  if (file) return show($("coverage"), crumbs("coverage", path), fileCoverage(file));
  const parts = [...grouped(inside, (one) => partOf(one.path, path))].sort((a, b) => badness(b[1]) - badness(a[1]));
  const worst = inside.filter((one) => one.state !== "precise").sort((a, b) => badness([b]) - badness([a]));
  const unread = Object.entries(data.unread).map(([language, total]) => `${language} (${count(total, "file")})`);
  const listed = (one) => link({ view: "coverage", path: one.path }, { class: "row" }, one.path, html("small", {}, stateOf(one)));
  show($("coverage"), crumbs("coverage", path),
    html("p", { id: "share" }, inside.length ? `Call sites accounted for: ${share(inside)}` : `This page has nothing under “${path}”.`),
    !path && data.languages.map(([language, figure, sites, isCounted]) =>
      html("small", {}, `${language}: ${percent(figure)} of ${count(sites, "site")}${isCounted ? "" : ", not counted"}`)),
    unread.length && html("p", { class: "verdict open", id: "unread" }, `Not read, in the whole project: ${unread.join(", ")}`),
    worst.length && [html("h3", {}, `Files that are not precise (${number(worst.length)})`), html("div", { id: "worst" }, paged(worst, listed, 8))],
    html("h3", {}, "Folders and files"), html("div", { class: "tiles" }, parts.map(([name, some]) => coverageTile(path + name, name, some))));
}
