"""A file whose top level changed only in its imports has changed only for the code that uses those."""

from __future__ import annotations

from ..model import EdgeKind, NodeKind, Via
from ..shapes import Sought
from ..view import View
from .diff import Comparison
from .sides import Sameness, Sides

_USES = (EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS)
_NAMED = (Via.HIERARCHY, Via.DEFINITION, Via.SCOPE, Via.QUALIFIER, Via.IMPORT, Via.BASE)  # and not found by values
_UNDEFINED = (Sought.IN_SCOPE, Sought.AS_FILE)


def only_reimported(sides: Sides, comparison: Comparison) -> set[str]:
    """Not where it loads another of the project's modules, which may do anything, or where a name is left undefined."""
    base, head = sides.base, sides.head

    def is_harmless(path: str) -> bool:
        users = {path, *(edge.source for edge in head.into(path, EdgeKind.IMPORTS))}
        return (
            sides.sameness(path).get(path) is Sameness.LAYOUT
            and _targets(base, path, EdgeKind.IMPORTS) == _targets(head, path, EdgeKind.IMPORTS)
            and all(_undefined(head, user) <= _undefined(base, user) for user in users)
            and all(_targets(base, one, *_USES) == _targets(head, one, *_USES) for one in unedited(path))
        )

    def unedited(path: str) -> set[str]:
        return {one for one in head.ids_in(path) if one not in comparison.touched and comparison.was(one) == one}

    files = (one for one in comparison.changed if one["kind"] == NodeKind.FILE and one["change"] == "modified")
    return {one["id"] for one in files if base.has_shapes and is_harmless(one["id"])}


def _targets(view: View, node_id: str, *kinds: EdgeKind) -> set[str]:
    return {edge.target for edge in view.out_of(node_id, *kinds) if edge.via in _NAMED}


def _undefined(view: View, path: str) -> set[tuple[str, str]]:
    return {(one.owner, one.name) for one in view.shapes(path).unlinked if one.sought in _UNDEFINED}
