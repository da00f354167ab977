"""Walk from a symbol to everything that depends on it."""

from __future__ import annotations

from collections.abc import Callable, Container, Iterable, Iterator
from typing import NamedTuple

from .. import reasons
from ..drift import Drift, stale_count
from ..errors import IndexerError
from ..model import FUNCTIONS, Confidence, EdgeKind, NodeKind, Role, Via
from ..reports import Answer, CallPath, Gap, GapKind, Impact, Note, Reached, answer, capped, cut, gap, ref
from ..view import Node, View
from .callbacks import is_passed, unnamed_passes
from .entries import entry_points
from .gaps import finder_for
from .hops import Hop, Recorded, as_hops, incoming, unrecorded
from .sifting import ALL, Sieve

_AROUND_TESTS = (Role.HOOK, Role.SUITE)
_SET_UP = (Role.HOOK, Role.FIXTURE)
_DEPENDENCIES = (EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS)


class Walk(NamedTuple):
    reached: dict[str, tuple[int, Hop]]  # by id: the depth, and the hop that got there
    expanded: list[str]  # the nodes whose dependants were followed
    frontier: list[str]  # the nodes at the depth limit that have dependants left


def members(view: View, node: Node) -> list[str]:
    """A node and all that it contains."""
    found = [node.id]
    for current in found:
        found += [edge.target for edge in view.out_of(current, EdgeKind.CONTAINS) if edge.target != node.id]
    return found


def dependants(view: View, node_id: str, spent: set[str], known: Container[str]) -> Iterator[Hop]:
    hops = incoming(view, node_id, *_DEPENDENCIES, spent=spent, known=known)
    if hops:
        hops.sort(key=lambda hop: hop.edge != EdgeKind.CALLS)
        yield from (hop for hop in hops if hop.via not in (Via.IMPORT, Via.LINK))
    node = view.node(node_id)
    if node.role in _AROUND_TESTS:  # set-up code runs for every test beside or inside it
        owner = node if node.role == Role.SUITE else view.parent(node_id)
        for test in map(view.node, members(view, owner) if owner else ()):
            if test.test and test.kind != NodeKind.FILE and test.id != node_id:
                yield Hop(test.id, node_id, EdgeKind.CALLS, (test.start_line,), Confidence.INFERRED, Via.FIXTURE)


def walk(
    view: View,
    seeds: Iterable[str],
    depth: int = 0,
    left_behind: Iterable[tuple[str, str, list[int]]] = (),
    recorded: Recorded = unrecorded,
    most: int = 0,
) -> Walk:
    """Breadth first, so that each node keeps its shortest chain. A `depth` or `most` of 0 is no limit.

    `left_behind` holds uses of symbols that the graph no longer has: the user, the symbol and the lines.
    """
    if depth < 0:
        raise IndexerError("usage", f"The depth cannot be negative ({depth}).", "Use 0 for no limit.")
    level = list(dict.fromkeys(seeds))
    starts, queued = set(level), set(level)
    result = Walk({}, [], [])
    distance = 0
    following: list[str] = []
    spent: set[str] = set()
    for source, target, lines in left_behind:
        if source not in queued:
            result.reached[source] = 1, Hop(source, target, EdgeKind.CALLS, tuple(lines), Confidence.INFERRED, Via.NAME)
            queued.add(source)
            following.append(source)
    while level or following:
        distance += 1
        for current in level:
            if most and len(result.reached) > most:
                return result
            hops = list(dependants(view, current, spent, queued))
            if ran := recorded(current):
                hops += as_hops(ran)
            if distance == 1:
                hops += incoming(view, current, EdgeKind.IMPORTS)
            hops = [hop for hop in hops if hop.source not in queued]
            if depth and distance > depth and hops:
                result.frontier.append(current)
                continue
            result.expanded.append(current)
            for hop in hops:
                if hop.source not in starts and hop.source not in queued:
                    result.reached.setdefault(hop.source, (distance, hop))
                # A function that calls a callback matters only to those who passed it, and they hold a reference.
                if hop.source not in queued and not is_passed(view, hop):
                    result.reached[hop.source] = distance, hop
                    queued.add(hop.source)
                    following.append(hop.source)
        level, following = following, []
    return result


