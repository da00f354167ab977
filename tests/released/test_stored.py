"""A graph, a snapshot and notes that 17aae80 wrote still open, answer and update."""

import json
import shutil
from functools import partial

import networkx as nx
import pytest

from lsp_indexer import Index
from released.surface import DATA, sources
from support import projects
from support.projects import ask, ids

GRAPH, SNAPSHOT = DATA / "graph.graphml", DATA / "snapshot.graphml"
TOTAL, DISCOUNT, TEST = "shop/prices.py::total", "shop/prices.py::discount", "test_prices.py::test_total"
CALLERS = {
    TOTAL: {DISCOUNT, TEST},
    "stock/stock.go::Shelf.Count": {"stock/stock.go::Empty"},
    "web/cart.ts::Cart.size": {"web/cart.ts::badge"},
}


@pytest.fixture
def project(root):
    """The snapshot is of HEAD, and the graph of the working tree, which adds `discount`."""
    head = projects.commit(projects.write(root, sources(at_snapshot=True)))
    stored = {
        ".lsp-indexer/.gitignore": "*\n",
        ".lsp-indexer/graph.graphml": GRAPH.read_bytes(),
        f".lsp-indexer/snapshots/{head}.graphml": SNAPSHOT.read_bytes(),
        "lsp-indexer.notes.jsonl": (DATA / "notes.jsonl").read_bytes(),
    }
    return projects.write(root, sources() | stored)


def callers(index):
    return {symbol: set(ids(index.callers(symbol).result["callers"])) for symbol in CALLERS}


def changes(answer):
    return {entry["id"]: entry["change"] for entry in answer["result"]["changed"] if "::" in entry["id"]}


def spelt(name, value):
    """An attribute as the file has it. In Python, some are lists or tables."""
    if isinstance(value, str) and name in ("servers", "flags", "manifests", "left_out", "runners", "unread"):
        return json.loads(value)
    if name == "open_sites":
        return json.loads(value if isinstance(value, str) else json.dumps(value))
    return " ".join(map(str, value)) if isinstance(value, list | tuple) else value


def assert_holds(opened, path, but=()):
    """The same nodes and edges as NetworkX reads from the file, each with all of its attributes."""
    file = nx.read_graphml(path, force_multigraph=True)

    def same(ours, stored):
        names = stored.keys() - {"node_default", "edge_default", *but}
        assert {n: spelt(n, ours.get(n)) for n in names} == {n: spelt(n, stored[n]) for n in names}

    def edges(graph):
        return {(a, b, edge["kind"], edge["via"]): edge for a, b, edge in graph.edges(data=True)}

    assert set(opened) == set(file) and edges(opened).keys() == edges(file).keys()
    assert opened.number_of_edges() == file.number_of_edges() > 20
    same(opened.graph, file.graph)
    for node, stored in file.nodes(data=True):
        same(opened.nodes[node], stored)
    for key, stored in edges(file).items():
        same(edges(opened)[key], stored)


def test_the_graph_opens_whole():
    assert_holds(Index(graph=GRAPH).to_networkx(), GRAPH, but=["facts"])


def test_it_answers_in_its_project(project):
    assert callers(Index(project)) == CALLERS
    answer = ask(project, "impact", "Sale.cents")
    assert {TOTAL, DISCOUNT} <= set(ids(answer["result"]["symbols"])) and answer["stale"] == 0
    assert "shop/prices.py" in {gap["file"] for gap in answer["gaps"]} and not answer["complete"]
    assert projects.graph_path(project).read_bytes() == GRAPH.read_bytes()


def test_it_answers_without_its_source(root):
    answer = ask(root, "callers", "total", "--graph", GRAPH)
    assert set(ids(answer["result"]["callers"])) == CALLERS[TOTAL] and answer["stale"] is None
    assert changes(ask(root, "review", "--base-graph", SNAPSHOT, "--graph", GRAPH)) == {DISCOUNT: "added"}


