"""The two lists of tests for some symbols: the safe one, and the likely few."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterable, Sequence

from ..model import FUNCTIONS, Confidence, EdgeKind, NodeKind, Via
from ..queries.callbacks import is_passed
from ..queries.hops import Hop, related
from ..queries.impact import Walk, dependants, listed, members, walk
from ..reports import Step, capped, ref
from ..view import Node, View
from .commands import commands
from .hubs import Why
from .inputs import Forced
from .narrowing import Narrowing
from .reports import Chained, SelectedTest, Tests
from .selection import Selector

_NEAR = 2000  # symbols, among which the likely tests are sought where a change reaches too much to follow
LIKELY_RUN = 30  # how many of the likely tests their commands run


def seeds_of(view: View, node: Node) -> list[str]:
    return [node.id] if node.kind in FUNCTIONS else members(view, node)


def chained(view: View, found: Walk, wanted: Callable[[str], object] = bool) -> list[Chained]:
    def chain(node_id: str) -> list[str]:
        ids = [node_id]
        while ids[-1] in found.reached and len(ids) <= found.reached[node_id][0]:
            ids.append(found.reached[ids[-1]][1].target)
        return ids

    return [Chained(**entry, chain=chain(entry["id"])) for entry in listed(view, found, wanted)]


def _with_owners(view: View, seeds: Iterable[str]) -> list[str]:
    """A method that the language calls is most likely run by those who make its class."""
    nodes = list(map(view.node, seeds))
    owners = (
        view.parent(node.id) for node in nodes if node.kind == NodeKind.METHOD and node.implicit and not node.test
    )
    return [*(node.id for node in nodes), *(owner.id for owner in owners if owner and owner.kind != NodeKind.FILE)]


def untested(view: View, nodes: Iterable[Node]) -> list[Node]:
    """Those to which no known chain leads from any test."""
    barren: set[str] = set()

    def is_tested(node: Node) -> bool:
        order = _with_owners(view, [node.id])
        seen, spent = set(order), set[str]()
        for current in order:
            if view.node(current).test:
                return True
            hops = () if current in barren else dependants(view, current, spent, seen)
            fresh = {hop.source for hop in hops if hop.via != Via.TYPE and not is_passed(view, hop)} - seen
            seen |= fresh
            order += fresh
        barren.update(seen)
        return False

    return [node for node in nodes if not is_tested(node)]


def tests_for(
    selector: Selector,
    seeds: list[str],
    limit: int,
    forced: Sequence[Forced] = (),
    narrowing: Narrowing | None = None,
    *,
    loaded: Sequence[str] = (),
) -> Tests:
    """For each file of `loaded`, one test that loads it is enough."""
    view, cases = selector.view, selector.cases.by_file
    reached, making = selector.select(seeds)
    chosen: dict[str, Why | str] = {**reached}
    every = dict.fromkeys(case for found in cases.values() for case in found)
    recorded = narrowing.entering(seeds) & every.keys() if narrowing else set[str]()
    if narrowing:
        ruled_out = narrowing.trusted - narrowing.depending_on(seeds)
        chosen = {case: why for case, why in chosen.items() if case not in ruled_out}
        chosen |= dict.fromkeys(recorded, Why.CALLS)
    for one in forced:
        chosen = {case: one.why for case in (every if one.cases is None else one.cases) if case in every} | chosen
    for loading in (selector.select([path]).cases for path in loaded):
        if loading and chosen.keys().isdisjoint(loading):
            chosen[next(iter(loading))] = Why.IMPORTS
    is_forced = any(one.cases is None for one in forced)
    tests: list[SelectedTest] = []
    for file, found in cases.items():
        picked = [case for case in found if case in chosen]
        widened = next((chosen[case] for case in picked if chosen[case] != Why.CALLS), None)
        if (
            widened
            and recorded.isdisjoint(picked)
            and len(picked) == len(found)
            and (len(found) > 1 or widened == Why.IMPORTS or is_forced or file in making)
        ):
            tests.append(SelectedTest(**ref(view.node(file)), why=str(widened), source="static"))
        else:
            tests += [_selected(view.node(case), None if case in recorded else chosen[case]) for case in picked]
    own = [Chained(**ref(n), depth=0, chain=[n.id], step=_itself(n)) for n in map(view.node, seeds) if n.id in chosen]
    around = walk(view, _with_owners(view, seeds), most=_NEAR if selector.has_given_up else 0)
    near = chained(view, around, lambda one: view.node(one).test or one in chosen)
    likely = own + [entry for entry in (*near, *_inheriting(view, near)) if entry["id"] in chosen]
    if not likely:  # the next best chain ends at a method's class
        owners = [
            owner.id for seed in seeds if view.node(seed).kind == NodeKind.METHOD and (owner := view.parent(seed))
        ]
        likely = chained(view, walk(view, owners), chosen.__contains__)
    likely.sort(key=lambda entry: (chosen[entry["id"]] != Why.CALLS, entry["depth"]))
    total = len(every)
    whole = (
        bool(total) and len(chosen) == total and (is_forced or not {*chosen.values()} <= {Why.CALLS, Why.INHERITANCE})
    )
    entire = {*selector.cases.suites.values()} if whole else {suite for one in forced for suite in one.suites}
    to_run = [test["id"] for test in tests] + sorted(file for file in making if chosen.keys() >= set(cases[file]))
    counts = Counter(why for why in chosen.values() if why != Why.CALLS)
    return Tests(
        tests=capped(tests, limit),
        tests_total=len(tests),
        likely=capped(likely, limit),
        likely_total=len(likely),
        whole_suite=whole,
        share=len(chosen) / total if total else 0.0,
        widened=[f"{number} through {why}" for why, number in counts.most_common()],
        commands=commands(view, selector.cases, list(map(view.node, to_run)), entire),
        likely_commands=commands(view, selector.cases, [view.node(test["id"]) for test in likely[:LIKELY_RUN]]),
    )


def _selected(case: Node, why: str | None) -> SelectedTest:
    return SelectedTest(**ref(case), why=str(why or "a recorded run"), source="static" if why else "record")


def _inheriting(view: View, entries: list[Chained]) -> list[Chained]:
    """The classes that run these tests as their own."""
    found: dict[str, Chained] = {}
    listed_already = {entry["id"] for entry in entries}
    for entry in (one for one in entries if one["kind"] == NodeKind.METHOD and view.node(one["id"]).test):
        holder = view.parent(entry["id"])
        for heir in map(view.node, related(view, holder.id, EdgeKind.EXTENDS, upward=False) if holder else ()):
            if heir.id not in found and heir.id not in listed_already:
                hop = Hop(heir.id, entry["id"], EdgeKind.EXTENDS, (heir.start_line,), Confidence.INFERRED, Via.PARSER)
                chain = [heir.id, *entry["chain"]]
                found[heir.id] = Chained(**ref(heir), depth=entry["depth"] + 1, chain=chain, step=hop.step())
    return list(found.values())


def _itself(node: Node) -> Step:
    return Hop(node.id, node.id, EdgeKind.CONTAINS, (node.start_line,), Confidence.EXTRACTED, Via.PARSER).step()
