"""Answers that come from the source files as they are now."""

from __future__ import annotations

import shlex

from lsp_indexer_graph.drift import Drift, stale_count
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.explore import describe, search, words
from lsp_indexer_graph.explore.reports import Excerpt, Hit, Search, Sources, Tokens, Way
from lsp_indexer_graph.explore.scope import Filters, described
from lsp_indexer_graph.model import FUNCTIONS, NodeKind, Role, plain
from lsp_indexer_graph.reports import Answer, Gap, GapKind, answer, capped, cut, gap, ref
from lsp_indexer_graph.view import Node, View

from ..project.discovery import Tree
from ..project.source_text import MAX_FILE_BYTES, decode
from ..scan.facts import NOWHERE, Collected, Def, Scan

_FOLDS = {"python": b"...  # %d lines", "ruby": b" ... end  # %d lines", "lua": b" ... end  -- %d lines"}


def _scan(tree: Tree, view: View, node: Node) -> Scan:
    from ..pipeline.scan_workers import Order, scan

    if node.file in tree.templates:
        return Scan(node.file, node.language, "")
    if node.file not in tree.sources:
        raise IndexerError("not_found", f"{node.id} has no source here.", "If it has moved, run `lsp-indexer update`.")
    collected = Collected(view.file(node.file).test)
    found = scan(Order(tree.absolute(node.file), node.file, tree.sources[node.file], "", collected))
    if found.skipped:
        raise IndexerError("unreadable", f"{node.file} is skipped: {found.skipped}.", "Open it with another tool.")
    return found


def _today(scan: Scan, node: Node) -> Def:
    """The symbol in a file that may have changed since it was indexed."""
    named = [d for d in scan.defs if d.id and d.qualname == node.qualname]
    same = [d for d in named if (d.signature_hash, d.body_hash) == (node.signature_hash, node.body_hash)]
    if found := next((d for d in same or named if d.id == node.id), next(iter(same or named), None)):
        return found
    raise IndexerError("not_found", f"{node.id} is no longer in its file.", "Run `lsp-indexer update`.")


def _by_lines(tree: Tree, view: View, scan: Scan, node: Node) -> Excerpt:
    """For what no grammar reads as one piece, and so only while its file is as it was indexed."""
    if node.kind != NodeKind.FILE and scan.sha256 != view.file(node.file).sha256:
        raise IndexerError("not_found", f"{node.file} has changed since it was indexed.", "Run `lsp-indexer update`.")
    lines = decode(tree.read(node.file), scan.language).replace("\r\n", "\n").rstrip().split("\n")
    first, last = (1, len(lines)) if node.kind == NodeKind.FILE else (node.start_line, node.end_line)
    if node.kind is NodeKind.ENTRY:  # with the handler that is written in place
        last = max([last, *(scan.line(d.end) for d in scan.defs if not d.id and scan.line(d.start) == first)])
    text = "\n".join(lines[first - 1 : last])
    return Excerpt(
        id=node.id, kind=plain(node.kind), name=node.name, file=node.file, line=first, end_line=last, text=text
    )


def _excerpt(tree: Tree, view: View, scan: Scan, node: Node, collapse: bool) -> Excerpt:
    if not scan.scopes or node.kind is NodeKind.ENTRY or (scan.suffix and node.kind == NodeKind.FILE):
        return _by_lines(tree, view, scan, node)
    text, symbol = scan.text, None if node.kind == NodeKind.FILE else _today(scan, node)
    start = text.rfind(b"\n", 0, symbol.start_byte) + 1 if symbol else 0
    end = len(text) if symbol is None or (stop := text.find(b"\n", symbol.end_byte)) < 0 else stop
    pieces: list[bytes] = []
    bodies = (d for d in scan.defs if d.kind in FUNCTIONS and d.role != Role.SUITE and (d.id or d.parent != NOWHERE))
    for function in sorted(bodies, key=lambda d: d.header_byte) if collapse else ():
        lines = text.count(b"\n", function.header_byte, function.end_byte) + 1
        if start <= function.header_byte and function.end_byte <= end and lines > 1:
            fold = _FOLDS.get(scan.language, b"{ /* %d lines */ }")
            pieces += [text[start : function.header_byte], fold % lines]
            start = function.end_byte
    shown = b"".join([*pieces, text[start:end]]).decode().replace("\r\n", "\n").rstrip()
    first, last = (scan.line(symbol.start), scan.line(symbol.end)) if symbol else (1, text.rstrip().count(b"\n") + 1)
    return Excerpt(
        id=node.id, kind=plain(node.kind), name=node.name, file=node.file, line=first, end_line=last, text=shown
    )


