// It takes what the command line takes: a name, a dotted path, an id, a route or file:line.
function atLine(path, line) {
  const around = nodes.filter((node) => `/${node.path}`.endsWith(`/${path}`) && node.kind !== "entry" && node.line <= line && line <= node.end);
  return around.sort((a, b) => (a.kind === "file") - (b.kind === "file") || b.line - a.line || a.end - b.end);
}

function spellings(node) {
  const module = node.path.replace(/\.\w+$/, "").replaceAll("/", "."), folder = module.replace(/\.?[^.]*$/, "");
  const dotted = node.kind === "file" ? [node.path, module] : [`${module}.${node.name}`, `${folder}.${node.name}`];
  return [node.name, node.id, ...dotted];
}

function found(text) {
  const located = /^(.+):(\d+)$/.exec(text);
  const there = located ? atLine(located[1].replace(/^\.\//, ""), Number(located[2])) : [];
  if (there.length) return there;
  const lower = text.toLowerCase(), words = lower.split(/\s+/), groups = [[], [], [], [], [], []];
  const endsWith = (whole, end) => whole.endsWith(end) && /^[./:]?$/.test(whole.at(-end.length - 1) ?? "");
  for (const node of ranked) {
    const all = (node.lower ??= spellings(node).join("\n").toLowerCase());
    if (!words.every((word) => all.includes(word))) continue;
    const forms = spellings(node), isExact = forms.some((form) => endsWith(form, text));
    const fits = [node.path && (node.name === text || node.id === text), node.path && isExact, isExact,
      forms.some((form) => endsWith(form.toLowerCase(), lower)), node.name.toLowerCase().includes(words.at(-1)), true];
    groups[fits.findIndex(Boolean)].push(node);
  }
  return groups.flat();
}

function search() {
  const text = $("search").value.trim(), changed = ranked.filter((node) => node.mark && node.mark !== "affected");
  const results = text ? found(text) : changed.length ? changed : ranked;
  const title = text ? count(results.length, "result") : changed.length ? "Changed or broken" : "Best connected";
  show($("results"), html("h3", {}, title), paged(results, (node) => row(node, place(node))));
  $("results").classList.toggle("idle", !text);
}

function moveInResults(event) {
  const rows = [$("search"), ...$("results").querySelectorAll(".row, .more-rows")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (event.key === "Enter" && event.target === $("search")) rows[1]?.click();
  else if (event.key === "Escape") $("search").focus();
  else if (step) rows[rows.indexOf(event.target) + step]?.focus();
  else return;
  event.preventDefault();
}
