"""Who calls a symbol, what it calls, and where it is used."""

from __future__ import annotations

from ..drift import Drift, stale_count
from ..model import EdgeKind, NodeKind
from ..reports import Answer, Callees, Callers, Gap, Neighbour, Refs, answer, capped, cut, ref
from ..view import Node, View
from .gaps import finder_for
from .hops import Hop, Recorded, as_hops, incoming, outgoing, unrecorded
from .sifting import ALL, Sieve, likeliest_first


def _sources(view: View, hops: list[Hop]) -> list[Neighbour]:
    found = [hop.neighbour(view.node(hop.source)) for hop in hops]
    return sorted(found, key=lambda n: ("dispatch" in n, n["file"] or "", n["lines"], n["id"], n["edge"]))


def _sifted(view: View, found: list[Neighbour], sieve: Sieve) -> tuple[list[Neighbour], list[Gap]]:
    found = [one for one in found if sieve.holds(view, one["file"])]
    kept = [one for one in found if sieve.trusts(one["confidence"])]
    return kept, sieve.left_out(len(found) - len(kept))


def callers(
    view: View, drift: Drift | None, node: Node, limit: int, recorded: Recorded = unrecorded, sieve: Sieve = ALL
) -> Answer[Callers]:
    hops = incoming(view, node.id, EdgeKind.CALLS) + as_hops(recorded(node.id))
    found, left_out = _sifted(view, _sources(view, hops), sieve)
    hiding = likeliest_first(view, node, sieve.sifted(view, finder_for(view, drift).hiding_callers(node)))
    result = Callers(symbol=ref(node), callers=capped(found, limit), callers_total=len(found))
    return answer(result, [*cut("callers", len(found), limit), *left_out, *hiding], stale_count(drift), limit)


def callees(view: View, drift: Drift | None, node: Node, limit: int) -> Answer[Callees]:
    found = [hop.neighbour(view.node(hop.target)) for hop in outgoing(view, node.id, EdgeKind.CALLS)]
    found.sort(key=lambda n: (n["kind"] == NodeKind.EXTERNAL, "dispatch" in n, n["lines"], n["id"]))
    gaps = [*cut("callees", len(found), limit), *finder_for(view, drift).hiding_callees(node)]
    result = Callees(symbol=ref(node), callees=capped(found, limit), callees_total=len(found))
    return answer(result, gaps, stale_count(drift), limit)


def refs(view: View, drift: Drift | None, node: Node, limit: int, sieve: Sieve = ALL) -> Answer[Refs]:
    kinds = (kind for kind in EdgeKind if kind is not EdgeKind.CONTAINS)
    found, left_out = _sifted(view, _sources(view, incoming(view, node.id, *kinds)), sieve)
    hiding = likeliest_first(view, node, sieve.sifted(view, finder_for(view, drift).hiding_uses(node)))
    result = Refs(symbol=ref(node), refs=capped(found, limit), refs_total=len(found))
    return answer(result, [*cut("uses", len(found), limit), *left_out, *hiding], stale_count(drift), limit)
