"""One step along the graph, with dynamic dispatch followed."""

from __future__ import annotations

from collections.abc import Callable, Container
from typing import NamedTuple

from ..model import ACCESSES, Confidence, Edge, EdgeKind, Role, Via, plain
from ..reports import Neighbour, Step, ref
from ..view import Node, View

_CONFIDENCE = tuple(Confidence)
# References that name a symbol without handing it to code that could call it.
_HARMLESS_USES = (Via.TYPE, Via.QUALIFIER, Via.EXPORT, Via.IMPORT, Via.WRITE, Via.LINK)
Recorded = Callable[[str], list[Edge]]  # the calls of a symbol that ran, and that the graph lacks


class Hop(NamedTuple):
    source: str
    target: str
    edge: EdgeKind
    lines: tuple[int, ...]
    confidence: Confidence
    via: Via
    dispatch: str = ""

    def step(self) -> Step:
        step = Step(
            source=self.source,
            target=self.target,
            edge=plain(self.edge),
            lines=list(self.lines),
            confidence=plain(self.confidence),
            via=plain(self.via),
        )
        if self.dispatch:
            step["dispatch"] = self.dispatch
        return step

    def neighbour(self, node: Node) -> Neighbour:
        found = Neighbour(
            **ref(node),
            lines=list(self.lines),
            confidence=plain(self.confidence),
            via=plain(self.via),
            edge=plain(self.edge),
        )
        if self.dispatch:
            found["dispatch"] = self.dispatch
        return found


def related(view: View, node_id: str, kind: EdgeKind, *, upward: bool) -> list[str]:
    """Everything that a node overrides or extends (`upward`), or that overrides or extends it; nearest first."""
    found = [node_id]
    seen = {node_id}
    for current in found:
        for edge in view.out_of(current, kind) if upward else view.into(current, kind):
            other = edge.target if upward else edge.source
            if other not in seen:
                seen.add(other)
                found.append(other)
    return found[1:]


def incoming(
    view: View, node_id: str, *kinds: EdgeKind, spent: set[str] | None = None, known: Container[str] | None = None
) -> list[Hop]:
    """A walk keeps in `spent` the overridden methods whose users it has, so that no other override repeats them.

    It gets no hops from the sources that are `known`.
    """

    def edges(target: str) -> list[Edge]:
        return view.into(target, *kinds) if known is None else view.into_from_new(target, known, kinds)

    hops = list(map(hop_of, edges(node_id)))
    for base in related(view, node_id, EdgeKind.OVERRIDES, upward=True) if view.overrides(node_id) else ():
        if spent is None or base not in spent:
            hops += [_dispatched(edge, node_id) for edge in edges(base) if _virtual(edge)]
        if spent is not None:
            spent.add(base)
    return _merged(hops)


def unrecorded(node_id: str) -> list[Edge]:
    return []


def as_hops(edges: list[Edge]) -> list[Hop]:
    return _merged(list(map(hop_of, edges)))


def direct(view: View, node_id: str, *kinds: EdgeKind) -> list[Hop]:
    return [hop_of(edge) for edge in view.into(node_id, *kinds)]


def dispatched(view: View, base: str, override: str, *kinds: EdgeKind) -> list[Hop]:
    return [_dispatched(edge, override) for edge in view.into(base, *kinds) if _virtual(edge)]


def outgoing(view: View, node_id: str, *kinds: EdgeKind) -> list[Hop]:
    hops: list[Hop] = []
    for edge in view.out_of(node_id, *kinds):
        hops.append(hop_of(edge))
        if _virtual(edge):
            hops += [
                _dispatched(edge, override) for override in related(view, edge.target, EdgeKind.OVERRIDES, upward=False)
            ]
    return _merged(hops)


def value_uses(view: View, node_id: str) -> list[Edge]:
    """The references that take a symbol as a value, by its own name or by that of a method that it overrides."""
    edges = view.into(node_id, EdgeKind.REFERENCES)
    if view.node(node_id).role != Role.CONSTRUCTOR:
        for base in related(view, node_id, EdgeKind.OVERRIDES, upward=True):
            edges += filter(_virtual, view.into(base, EdgeKind.REFERENCES))
    return [edge for edge in edges if edge.via not in _HARMLESS_USES]


def _virtual(edge: Edge) -> bool:
    return edge.kind in (EdgeKind.CALLS, EdgeKind.REFERENCES) and not edge.direct


def hop_of(edge: Edge) -> Hop:
    return Hop(edge.source, edge.target, edge.kind, tuple(map(int, edge.lines.split())), edge.confidence, edge.via)


def _dispatched(edge: Edge, override: str) -> Hop:
    confidence = Confidence.AMBIGUOUS if edge.confidence == Confidence.AMBIGUOUS else Confidence.INFERRED
    return hop_of(edge)._replace(target=override, confidence=confidence, via=Via.DISPATCH, dispatch=edge.target)


def _merged(hops: list[Hop]) -> list[Hop]:
    """One hop per pair of ends and kind of edge: all its lines, and the label of its surest site.

    Reads and writes stay apart, from each other and from other uses.
    """
    if len(hops) < 2:
        return hops
    merged: dict[tuple[str, str, EdgeKind, Via | None], Hop] = {}
    for hop in sorted(hops, key=lambda h: (bool(h.dispatch), _CONFIDENCE.index(h.confidence))):
        key = hop.source, hop.target, hop.edge, hop.via if hop.via in ACCESSES else None
        first = merged.setdefault(key, hop)
        if first is not hop:
            merged[key] = first._replace(lines=tuple(sorted({*first.lines, *hop.lines})))
    return list(merged.values())
