"""Real runs of pytest, unittest and `go test`, and what their record does to the answers."""

import re
import sys

import pytest

import lsp_indexer
from lsp_indexer import Change, Index
from support import projects, tools
from support.tracing import trace

SHOP = """
-- .gitignore --
__pycache__
-- shop.py --
import functools, os, subprocess, sys, threading
RATE = 2
_table = None
def add(): return 1
def drop(): return 2
def taxed(): return RATE
def at_import(): return 3
def prepared(): return 4
def costly(): return 5
def built(): return 6
def in_thread(): return 7
def in_child(): return 8
def unseen(): return 9
LOADED = at_import()
@functools.lru_cache
def remembered(): return costly()
def table():
    global _table
    _table = _table or built()
def threaded(): (thread := threading.Thread(target=in_thread)).start(), thread.join()
def spawn(code, **options): subprocess.run([sys.executable, "-c", "import shop; " + code], check=True, **options)
class Base:
    def price(self): return 1
class Sale(Base):
    pass
def priced(): Sale().price()
WORDS = {f.__name__: f for f in (add, drop, taxed, remembered, table, threaded, priced, in_child, unseen, at_import)}
def handle(word): return WORDS[os.path.basename(word)]()
-- conftest.py --
import pytest, shop
@pytest.fixture(scope="session")
def database(): shop.prepared()
-- test_shop.py --
import pytest
from shop import handle, spawn
def test_add(database): handle("add")
def test_drop(database): handle("drop")
def test_taxed(): handle("taxed")
def test_remembered(): handle("remembered")
def test_remembered_again(): handle("remembered")
def test_table(): handle("table")
def test_table_again(): handle("table")
def test_threaded(): handle("threaded")
def test_priced(): handle("priced")
def test_child(): handle("add"), spawn("shop.in_child()")
@pytest.mark.parametrize("word", ["add", "drop"])
def test_either(word): handle(word)
"""
PYTEST = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider"]


def indexed(root, files):
    projects.commit(projects.write(root, files))
    lsp_indexer.index(root, precise=True, servers=["ty"])
    return root


def after(root, path, old, new):
    """The tests for one edit, by name."""
    text = (root / path).read_text()
    assert old in text
    projects.write(root, {path: text.replace(old, new, 1)})
    found = Change(root, update=True).tests().result["tests"]
    projects.write(root, {path: text})
    files = [test["id"] for test in found if test["kind"] == "file"]
    names = [name for path in files for name in re.findall(r"def (test_\w+)", (root / path).read_text())]
    return {name.removeprefix("test_") for name in names + [test["name"] for test in found if test["id"] not in files]}


@pytest.mark.long
@pytest.mark.parametrize("flags", [[], ["-n", "2"]], ids=["alone", "xdist"])
def test_a_record_narrows_where_it_can_speak(root, flags):
    graph = projects.graph_path(indexed(root, SHOP)).read_bytes()
    assert after(root, "shop.py", "return 1", "return 0") > {"add", "drop", "taxed", "threaded"}
    lsp_indexer.update(root)

    done = trace(root, *PYTEST, *flags)

    assert done.returncode == 0 and "Recorded 11 tests; 11 ran whole" in done.stderr, done.stdout + done.stderr
    assert projects.graph_path(root).read_bytes() == graph and projects.git(root, "status", "--porcelain") == ""
    assert {test["source"] for test in Index(root).tests("add").result["tests"]} == {"record"}
    assert after(root, "shop.py", "return 1", "return 0") == {"add", "child", "either"}
    # What a worker's first test enters looks like something that `handle` kept from its first use.
    assert {"taxed"} <= (constant := after(root, "shop.py", "RATE = 2", "RATE = 3")) and (flags or len(constant) == 1)
    assert len(after(root, "shop.py", "return 3", "return 0")) == 11
    assert after(root, "shop.py", "return 4", "return 0") == {"add", "drop"}
    assert after(root, "shop.py", "return 5", "return 0") >= {"remembered", "remembered_again"}
    assert after(root, "shop.py", "return 6", "return 0") == {"table", "table_again"}
    assert after(root, "shop.py", "return 7", "return 0") == {"threaded"}
    assert after(root, "shop.py", "return 8", "return 0") == {"child"}
    assert after(root, "shop.py", "    pass", "    def price(self): return 0") >= {"priced"}
    assert after(root, "shop.py", "return 9", "return 0") == set()


