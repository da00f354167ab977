"""The symbols that must keep one name and one signature, and what holds them to those."""

from __future__ import annotations

import posixpath
from collections.abc import Iterator

from .. import reasons
from ..model import EdgeKind, EntryKind, NodeKind, Role, Via
from ..queries.gaps import GapFinder
from ..queries.hops import related
from ..reports import Gap, GapKind, gap
from ..view import Node, View
from .loaders import may_be_sought

MEMBERS = (NodeKind.METHOD, NodeKind.FIELD)
_NAMED_BY_PATH = (EntryKind.ROUTE, EntryKind.PAGE, EntryKind.MIDDLEWARE, EntryKind.EVENT)


def family(view: View, node: Node) -> list[Node]:
    """With a library's member, where one of them overrides that."""
    found = {node.id: node}
    for current in (pending := [node]):
        fresh = {one.id: one for one in _kin(view, current) if one.id not in found and one.name == node.name}
        found |= fresh
        pending += [one for one in fresh.values() if one.file]
    return list(found.values())


def _kin(view: View, node: Node) -> Iterator[Node]:
    yield from (view.node(edge.target) for edge in view.out_of(node.id, EdgeKind.OVERRIDES))
    yield from (view.node(edge.source) for edge in view.into(node.id, EdgeKind.OVERRIDES))
    namesakes, owner = view.nodes("name = ? AND file != ''", node.name), view.parent(node.id)
    yield from (one for one in namesakes if one.qualname == node.qualname and _home(one) == _home(node))
    if node.language == "go":  # an embedded field has its type's name
        is_field = node.kind is NodeKind.FIELD
        for field, kind in ((node, one) if is_field else (one, node) for one in namesakes):
            holder = view.parent(field.id) if field.kind is NodeKind.FIELD else None
            bases = view.out_of(holder.id, EdgeKind.EXTENDS) if holder else ()
            yield from (field, kind) if any(e.target == kind.id and e.via is Via.BASE for e in bases) else ()
    elif node.kind in MEMBERS and owner is not None:
        below = [owner.id, *related(view, owner.id, EdgeKind.EXTENDS, upward=False)]
        classes = {*below, *(base for one in below for base in related(view, one, EdgeKind.EXTENDS, upward=True))}
        yield from (one for one in namesakes if (holder := view.parent(one.id)) and holder.id in classes)


def _home(node: Node) -> str:
    """Overloads share a file. So in effect do a stub and its source, and a Go package's files for each platform."""
    return (
        posixpath.dirname(node.file) if node.language == "go" else node.file.removesuffix("i").replace(".d.ts", ".js")
    )


def _may_be_a_librarys(view: View, method: Node) -> bool:
    """No library can name a type of ours, or have Go's unexported methods."""
    owner = view.parent(method.id)
    if owner is None or owner.kind is not NodeKind.INTERFACE:
        return False
    if method.language != "go":  # where an object literal or a class is mostly written for the interface
        return not view.into(method.id, EdgeKind.OVERRIDES)
    members = [view.node(edge.target) for edge in view.out_of(owner.id, EdgeKind.CONTAINS)]
    named = (view.node(edge.target) for one in members for edge in view.out_of(one.id, EdgeKind.REFERENCES))
    return all(one.name[:1].isupper() for one in members) and not any(one.file for one in named)


def called_by_name(view: View, finder: GapFinder, node: Node) -> Iterator[Gap]:
    """What may know a symbol by its name, though no line spells it."""

    def here(reason: str) -> Gap:
        return gap(GapKind.IMPLICIT, node.file, node.start_line, f"{node.qualname} {reason}")

    if not node.file:
        yield gap(GapKind.IMPLICIT, None, None, f"it overrides {node.qualname}, which is a library's")
        return
    is_ordinary = reasons.code(node.implicit) in ("", reasons.GENERATOR)
    if node.kind in MEMBERS:
        yield from finder.out_of_sight(node if not is_ordinary else node._replace(implicit=""))
    elif not is_ordinary:
        yield here(f"may be found by its name: {reasons.sentence(node.implicit)}")
    if node.kind is NodeKind.METHOD and _may_be_a_librarys(view, node):
        yield here("is in an interface that a library's type may fit")
    if node.kept:
        yield here(f"may be found by its name: {node.kept}")
    elif may_be_sought(view, node):
        yield here("may be found by its name, by whatever loads its file")
    if (exit := reasons.exit_of(node.escapes)) and exit.file == node.file and exit.how.startswith(reasons.DECORATED):
        yield here(f"{exit.how}, which may use its name")
    if node.test or node.role in (Role.FIXTURE, Role.HOOK, Role.CONSTRUCTOR):
        yield here("is found by its name, by the language or the test runner")
    for user in (view.node(edge.source) for edge in view.into(node.id, EdgeKind.CALLS) if edge.via is Via.HANDLER):
        if user.entry not in _NAMED_BY_PATH or node.kind in MEMBERS:
            yield here(f"may give its name to the {user.entry} `{user.name}`")
