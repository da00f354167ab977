"""Put a comparison, its impact, its tests and its risk together."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from ..drift import Drift, stale_count
from ..model import FUNCTIONS, Coverage, EdgeKind, NodeKind, language_group
from ..queries.coverage import counted
from ..queries.entries import entry_points
from ..queries.gaps import GapFinder
from ..queries.impact import walk, walk_gaps
from ..reasons import RUNNER, exit_of
from ..reports import Answer, Gap, GapKind, GateResult, answer, capped, cuts, gap, ref
from ..tracing.record import RecordFile
from ..view import Node, View
from . import risk
from .breakage import Breakage
from .diff import Comparison
from .inputs import Forced, needs_of_change, standing
from .narrowing import Narrowing
from .quiet import quiet_changes
from .reports import Diff, Review, Risk, Tests
from .selection import Selector
from .sides import Sides
from .tests import chained, seeds_of, tests_for, untested

_MAY_BE_TESTS = re.compile(r"test|spec|e2e|\.cy\.", re.IGNORECASE)


class Gates(NamedTuple):
    untested: bool = False
    risk: str | None = None
    broken_callers: bool = False
    coverage_drop: bool = False
    possibly_broken: bool = False


def doubts(view: View, stale: int | None) -> Iterator[str]:
    """What makes any analysis of this graph unfit for a verdict."""
    if stale:
        yield f"the index is stale ({stale} changed since); run `lsp-indexer update`"
    if failed := view.count("files", "coverage = ?", Coverage.FAILED):
        yield f"a server failed on {failed} of the files"
    if view.meta.get("mode") != "precise" or "shard" in view.meta:
        yield "the index is not precise; run `lsp-indexer index --precise`"


def _side_gaps(sides: Sides, comparison: Comparison) -> list[Gap]:
    gaps = [gap(GapKind.UNREAD, None, None, why) for why in (*_problems(sides), *doubts(sides.head, sides.stale))]
    gaps += GapFinder(sides.head, None).absent(None).gaps if comparison.changed else ()
    for view in (sides.head, sides.base):
        for record in (view.files[path] for path in comparison.files if path in view.files):
            if view.count("mentions", "file = ?", record.path) or record.coverage == Coverage.SKIPPED:
                gaps.append(
                    gap(GapKind.UNREAD, record.path, None, f"changed, and is {record.coverage}: {record.reason}")
                )
    return gaps


def _changes(sides: Sides, comparison: Comparison, breakage: Breakage) -> Diff:
    for change in comparison.changed:
        if change["id"] in breakage.inert:
            change["inert"] = True
    return comparison.report(sides.label, breakage.judged)


def _capped(lists: Any, limit: int) -> Any:
    return {name: capped(value, limit) if f"{name}_total" in lists else value for name, value in lists.items()}


def _problems(sides: Sides) -> tuple[str, ...]:
    return *sides.problems, *(sides.checker.failures if sides.checker else ())


def diff(sides: Sides, limit: int) -> Answer[Diff]:
    comparison = Comparison(sides.base, sides.head)
    breakage = Breakage(sides, comparison)
    result = _capped(_changes(sides, comparison, breakage), limit)
    gaps = [*cuts(result, limit), *_side_gaps(sides, comparison), *breakage.gaps]
    return answer(result, gaps, sides.stale, limit)


def _seeds(comparison: Comparison) -> list[str]:
    """What changed, and the code that used what is gone."""
    base, seeds = comparison.base, [c["id"] for c in comparison.changed if c["change"] != "removed"]
    for node in comparison.gone():
        uses = base.into(node.id, EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS, EdgeKind.IMPORTS)
        users = [edge.source for edge in uses]
        # Calls that reached a removed override now run what it overrode.
        users += [edge.target for edge in base.out_of(node.id, EdgeKind.OVERRIDES)]
        is_unseen = (node.implicit or node.escapes or node.kind is NodeKind.FIELD) and not node.test
        holders = [base.parent(node.id)] if is_unseen else []
        holders += [base.owner_at(exit.file, exit.line)] if (exit := exit_of(node.escapes)) else []
        users += [holder.id for holder in holders if holder]
        seeds += [
            now for user in users if (now := comparison.now(user)) and (n := comparison.head.find(now)) and n.file
        ]
    return list(dict.fromkeys(seeds))


def _unread(selector: Selector, seeds: list[str]) -> list[Gap]:
    """A file that was not read may hold tests that we cannot list, or lead to them."""
    view = selector.view
    records = [record for record in view.files.values() if record.coverage in (Coverage.SKIPPED, Coverage.FAILED)]
    groups = {language_group(node.language) for node in map(view.node, seeds)}
    records = [one for one in records if language_group(one.language) in groups or _MAY_BE_TESTS.search(one.path)]
    absent = selector.finder.absent(None).gaps if seeds else ()
    unlisted = [
        gap(GapKind.UNREAD, None, None, f"tests in {language} are not listed, and may run this")
        for language in ("gherkin", "robot")
        if seeds and language in view.unread
    ]
    return [*selector.finder.unread(records if seeds else (), selector.finder.stale), *absent, *unlisted]


def _narrowing(selector: Selector, file: RecordFile | None, alike: Iterable[Node] = ()) -> Narrowing | None:
    return Narrowing(selector, file.load(), alike) if file and file.exists() else None


def _tests(sides: Sides, comparison: Comparison, selector: Selector, seeds: list[str], limit: int) -> Tests:
    needs, quiet = needs_of_change(sides, selector), quiet_changes(sides, comparison)
    seeds = list(dict.fromkeys([*(seed for seed in seeds if seed not in quiet), *needs.seeds]))
    narrowing = _narrowing(selector, sides.record, map(sides.base.node, quiet))
    return tests_for(
        selector, seeds, limit, needs.forced, narrowing, loaded=sorted({sides.head.node(i).file for i in quiet})
    )


def tests_of_change(sides: Sides, limit: int) -> Answer[Tests]:
    comparison, selector = Comparison(sides.base, sides.head), Selector(sides.head, None)
    seeds = _seeds(comparison)
    result = _tests(sides, comparison, selector, seeds, limit)
    return answer(
        result, [*cuts(result, limit), *_side_gaps(sides, comparison), *_unread(selector, seeds)], sides.stale, limit
    )


def tests_of(
    view: View, drift: Drift | None, nodes: list[Node], limit: int, record: RecordFile | None
) -> Answer[Tests]:
    selector, seeds = Selector(view, drift), [seed for node in nodes for seed in seeds_of(view, node)]
    forced = [*[Forced("a stale index")] * bool(stale_count(drift)), *standing(selector, [node.file for node in nodes])]
    result = tests_for(selector, seeds, limit, forced, _narrowing(selector, record))
    plain = [gap(GapKind.UNREAD, None, None, why) for why in doubts(view, None)]
    return answer(result, [*cuts(result, limit), *plain, *_unread(selector, seeds)], stale_count(drift), limit)


def _needs_tests(view: View, ids: list[str]) -> list[Node]:
    nodes = (node for node in map(view.node, ids) if node.kind in FUNCTIONS)
    return [node for node in nodes if not node.test and not view.files[node.file].test]


def _harmful(gaps: list[Gap], *views: View) -> list[Gap]:
    """That a runner calls a test is no risk."""

    def is_run(entry: Gap) -> bool:
        place = entry["file"], entry["line"], RUNNER
        return any(view.count("nodes", "file = ? AND start_line = ? AND implicit = ?", *place) for view in views)

    return [entry for entry in gaps if entry["kind"] != GapKind.IMPLICIT or not is_run(entry)]


def risk_of(view: View, drift: Drift | None, node: Node, limit: int) -> Answer[Risk]:
    seeds = seeds_of(view, node)
    found, functions = walk(view, seeds), _needs_tests(view, seeds)
    gaps, unfit = list(walk_gaps(view, drift, found)), list(doubts(view, stale_count(drift)))
    scored = risk.score(
        affected=sum(not view.node(i).test for i in found.reached),
        public=sum(view.node(seed).public for seed in seeds),
        reshaped=0,
        untested=len(untested(view, functions)),
        changed=len(functions),
        broken=0,
        possibly=0,
        gaps=_harmful(gaps, view),
        unknown=unfit,
    )
    gaps += [gap(GapKind.UNREAD, None, None, why) for why in unfit]
    return answer(Risk(symbol=ref(node), **scored), gaps, stale_count(drift), limit)


def review(sides: Sides, gates: Gates, depth: int, limit: int) -> Answer[Review]:
    head, comparison = sides.head, Comparison(sides.base, sides.head)
    breakage = Breakage(sides, comparison)
    changes, seeds = _changes(sides, comparison, breakage), _seeds(comparison)
    present = [c["id"] for c in comparison.changed if c["change"] != "removed" and c["id"] not in breakage.inert]
    found = walk(head, present, depth, left_behind=_left_behind(changes))
    affected = chained(head, found)
    functions = _needs_tests(head, [i for i in present if i in comparison.touched])
    bare = [ref(node) for node in untested(head, functions)]
    selector = Selector(head, None)
    gone = (node for node in comparison.gone() if comparison.now(node.id) is None)
    entries = entry_points(head, map(head.node, (*present, *found.reached))) + entry_points(sides.base, gone)
    lists: dict[str, Any] = {"entries": entries, **changes, "affected": affected, "untested": bare}
    lists |= {f"{name}_total": len(lists[name]) for name in ("entries", "affected", "untested")}
    lists = _capped(lists | _tests(sides, comparison, selector, seeds, 0), limit)

    side_gaps = _side_gaps(sides, comparison)
    gaps = [*cuts(lists, limit), *side_gaps, *breakage.gaps, *walk_gaps(head, None, found)]
    unknown = [
        *_problems(sides),
        *doubts(head, sides.stale),
        *(g["reason"] for g in gaps if g["kind"] == GapKind.TRUNCATED),
    ]
    unknown += [f"{g['file']} {g['reason']}" for g in side_gaps if g["file"] and _blinds(sides, g["file"])]
    broken, possibly = changes["broken_callers_total"], changes["possibly_broken_total"]
    public = [c for c in comparison.listed if c["public"] and c["change"] != "added" and c["id"] not in breakage.inert]
    reshaped = [change for change in public if change["change"] != "modified" or "signature" in change]
    groups = {
        language_group(view.files[c["file"]].language)
        for c in reshaped
        for view in (head, sides.base)
        if c["file"] in view.files
    }
    unknown += [
        f"the sparse checkout leaves out {g} files, which may use what changed" for g in sorted(groups & {*head.absent})
    ]
    scored = risk.score(
        affected=sum(not head.node(entry["id"]).test for entry in affected),
        public=len(public),
        reshaped=len(reshaped),
        untested=len(bare),
        changed=len(functions),
        broken=broken,
        possibly=possibly,
        gaps=_harmful(gaps, head, sides.base),
        unknown=unknown[:5],
    )
    before = None if sides.problems else counted(sides.base, list(sides.base.files.values()))["coverage"]
    result = Review(
        verdict="broken" if broken else "unknown" if unknown else "possibly broken" if possibly else "fine",
        **lists,
        **scored,
        coverage=counted(head, list(head.files.values()))["coverage"],
        base_coverage=before,
        gates=[],
        notes=[],
    )
    result["gates"] = list(_judge(gates, result))
    return answer(result, gaps, sides.stale, limit)


def _blinds(sides: Sides, path: str) -> bool:
    """Whether what a changed file holds is unknown. One that merely had no server is still read."""
    now, before = sides.head.files.get(path), sides.base.files.get(path)
    flawed = (
        now is not None
        and now.coverage in (Coverage.SKIPPED, Coverage.PARTIAL)
        and sides.head.count("mentions", "file = ?", path)
    )
    return bool(flawed) or (before is not None and before.coverage == Coverage.FAILED)


def _left_behind(changes: Diff) -> list[tuple[str, str, list[int]]]:
    return [(b["id"], b["target"], b["lines"]) for b in changes["broken_callers"] if b["cause"] == "removed"]


def _judge(gates: Gates, result: Review) -> Iterator[GateResult]:
    """Every gate fails closed: an analysis that cannot be trusted passes none."""
    level, before = result["risk"], result["base_coverage"] or 0
    broken, possibly = result["broken_callers_total"], result["possibly_broken_total"]
    too_risky = level == "unknown" or (
        gates.risk in risk.LEVELS and risk.LEVELS.index(level) >= risk.LEVELS.index(gates.risk)
    )
    verdicts = (
        (
            "untested",
            gates.untested,
            result["untested_total"],
            f"no test reaches {result['untested_total']} of the changed functions",
        ),
        ("risk", gates.risk, too_risky, f"the risk is {level}, and {gates.risk} fails"),
        ("broken-callers", gates.broken_callers, broken, f"{broken} left behind"),
        ("possibly-broken", gates.possibly_broken, broken + possibly, f"{broken} broken, {possibly} possibly"),
        (
            "coverage-drop",
            gates.coverage_drop,
            result["coverage"] < before,
            f"from {before:.2%} to {result['coverage']:.2%}",
        ),
    )
    for name, wanted, failed, detail in verdicts:
        if wanted and level == "unknown":
            yield GateResult(name=name, passed=False, detail=result["risk_unknown_because"][0])
        elif wanted:
            yield GateResult(name=name, passed=not failed, detail=detail)
