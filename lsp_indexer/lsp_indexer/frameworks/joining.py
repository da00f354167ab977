"""The last step of linking, and the only one that sees all languages at once."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from lsp_indexer_graph import shapes
from lsp_indexer_graph.model import EXTERNAL, Confidence, Edge, EdgeKind, FileRecord, NodeKind, Openness, Symbol, Via

from ..link.findings import Target
from .records import Inline, Surface
from .templates import Template, TemplateLinker
from .triggers import Triggers

_OURS = (Via.HANDLER, Via.MIDDLEWARE, Via.FRAMEWORK, Via.TRIGGER, Via.LINK, Via.TEMPLATE)
_OF_CODE = (EdgeKind.CALLS, EdgeKind.REFERENCES)


def joined(
    linked: Mapping[str, FileRecord], surfaces: Sequence[Surface], templates: list[Template]
) -> dict[str, FileRecord]:
    """The records with their entry points, what sets those off, and the templates."""
    records = {**linked, **{template.record.path: template.record for template in templates}}
    entries, between = [entry for surface in surfaces for entry in surface.entries], Surface()
    quotes = [quote for surface in surfaces for quote in surface.quotes]
    if templates or quotes:
        TemplateLinker(templates, records, entries, between).link(quotes)
    triggers = Triggers(entries, between)
    for request in [request for surface in (*surfaces, between) for request in surface.requests]:
        triggers.add(request)
    for surface in (*surfaces, between):
        _merge(records, surface)
    inline = Surface()
    for handler in (handler for surface in surfaces for handler in surface.inlines):
        _copy(handler, records[handler.start.file], inline)
    _merge(records, inline)
    return records


def _copy(handler: Inline, record: FileRecord, into: Surface) -> None:
    entry, start, last_line, words = handler

    def moved(line: int) -> int:
        return line if entry.file == start.file else entry.line

    for edge in record.edges:
        if edge.source == start.owner and edge.kind in _OF_CODE and not edge.target.startswith(EXTERNAL):
            target = Target(edge.target, edge.kind, edge.confidence, edge.via, edge.direct)
            is_own = edge.kind is EdgeKind.CALLS or re.split(r"::|\.", edge.target)[-1] in words
            for line in map(int, edge.lines.split()):
                if start.line < line < last_line or (is_own and line in (start.line, last_line)):
                    into.link(entry._replace(line=moved(line)), target)
    inside = (site for site in record.open_sites if site.owner == start.owner and start.line <= site.line <= last_line)
    into.open_sites[entry.file].update(site._replace(owner=entry.owner, line=moved(site.line)) for site in inside)


def _merge(records: dict[str, FileRecord], surface: Surface) -> None:
    edges: dict[str, list[Edge]] = defaultdict(list)
    entries: dict[str, list[Symbol]] = defaultdict(list)
    for (path, source, t), lines in surface.edges.items():
        edges[path].append(Edge(source, t.id, t.kind, t.confidence, t.via, " ".join(map(str, sorted(lines))), t.direct))
    for path, symbol, *_ in surface.entries:
        entries[path].append(symbol)
        edges[path].append(Edge(path, symbol.id, EdgeKind.CONTAINS, Confidence.EXTRACTED, Via.PARSER))
    marked = {symbol.partition("::")[0] for symbol in (*surface.implicit, *surface.explained, *surface.kept)}
    for path, unlinked in surface.unlinked.items():
        known = shapes.decode(path, records[path].shapes)
        text = shapes.encode(path, known._replace(unlinked=[*known.unlinked, *unlinked]))
        records[path] = records[path]._replace(shapes=text)
    for path in {*edges, *surface.open_sites, *marked}.intersection(records):
        record = records[path]
        symbols = (_marked(symbol, surface) for symbol in record.symbols)
        records[path] = record._replace(
            symbols=(*(symbols if path in marked else record.symbols), *entries[path]),
            edges=tuple(sorted(_distinct(record.edges, edges[path]))),
            open_sites=tuple(
                sorted({*record.open_sites, *surface.open_sites.get(path, ())}, key=lambda s: (s.line, s))
            ),
        )


def _marked(symbol: Symbol, surface: Surface) -> Symbol:
    implicit = "" if symbol.id in surface.explained else symbol.implicit
    kept = symbol.kept or surface.kept.get(symbol.id, "")
    return symbol._replace(implicit=implicit or surface.implicit.get(symbol.id, ""), kept=kept)


def _distinct(old: Sequence[Edge], new: Sequence[Edge]) -> Iterator[Edge]:
    """Edges that differ only in their lines are one."""
    fresh = {edge._replace(lines=""): edge for edge in new}
    sources = {edge.source for edge in new}
    for edge in old:
        twin = fresh.pop(edge._replace(lines=""), None) if edge.source in sources else None
        lines = sorted({*map(int, f"{edge.lines} {twin.lines}".split())}) if twin else ()
        yield edge._replace(lines=" ".join(map(str, lines))) if twin else edge
    yield from fresh.values()


def with_earlier(record: FileRecord, earlier: FileRecord) -> FileRecord:
    """For a file that is linked by itself: it keeps what frameworks added before it was edited."""
    entries = [symbol for symbol in earlier.symbols if symbol.kind is NodeKind.ENTRY]
    ids = {entry.id for entry in entries}
    edges = [e for e in earlier.edges if e.source in ids or e.target in ids or e.via in _OURS]
    sites = (site for site in earlier.open_sites if site.kind is Openness.TRIGGER)
    return record._replace(
        symbols=(*record.symbols, *entries),
        edges=tuple(sorted(_distinct(record.edges, edges))),
        open_sites=(*record.open_sites, *sites),
    )
