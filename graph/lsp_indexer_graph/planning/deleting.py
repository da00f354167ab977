"""What still uses the code that is to be deleted, and what only it uses."""

from __future__ import annotations

from collections.abc import Iterator

from ..model import FUNCTIONS, EdgeKind, NodeKind, Via
from ..queries.gaps import GapFinder
from ..queries.hops import Hop, hop_of, incoming
from ..queries.impact import members
from ..reports import Gap, GapKind, gap
from ..view import Node, View
from .family import called_by_name

_USES = (EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS, EdgeKind.OVERRIDES)


def doomed(view: View, node: Node) -> list[Node]:
    """With its overloads, all that it holds, and in Go a type's methods."""
    tops = view.nodes("file = ? AND qualname = ?", node.file, node.qualname)
    if node.language == "go" and node.kind is NodeKind.TYPE:
        methods = view.nodes("kind = 'method' AND instr(qualname, ?) = 1", f"{node.name}.")
        tops += [one for one in methods if one.file.rpartition("/")[0] == node.file.rpartition("/")[0]]
    return list(map(view.node, dict.fromkeys(one for top in tops for one in members(view, top))))


def uses(view: View, node: Node, gone: set[str]) -> list[Hop]:
    """A base that requires a member uses it too, unless the member's whole class goes."""
    owner = view.parent(node.id)
    if owner is not None and owner.id in gone:
        hops = [hop_of(edge) for edge in view.into(node.id, *_USES[:2]) if edge.via is not Via.STRUCTURE]
    else:
        hops = incoming(view, node.id, *_USES)
        bases = (hop_of(edge) for edge in view.out_of(node.id, EdgeKind.OVERRIDES) if view.node(edge.target).file)
        hops += [hop._replace(source=hop.target, target=node.id, lines=()) for hop in bases]
    return [hop for hop in hops if hop.source not in gone]


def doubts(view: View, finder: GapFinder, node: Node) -> Iterator[Gap]:
    yield from finder.hiding_uses(node)
    yield from finder.hiding_callers(node) if node.kind in (*FUNCTIONS, NodeKind.CLASS) else ()
    yield from called_by_name(view, finder, node)
    for base in (view.node(edge.target) for edge in view.out_of(node.id, EdgeKind.OVERRIDES)):
        yield from called_by_name(view, finder, base) if not base.file else ()
    definition = view.definition(node)
    if definition and definition.decorators:
        reason = f"{node.qualname} is handed to {definition.decorators[0]}, which may keep it"
        yield gap(GapKind.ESCAPES, node.file, node.start_line, reason)
    if node.kind is NodeKind.FIELD:
        yield gap(GapKind.IMPLICIT, node.file, node.start_line, f"{node.qualname} may be set by position, or stored")


def freed(view: View, finder: GapFinder, gone: list[Node]) -> list[Node]:
    ids, found = {node.id for node in gone}, list[Node]()
    for current in (pending := list(gone)):
        for used in (view.node(edge.target) for edge in view.out_of(current.id, *_USES[:3])):
            if used.file and used.id not in ids and used.kind not in (NodeKind.FILE, NodeKind.ENTRY, NodeKind.FIELD):
                with_it = doomed(view, used)
                after = ids.union(one.id for one in with_it)
                is_used = any(hop.via is not Via.IMPORT for one in with_it for hop in uses(view, one, after))
                if not is_used and not any(doubts(view, finder, used)):
                    ids = after
                    found.append(used)
                    pending += with_it
    return found
