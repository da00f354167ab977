"""The graph as a NetworkX `MultiDiGraph`, for algorithms and for users of the API."""

from __future__ import annotations

import networkx as nx

from .model import FORMAT, Graph, external_parts


def to_networkx(graph: Graph) -> nx.MultiDiGraph:
    result = nx.MultiDiGraph()
    result.graph.update(graph.meta, format=FORMAT)
    for path, record in graph.files.items():
        shared = {"file": path, "language": record.language}
        own = {k: v for k, v in record._asdict().items() if k not in ("path", "symbols", "edges", "facts")}
        result.add_node(path, **own | shared, kind="file", name=path.rpartition("/")[2], sites=record.sites)
        for symbol in record.symbols:
            result.add_node(symbol.id, **dict(zip(symbol._fields[1:], symbol[1:], strict=True)), **shared)
    for node_id in graph.externals():
        language, qualname, name = external_parts(node_id)
        result.add_node(node_id, kind="external", name=name, qualname=qualname, language=language)
    for record in graph.files.values():
        for edge in record.edges:
            result.add_edge(edge.source, edge.target, **dict(zip(edge._fields[2:], edge[2:], strict=True)))
    return result
