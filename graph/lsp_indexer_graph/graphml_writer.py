"""Stream a graph as GraphML. NetworkX's own writer is ten times slower and cannot write control characters."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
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


class Rendered(NamedTuple):
    """One file's share of the document."""

    record: FileRecord
    nodes: bytes
    edges: bytes


def write(graph: Graph, out: BinaryIO, memo: dict[str, Rendered] | None = None) -> None:
    """Write the same bytes for the same graph. `memo` keeps unchanged files' text between calls."""

    def rendered(record: FileRecord) -> Rendered:
        assert memo is not None
        known = memo.get(record.path)
        if known is None or (known.record is not record and known.record != record):
            known = memo[record.path] = Rendered(record, _nodes(record), _edges(record))
        return known

    records = [graph.files[path] for path in sorted(graph.files)]
    out.write("".join(_header(graph.meta)).encode())
    for record in records:
        out.write(_nodes(record) if memo is None else rendered(record).nodes)
    for node_id in graph.externals():
        language, qualname, name = external_parts(node_id)
        data = {"kind": "external", "name": name, "qualname": qualname, "language": language}
        out.write(_node(node_id, data.items()).encode())
    for record in records:
        out.write(_edges(record) if memo is None else memo[record.path].edges)
    out.write(b"</graph>\n</graphml>\n")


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
