"""A cut-down GraphML may answer `complete` only with the whole graph's answer."""

import networkx as nx
import pytest

from lsp_indexer import Index
from lsp_indexer.project.state import stored
from support.projects import ask, graph_path


@pytest.mark.parametrize(
    "choice",
    [
        ["--path", "lib"],
        ["--path", "lib/limits.py"],
        ["--path", "app"],
        ["--symbol", "encode"],
        ["--symbol", "json.dumps"],
        ["--symbol", "Disk.save", "--depth", "0"],
        ["--symbol", "web/cart.test.ts::fill"],
        ["--symbol", "encode", "--path", "lib"],
    ],
    ids=" ".join,
)
def test_no_answer_that_lost_something_is_complete(shop, choice):
    # Every file counts as precise, so that only the cut can leave a gap.
    source = stored(graph_path(shop)).load()
    files = {path: r._replace(coverage="precise", mentions="", open_sites=()) for path, r in source.files.items()}
    (shop / "whole.graphml").touch()
    stored(shop / "whole.graphml").save(source._replace(files=files))
    ask(shop, "export", "--graph", "whole.graphml", *choice, "-o", "cut.graphml")
    whole, cut = Index(graph=shop / "whole.graphml"), Index(graph=shop / "cut.graphml")
    assert whole.status().complete
    assert not cut.status().complete
    kept = set(nx.read_graphml(shop / "cut.graphml")) & set(whole.to_networkx())
    assert 0 < len(kept) < len(whole.to_networkx())
    for node in kept:
        for query in ("callers", "callees", "refs", "impact"):
            answer, expected = getattr(cut, query)(node), getattr(whole, query)(node)
            assert not answer.complete or (expected.complete and answer.result == expected.result), (query, node)


def test_a_neighbourhood_keeps_the_callers_of_its_symbol(shop):
    ask(shop, "export", "--symbol", "Disk.save", "-o", "cut.graphml")
    answer = Index(graph=shop / "cut.graphml").callers("Disk.save")
    assert answer.result == Index(graph=graph_path(shop)).callers("Disk.save").result
    assert [caller["id"] for caller in answer.result["callers"]] == ["app/cart.py::checkout"]
    assert any("cut down" in gap["reason"] for gap in answer.gaps)


def test_a_cut_down_graph_does_not_leak_into_an_index(shop):
    before = graph_path(shop).read_bytes()
    ask(shop, "export", "--path", "lib", "-o", "cut.graphml")
    graph_path(shop).unlink()
    ask(shop, "update", "--from", "cut.graphml")
    assert graph_path(shop).read_bytes() == before
