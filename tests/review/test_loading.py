"""Which tests a change selects because they load its file, or start it as a program."""

import pytest

import lsp_indexer
from support import projects
from support.projects import ids

IMPORTING = """
-- other.py --
def more(): ...
-- lib.py --
import json
def edited(): ...
def kept(): json.dumps(1)
-- test_lib.py --
import lib
def test_idle(): ...
def test_edited(): lib.edited()
def test_kept(): lib.kept()
"""


@pytest.mark.parametrize(
    ("imports", "body", "wanted"),
    [
        ("import json, os", "os.getcwd()", ["test_lib.py::test_edited"]),
        ("import json, other", "other.more()", ["test_lib.py"]),
        ("import os", "os.getcwd()", ["test_lib.py"]),
        ("import json\nfrom json import loads as loads", "json.loads('1')", ["test_lib.py::test_edited"]),
        ("import json  # to write", "...", ["test_lib.py::test_idle"]),
    ],
    ids=["for the edit", "of the project", "still needed", "passed on", "nothing but a comment"],
)
def test_an_import_counts_with_the_code_that_uses_it(root, imports, body, wanted):
    projects.commit(projects.write(root, IMPORTING))
    lsp_indexer.index(root, precise=True, servers=["ty"])
    projects.write(root, {"lib.py": f"{imports}\ndef edited(): {body}\ndef kept(): json.dumps(1)\n"})
    assert ids(lsp_indexer.Change(root, update=True).tests().result["tests"]) == wanted


GO_IMPORTING = """
-- go.mod --
module shop
go 1.21
-- shop.go --
package shop
import "fmt"
func Edited() {}
func Kept() {
    fmt.Sprint(1) // one
}
-- shop_test.go --
package shop
import "testing"
func TestIdle(t *testing.T) {}
func TestEdited(t *testing.T) { Edited() }
func TestKept(t *testing.T) { Kept() }
"""


@pytest.mark.parametrize(
    ("old", "new", "wanted"),
    [
        ("func Edited() {}", 'import "os"\nfunc Edited() { os.Getpid() }', ["shop_test.go::TestEdited"]),
        ("func Edited() {}", 'import _ "embed"\nfunc Edited() {}', ["shop_test.go"]),
        ("// one", "// a number", ["shop_test.go::TestIdle"]),
    ],
    ids=["an import", "an import for its effect", "a comment"],
)
def test_go_imports_and_comments_select_little(root, old, new, wanted):
    projects.commit(projects.write(root, GO_IMPORTING))
    lsp_indexer.index(root, precise=True)
    projects.write(root, {"shop.go": (root / "shop.go").read_text().replace(old, new)})
    assert ids(lsp_indexer.Change(root, update=True).tests().result["tests"]) == wanted


MADE = """
-- lib.py --
def by_setattr(): ...
def by_store(): ...
def by_field(): ...
def by_variable(): ...
def by_globals(): ...
def by_metaclass(): ...
def by_star(): ...
def by_decorator(): ...
-- shared.py --
import lib
def test_shared(): lib.by_star()
-- test_star.py --
from shared import *
def test_plain(): ...
-- test_metaclass.py --
import lib
class Meta(type):
    def __new__(cls, name, bases, members):
        return super().__new__(cls, name, bases, members | {"test_made": lambda self: self.inspect()})
class TestMeta(metaclass=Meta):
    def inspect(self): lib.by_metaclass()
def test_plain(): ...
-- test_decorator.py --
import lib
from parameterized import parameterized
@parameterized.expand([1, 2])
def test_each(number): lib.by_decorator()
def test_plain(): ...
-- test_setattr.py --
import lib
def test_plain(): ...
class TestMade:
    def check(self): lib.by_setattr()
for number in range(2):
    def run(self): self.check()
    setattr(TestMade, f"test_{number}", run)
-- test_store.py --
import lib
class TestStored:
    def verify(self): lib.by_store()
def run(self): self.verify()
TestStored.test_it = run
-- test_field.py --
import lib
def test_plain(): ...
def make(function): return lambda self: function()
class TestField:
    test_it = make(lib.by_field)
-- test_variable.py --
import lib
def make(function): return lambda: function()
test_it = make(lib.by_variable)
-- test_globals.py --
import lib
for name in "ab":
    globals()["test_" + name] = lambda: lib.by_globals()
"""


