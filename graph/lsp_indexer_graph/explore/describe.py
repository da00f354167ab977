"""What a symbol or a file is, and what lies around it."""

from __future__ import annotations

import posixpath
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence

from ..drift import Drift, stale_count
from ..errors import IndexerError
from ..model import EXTERNAL, FUNCTIONS, EdgeKind, NodeKind, Via, external_parts, plain
from ..queries import calls
from ..queries.entries import entry_points
from ..queries.gaps import GapFinder
from ..queries.hops import Hop, incoming, outgoing, related
from ..queries.impact import listed, members, walk
from ..reports import Answer, Gap, GapKind, Note, answer, capped, cut, cuts, gap, ref
from ..view import Node, View
from .reports import Context, Contexts, Dependency, Deps, Outline, OutlineEntry, Outlines, Traversal, Visited
from .scope import Filters, described, unread

_USES = tuple(kind for kind in EdgeKind if kind != EdgeKind.CONTAINS)
_CALLING = {EdgeKind.CALLS, EdgeKind.REFERENCES}


def require_file(node: Node) -> Node:
    if node.kind != NodeKind.FILE:
        raise IndexerError("usage", f"{node.id} is not a file.", f"Name its file, {node.file}, or use `context`.")
    return node


def outline_entries(view: View, node: Node, filters: Filters, *, fields: bool = False) -> list[OutlineEntry]:
    """What a node contains, in source order. What is local to a function is left out, but tests are not."""
    found: list[OutlineEntry] = []
    pending = [(node, -1)]
    while pending:
        current, depth = pending.pop()
        if depth >= 0 and filters.lists(current, fields=fields):
            found.append(OutlineEntry(**described(current), depth=depth))
        inner = [view.node(edge.target) for edge in view.out_of(current.id, EdgeKind.CONTAINS)] if depth < 20 else []
        inner = [child for child in inner if child.test or depth < 0 or current.kind not in FUNCTIONS]
        pending += [(child, depth + 1) for child in sorted(inner, key=lambda child: -child.start_line)]
    return found


def outline(
    view: View, drift: Drift | None, nodes: list[Node], filters: Filters, limit: int, *, fields: bool
) -> Answer[Outlines]:
    files: list[Outline] = []
    for node in map(require_file, nodes):
        symbols = outline_entries(view, node, filters, fields=fields)
        coverage = plain(view.file(node.id).coverage)
        files.append(
            Outline(
                file=node.id,
                coverage=coverage,
                doc=described(node)["doc"],
                symbols=capped(symbols, limit),
                symbols_total=len(symbols),
            )
        )
    gaps = [*(g for file in files for g in cuts(file, limit)), *unread(view, drift, Filters(), [n.id for n in nodes])]
    return answer(Outlines(files=files), gaps, stale_count(drift), limit)


def _by_file(view: View, file: Node, *, inward: bool) -> dict[str, list[Hop]]:
    found: dict[str, list[Hop]] = defaultdict(list)
    for member in members(view, file):
        for hop in (incoming if inward else outgoing)(view, member, *_USES):
            other = view.node(hop.source if inward else hop.target).file
            # Neither a callback nor an override makes the code that calls it depend on its file.
            if other != file.id and hop.via != Via.CALLBACK and not hop.dispatch:
                found[other].append(hop)
    return dict(sorted(found.items(), key=lambda pair: (-len(pair[1]), pair[0])))


def context(
    view: View, drift: Drift | None, nodes: list[Node], notes: Callable[[list[str]], list[Note]], limit: int
) -> Answer[Contexts]:
    targets: list[Context] = []
    gaps: list[Gap] = []
    for node in nodes:
        lists: dict[str, list] = {
            name: [] for name in ("entries", "callers", "callees", "uses", "tests", "imports", "dependants")
        }
        inner = (view.node(edge.target) for edge in view.out_of(node.id, EdgeKind.CONTAINS))
        lists["fields"] = [ref(n) for n in sorted(inner, key=lambda n: n.start_line) if n.kind is NodeKind.FIELD]
        lists["outline"] = outline_entries(view, node, Filters()) if node.kind not in FUNCTIONS else []
        kinship = EdgeKind.OVERRIDES if node.kind == NodeKind.METHOD else EdgeKind.EXTENDS
        lists["bases"], lists["derived"] = (related(view, node.id, kinship, upward=up) for up in (True, False))
        if node.kind == NodeKind.FILE:
            lists["imports"] = sorted({edge.target for edge in view.out_of(node.id, EdgeKind.IMPORTS)})
            lists["dependants"] = list(_by_file(view, node, inward=True))
            lists["entries"] = entry_points(
                view, map(view.node, [*(own := members(view, node)), *walk(view, own).reached])
            )
            gaps += unread(view, drift, Filters())
        else:
            above, below = calls.callers(view, drift, node, 0), calls.callees(view, drift, node, 0)
            lists["callers"] = sorted(above.result["callers"], key=lambda caller: view.files[caller["file"] or ""].test)
            lists["callees"] = below.result["callees"]
            reached = [view.node(entry["id"]) for entry in listed(view, walk(view, [node.id]))]
            lists["entries"] = entry_points(view, reached)
            lists["tests"] = [ref(other) for other in reached if other.test and other.kind != NodeKind.FILE]
            if node.kind is NodeKind.FIELD:
                above = calls.refs(view, drift, node, 0)
                lists["uses"] = [use for use in above.result["refs"] if use["edge"] != EdgeKind.CALLS]
            gaps += above.gaps + below.gaps
        sized = {
            key: value
            for name, full in lists.items()
            for key, value in ((name, capped(full, limit)), (f"{name}_total", len(full)))
        }
        about = notes(members(view, node) if node.kind == NodeKind.FILE else [node.id])
        targets.append(Context(symbol=described(node, whole_doc=True), notes=about, **sized))  # pyright: ignore[reportArgumentType]
        gaps += cuts(targets[-1], limit)
    return answer(Contexts(targets=targets), gaps, stale_count(drift), limit)


