"""Where a walk may stop at a function that calls a callback, since its other callers pass other callbacks."""

from __future__ import annotations

from collections.abc import Iterator

from ..model import EdgeKind, NodeKind, Via
from ..view import View
from .hops import Hop, incoming, value_uses

_NAMING = """SELECT source, lines FROM edges WHERE kind IN ('references', 'calls') AND via != 'callback'
    AND target IN (SELECT target FROM edges WHERE source = ? AND kind = 'calls' AND via = 'callback')"""


def is_passed(view: View, hop: Hop) -> bool:
    """Whether this calls a callback whose giver is known: code that names it, or the decorator on it.

    One that came out of a module or a computed lookup has no such giver, so its call counts as any other.
    """
    if hop.via != Via.CALLBACK:
        return False
    if value_uses(view, hop.target):
        return True
    decorators = {edge.target for edge in view.out_of(hop.target, EdgeKind.CALLS)}
    owner = view.parent(hop.source)
    while owner is not None and owner.kind != NodeKind.FILE:
        if owner.id in decorators:
            return True
        owner = view.parent(owner.id)
    return False


def unnamed_passes(view: View, function_id: str) -> Iterator[Hop]:
    """The calls of a function that name none of its callbacks on their line, and so may pass it any of them."""
    named = {(user, int(line)) for user, lines in view.db.execute(_NAMING, (function_id,)) for line in lines.split()}
    for hop in incoming(view, function_id, EdgeKind.CALLS):
        if hop.source != function_id and (lines := tuple(n for n in hop.lines if (hop.source, n) not in named)):
            yield hop._replace(lines=lines)
