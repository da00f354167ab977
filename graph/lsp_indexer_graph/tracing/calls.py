"""Recorded calls that the graph lacks."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import TypedDict

from ..drift import Drift, stale_count
from ..model import FUNCTIONS, Edge, EdgeKind, Role
from ..queries.gaps import GapFinder
from ..queries.hops import incoming
from ..reports import Answer, GapKind, SymbolRef, answer, capped, cut, gap, ref
from ..view import Node, View
from .record import Call


class Contradiction(TypedDict):
    caller: SymbolRef
    callee: SymbolRef
    line: int


class Audit(TypedDict):
    calls: int  # recorded, and checked
    admitted: int  # lacking from an answer that says that it is not complete
    contradictions: list[Contradiction]
    contradictions_total: int


class Lacking:
    """Gives a symbol's recorded calls that `callers` would not list otherwise."""

    def __init__(self, view: View, calls: Iterable[Call]) -> None:
        self._view = view
        self.by_callee: dict[str, list[Call]] = defaultdict(list)
        for call in calls:
            self.by_callee[call.callee].append(call)

    def __call__(self, callee: str) -> list[Edge]:
        view = self._view
        edges = [edge for call in self.by_callee.get(callee, ()) if (edge := call.edge(view))]
        known = {edge.source for edge in view.into(callee, EdgeKind.CALLS)} if edges else ()
        if not (edges := [edge for edge in edges if edge.source not in known]):
            return []
        hops = [hop for one in _standing_for(view, view.node(callee)) for hop in incoming(view, one, EdgeKind.CALLS)]
        callers = {_outermost(view, hop.source) for hop in hops}
        places = {(view.node(hop.source).file, line) for hop in hops for line in hop.lines}
        edges = [edge for edge in edges if _outermost(view, edge.source) not in callers]
        return [edge for edge in edges if (view.node(edge.source).file, int(edge.lines)) not in places]


def _standing_for(view: View, node: Node) -> list[str]:
    """A call of a class is one of its constructor. Overloads and a property's sides share their name."""
    alike = view.nodes("file = ? AND qualname = ?", node.file, node.qualname)
    owners = GapFinder(view, None).entrances(node) if node.role is Role.CONSTRUCTOR else ()
    return [one.id for one in (*alike, *owners)]


def _outermost(view: View, node_id: str) -> str:
    """The graph gives a nested function's call to the code that defines it, where a library runs it for that."""
    while (owner := view.parent(node_id)) and owner.kind in FUNCTIONS:
        node_id = owner.id
    return node_id


def audit(view: View, drift: Drift | None, calls: list[Call], limit: int) -> Answer[Audit]:
    lacking, finder = Lacking(view, calls), GapFinder(view, drift)
    found, admitted = list[Contradiction](), 0
    for callee in sorted(lacking.by_callee):
        if (edges := lacking(callee)) and any(finder.hiding_callers(view.node(callee))):
            admitted += len(edges)
        else:
            ends = ((view.node(edge.source), view.node(callee), int(edge.lines)) for edge in edges)
            found += (Contradiction(caller=ref(a), callee=ref(b), line=line) for a, b, line in ends)
    current = sum(call.edge(view) is not None for call in calls)
    gaps = [*cut("contradictions", len(found), limit)]
    if current < len(calls):
        gaps.append(
            gap(GapKind.UNREAD, None, None, f"{len(calls) - current:,} recorded calls are of code that changed")
        )
    if not calls:
        gaps.append(
            gap(GapKind.UNREAD, None, None, "no call is recorded; run Python's tests by `lsp-indexer trace -- COMMAND`")
        )
    result = Audit(
        calls=current, admitted=admitted, contradictions=capped(found, limit), contradictions_total=len(found)
    )
    return answer(result, gaps, stale_count(drift), limit)
