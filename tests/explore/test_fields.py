"""Fields answer as symbols do, and crowd no overview."""

import pytest

import lsp_indexer
from support import answers, projects
from support.projects import ask, ids, run

FILES = """
-- shop.py --
import pickle, typing
class Cart:
    limit = 3
    spare = 0
    def __init__(self, hook):
        self.total = 0
        self.hook = hook
        self.label = ""
    def add(self):
        seen = self.total
        self.total = seen + self.limit
        self.hook()
class Receipt:
    def __init__(self):
        self.dumps = 1
def total(cart: Cart):
    return cart.total
def blind(thing):
    return thing.label
def save():
    return pickle.dumps(Receipt())
def peek():
    return getattr(Probe(), input()) is None
class Probe:
    def on_click(self): ...
class Point(typing.NamedTuple):
    x: int
def unpack():
    (x,) = Point(1)
-- test_shop.py --
import shop
def test_total(): shop.total(shop.Cart(None))
def test_other(): ...
"""
TOTAL = "shop.py::Cart.total"


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    root = projects.write(tmp_path_factory.mktemp("fields"), FILES)
    lsp_indexer.index(root, precise=True, servers=["ty"])
    return root


@pytest.fixture
def index(shop):
    return lsp_indexer.Index(shop)


def test_refs_tells_reads_from_writes(index, shop):
    answer = index.refs("Cart.total")
    uses = [(use["name"], use["via"], use["lines"]) for use in answer.result["refs"]]
    assert uses == [("__init__", "write", [6]), ("add", "read", [10]), ("add", "write", [11]), ("total", "read", [17])]
    assert answer.complete
    text = run(shop, "refs", "Cart.total").stdout
    assert (text.count("reads"), text.count("writes")) == (2, 2)


@pytest.mark.parametrize("query", ["refs", "impact", "context"])
def test_an_untyped_read_and_a_library_are_gaps(index, query):
    assert ("unresolved", 19) in {(gap["kind"], gap["line"]) for gap in getattr(index, query)("Cart.label").gaps}
    assert "escapes" in {gap["kind"] for gap in getattr(index, query)("Receipt.dumps").gaps}
    assert "escapes" in {gap["kind"] for gap in getattr(index, query)("Point.x").gaps}


def test_a_lookup_that_calls_nothing_is_still_a_use(index):
    assert index.callers("on_click").complete
    assert [gap["kind"] for gap in index.refs("on_click").gaps] == ["reflection"]
    assert "shop.py::Probe.on_click" not in ids(index.orphans().result["orphans"])


def test_callers_impact_and_source(index):
    assert ids(index.callers("Cart.hook").result["callers"]) == ["shop.py::Cart.add"]
    assert not index.callers("Cart.total").complete
    impact = index.impact("Cart.total")
    assert ids(impact.result["tests"]) == ["test_shop.py::test_total"] and impact.complete
    assert ids(index.tests("Cart.limit").result["tests"]) == ["test_shop.py::test_total"]
    assert index.source("limit").result["sources"][0]["text"] == "    limit = 3"


def test_a_name_means_a_field_only_if_nothing_else_fits(index):
    def meant(name):
        return index.refs(name).result["symbol"]["id"]

    assert (meant("total"), meant("shop.Cart.total"), meant("shop.py:3")) == (
        "shop.py::total",
        TOTAL,
        "shop.py::Cart.limit",
    )
    assert meant("dumps").startswith("external::") and meant("shop.py:6") == "shop.py::Cart.__init__"
    assert ids(index.symbol("total").result["symbols"]) == ["shop.py::total", TOTAL]
    assert ids(index.search("total", embeddings=False).result["hits"])[:2] == ["shop.py::total", TOTAL]
    assert ids(index.search("self.total = 0", mode="text").result["hits"]) == ["shop.py::Cart.__init__"]


@pytest.mark.parametrize(
    ("command", "field"),
    [(["map"], "Cart.limit"), (["hotspots"], "Cart.limit"), (["outline", "shop.py"], "limit"), (["orphans"], "spare")],
)
def test_overviews_hold_fields_only_when_asked(shop, command, field):
    assert field not in run(shop, *command).stdout
    assert field in run(shop, *command, "--fields").stdout and field in run(shop, *command, "--kind", "field").stdout


def test_no_field_that_is_or_may_be_read_is_an_orphan(index):
    assert ids(index.orphans(kind="field").result["orphans"]) == ["shop.py::Cart.spare"]


def test_context_and_status_keep_fields_apart(shop):
    answer = ask(shop, "context", "Cart", "Cart.limit")
    answers.validate(answer, "context")
    cart, limit = answer["result"]["targets"]
    assert [entry["name"] for entry in cart["outline"]] == ["__init__", "add"]
    assert [entry["name"] for entry in cart["fields"]] == ["limit", "spare", "total", "hook", "label"]
    assert [(use["name"], use["via"]) for use in limit["uses"]] == [("add", "read")]
    status = ask(shop, "status")["result"]
    assert (status["symbols"], status["fields"]) == (15, 7)
