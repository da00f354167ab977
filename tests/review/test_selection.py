"""Which tests a change selects, through calls and through what may hide one."""

import lsp_indexer
from support import projects
from support.projects import ask, ids

WIDENING = """
-- shop.py --
import threading
class Base:
    def price(self): ...
class Sale(Base):
    def price(self): ...
    def __repr__(self): ...
    def on_click(self): ...
    def ducked(self): ...
    def by_hand(self): ...
def total(item: Base): item.price()
def fire(item: Sale, event): getattr(item, "on_" + event)()
def key(x): ...
def ordered(xs): sorted(xs, key=key)
def job(): ...
def start(): threading.Thread(target=job).start()
def seeded(): ...
def untouched(): ...
-- boot.py --
def at_import(): ...
at_import()
-- conftest.py --
import pytest, shop
@pytest.fixture
def data(): shop.seeded()
-- test_shop.py --
import json, shop
def test_base(): shop.total(shop.Base())
def test_sale(): shop.total(shop.Sale())
def test_fire(): shop.fire(shop.Sale(), json.loads("1"))
def test_order(): shop.ordered([])
def test_start(): shop.start()
def test_data(data): ...
def test_duck(): json.loads(shop.Sale()).ducked()
def test_blind(): getattr(Exception(shop.Sale()).args[0], "by_" + input())()
-- test_boot.py --
import boot
def test_boot(): ...
"""


def test_the_safe_list_widens_and_says_why(root):
    lsp_indexer.index(projects.write(root, WIDENING), precise=True, servers=["ty"])

    def chosen(symbol):
        return {t["name"]: t["why"].split(":")[0] for t in lsp_indexer.Index(root).tests(symbol).result["tests"]}

    assert chosen("Sale.price") == {"test_sale": "dispatch"}
    assert chosen("__repr__") == dict.fromkeys(["test_sale", "test_fire", "test_duck", "test_blind"], "implicit calls")
    assert chosen("on_click") == {"test_fire": "calls"}
    assert chosen("by_hand") == {"test_blind": "computed lookups"}
    assert chosen("ducked") == {"test_duck": "unresolved sites with the same name"}
    assert chosen("key") == {"test_order": "calls"}
    assert chosen("job") == {"test_start": "uses as a value"}
    assert chosen("seeded") == {"test_data": "fixtures"}
    assert chosen("at_import") == {"test_boot.py": "imports"}
    assert chosen("untouched") == {}


UNNAMED = """
-- plugins.py --
def found(): ...
def named(): ...
-- app.py --
import plugins
def run(callback): callback()
def by_name(): run(plugins.named)
def by_lookup(name): run(getattr(plugins, name))
-- test_app.py --
import app, json
def test_name(): app.by_name()
def test_lookup(): app.by_lookup(json.loads("1"))
def test_nothing(): ...
"""


def test_a_callback_that_a_lookup_found_leads_to_the_code_that_looked(root):
    lsp_indexer.index(projects.write(root, UNNAMED), precise=True, servers=["ty"])
    index = lsp_indexer.Index(root)
    for symbol in ("found", "named"):
        assert {"test_app.py::test_lookup", "test_app.py"} & set(ids(index.tests(symbol).result["tests"]))
    assert "app.py::by_lookup" in ids(index.impact("found").result["symbols"])
    assert ("app.py", 4) in {(gap["file"], gap["line"]) for gap in index.impact("named").gaps}


def test_a_function_that_escapes_with_its_module_leads_to_the_code_that_handed_it_over(root):
    app = "import importlib, library\ndef load(name): library.take(importlib.import_module(name))\n"
    tests = "import app\ndef test_load(): app.load('plugin')\n"
    files = {"plugin.py": "def start_up(): ...\n", "app.py": app, "test_app.py": tests}
    lsp_indexer.index(projects.write(root, files), precise=True, servers=["ty"])
    assert ids(lsp_indexer.Index(root).tests("start_up").result["tests"]) == ["test_app.py::test_load"]


def test_a_changed_data_file_needs_the_whole_suite(project):
    projects.write(project, {"README.md": "prose"})
    assert ask(project, "tests")["result"]["tests"] == []
    projects.write(project, {"data.json": "{}"})
    result = ask(project, "tests")["result"]
    assert (
        result["whole_suite"] and "data.json" in result["widened"][0] and result["commands"][0]["command"] == "pytest"
    )


TAKEN = """
-- pkg/__init__.py --
from . import lib
-- pkg/lib.py --
def hidden(): ...
class Door:
    def __len__(self): hidden()
def register(f): REGISTRY.append(f)
def helper(): ...
REGISTRY = []
-- example.py --
import pkg.lib
class Mine(list):
    def append(self, x): pkg.lib.helper()
Mine().append(1)
-- test_pkg.py --
import library, pkg
def test_idle(): [].append(1)
def test_door(): library.take(pkg.lib.Door())
def test_module(): library.take(pkg.lib)
def test_package(): library.take(pkg)
def test_nested():
    @pkg.lib.register
    def inner(): pkg.lib.helper()
"""


def test_what_escapes_runs_only_for_the_tests_that_come_by_it(root):
    lsp_indexer.index(projects.write(root, TAKEN), precise=True, servers=["ty"])

    def chosen(symbol):
        return {test["name"] for test in lsp_indexer.Index(root).tests(symbol).result["tests"]}

    assert chosen("hidden") == {"test_door", "test_module", "test_package"}
    assert chosen("helper") == chosen("register") == {"test_nested", "test_module", "test_package"}


ROUTES = """
-- app.py --
from flask import Flask, redirect, url_for
app = Flask(__name__)
@app.get("/old")
def old(): return redirect(url_for("new"))
@app.get("/new")
def new(): return "new"
-- test_app.py --
from app import app
def test_new(): app.test_client().get("/new")
def test_old(): app.test_client().get("/old")
def test_unfollowed(): app.test_client().get("/old", follow_redirects=False)
def test_followed(): app.test_client().get("/old", follow_redirects=True)
"""


def test_a_request_reaches_another_route_only_by_following_a_redirect(root):
    lsp_indexer.index(projects.write(root, ROUTES), precise=True, servers=["ty"])
    found = lsp_indexer.Index(root).tests("app.py::new").result["tests"]
    assert {t["name"]: t["why"] for t in found} == {
        "test_new": "calls",
        "test_followed": "tests that follow a redirect",
    }