KEPT = """
-- .gitignore --
__pycache__
-- lib.py --
def costly(): return 1
class Holder:
    def __init__(self): self.made = None
    def get(self):
        if self.made is None:
            self.made = costly()
        return self.made
-- test_lib.py --
from lib import Holder
SHARED = Holder()
def test_own(): Holder().get()
def test_shared(): SHARED.get()
def test_shared_again(): SHARED.get()
def test_idle(): Holder()
"""


def test_a_result_that_a_field_keeps_counts_for_later_tests(root):
    assert trace(indexed(root, KEPT), *PYTEST).returncode == 0
    assert after(root, "lib.py", "return 1", "return 0") == {"own", "shared", "shared_again"}


@pytest.mark.long
def test_what_was_not_seen_whole_is_never_ruled_out(root):
    more = "def test_failing(): assert not handle('add')\ndef test_hidden(): handle('add'), spawn('', env={})\n"
    projects.write(root, SHOP)
    indexed(root, {"test_more.py": f"from shop import handle, spawn\n{more}def test_later(): handle('add')\n"})

    assert trace(root, *PYTEST, "-k", "not later and not (either and drop)").returncode == 1
    assert after(root, "shop.py", "return 9", "return 0") == {"either", "failing", "hidden", "later"}
    assert trace(root, *PYTEST, "test_shop.py::test_either[drop]", "test_more.py::test_later").returncode == 0
    assert after(root, "shop.py", "return 9", "return 0") == {"either", "failing", "hidden"}
    assert trace(root, *PYTEST, "-k", "either").returncode == 0
    assert after(root, "shop.py", "return 9", "return 0") == {"failing", "hidden"}

    record = (root / ".lsp-indexer" / "trace.sqlite").read_bytes()
    killed = trace(root, sys.executable, "-c", "import os; os.kill(os.getpid(), 9)")
    assert killed.returncode == 137 and "no test was seen" in killed.stderr
    assert (root / ".lsp-indexer" / "trace.sqlite").read_bytes() == record

    projects.commit(projects.write(root, {"shop.py": (root / "shop.py").read_text().replace("RATE = 2", "RATE = 3")}))
    assert after(root, "shop.py", "return 9", "return 0") == {"failing", "hidden", "taxed"}


CLASSES = """
-- .gitignore --
__pycache__
-- lib.py --
import os
def add(): return 1
def drop(): return 2
def prepared(): return 3
def handle(word): return {"add": add, "drop": drop, "prepared": prepared}[os.path.basename(word)]()
-- test_lib.py --
import unittest
from lib import handle
class Checks:
    def test_word(self): handle(self.word)
class Adding(Checks, unittest.TestCase):
    word = "add"
class Dropping(unittest.TestCase):
    @classmethod
    def setUpClass(cls): handle("prepared")
    def test_drop(self): handle("drop")
    def test_idle(self): handle("add")
"""


@pytest.mark.long
def test_unittest_under_sys_monitoring_and_without(root):
    indexed(root, CLASSES)
    for python in (tools.python_with_monitoring(), sys.executable):
        (root / ".lsp-indexer" / "trace.sqlite").unlink(missing_ok=True)
        done = trace(root, str(python), "-m", "unittest")
        assert done.returncode == 0 and "3 ran whole" in done.stderr, done.stderr
        assert after(root, "lib.py", "return 1", "return 0") == {"Adding", "idle"}
        assert after(root, "lib.py", "return 2", "return 0") == {"drop"}
        assert after(root, "lib.py", "return 3", "return 0") == {"drop", "idle"}
        assert Index(root).audit().result["calls"] > 3


GO = """
-- go.mod --
module example.com/m

go 1.22
-- shop/shop.go --
package shop // import "example.com/m/shop"

import "path"

func add() int  { return 1 }
func drop() int { return 2 }
func idle() int { return 3 }

var words = map[string]func() int{"add": add, "drop": drop, "idle": idle}

func Handle(word string) int { return words[path.Base(word)]() }
-- shop/shop_test.go --
package shop

import "testing"

func TestAdd(t *testing.T) { Handle("add") }
-- shop/outer_test.go --
package shop_test

import (
	"testing"

	"example.com/m/shop"
)

func TestDrop(t *testing.T) {
	t.Run("inner", func(t *testing.T) { t.Parallel(); shop.Handle("drop") })
}
"""


