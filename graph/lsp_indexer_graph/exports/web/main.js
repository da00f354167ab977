const VIEWS = { ...(review ? { review: showReview } : {}), project: showProject, calls: showCalls, coverage: showCoverage };
const lastOf = {}; // each tab leads back to where it was left
let shown;

function render() {
  if (shown === location.hash) return;
  shown = location.hash;
  const state = address(), opening = review ? "review" : data.focus === null ? "project" : "calls";
  const view = Object.hasOwn(VIEWS, state.view ?? "") ? state.view : opening;
  lastOf[view] = { ...state, view };
  for (const name of ["review", "project", "calls", "coverage"]) {
    $(name).hidden = name !== view;
    $(`show-${name}`).hidden = !(name in VIEWS);
    fill($(`show-${name}`), { href: href(lastOf[name] ?? { view: name }), "aria-current": name === view && "page" }, []);
  }
  const hadFocus = document.activeElement;
  VIEWS[view](state);
  if (view === "project" || view === "coverage") $(view).scrollTop = 0;
  if (hadFocus !== document.body && !hadFocus.checkVisibility() && !$(view).contains(document.activeElement)) $(view).focus({ preventScroll: true });
}

function go(state) {
  if (href(state) === location.hash) return void (anchor = undefined);
  location.hash = href(state);
  render();
}

function notices() {
  const isCut = review && Object.keys(review).some((key) => review[`${key}_total`] > review[key].length);
  return [data.cut && `This page is ${data.cut}.`, isCut && "A limit has cut this review short: it lists and marks only part of what was found.",
    data.stale && `The index is stale: ${count(data.stale, "file")} changed since indexing.`,
    data.mode !== "precise" && "The index is not precise: calls are linked by name and scope."].filter(Boolean).join(" ");
}

addEventListener("hashchange", render);
addEventListener("resize", () => $("calls").hidden || fit());
addEventListener("click", (event) => {
  const target = event.target.closest?.("a[href^='#']");
  if (!target || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  location.hash = target.hash;
  render();
});
addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === $("search")) return;
  event.preventDefault();
  if ($("calls").hidden) go(lastOf.calls ?? { view: "calls" });
  $("search").select();
  $("search").focus();
});
$("search").oninput = search;
$("finder").onkeydown = moveInResults;
$("graph").onkeydown = steer;
$("graph").addEventListener("focusin", ({ target }) => target.matches(".box:focus-visible") && reveal(target));
$("fit").onclick = fit;
$("closer").onclick = () => zoom(1.25);
$("further").onclick = () => zoom(0.8);
$("theme").onclick = () => {
  const style = document.documentElement.style;
  const dark = style.colorScheme ? style.colorScheme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  style.colorScheme = dark ? "light" : "dark";
};
followPointers($("graph"));
const symbols = nodes.filter(isSymbol).length;
$("summary").textContent = `${count(files.length, "file")} · ${count(symbols, "symbol")} · ${share(files)} of sites accounted for`;
$("notice").textContent = notices();
$("notice").hidden = !$("notice").textContent;
if (review) document.title = `Review: ${review.verdict}`;
search();
render();
