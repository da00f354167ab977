"""Which changes cannot alter what the program does."""

from __future__ import annotations

from functools import cache

from ..model import FUNCTIONS, EdgeKind, NodeKind, Via
from ..view import Node, View
from .diff import Comparison
from .findings import BY_FRAMEWORK, USES
from .sides import Sameness, Sides


def inert_changes(sides: Sides, comparison: Comparison) -> set[str]:
    head, sameness, found = sides.head, cache(sides.sameness), set[str]()
    for change in comparison.changed:
        node = comparison.new.get(change["id"])
        if node and change["change"] == "modified":
            same = sameness(node.file).get(node.id)
            found.update([node.id] * (same is Sameness.LAYOUT or (same is Sameness.HINTS and not _is_read(head, node))))
        elif node and change["change"] == "added" and _is_only_a_type(head, node):
            found.add(node.id)
    return found


def _is_read(head: View, node: Node) -> bool:
    """Decorators and frameworks read types at run time, and so may whatever makes a Python class."""
    if node.language == "python" and node.kind in (NodeKind.CLASS, NodeKind.FIELD):
        return True
    definition = head.definition(node)
    by_framework = any(edge.via in BY_FRAMEWORK for edge in head.into(node.id, EdgeKind.CALLS))
    reads_types = not {"FastAPI", "NestJS", "Typer"}.isdisjoint(head.frameworks)
    return bool(definition and definition.decorators) or (by_framework and reads_types)


def _is_only_a_type(head: View, node: Node) -> bool:
    if node.kind in FUNCTIONS or node.kind is NodeKind.FIELD:
        holder = head.parent(node.id)
        return (
            node.language == "typescript" and holder is not None and holder.kind in (NodeKind.INTERFACE, NodeKind.TYPE)
        )
    edges = head.into(node.id, *USES)
    return bool(edges) and all(edge.via in (Via.TYPE, Via.IMPORT, Via.EXPORT) for edge in edges)
