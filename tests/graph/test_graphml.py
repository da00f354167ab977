import io

import networkx as nx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from lsp_indexer_graph import graphml_reader, graphml_writer, xmltext
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import Edge, FileRecord, Graph, OpenSite, Symbol

TEXT = st.text(st.characters() | st.sampled_from("\0\r\n\t <>&\"'\u241b\ud800\uffff0A"))


def sample(path="a.py", name="f", doc=""):
    symbol = Symbol(f"{path}::{name}", "function", name, name, 1, 2, signature=doc, doc=doc, public=True)
    edges = (
        Edge(path, symbol.id, "contains", "extracted", "parser"),
        Edge(symbol.id, f"external::python::{name}", "calls", "inferred", "alias", "2"),
    )
    site = OpenSite(symbol.id, name, 2, "unresolved", True, "why")
    record = FileRecord(path, "python", "partial", doc, facts=doc, symbols=(symbol,), edges=edges, open_sites=(site,))
    return Graph({"mode": doc}, {path: record})


def written(graph):
    out = io.BytesIO()
    graphml_writer.write(graph, out)
    return out.getvalue()


@given(TEXT, TEXT, TEXT)
def test_any_text_survives_the_round_trip(path, name, doc):
    graph = sample(path + ".py", name, doc)
    data = written(graph)

    assert graphml_reader.read(io.BytesIO(data), "g") == graph
    nodes = nx.read_graphml(io.BytesIO(data), force_multigraph=True).nodes(data=True)
    docs = {xmltext.restore(node_id): xmltext.restore(node.get("doc", "")) for node_id, node in nodes}
    assert docs[f"{path}.py::{name}"] == doc


def foreign():
    out = io.BytesIO()
    nx.write_graphml(nx.path_graph(2), out)
    return out.getvalue()


@pytest.mark.parametrize(
    ("data", "code", "words"),
    [
        (written(sample())[:-30], "damaged_graph", "truncated"),
        (b"", "damaged_graph", "truncated"),
        (b"\x00\x01binary", "damaged_graph", "not XML"),
        (foreign(), "foreign_graph", "not written by lsp-indexer"),
        (b"<html/>", "foreign_graph", "not written by lsp-indexer"),
        (written(sample()).replace(b"?>", b'?><!DOCTYPE g [<!ENTITY a "b">]>'), "damaged_graph", "DOCTYPE"),
        (written(sample()).replace(b'"g_format">1', b'"g_format">2'), "newer_format", "format 2"),
        (written(sample()).replace(b'target="a.py::f"', b'target="gone"'), "damaged_graph", "gone"),
        (written(sample()).replace(b'"start_line">1', b'"start_line">x'), "damaged_graph", "malformed"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_is_not_our_graph_gets_a_clear_error(data, code, words):
    with pytest.raises(IndexerError) as caught:
        graphml_reader.read(io.BytesIO(data), "g.graphml")
    assert caught.value.code == code and words in caught.value.message and caught.value.hint
