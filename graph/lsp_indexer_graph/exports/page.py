"""One HTML file that explores the graph with no network."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Container, Iterator
from importlib import resources
from itertools import chain
from typing import Any

from ..drift import Drift, stale_count
from ..model import EdgeKind, NodeKind
from ..queries.hops import incoming, outgoing
from ..reports import Gap, GapKind, gap
from ..view import Node, View
from .part import Part

GAPS_KEPT = 4  # for each symbol and direction; the page says when there are more


def render_page(view: View, marks: dict[str, str] | None = None, *, drift: Drift | None = None) -> str:
    """The whole graph. `marks` maps node ids to "added", "modified", "moved" or "affected"."""
    return render_part(Part(view, drift), marks)


def render_part(part: Part, marks: dict[str, str] | None = None) -> str:
    def asset(name: str) -> str:
        return resources.files("lsp_indexer_graph.exports").joinpath(name).read_text("utf-8")

    data = json.dumps(_data(part, marks or {}), separators=(",", ":")).replace("<", "\\u003c")
    page = asset("page.html").replace("/*style*/", asset("page.css")).replace("/*script*/", asset("page.js"))
    return page.replace("/*data*/", data)


def shown(part: Part, marked: Container[str] = ()) -> list[Node]:
    """The page draws calls, so it holds a field only if that is called, is marked, or is the focus."""
    return [
        node
        for node in part.nodes.values()
        if node.kind is not NodeKind.FIELD
        or node == part.focus
        or node.id in marked
        or incoming(part.view, node.id, EdgeKind.CALLS)
    ]


def _data(part: Part, marks: dict[str, str]) -> dict[str, Any]:
    """Rows that name one another by position. `page.js` gives their fields names again."""
    view, nodes = part.view, shown(part, marks)
    number = {node.id: position for position, node in enumerate(nodes)}
    files = {path: position for position, path in enumerate(path for path in view.files if path in number)}
    gaps: dict[tuple[object, ...], int] = {}
    labels: dict[tuple[str, str], int] = {}

    def first_gaps(found: Iterator[Gap], lost: int, what: str) -> list[int]:
        cut = [gap(GapKind.TRUNCATED, None, None, f"{what} outside this cut-down page: {lost}")] if lost else []
        kept: dict[int, None] = {}
        for entry in chain(cut, found):
            kept[gaps.setdefault((entry["kind"], entry["file"], entry["line"], entry["reason"]), len(gaps))] = None
            if len(kept) > GAPS_KEPT:
                break
        return list(kept)

    hops = {node_id: part.calls(node_id) for node_id in number}
    callers = Counter(hop.target for found in hops.values() for hop in found)
    rows: list[list[object]] = []
    for node in nodes:
        lost_callers = len(incoming(view, node.id, EdgeKind.CALLS)) - callers[node.id] if part.cut else 0
        lost_callees = len(outgoing(view, node.id, EdgeKind.CALLS)) - len(hops[node.id]) if part.cut else 0
        rows.append(
            [
                files.get(node.file, -1),
                node.id.removeprefix(node.file),
                node.kind,
                node.qualname,
                node.start_line,
                node.signature,
                node.doc,
                first_gaps(part.finder.hiding_callers(node), lost_callers, "callers"),
                first_gaps(part.finder.hiding_callees(node), lost_callees, "callees"),
                [[number[h.target], labels.setdefault(h[4:6], len(labels)), *h.lines] for h in hops[node.id]],
            ]
        )
    return {
        "mode": view.meta.get("mode", ""),
        "cut": part.cut,
        "stale": stale_count(part.drift),
        "focus": number[part.focus.id] if part.focus else None,
        "files": [
            [r.path, r.coverage, r.reason, r.sites, r.sites_unresolved] for r in map(view.files.__getitem__, files)
        ],
        "nodes": rows,
        "labels": list(labels),
        "gaps": list(gaps),
        "gapsKept": GAPS_KEPT,
        "marks": sorted([number[node_id], mark] for node_id, mark in marks.items() if node_id in number),
    }