def deps(view: View, drift: Drift | None, node: Node, limit: int) -> Answer[Deps]:
    above, below = _by_file(view, require_file(node), inward=True), _by_file(view, node, inward=False)
    libraries = Counter(
        external_parts(h.target)[1].rpartition(".")[0] for h in below.pop("", ()) if h.target.startswith(EXTERNAL)
    )
    inside = members(view, node)
    reached = [view.node(i) for i in walk(view, inside).reached]
    tests = list(dict.fromkeys(other.file for other in reached if other.test))
    # Files that the same code imports, and that lie beside this one or share its stem.
    together = Counter(e.target for path in above for e in view.out_of(path, EdgeKind.IMPORTS) if e.target != node.id)
    stem, folder = node.name.partition(".")[0], posixpath.dirname(node.id)
    near = [
        p for p in view.files if p != node.id and stem not in ("__init__", "index") and stem in posixpath.basename(p)
    ]
    near += [
        p for p, number in together.most_common() if number > 1 and posixpath.dirname(p) == folder and p not in near
    ]
    finder = GapFinder(view, drift)
    hidden = [g for g in finder.hiding_any_dependant(list(map(view.node, inside))) if g["file"] != node.id]

    def dependencies(found: dict[str, list[Hop]]) -> list[Dependency]:
        return [
            Dependency(file=path, edges=len(hops), evidence=[hop.step() for hop in hops[:3]])
            for path, hops in found.items()
        ]

    result = Deps(
        file=node.id,
        dependants=capped(dependencies(above), limit),
        dependants_total=len(above),
        dependencies=capped(dependencies(below), limit),
        dependencies_total=len(below),
        libraries=capped(names := [name for name, _ in libraries.most_common() if name], limit),
        libraries_total=len(names),
        related=capped(near, limit),
        related_total=len(near),
        tests=capped(tests, limit),
        tests_total=len(tests),
        deletion="unsafe" if above else "unknown",
        deletion_reason=f"{len(above)} of the files depend on it"
        if above
        else "no indexed code is known to use it, but a runner, a setting or another project may",
    )
    return answer(result, [*cuts(result, limit), *hidden, *unread(view, drift, Filters())], stale_count(drift), limit)


def traverse(
    view: View,
    drift: Drift | None,
    node: Node,
    direction: str,
    edges: Sequence[str],
    depth: int,
    filters: Filters,
    limit: int,
) -> Answer[Traversal]:
    if direction not in ("in", "out", "both") or not set(edges) <= set(EdgeKind) or depth < 0:
        hint = (
            f"The direction is in, out or both; the edges are {', '.join(EdgeKind)}; the depth is 0 (no limit) or more."
        )
        raise IndexerError("usage", "That is no way to traverse the graph.", hint)
    kinds = list(map(EdgeKind, edges))
    finder, depths, order = GapFinder(view, drift), {node.id: 0}, [node]
    visited: list[Visited] = []
    gaps: list[Gap] = []
    for current in order:
        steps = [(hop.source, hop) for hop in incoming(view, current.id, *kinds)] if direction != "out" else []
        steps += [(hop.target, hop) for hop in outgoing(view, current.id, *kinds)] if direction != "in" else []
        if depth and depths[current.id] >= depth:
            if any(other not in depths for other, _ in steps):
                gaps.append(gap(GapKind.TRUNCATED, current.file, current.start_line, "the depth limit cut the walk"))
            continue
        if _CALLING & set(kinds):
            gaps += finder.hiding_callers(current) if direction != "out" else ()
            gaps += finder.hiding_callees(current) if direction != "in" and current.file else ()
        if EdgeKind.REFERENCES in kinds:
            gaps += finder.hiding_uses(current) if direction != "out" else ()
            gaps += finder.hiding_fields_used(current) if direction != "in" else ()
        for other, hop in steps:
            if other not in depths:
                depths[other] = depths[current.id] + 1
                reached = view.node(other)
                order += [reached] if reached.file else []
                if filters.allows(reached) or not any(filters):
                    visited.append(Visited(**ref(reached), depth=depths[other], step=hop.step()))
    gaps += () if _CALLING & set(kinds) else unread(view, drift, Filters())
    result = Traversal(symbol=ref(node), nodes=capped(visited, limit), nodes_total=len(visited))
    return answer(result, [*cut("nodes", len(visited), limit), *gaps], stale_count(drift), limit)
