"""Exports keep fields, and what is known of where values go."""

import json
import re
import shutil

import networkx as nx
import pytest

from lsp_indexer import Index
from support.exported import decoded, table
from support.projects import ask, graph, graph_path, write

FILES = """
    -- lib/cart.py --
    import pickle, threading
    class Cart:
        def __init__(self, hook):
            self.total = 0
            self.hook = hook
        def add(self):
            self.hook()
    def job(): ...
    def key(x): ...
    def start():
        threading.Thread(target=job)
        pickle.dumps(Cart(None))
        return sorted([1], key=key)
    -- app.py --
    from lib.cart import Cart
    def show(cart: Cart):
        return cart.total
"""
TOTAL = "lib/cart.py::Cart.total"
PRECISE = ("index", "--precise", "--server", "ty")


@pytest.fixture
def shop(root):
    ask(write(root, FILES), *PRECISE)
    return root


def test_the_page_has_the_gaps_of_callers_and_only_the_fields_that_are_called(shop):
    result = ask(shop, "export", "-o", "page.html")["result"]
    data = json.loads(re.search(r'id="data"[^>]*>(.*?)</script>', (shop / "page.html").read_text(), re.DOTALL)[1])
    gaps = {data["files"][row[0]][0] + row[1]: data["gapLists"][row[9]][1] for row in data["nodes"] if row[0] >= 0}
    assert TOTAL not in gaps and "lib/cart.py::Cart.hook" in gaps and result["nodes"] == len(data["nodes"])
    for symbol, numbers in gaps.items():
        expected = {tuple(gap.values()) for gap in Index(shop).callers(symbol).gaps}
        assert {tuple(data["gaps"][number]) for number in numbers} == expected, symbol
    assert gaps["lib/cart.py::job"] and not gaps["lib/cart.py::key"]


def test_a_cut_down_graph_keeps_what_escapes(shop):
    ask(shop, "export", "--path", "lib", "-o", "cut.graphml")
    stored = nx.read_graphml(shop / "cut.graphml")
    assert stored.graph["followed"] == "python" and stored.nodes[TOTAL]["held"]
    cut = Index(graph=shop / "cut.graphml")
    for symbol in ("job", "key", "Cart.add", TOTAL):
        for query in ("callers", "refs"):
            ours, whole = getattr(cut, query)(symbol), getattr(Index(graph=graph_path(shop)), query)(symbol)
            assert not ours.complete and all(gap in ours.gaps for gap in whole.gaps if gap["file"] != "app.py")


def test_the_neighbourhood_of_a_field_holds_its_readers(shop):
    ask(shop, "export", "--symbol", TOTAL, "-o", "cut.graphml")
    assert Index(graph=shop / "cut.graphml").refs(TOTAL).result == Index(graph=graph_path(shop)).refs(TOTAL).result


def test_merged_shards_keep_it_too(shop, tmp_path):
    whole, shards = graph_path(shop).read_bytes(), []
    for number in (1, 2):
        ask(shop, *PRECISE, "--full", "--shard", f"{number}/2")
        shards.append(shutil.copyfile(graph_path(shop), tmp_path / f"{number}.graphml"))
    ask(shop, "merge", *shards)
    assert graph_path(shop).read_bytes() == whole and graph(shop).nodes[TOTAL]["held"]


def test_scip_and_csv(shop):
    ask(shop, "export", "-o", "index.scip")
    documents, name = decoded(shop / "index.scip")["documents"], "lsp-indexer python . . lib/`cart.py`/Cart#total."
    roles = {
        (d["relative_path"], o["symbol_roles"]) for d in documents for o in d["occurrences"] if o["symbol"] == name
    }
    assert roles == {("lib/cart.py", 1 | 4), ("app.py", 8)}
    rows = {row["id:ID"]: row for row in table(shop / ask(shop, "export", "-o", "g.csv")["result"]["files"][0])}
    assert (rows[TOTAL][":LABEL"], rows[TOTAL]["held:boolean"]) == ("Field", "true")
