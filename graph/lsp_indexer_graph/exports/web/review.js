// All that `review --json` holds.
const VERDICTS = {
  broken: "This change breaks code that uses it.",
  "possibly broken": "This change may break code that uses it.",
  fine: "No use of what changed is known to break.",
  unknown: "Whether this change breaks anything is not known.",
};
const chains = new Map([...(review?.likely ?? []), ...(review?.affected ?? [])].map((one) => [one.id, one]));
const named = (id, text = short(id)) => (byId.has(id) ? link(toCalls(id), {}, text) : html("span", {}, text));
const item = (one, ...children) => html("div", { class: "item", "data-id": one.id }, children);
const where = (one, lines = [one.line]) => html("small", {}, at(one.file, lines.filter(Boolean).join(", ")));

function change(one) {
  const notes = [one.public && "public", one.inert && "only comments, layout or types", one.moved_from && `from ${one.moved_from}`];
  return item(one, badge(one.change), one.change === "removed" ? html("s", {}, short(one.id)) : named(one.id),
    html("small", {}, [one.kind, at(one.file, one.line), ...notes].filter(Boolean).join(" · ")),
    one.old_signature !== undefined && html("pre", {}, html("del", {}, `- ${one.old_signature}\n`), html("ins", {}, `+ ${one.signature}`)));
}

function use(one) {
  return item(one, named(one.id), ` uses ${short(one.target)}`, where(one, one.lines), html("p", {}, one.why),
    one.reason && html("p", {}, `Waived: ${one.reason}`),
    one.texts.length && html("pre", {}, one.texts.map((text, index) => `${one.lines[index]}  ${text.trim()}`).join("\n")));
}

// From the change to a symbol that depends on it.
function chain(id) {
  const steps = [...(chains.get(id)?.chain ?? [])].reverse().map((one, index) => {
    const step = index && chains.get(one)?.step;
    return html("li", {}, named(one), step && html("small", {}, `${step.edge} it at ${at(chains.get(one).file, step.lines.join(", "))} · ${step.confidence} (${step.via})`));
  });
  return steps.length > 1 && html("ol", { class: "chain" }, steps);
}

function inReview(id) {
  const uses = (list, title) => review[list].filter((one) => one.id === id).map((one) => html("div", { class: `finding ${list}` }, html("b", {}, title), use(one)));
  return [uses("broken_callers", "Broken by this change"), uses("possibly_broken", "Possibly broken by this change"),
    review.changed.filter((one) => one.id === id).map(change), chain(id) && [html("h3", {}, "From the change"), chain(id)]];
}

function reached(one, list, state, label = short(one.id), note = "") {
  const isChosen = state.id === one.id && state.list === list;
  const title = chains.has(one.id) ? link({ view: "review", ...(isChosen ? {} : { list, id: one.id }) }, { "aria-expanded": isChosen }, label) : named(one.id, label);
  return html("div", { class: isChosen ? "item chosen" : "item", "data-id": one.id }, title,
    html("small", {}, [at(one.file, one.line), one.step && `${one.step.edge} ${short(one.step.target)}`, note].filter(Boolean).join(" · ")), isChosen && chain(one.id));
}

function listing(list, title, render, state, size = 10) {
  const items = review[list], total = review[`${list}_total`] ?? items.length;
  const chosen = state.list === list ? items.findIndex((one) => one.id === state.id) + 1 : 0;
  return total && html("section", { id: `review-${list}`, class: `card ${list}` }, html("h3", {}, `${title} (${number(total)})`),
    items.length < total && html("small", { class: "warning" }, `Only the first ${number(items.length)} are on this page.`),
    paged(items, render, Math.max(size, chosen)));
}

function heading() {
  const { complete, gaps: listed, gaps_total: total } = data.review, totals = {};
  for (const gap of listed) totals[gap.kind] = (totals[gap.kind] ?? 0) + 1;
  const figures = [`risk ${review.risk} (${review.risk_score} points)`, `against ${review.base.replace(/^([0-9a-f]{12})[0-9a-f]{28}$/, "$1")}`,
    `coverage ${review.base_coverage === null ? "" : `${percent(review.base_coverage)} → `}${percent(review.coverage)}`];
  return html("section", { id: "review-verdict", class: `card wide ${review.verdict.replace(" ", "-")}` },
    html("h2", {}, review.verdict), html("p", {}, VERDICTS[review.verdict]), html("p", {}, figures.join(" · ")),
    review.risk_unknown_because.map((why) => html("p", { class: "warning" }, `The risk is unknown: ${why}`)),
    review.gates.map((gate) => html("p", {}, badge(gate.passed ? "passed" : "failed"), `${gate.name}: ${gate.detail}`)),
    html("details", {}, html("summary", {}, "What the risk is made of"),
      review.risk_factors.map((one) => html("small", {}, `${one.points} of ${one.most} for ${one.name}: ${one.detail}`))),
    !complete && html("details", { class: "verdict open", id: "review-gaps", open: total <= 4 ? "" : undefined },
      html("summary", {}, `Not complete: ${count(total, "gap")} could hide more`),
      gapsByKind({ totals, kept: listed }, ""), listed.length < total && html("small", {}, `Only the first ${number(listed.length)} are on this page.`)));
}

function commands() {
  const lines = (list) => review[list].map((one) => html("pre", { class: "command", tabindex: 0 }, one.command));
  return html("section", { id: "review-commands", class: "card" }, html("h3", {}, "Tests to run"),
    html("p", {}, review.whole_suite ? "The whole suite." : review.tests_total ? `${percent(review.share)} of the suite.` : "No test is known to reach this change."),
    lines("commands"), review.widened.map((why) => html("small", {}, `Widened by ${why}`)),
    review.likely_commands.length && [html("p", {}, "To run the nearest first:"), lines("likely_commands")]);
}

function showReview(state) {
  const call = (one) => item({ id: one.source }, named(one.source), " → ", named(one.target), html("small", {}, at(one.source.split("::")[0], one.lines.join(", "))));
  const list = (name, title, render = (one) => reached(one, name, state)) => listing(name, title, render, state);
  const hadFocus = $("review").contains(document.activeElement) && document.activeElement.closest(".item"), top = $("review").scrollTop;
  show($("review"), heading(),
    html("div", { class: "columns" },
      html("div", {}, list("broken_callers", "Broken uses", use), list("possibly_broken", "Possibly broken uses", use), list("changed", "Changed", change),
        list("waived", "Waived", use), list("unused_waivers", "Waivers that match nothing", (one) => item(one, one.reason, where(one))),
        list("untested", "Changed, and reached by no test"), list("calls_added", "Calls added", call), list("calls_removed", "Calls removed", call),
        list("notes", "Notes", (one) => item(one, named(one.target), html("p", {}, one.note)))),
      html("div", {}, commands(), list("entries", "Entry points reached", (one) => reached(one, "entries", state, `${one.entry} ${one.name}`)),
        list("affected", "Affected, nearest first"), list("likely", "Likely tests"),
        list("tests", "All tests to run", (one) => reached(one, "tests", state, short(one.id), one.why)))));
  $("review").scrollTop = top;
  const again = hadFocus && [...$(hadFocus.closest("section")?.id)?.querySelectorAll(".item") ?? []].find((one) => one.dataset.id === hadFocus.dataset.id);
  if (again) again.querySelector("a")?.focus({ preventScroll: true });
  $("review").querySelector(".chosen")?.scrollIntoView({ block: "nearest" });
}