def _with_handler(view: View, node: Node) -> list[Node]:
    """An entry point is shown by its declaration and its handler, unless one holds the other."""
    handler = view.find(node.handler) if node.handler else None
    if handler is None or (handler.kind is NodeKind.FILE and handler.file == node.file):
        return [node]
    is_inside = handler.file == node.file and handler.start_line <= node.start_line <= handler.end_line
    return [handler] if is_inside else [node, handler]


def source(tree: Tree, view: View, drift: Drift | None, nodes: list[Node], collapse: bool) -> Answer[Sources]:
    nodes = [shown for node in nodes for shown in _with_handler(view, node)]
    scans = {file: _scan(tree, view, node) for file, node in {node.file: node for node in nodes}.items()}
    gaps = [gap(GapKind.UNREAD, file, None, scan.flaw) for file, scan in scans.items() if scan.flaw]
    return answer(
        Sources(sources=[_excerpt(tree, view, scans[n.file], n, collapse) for n in nodes]), gaps, stale_count(drift), 0
    )


def cost(tree: Tree, view: View, drift: Drift | None, node: Node) -> Answer[Tokens]:
    scan, target = _scan(tree, view, node), shlex.quote(node.id)
    whole = words.tokens(_excerpt(tree, view, scan, node, False)["text"])
    ways = [
        Way(command=f"source --collapse {target}", tokens=words.tokens(_excerpt(tree, view, scan, node, True)["text"]))
    ]
    if node.kind == NodeKind.FILE:
        listing = "\n".join(
            f"{s['line']}-{s['end_line']} {s['signature']} {s['doc']}"
            for s in describe.outline_entries(view, node, Filters())
        )
        ways.append(Way(command=f"outline {target}", tokens=words.tokens(listing)))
    cheaper = sorted((way for way in ways if way["tokens"] < whole), key=lambda way: way["tokens"])
    return answer(Tokens(symbol=ref(node), tokens=whole, cheaper=cheaper), [], stale_count(drift), 0)


def find_text(tree: Tree, view: View, drift: Drift | None, query: str, filters: Filters, limit: int) -> Answer[Search]:
    """Literal text. Case counts only if the query has a capital."""
    fold = str if query != query.lower() else str.lower
    hits: list[Hit] = []
    gaps: list[Gap] = []
    templates = {path: view.files[path].language for path in sorted(tree.templates.intersection(view.files))}
    for path, language in (tree.sources | templates).items() if query else ():
        if not filters.holds(path, language):
            continue
        try:
            text = decode(tree.read(path), language)
        except OSError as error:
            gaps.append(gap(GapKind.UNREAD, path, None, f"cannot be read: {error.strerror}"))
            continue
        if tree.status[path].st_size > MAX_FILE_BYTES:
            gaps.append(gap(GapKind.UNREAD, path, None, "only its start was searched"))
        if query not in fold(text):
            continue
        # In a changed file the index's lines are wrong, so only the file is named.
        around = view.nodes("file = ? AND kind != 'file'", path) if not drift or path not in drift.paths else []
        around = [node for node in around if node.kind is not NodeKind.FIELD or filters.kind == NodeKind.FIELD]
        file = view.find(path) or Node.of_new_file(path, language)
        for number, line in enumerate(text.split("\n"), 1):
            if (column := fold(line).find(query)) >= 0:
                node = next((n for n in reversed(around) if n.start_line <= number <= n.end_line), file)
                if filters.allows(node):
                    shown = line[max(0, column - 80) : column + len(query) + 80].strip()
                    hits.append(
                        Hit(**described(node), matched_in=["text"], score=1, lines=[number, number], text=shown)
                    )
    hits.sort(key=lambda hit: (record := view.files.get(hit["file"] or "")) is not None and bool(record.test))
    result = Search(
        query=query,
        mode="text",
        fusion="none: literal text",
        confidence="high" if hits else "none",
        hits=capped(hits, limit),
        hits_total=len(hits),
        recommended_reads=search.reads(hits[:3]),
        try_next=[] if hits else search.advice(query, "text", filters),
    )
    return answer(result, [*cut("hits", len(hits), limit), *gaps], stale_count(drift), limit)