def test_tests_that_are_made_at_run_time_are_run_with_their_file(root):
    lsp_indexer.index(projects.write(root, MADE), precise=True, servers=["ty"])
    for way in ("setattr", "store", "field", "variable", "globals", "metaclass", "star", "decorator"):
        commands = lsp_indexer.Index(root).tests(f"by_{way}").result["commands"]
        assert [one["argv"] for one in commands] == [["pytest", f"test_{way}.py"]], way


PROGRAM = """
-- tool.py --
def helper(): ...
def started(): ...
def imported(): ...
if __name__ == "__main__":
    started()
else:
    imported()
-- test_tool.py --
import importlib.util, runpy, tool
def test_helper(): tool.helper()
def test_run(): runpy.run_path("tool.py", run_name="__main__")
def test_load():
    spec = importlib.util.spec_from_file_location("__main__", "tool.py")
    spec.loader.exec_module(importlib.util.module_from_spec(spec))
def test_exec(): exec(open("tool.py").read(), {"__name__": "__main__"})
"""


def test_what_a_file_does_as_a_program_is_not_for_those_that_import_it(root):
    lsp_indexer.index(projects.write(root, PROGRAM), precise=True, servers=["ty"])
    index = lsp_indexer.Index(root)
    assert [one["name"] for one in index.tests("started").result["tests"]] == ["test_run", "test_load", "test_exec"]
    assert index.tests("imported").result["share"] == 1


LOADED = """
-- tool.py --
def helper(): inner()
def inner(): ...
-- test_tool.py --
import importlib.machinery, importlib.util, os, pkgutil, pytest, runpy
NAME = "tool"
def test_spec():
    spec = importlib.util.spec_from_file_location("x", "tool.py")
    spec.loader.exec_module(module := importlib.util.module_from_spec(spec))
    module.helper()
def test_loader(): importlib.machinery.SourceFileLoader("x", "tool.py").load_module().helper()
def test_run(): runpy.run_path("tool.py")["helper"]()
def test_resolve(): pkgutil.resolve_name(os.environ["X"])()
def test_computed(): importlib.import_module(os.environ["X"]).helper()
def test_constant(): importlib.import_module(NAME).helper()
def test_skip(): pytest.importorskip("tool").helper()
def test_idle(): ...
"""


def test_a_test_that_loads_a_module_without_an_import_can_run_it(root):
    lsp_indexer.index(projects.write(root, LOADED), precise=True, servers=["ty"])
    names = {one["name"].removeprefix("test_") for one in lsp_indexer.Index(root).tests("inner").result["tests"]}
    assert names == {"spec", "loader", "run", "resolve", "computed", "constant", "skip"}


SCRIPTS = """
-- job.py --
def by_python(): ...
by_python()
-- test_job.py --
import subprocess
def test_python(): subprocess.run(["python", "job.py"])
-- job.js --
function by_node() {}
by_node();
-- package.json --
{"devDependencies": {"vitest": "3"}}
-- vitest.config.js --
export default { test: { includeSource: ["src/*.js"] } };
-- job.test.js --
import { fork } from "node:child_process";
it("forks", () => { fork("./job.js"); });
it("idles", () => {});
-- go.mod --
module m
go 1.21
-- a.go --
package m
func by_go() {}
-- a_test.go --
package m
import ("os"; "os/exec"; "testing")
func TestHelperProcess(t *testing.T) { by_go() }
func TestGo(t *testing.T) { exec.Command(os.Args[0], "-test.run=TestHelperProcess").Run() }
"""


def test_a_script_with_no_entry_point_counts_for_the_tests_that_start_a_process(root):
    lsp_indexer.index(projects.write(root, SCRIPTS), precise=True, servers=["ty"])
    for name, command in (
        ("by_python", "pytest test_job.py"),
        ("by_node", "npx vitest run job.test.js -t '(forks)'"),
        ("by_go", "go test ./"),
    ):
        assert command in [one["command"] for one in lsp_indexer.Index(root).tests(name).result["commands"]]


def test_a_go_test_counts_for_those_beside_it_that_restart_their_program(root):
    text = SCRIPTS[SCRIPTS.index("-- go.mod") :].replace("TestHelperProcess", "TestChild")
    lsp_indexer.index(projects.write(root, text + "func TestIdle(t *testing.T) {}\n"), precise=True)
    assert ids(lsp_indexer.Index(root).tests("by_go").result["tests"]) == ["a_test.go::TestChild", "a_test.go::TestGo"]
