"""Who calls a symbol, what it calls, and where it is used."""

from __future__ import annotations

from ..drift import Drift, stale_count
from ..model import EdgeKind, NodeKind
from ..reports import Answer, Callees, Callers, Neighbour, Refs, answer, capped, cut, ref
from ..view import Node, View
from .gaps import GapFinder
from .hops import Hop, Recorded, as_hops, incoming, outgoing, unrecorded


def _sources(view: View, hops: list[Hop]) -> list[Neighbour]:
    found = [hop.neighbour(view.node(hop.source)) for hop in hops]
    return sorted(found, key=lambda n: ("dispatch" in n, n["file"] or "", n["lines"], n["id"], n["edge"]))


def callers(
    view: View, drift: Drift | None, node: Node, limit: int, recorded: Recorded = unrecorded
) -> Answer[Callers]:
    found = _sources(view, incoming(view, node.id, EdgeKind.CALLS) + as_hops(recorded(node.id)))
    gaps = [*cut("callers", len(found), limit), *GapFinder(view, drift).hiding_callers(node)]
    result = Callers(symbol=ref(node), callers=capped(found, limit), callers_total=len(found))
    return answer(result, gaps, stale_count(drift), limit)


def callees(view: View, drift: Drift | None, node: Node, limit: int) -> Answer[Callees]:
    found = [hop.neighbour(view.node(hop.target)) for hop in outgoing(view, node.id, EdgeKind.CALLS)]
    found.sort(key=lambda n: (n["kind"] == NodeKind.EXTERNAL, "dispatch" in n, n["lines"], n["id"]))
    gaps = [*cut("callees", len(found), limit), *GapFinder(view, drift).hiding_callees(node)]
    result = Callees(symbol=ref(node), callees=capped(found, limit), callees_total=len(found))
    return answer(result, gaps, stale_count(drift), limit)


def refs(view: View, drift: Drift | None, node: Node, limit: int) -> Answer[Refs]:
    found = _sources(
        view,
        incoming(
            view, node.id, EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.IMPORTS, EdgeKind.EXTENDS, EdgeKind.OVERRIDES
        ),
    )
    gaps = [*cut("uses", len(found), limit), *GapFinder(view, drift).hiding_uses(node)]
    result = Refs(symbol=ref(node), refs=capped(found, limit), refs_total=len(found))
    return answer(result, gaps, stale_count(drift), limit)
