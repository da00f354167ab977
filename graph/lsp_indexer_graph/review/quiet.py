"""The changes that one test can vouch for, by loading their file."""

from __future__ import annotations

import posixpath
from functools import cache
from itertools import accumulate

from ..model import EdgeKind, NodeKind, Via
from ..shapes import Sought
from ..view import View
from .diff import Comparison
from .sides import Sameness, Sides

_USES = (EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS)
_NAMED = (Via.HIERARCHY, Via.DEFINITION, Via.SCOPE, Via.QUALIFIER, Via.IMPORT, Via.BASE)  # and not found by values
_UNDEFINED = (Sought.IN_SCOPE, Sought.AS_FILE)


def quiet_changes(sides: Sides, comparison: Comparison) -> set[str]:
    sides = sides._replace(sameness=cache(sides.sameness))
    return _reimported(sides, comparison) | _reworded(sides, comparison)


def _reworded(sides: Sides, comparison: Comparison) -> set[str]:
    """In their comments or layout alone. But a Python docstring is a value, and a test's comment may direct it."""
    nodes = (sides.head.node(one["id"]) for one in comparison.changed if one["change"] == "modified")
    return {
        node.id
        for node in nodes
        if node.kind is not NodeKind.FILE and node.language != "python" and not sides.head.files[node.file].test
        if sides.sameness(node.file).get(node.id) is Sameness.LAYOUT
    }


def _reimported(sides: Sides, comparison: Comparison) -> set[str]:
    """A file whose top level changed only in its imports has changed only for the code that uses those.

    Not where it comes to load other modules of the project, which may do anything, or where a name is left undefined.
    """
    base, head = sides.base, sides.head

    def is_harmless(path: str) -> bool:
        users = {path, *(edge.source for edge in head.into(path, EdgeKind.IMPORTS))}
        return (
            sides.sameness(path).get(path) in (Sameness.LAYOUT, Sameness.NAMES)
            and _loaded(base, path) == _loaded(head, path)
            and all(_undefined(head, user) <= _undefined(base, user) for user in users)
            and all(_targets(base, one, *_USES) == _targets(head, one, *_USES) for one in unedited(path))
        )

    def unedited(path: str) -> set[str]:
        return {one for one in head.ids_in(path) if one not in comparison.touched and comparison.was(one) == one}

    files = (one for one in comparison.changed if one["kind"] == NodeKind.FILE and one["change"] == "modified")
    return {one["id"] for one in files if base.has_shapes and is_harmless(one["id"])}


def _targets(view: View, node_id: str, *kinds: EdgeKind) -> set[str]:
    return {edge.target for edge in view.out_of(node_id, *kinds) if edge.via in _NAMED}


def _loaded(view: View, path: str) -> set[str]:
    """The project's files that it imports. In Python its own packages have been loaded before it."""
    folders = accumulate(path.split("/")[:-1], posixpath.join) if path.endswith(".py") else ()
    return {*(f"{folder}/__init__.py" for folder in folders), *_targets(view, path, EdgeKind.IMPORTS)}


def _undefined(view: View, path: str) -> set[tuple[str, str]]:
    return {(one.owner, one.name) for one in view.shapes(path).unlinked if one.sought in _UNDEFINED}
