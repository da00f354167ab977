"""A function takes less than it did, and some of its callers show no arguments: libraries, and open sites."""

from __future__ import annotations

from collections.abc import Iterator

from ..model import EdgeKind, EntryKind, NodeKind, Role, Via
from ..queries.gaps import GapFinder
from ..reasons import exit_of
from ..reports import GapKind
from ..view import Node, View
from .binding import is_disjoint, narrowed
from .calls import STRICT, Redefined, called
from .diff import Comparison
from .findings import BY_FRAMEWORK, Basis, Cause, Finding, Verdict, lines_of

_INJECTING = {"FastAPI", "NestJS", "Typer"}  # they give a function whatever it asks for


def findings(comparison: Comparison, changes: list[Redefined]) -> Iterator[Finding]:
    head = comparison.head
    finder = GapFinder(head, None)
    for node, before, after in changes:
        if before.parameters is None or after.parameters is None or node.role is Role.FIXTURE:
            continue
        why = narrowed(before.parameters, after.parameters, names=False)
        if not why or (node.language not in STRICT and len(after.parameters) <= len(before.parameters)):
            continue
        hooks = [head.node(edge.source) for edge in head.into(node.id, EdgeKind.CALLS) if edge.via in BY_FRAMEWORK]
        if hooks or node.implicit:
            is_told = any(one.file in comparison.files and one.file != node.file for one in hooks)
            is_fixed = node.kind is NodeKind.METHOD and node.role is Role.NONE and not (is_told or after.decorators)
            is_fixed |= any(one.entry is EntryKind.TAG for one in hooks) and not _has_edited_user(comparison, hooks)
            if is_fixed and node.language == "python" and _INJECTING.isdisjoint(head.frameworks):
                is_sure = is_disjoint(before.parameters, after.parameters) and not _spelt(head, node)
                is_sure &= not any(one.entry is EntryKind.ROUTE and one.id in comparison.touched for one in hooks)
                text = f"a library calls it, and it now {why}"
                yield Finding(node, node.id, Cause.OVERRIDE, [node.start_line], Verdict.of(is_sure), text)
        for file, line in () if hooks else _places(head, finder, node):
            user = head.owner_at(file, line)
            if user and not comparison.is_edited(user):
                text = f"it may call {called(node)}, which now {why}"
                yield Finding(user, node.id, Cause.SIGNATURE, [line], Verdict.POSSIBLY, text, Basis.TYPES)


def _has_edited_user(comparison: Comparison, tags: list[Node]) -> bool:
    return any(e.source in comparison.touched for tag in tags for e in comparison.head.into(tag.id, EdgeKind.CALLS))


def _spelt(head: View, node: Node) -> set[str]:
    """The code whose calls of it show their arguments."""
    files = {head.node(edge.source).file for edge in head.into(node.id, EdgeKind.CALLS)}
    return {call.owner for path in files for call in head.shapes(path).calls if node.id in call.targets}


def _places(head: View, finder: GapFinder, node: Node) -> Iterator[tuple[str, int]]:
    for gap in finder.hiding_callers(node):
        if gap["kind"] == GapKind.UNRESOLVED and gap["file"] and gap["line"]:
            yield gap["file"], gap["line"]
    if exit := exit_of(node.escapes):
        yield exit.file, exit.line
    spelt = _spelt(head, node)
    for edge in head.into(node.id, EdgeKind.CALLS):
        user = head.node(edge.source)
        if not user.entry and user.id not in spelt and edge.via is not Via.FIXTURE:
            yield from ((user.file, line) for line in lines_of(edge.lines))
