"""One HTML file that explores the graph, or reports a review, with no network."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Container, Iterable
from importlib import resources
from itertools import chain
from typing import Any

from ..drift import stale_count
from ..model import EdgeKind, NodeKind
from ..queries import coverage
from ..queries.hops import incoming, outgoing
from ..reports import Answer, Gap, GapKind, gap
from ..review.reports import Review
from ..view import Node
from .part import Part

Quote = Callable[[str | None, int | None], str]  # the text of a line; empty where there is no source
GAPS_KEPT = 200  # of each kind, for each symbol and direction
_SCRIPTS = ("dom", "model", "search", "camera", "calls", "project", "coverage", "review", "main")


def render_page(part: Part, quote: Quote, review: Answer[Review] | None = None) -> str:
    def asset(name: str) -> str:
        return resources.files("lsp_indexer_graph.exports").joinpath("web", name).read_text("utf-8")

    data = json.dumps(_data(part, quote, review), separators=(",", ":")).replace("<", "\\u003c")
    script = "\n".join(['"use strict";', *(asset(f"{name}.js") for name in _SCRIPTS)])
    return (
        asset("page.html")
        .replace("/*style*/", asset("page.css"))
        .replace("/*script*/", script)
        .replace("/*data*/", data)
    )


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


class _GapLists:
    """Many symbols have the same gaps, so each gap and each list is written once."""

    def __init__(self) -> None:
        self.gaps: dict[tuple[GapKind, str | None, int | None, str], int] = {}
        self.lists: dict[tuple[tuple[tuple[GapKind, int], ...], tuple[int, ...]], int] = {}

    def number(self, found: Iterable[Gap], lost: int, what: str) -> int:
        cut = [gap(GapKind.TRUNCATED, None, None, f"{what} outside this cut-down page: {lost}")] if lost else []
        totals, kept = Counter[GapKind](), list[int]()
        for key in dict.fromkeys((one["kind"], one["file"], one["line"], one["reason"]) for one in chain(cut, found)):
            totals[key[0]] += 1
            if totals[key[0]] <= GAPS_KEPT:
                kept.append(self.gaps.setdefault(key, len(self.gaps)))
        return self.lists.setdefault((tuple(totals.items()), tuple(kept)), len(self.lists))


def _data(part: Part, quote: Quote, review: Answer[Review] | None) -> dict[str, Any]:
    """Rows that name one another by position. `web/model.js` gives their fields names again."""
    marked = {one["id"] for one in (*review.result["changed"], *review.result["affected"])} if review else ()
    view, nodes, hiding = part.view, shown(part, marked), _GapLists()
    number = {node.id: position for position, node in enumerate(nodes)}
    files = {path: position for position, path in enumerate(path for path in view.files if path in number)}
    labels: dict[tuple[str, str], int] = {}
    hops = {node_id: part.calls(node_id) for node_id in number}
    callers = Counter(hop.target for found in hops.values() for hop in found)
    rows: list[list[object]] = []
    for node in nodes:
        lost_callers = len(incoming(view, node.id, EdgeKind.CALLS)) - callers[node.id] if part.cut else 0
        lost_callees = len(outgoing(view, node.id, EdgeKind.CALLS)) - len(hops[node.id]) if part.cut else 0
        rows.append(
            [
                *(files.get(node.file, -1), node.id.removeprefix(node.file), node.kind, node.qualname),
                *(node.start_line, node.end_line, node.signature, node.doc, node.entry),
                hiding.number(part.finder.hiding_callers(node), lost_callers, "callers"),
                hiding.number(part.finder.hiding_callees(node), lost_callees, "callees"),
                [[number[h.target], labels.setdefault(h[4:6], len(labels)), *h.lines] for h in hops[node.id]],
            ]
        )
    return {
        "mode": view.meta.get("mode", ""),
        "cut": part.cut,
        "stale": review.stale if review else stale_count(part.drift),
        "focus": number[part.focus.id] if part.focus else None,
        "nodes": rows,
        "labels": list(labels),
        "gaps": [[*key, quote(key[1], key[2])] for key in hiding.gaps],
        "gapLists": [[dict(totals), kept] for totals, kept in hiding.lists],
        "review": review and review.to_json(),
        **_coverage(part, list(files), quote),
    }


def _coverage(part: Part, paths: list[str], quote: Quote) -> dict[str, Any]:
    view, records = part.view, [part.view.files[path] for path in paths]

    def open_sites(path: str) -> list[list[object]]:
        sites = sorted(view.openings("file = ? AND kind IN ('unresolved', 'dynamic')", path), key=lambda s: s.line)
        return [[site.line, site.kind, site.name, site.reason, quote(path, site.line)] for site in sites]

    counts = {record.language: coverage.is_counted(view, record.language) for record in records}
    return {
        "files": [
            [r.path, r.coverage, r.reason, r.sites, r.sites_unresolved, counts[r.language], open_sites(r.path)]
            for r in records
        ],
        "languages": [[t["name"], t["coverage"], t["sites"], counts[t["name"]]] for t in coverage.by_language(records)],
        "unread": coverage.unread_languages(view, list(view.files.values()), ""),
    }
