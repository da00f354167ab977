"""GraphML that queries can read. A cut-down one is marked so that no answer from it wrongly looks complete."""

from __future__ import annotations

import re
from collections import defaultdict
from io import BytesIO

from .. import graphml_writer
from ..model import Confidence, Coverage, Edge, EdgeKind, FileRecord, Graph, NodeKind, Role, Symbol, Via
from .part import Part

LEFT_OUT = "(left out)"
_NODE, _EDGE = re.compile(rb'<node id="([^"]*)">'), re.compile(rb'<edge source="([^"]*)" target="([^"]*)">')
_STRICT_HEAD = b"""xmlns" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"
 xsi:schemaLocation="http://graphml.graphdrawing.org/xmlns http://graphml.graphdrawing.org/xmlns/1.0/graphml.xsd">
<key id="id" for="node" attr.name="id" attr.type="string"/>
"""


def render(graph: Graph) -> bytes:
    out = BytesIO()
    graphml_writer.write(graph, out)
    return out.getvalue()


def render_strictly(graph: Graph) -> bytes:
    """GraphML's schema allows few characters in an id, so nodes are numbered, and ours is their attribute `id`."""
    numbers: dict[bytes, int] = {}

    def token(written: bytes) -> bytes:
        return b"n%d" % numbers.setdefault(written, len(numbers))

    # No text holds a bare `<`, so these find only the tags.
    text = _NODE.sub(lambda node: b'<node id="%s"><data key="id">%s</data>' % (token(node[1]), node[1]), render(graph))
    text = _EDGE.sub(lambda edge: b'<edge source="%s" target="%s">' % (token(edge[1]), token(edge[2])), text)
    head, end, rest = text.partition(b"</data>")  # without its `format`, no query takes it for an index
    return head.replace(b'xmlns">\n', _STRICT_HEAD).replace(b'format"', b'exported_from"') + end + rest


def graph_of(part: Part) -> Graph:
    whole = part.view.graph()
    if not part.folder and not part.focus:
        return whole
    kept = _with_importers(part, whole)
    meta = {name: value for name, value in whole.meta.items() if name != "shard"} | {"cut": part.cut, "inputs": ""}
    return Graph(meta, {path: _record(part, record, kept) for path, record in whole.files.items() if path in kept})


def _with_importers(part: Part, whole: Graph) -> set[str]:
    """No gap can be attached to a file's importers, so every file that is kept must keep them all."""
    needs: dict[str, list[str]] = defaultdict(list)
    for record in whole.files.values():
        for symbol in record.symbols:
            needs[symbol.id].append(record.path)
        for edge in record.edges:
            if edge.kind == EdgeKind.CONTAINS or edge.target in whole.files:
                needs[edge.target].append(edge.source)
    kept = set(part.nodes)
    pending = list(kept)
    while pending:
        fresh = set(needs[pending.pop()]) - kept
        kept |= fresh
        pending += fresh
    return kept


def _record(part: Part, record: FileRecord, kept: set[str]) -> FileRecord:
    """The file as one that was not read and may mention any name."""
    path, doubt = record.path, "may have users that this cut-down graph lacks"
    symbols = [
        s._replace(escapes=s.escapes or doubt)
        if s.test or s.role in (Role.SUITE, Role.HOOK)
        else s  # not found by name
        for s in record.symbols
        if s.id in kept
    ]
    edges = [edge for edge in record.edges if edge.source in kept and edge.target in kept]
    if not symbols and record.symbols:  # else the file's impact would be its importers alone, and look complete
        symbols.append(Symbol(f"{path}::{LEFT_OUT}", NodeKind.VARIABLE, LEFT_OUT, LEFT_OUT, 0, 0, escapes=doubt))
        edges.append(Edge(path, symbols[0].id, EdgeKind.CONTAINS, Confidence.EXTRACTED, Via.PARSER))
    return record._replace(
        coverage=Coverage.SKIPPED,
        reason=f"{part.cut} (it was {record.coverage})",
        mentions="*",
        facts="",
        shapes="",
        symbols=tuple(symbols),
        edges=tuple(edges),
        open_sites=tuple(site for site in record.open_sites if site.owner in part.nodes),
    )
