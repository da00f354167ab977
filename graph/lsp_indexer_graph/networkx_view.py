"""The graph as a NetworkX `MultiDiGraph`, for algorithms and for users of the API."""

from __future__ import annotations

from enum import StrEnum
from typing import Any

import networkx as nx

from .model import FORMAT, Edge, FileRecord, Graph, NodeKind, Symbol, external_parts, plain


def to_networkx(graph: Graph) -> nx.MultiDiGraph:
    result = nx.MultiDiGraph()
    result.graph.update(graph.meta, format=FORMAT)
    for path, record in graph.files.items():
        shared = {"file": path, "language": record.language}
        own = _attributes(record, "path", "symbols", "edges", "facts", "shapes")
        own["open_sites"] = tuple(site._replace(kind=plain(site.kind)) for site in record.open_sites)
        result.add_node(
            path, **own | shared, kind=plain(NodeKind.FILE), name=path.rpartition("/")[2], sites=record.sites
        )
        for symbol in record.symbols:
            result.add_node(symbol.id, **_attributes(symbol, "id"), **shared)
    for node_id in graph.externals():
        language, qualname, name = external_parts(node_id)
        result.add_node(node_id, kind=plain(NodeKind.EXTERNAL), name=name, qualname=qualname, language=language)
    for record in graph.files.values():
        for edge in record.edges:
            result.add_edge(edge.source, edge.target, **_attributes(edge, "source", "target"))
    return result


def _attributes(record: FileRecord | Symbol | Edge, *left_out: str) -> dict[str, Any]:
    fields = record._asdict().items()
    return {
        name: plain(value) if isinstance(value, StrEnum) else value for name, value in fields if name not in left_out
    }
