"""Stream a graph as GraphML. NetworkX's own writer is ten times slower and cannot write control characters."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator, Mapping
from functools import cache
from typing import BinaryIO, NamedTuple

from .model import FORMAT, FileRecord, Graph, external_parts
from .xmltext import attribute, content

_NODE_KEYS = {
    "string": "kind file name qualname language signature doc role implicit escapes aliases signature_hash body_hash "
    "coverage reason server sha256 mentions open_sites facts shapes entry handler kept",
    "int": "start_line end_line line_count sites sites_internal sites_external sites_dynamic sites_unresolved",
    "boolean": "public test held",
}
_EDGE_KEYS = {"string": "kind confidence via lines", "boolean": "direct"}
_OPTIONAL = frozenset("role implicit escapes aliases mentions facts shapes open_sites held entry handler kept".split())


class Span(NamedTuple):
    """Where one file's share of the document is, in bytes."""

    nodes_start: int
    nodes_end: int
    edges_start: int
    edges_end: int


class Unchanged(NamedTuple):
    """An earlier document, and the files whose share of it still holds."""

    stream: BinaryIO
    spans: Mapping[str, Span]

    def read(self, start: int, end: int) -> bytes:
        self.stream.seek(start)
        return self.stream.read(end - start)


def write(graph: Graph, out: BinaryIO, unchanged: Unchanged | None = None) -> dict[str, Span]:
    """Write the same bytes for the same graph."""
    records, kept = [graph.files[path] for path in sorted(graph.files)], unchanged.spans if unchanged else {}
    nodes = [out.write("".join(_header(graph.meta)).encode())]
    for record in records:
        span = kept.get(record.path)
        nodes.append(nodes[-1] + out.write(unchanged.read(*span[:2]) if unchanged and span else _nodes(record)))
    edges = [nodes[-1]]
    for node_id in graph.externals():
        language, qualname, name = external_parts(node_id)
        data = {"kind": "external", "name": name, "qualname": qualname, "language": language}
        edges[0] += out.write(_node(node_id, data.items()).encode())
    for record in records:
        span = kept.get(record.path)
        edges.append(edges[-1] + out.write(unchanged.read(*span[2:]) if unchanged and span else _edges(record)))
    out.write(b"</graph>\n</graphml>\n")
    return {record.path: Span(*nodes[n : n + 2], *edges[n : n + 2]) for n, record in enumerate(records)}


def _header(meta: dict[str, str]) -> Iterator[str]:
    yield '<?xml version="1.0" encoding="UTF-8"?>\n<graphml xmlns="http://graphml.graphdrawing.org/xmlns">\n'
    graph_keys = {"int": "format", "string": " ".join(sorted(meta))}
    for owner, prefix, keys in (("graph", "g_", graph_keys), ("node", "", _NODE_KEYS), ("edge", "e_", _EDGE_KEYS)):
        for type_name, names in keys.items():
            for name in names.split():
                yield f'<key id="{prefix}{name}" for="{owner}" attr.name="{name}" attr.type="{type_name}"/>\n'
    yield f'<graph edgedefault="directed">\n<data key="g_format">{FORMAT}</data>\n'
    for name in sorted(meta):
        yield f'<data key="g_{name}">{content(meta[name])}</data>\n'


def _node(node_id: str, data: Iterable[tuple[str, object]]) -> str:
    cells = "".join(
        [
            f'<data key="{key}">{content(value) if isinstance(value, str) else str(value).lower()}</data>'
            for key, value in data
            if value or key not in _OPTIONAL
        ]
    )
    return f'<node id="{attribute(node_id)}">{cells}</node>\n'


def _nodes(record: FileRecord) -> bytes:
    shared = [("file", record.path), ("language", record.language)]
    own = record._asdict()
    for name in ("path", "language", "symbols", "edges"):
        del own[name]
    own["open_sites"] = json.dumps(record.open_sites, separators=(",", ":")) if record.open_sites else ""
    head = [("kind", "file"), ("name", record.path.rpartition("/")[2]), *shared, ("sites", record.sites)]
    parts = [_node(record.path, [*head, *own.items()])]
    parts += [_node(s.id, [*zip(s._fields[1:], s[1:], strict=True), *shared]) for s in record.symbols]
    return "".join(parts).encode()


@cache
def _edge_data(kind: str, confidence: str, via: str, direct: bool) -> str:
    cells = {"kind": kind, "confidence": confidence, "via": via} | ({"direct": "true"} if direct else {})
    return "".join(f'<data key="e_{key}">{content(value)}</data>' for key, value in cells.items())


def _edges(record: FileRecord) -> bytes:
    return "".join(
        [
            f'<edge source="{attribute(source)}" target="{attribute(target)}">'
            + _edge_data(kind, confidence, via, direct)
            + (f'<data key="e_lines">{lines}</data></edge>\n' if lines else "</edge>\n")
            for source, target, kind, confidence, via, lines, direct in record.edges
        ]
    ).encode()
