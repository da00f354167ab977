import os
import subprocess

import pytest

import lsp_indexer
from support import projects, tools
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


PROJECTS = {
    "pytest": {
        "lib.py": "def target(): ...\n",
        "-odd dir/test_it's.py": "import lib\ndef note(x): print(x, file=open('ran', 'a'))\nclass TestA:\n"
        "    def test_yes(self): lib.target(), note('yes')\n    def test_no(self): note('no')\n",
        "conftest.py": "",
    },
    "go": {
        "mod/go.mod": "module example.com/m\n\ngo 1.22\n",
        "mod/p/lib.go": "package p\n\nfunc target() {}\n",
        "mod/p/lib_test.go": '//go:build slow\n\npackage p\n\nimport ("os"; "testing")\n\n'
        'func note(x string) { f, _ := os.OpenFile("../../ran", os.O_APPEND|'
        'os.O_CREATE|os.O_WRONLY, 0o644); f.WriteString(x + "\\n") }\n'
        'func TestYes(t *testing.T) { target(); note("yes") }\nfunc TestYesNot(t *testing.T) { note("no") }\n',
    },
    **{
        runner: {
            "package.json": f'{{"devDependencies": {{"{runner}": "*"}}}}',
            "lib.js": "exports.target = () => {};\n",
            "[id] (a)/it's.test.js": head + 'const { target } = require("../lib.js");\n'
            'const note = (x) => require("fs").appendFileSync("ran", x + "\\n");\n'
            'describe("group", () => {\n  it("costs $1 | (it\'s) [x]", () => { target(); note("yes"); });\n'
            '  it("other", () => { note("no"); });\n});\n',
        }
        for runner, head in (("vitest", 'import { describe, it } from "vitest";\n'), ("jest", ""))
    },
}


@pytest.mark.parametrize("runner", PROJECTS)
def test_the_printed_commands_run_just_those_tests(root, runner):
    lsp_indexer.index(projects.write(root, PROJECTS[runner]), precise=True)
    result = lsp_indexer.Index(root).tests("target").result
    (command,) = result["commands"]
    if runner in ("vitest", "jest"):
        (root / "node_modules").symlink_to(tools.node_modules())

    done = subprocess.run(
        command["command"], shell=True, cwd=root, capture_output=True, text=True, env={**os.environ, "CI": "1"}
    )

    assert done.returncode == 0, done.stdout + done.stderr
    assert command["runner"] == runner and (root / "ran").read_text() == "yes\n" and len(ids(result["likely"])) == 1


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
        ("by_python", "pytest test_job.py::test_python"),
        ("by_node", "npx vitest run job.test.js -t '(forks)'"),
        ("by_go", "go test ./"),
    ):
        assert command in [one["command"] for one in lsp_indexer.Index(root).tests(name).result["commands"]]