def walk_gaps(view: View, drift: Drift | None, found: Walk) -> Iterator[Gap]:
    for node in map(view.node, found.frontier):
        yield gap(GapKind.TRUNCATED, node.file, node.start_line, f"the depth limit cut the walk at {node.qualname}")
    finder = finder_for(view, drift)
    walked: list[Node] = []
    for node in map(view.node, found.expanded):
        # A test is an end of the walk: that a runner calls it, through decorators or not, hides nothing.
        # In a cut-down export, though, the tests around it may be missing.
        ends = (node.test or node.role in _SET_UP) and "cut" not in view.meta
        if ends:
            node = node._replace(implicit="", escapes="")
        elif (
            node.implicit and reasons.code(node.implicit) == reasons.FRAMEWORK
        ):  # the code that names the class is in the walk
            node = node._replace(implicit="")
        walked.append(node)
    yield from finder.hiding_any_dependant(walked)
    followed = {*found.expanded, *found.frontier}
    for function, (_, call) in found.reached.items():
        for hop in unnamed_passes(view, function) if function not in followed else ():
            if hop.source not in followed:
                reason = f"this call may pass {view.node(call.target).qualname} to {view.node(function).qualname}"
                yield gap(GapKind.ESCAPES, view.node(hop.source).file, hop.lines[0], reason)


def _in_order(view: View, found: Walk) -> list[Node]:
    return sorted(map(view.node, found.reached), key=lambda n: (found.reached[n.id][0], n.file, n.start_line, n.id))


def _entry(found: Walk, node: Node) -> Reached:
    depth, hop = found.reached[node.id]
    return Reached(**ref(node), depth=depth, step=hop.step())


def listed(view: View, found: Walk, wanted: Callable[[str], object] = bool) -> list[Reached]:
    return [_entry(found, node) for node in _in_order(view, found) if wanted(node.id)]


def impact(
    view: View,
    drift: Drift | None,
    node: Node,
    depth: int,
    limit: int,
    notes: Callable[[list[str]], list[Note]] = lambda ids: [],
    recorded: Recorded = unrecorded,
    sieve: Sieve = ALL,
) -> Answer[Impact]:
    """The sieve narrows what is listed, and the walk goes through all."""
    found = walk(view, [node.id] if node.kind in FUNCTIONS else members(view, node), depth, recorded=recorded)
    held = [one for one in _in_order(view, found) if sieve.holds(view, one.file)]
    symbols = [one for one in held if sieve.trusts(found.reached[one.id][1].confidence)]
    tests = [one for one in symbols if one.test]
    entries = entry_points(view, map(view.node, (*found.expanded, *found.reached)))
    result = Impact(
        entries=capped(entries, limit),
        entries_total=len(entries),
        symbol=ref(node),
        symbols=[_entry(found, one) for one in capped(symbols, limit)],
        symbols_total=len(symbols),
        tests=[_entry(found, one) for one in capped(tests, limit)],
        tests_total=len(tests),
        notes=notes([*found.expanded, *found.reached]),
    )
    gaps = [
        *cut("symbols", len(symbols), limit),
        *sieve.left_out(len(held) - len(symbols)),
        *walk_gaps(view, drift, found),
    ]
    return answer(result, gaps, stale_count(drift), limit)


def path(view: View, drift: Drift | None, source: Node, target: Node, limit: int) -> Answer[CallPath]:
    """The shortest chain of calls; failing that, the shortest that may also pass through uses as a value."""
    hops: list[Hop] | None = None
    searched: list[str] = []
    for kinds in ((EdgeKind.CALLS,), (EdgeKind.CALLS, EdgeKind.REFERENCES)):
        hops, searched = _shortest(view, source.id, target.id, kinds)
        if hops is not None:
            break
    steps = hops or []
    nodes = [] if hops is None else [source, *(view.node(hop.target) for hop in steps)]
    result = CallPath(
        source=ref(source),
        target=ref(target),
        found=hops is not None,
        path=[ref(node) for node in nodes],
        steps=[hop.step() for hop in steps],
    )
    walks = [searched] if hops is None else [[hop.target] for hop in steps]  # a step may hide a shorter way
    gaps = (one for walked in walks for one in walk_gaps(view, drift, Walk({}, walked, [])))
    return answer(result, gaps, stale_count(drift), limit)


def _shortest(view: View, source: str, target: str, kinds: tuple[EdgeKind, ...]) -> tuple[list[Hop] | None, list[str]]:
    onward: dict[str, Hop | None] = {target: None}
    order, spent = [target], set[str]()
    for current in order:
        if source in onward:
            break
        for hop in incoming(view, current, *kinds, spent=spent, known=onward):
            if hop.source not in onward and hop.via not in (Via.TYPE, Via.IMPORT, Via.LINK):
                onward[hop.source] = hop
                order.append(hop.source)
    if source not in onward:
        return None, order
    hops: list[Hop] = []
    while (hop := onward[source]) is not None:
        hops.append(hop)
        source = hop.target
    return hops, order