@pytest.mark.long
def test_go_by_an_overlay(root):
    indexed(root, GO)
    done = trace(root, "go", "test", "./...")
    assert done.returncode == 0 and "2 ran whole" in done.stderr, done.stdout + done.stderr
    assert projects.git(root, "status", "--porcelain") == ""
    assert after(root, "shop/shop.go", "return 2", "return 0") == {"TestDrop"}
    assert after(root, "shop/shop.go", "return 3", "return 0") == set()


HIDDEN = """
-- lib.py --
import gc
def quiet(): ...
def asked(): ...
def by_name(thing): thing.asked()
def sly(): next(f for f in gc.get_objects() if callable(f) and repr(f).startswith("<function qui" + "et ")).__call__()
-- test_lib.py --
import json, lib, sys
def test_sly(): lib.sly()
def test_name(): lib.by_name(sys.modules[json.loads('"lib"')])
"""


def test_a_recorded_call_that_the_graph_lacks(root):
    index = Index(indexed(root, HIDDEN))
    assert "lsp-indexer trace" in index.audit().gaps[0]["reason"]
    before = index.callers("asked")
    assert trace(root, *PYTEST).returncode == 0

    found = index.callers("asked")
    assert [(one["name"], one["via"], one["lines"]) for one in found.result["callers"]] == [("by_name", "trace", [4])]
    assert found.gaps == before.gaps != [] and "test_lib.py::test_name" in projects.ids(
        index.impact("asked").result["tests"]
    )
    result = index.audit().result
    assert [(c["caller"]["name"], c["callee"]["name"], c["line"]) for c in result["contradictions"]] == [
        ("sly", "quiet", 5)
    ]

    projects.write(root, {"lib.py": (root / "lib.py").read_text().replace("thing.asked()", "pass")})
    lsp_indexer.update(root)
    assert index.callers("asked").result["callers"] == []


def test_bad_commands_and_records_are_refused(root):
    lsp_indexer.index(projects.write(root, {"a.py": "def f(): ...\n"}))
    missing = trace(root, "no-such-program", "--json")
    assert missing.returncode == 2 and "Cannot run no-such-program" in missing.stderr
    (root / ".lsp-indexer" / "trace.sqlite").write_text("not a record" * 100)
    with pytest.raises(lsp_indexer.IndexerError, match="is damaged") as caught:
        Index(root).tests("f")
    assert "Delete it" in caught.value.hint


def test_tests_that_run_a_copy_of_the_code(root):
    files = {"src/lib.py": projects.split(CLASSES)[1]["lib.py"], ".gitignore": "__pycache__\n"}
    tests = "from lib import handle\ndef test_add(): handle('add')\ndef test_drop(): handle('drop')\n"
    indexed(root, files | {"test_lib.py": tests})
    for folder, wanted in (("site-packages", {"drop"}), ("build", {"add", "drop"})):
        (root / ".lsp-indexer" / "trace.sqlite").unlink(missing_ok=True)
        copy = projects.write(root.parent / folder, {"lib.py": files["src/lib.py"]})
        assert trace(root, *PYTEST, env={"PYTHONPATH": str(copy)}).returncode == 0
        assert after(root, "src/lib.py", "return 2", "return 0") == wanted


def test_what_a_test_file_makes_as_it_loads_is_for_its_own_tests(root):
    head = "from lib import handle\n"
    files = {
        "lib.py": projects.split(CLASSES)[1]["lib.py"],
        "test_a.py": f"{head}READY = handle('prepared')\ndef test_ready(): assert READY\n",
        "test_b.py": f"{head}def test_add(): handle('add')\ndef test_drop(): handle('drop')\n",
    }
    assert trace(indexed(root, files | {".gitignore": "__pycache__"}), *PYTEST).returncode == 0
    assert after(root, "lib.py", "return 3", "return 0") == {"ready"}
    assert after(root, "lib.py", "os\ndef add(): return 1", "os, re\ndef add(): return re") == {"add"}


def test_a_record_rules_out_no_test_that_is_made_at_run_time(root):
    tests = "import lib\ndef test_plain(): ...\nglobals()['test_' + 'made'] = lambda: lib.target()\n"
    files = {"lib.py": "def target(): return 1\n", "test_a.py": tests, ".gitignore": "__pycache__"}
    assert trace(indexed(root, files), *PYTEST).returncode == 0
    commands = lsp_indexer.Index(root).tests("target").result["commands"]
    assert [one["argv"] for one in commands] == [["pytest", "test_a.py"]]