def test_notes(project):
    notes = {note["note"]: note for note in ask(project, "notes", "list")["result"]["notes"]}
    on_symbol, on_path = notes["Rounds down: 50 ¢"], notes["Reads without a lock"]
    assert (on_symbol["target"], on_symbol["data"], on_symbol["source"]) == (TOTAL, {"n": 1}, "audit")
    assert (on_path["target"], on_path["to"]) == ("stock/stock.go::Empty", "stock/stock.go::Shelf.Count")
    index = Index(project)
    assert on_symbol["id"] in ids(index.impact("total").result["notes"])
    assert index.add_note("total", "New", source="audit", external_id="A1").result["note"]["id"] == on_symbol["id"]
    index.remove_note(on_path["id"])
    assert [note["note"] for note in index.notes().result["notes"]] == ["New"]


def test_the_snapshot_is_listed_and_restored(project):
    [listed] = ask(project, "snapshot", "list")["result"]["snapshots"]
    assert listed["commit"] == projects.git(project, "rev-parse", "HEAD").strip()
    assert ask(project, "snapshot", "restore")["stale"] == 1
    assert_holds(projects.graph(project), SNAPSHOT, but=["facts"])


def test_the_snapshot_is_the_base_of_a_review(project):
    assert changes(ask(project, "review", "--base-graph", SNAPSHOT)) == {DISCOUNT: "added"}


@pytest.mark.parametrize("sides", [("--base-graph", SNAPSHOT), ()], ids=["stored", "from git"])
def test_the_fields_that_it_lacks_are_not_added(project, sides):
    projects.write(project, {"stock/stock.go": sources()["stock/stock.go"] + "\nfunc More() {}\n"})
    assert ask(project, "update")["result"]["fields"] == 1
    answer = ask(project, "diff", *sides)
    assert changes(answer) == {DISCOUNT: "added", "stock/stock.go::More": "added"}
    assert {call["source"] for call in answer["result"]["calls_added"]} == {DISCOUNT}


def test_a_comparison_with_it_says_that_fields_were_not_compared(project):
    projects.write(project, {"stock/stock.go": sources()["stock/stock.go"].replace("items int", "n int")})
    ask(project, "update")
    assert any("no fields" in gap["reason"] for gap in ask(project, "diff", "--base-graph", SNAPSHOT)["gaps"])


def test_update_keeps_it_precise(project):
    projects.write(project, {"refund.py": "from shop.prices import Sale, total\n\ndef refund():\n    total(Sale())\n"})
    ask(project, "update")
    assert projects.graph(project).graph["mode"] == projects.states(project)["refund.py"] == "precise"
    assert callers(Index(project)) == CALLERS | {TOTAL: {*CALLERS[TOTAL], "refund.py::refund"}}
    assert len(Index(project).notes().result["notes"]) == 2


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    root = projects.write(tmp_path_factory.mktemp("filtered"), sources() | {".lsp-indexer/.gitignore": "*\n"})
    shutil.copyfile(GRAPH, projects.graph_path(root))
    return Index(root)


FILTERED = {
    "search": lambda index, **where: index.search("_unknown", embeddings=False, **where),
    "explain": lambda index, **where: index.explain("_unknown", embeddings=False, **where),
    "symbol": lambda index, **where: index.symbol("_unknown", **where),
    "outline": lambda index, **where: index.outline("shop/prices.py", **where),
    "traverse": lambda index, **where: index.traverse("shop/prices.py", edges=["contains"], **where),
    "map": lambda index, **where: index.map(detail="signatures", **where),
    "architecture": lambda index, **where: index.architecture(**where),
    "hotspots": lambda index, **where: index.hotspots(**where),
    "orphans": lambda index, **where: index.orphans(**where),
}


WHERE = {"path": "web", "language": "go", "kind": "class", "public_only": True}
NO_EFFECT_HERE = {("architecture", "kind"), ("architecture", "public_only"), ("hotspots", "public_only")}


@pytest.mark.parametrize("method", FILTERED)
def test_a_method_takes_each_filter(index, method):
    call = partial(FILTERED[method], index)
    narrowing = {name for name, value in WHERE.items() if call(**{name: value}).result != call().result}
    assert narrowing >= {name for name in WHERE if (method, name) not in NO_EFFECT_HERE}
