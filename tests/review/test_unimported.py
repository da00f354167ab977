"""A module that is loaded with no import that resolves still has callers or gaps, and tests."""

import pytest

import lsp_indexer
from support import projects
from support.projects import ids

# Each loads the module `lib/NAME/x.js` from a test beside `lib`, and runs what it gives.
JAVASCRIPT = {
    "rewired": "require('rewire')('./lib/NAME/x')()",
    "proxied": "require('proxyquire').noCallThru()('./lib/NAME/x', {})()",
    "actual": "jest.requireActual('./lib/NAME/x')()",
    "awaited": "(await vi.importActual('./lib/NAME/x'))()",
    "mocked": "(await require('esmock')('./lib/NAME/x'))()",
    "created": "require('node:module').createRequire(import.meta.url)('./lib/NAME/x')()",
    "unheard": "require('unheard')()('./lib/NAME/x')()",
    "variable": "const name = './lib/NAME/x'; require(name)()",
    "folder": "require('require-dir')('./lib/NAME').x()",
    "summed": "require('requireindex')(__dirname + '/lib/NAME').x()",
    "option": "new (require('piscina'))({ filename: path.resolve(__dirname, 'lib', 'NAME', 'x.js') })",
    "url": "new (require('tinypool'))({ filename: new URL('./lib/NAME/x.js', import.meta.url).href })",
    "glob": "require('mounter')({ files: 'lib/NAME/**/*.{js,ts}' })",
    "alias": "require('~/NAME/x')()",
    "rooted": "require('NAME/x')()",
    "process": """require('spawner')('node', '-e', 'require("./lib/NAME/x")()')""",
}
# And each of these loads `pkg/NAME.py`.
PYTHON = {
    "served": "import uvicorn; uvicorn.run('pkg.NAME:given_NAME')",
    "logged": "import logging.config; logging.config.dictConfig({'filters': {'f': {'()': 'pkg.NAME.given_NAME'}}})",
    "executed": "names = {}; exec(open('pkg/NAME.py').read(), names); names['given_NAME']()",
    "searched": "import sys; sys.path.insert(0, 'pkg'); from NAME import given_NAME as run; run()",
    "started": "import runner; runner.python('-c', 'from pkg.NAME import given_NAME; given_NAME()')",
    "dotted": "import runner; runner.python('-c', 'import pkg.NAME; pkg.NAME.given_NAME()')",
}


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    files = {"package.json": '{"scripts": {"test": "jest"}}', "pkg/__init__.py": ""}
    for name, loading in JAVASCRIPT.items():
        files[f"lib/{name}/x.js"] = "function given_NAME() {}\nfunction top_NAME() {}\ntop_NAME();\n".replace(
            "NAME", name
        )
        files[f"lib/{name}/x.js"] += f"module.exports = given_{name};\n"
        files[f"{name}.test.js"] = f"it('runs', async () => {{ {loading.replace('NAME', name)}; }});\n"
    for name, loading in PYTHON.items():
        files[f"pkg/{name}.py"] = "def given_NAME(): ...\ndef top_NAME(): ...\ntop_NAME()\n".replace("NAME", name)
        files[f"test_{name}.py"] = f"def test_runs():\n    {loading.replace('NAME', name)}\n"
    root = projects.write(tmp_path_factory.mktemp("unimported"), files)
    lsp_indexer.index(root, precise=True, servers=["ty"])
    return lsp_indexer.Index(root)


def test_each_way_to_load_a_module_counts_for_the_test_that_does_so(index):
    for name in (*JAVASCRIPT, *PYTHON):
        callers = index.callers(f"given_{name}")
        assert callers.result["callers"] or not callers.complete, name
        for symbol in (f"given_{name}", f"top_{name}"):
            files = {test["file"] for test in index.tests(symbol).result["tests"]}
            assert files & {f"{name}.test.js", f"test_{name}.py"} and len(files) < 3, (symbol, files)


OTHERS = """
-- package.json --
{"scripts": {"test": "mocha"}}
-- lib.js --
function hidden() {}
function unused() {}
module.exports = {};
-- test/lib.js --
const lib = require("rewire")("../lib");
it("peeks", () => { lib.__get__("hidden")(); });
-- web/package.json --
{}
-- web/src/main.js --
export default function bundled() {}
-- web/test/built.js --
it("runs", () => { require("../build/all.js").default(); });
-- plugin.py --
def at_load(): ...
at_load()
-- test_plugin.py --
import importlib, os
def test_loads(): importlib.import_module(os.environ["PLUGIN"])
def test_idle(): ...
-- go.mod --
module m
go 1.21
-- d/d.go --
package d
func linked() {}
-- a_test.go --
package m
import ("testing"; _ "unsafe"; _ "m/d")
//go:linkname f m/d.linked
func f()
func TestA(t *testing.T) { f() }
"""


def test_what_a_test_takes_by_a_name_or_from_a_build_counts_for_it(root):
    lsp_indexer.index(projects.write(root, OTHERS), precise=True, servers=["ty"])
    index = lsp_indexer.Index(root)
    for name, file in (("hidden", "test/lib.js"), ("bundled", "web/test/built.js"), ("linked", "a_test.go")):
        assert [test["file"] for test in index.tests(name).result["tests"]] == [file]
        assert not index.callers(name).complete
    assert not index.tests("unused").result["tests"]
    assert ids(index.tests("at_load").result["tests"]) == ["test_plugin.py::test_loads"]


DOTTED = """
-- shop/__init__.py --
def at_load(): ...
at_load()
-- shop/jobs.py --
import scheduler
@scheduler.job
def nightly(): ...
-- test_jobs.py --
import shop.jobs
def test_runs(): shop.jobs.nightly()
-- test_label.py --
import orm
def test_labels(): orm.model("shop.Tag")
"""


def test_a_dotted_string_loads_its_module_but_takes_no_other_member(root):
    lsp_indexer.index(projects.write(root, DOTTED), precise=True, servers=["ty"])
    index = lsp_indexer.Index(root)
    assert {test["file"] for test in index.tests("at_load").result["tests"]} == {"test_jobs.py", "test_label.py"}
    assert {test["file"] for test in index.tests("nightly").result["tests"]} == {"test_jobs.py"}


PLUG_IN = """
-- pyproject.toml --
[project.entry-points.flake8]
ours = "plug"
-- plug.py --
def hook(): ...
-- lib.py --
def shown():
    ">>> shown()"
-- test_docs.py --
import doctest
def load_tests(loader, tests, pattern): return doctest.DocFileSuite("README.md")
-- test_other.py --
def test_other(): ...
"""


def test_a_declared_plug_in_counts_for_every_test_and_any_code_for_the_doctests(root):
    lsp_indexer.index(projects.write(root, PLUG_IN), precise=True, servers=["ty"])
    assert lsp_indexer.Index(root).tests("hook").result["whole_suite"]
    assert ids(lsp_indexer.Index(root).tests("shown").result["tests"]) == ["test_docs.py"]


@pytest.mark.parametrize(
    ("script", "file"),
    [("ava", "test.js"), ("tape checks/*.js", "checks/one.js"), ("cucumber-js", "features/steps/one.js")],
)
def test_the_test_script_runs_the_files_of_a_runner_that_is_not_known(root, script, file):
    files = {
        "package.json": f'{{"scripts": {{"test": "{script}"}}}}',
        "lib.js": "exports.used = function () {};\n",
        file: f"require('runner').step('x', () => require('{'../' * file.count('/') or './'}lib').used());\n",
        "a.feature": "",
    }
    lsp_indexer.index(projects.write(root, files))
    answer = lsp_indexer.Index(root).tests("used")
    assert [command["command"] for command in answer.result["commands"]] == ["npm run test"]
    assert any("gherkin" in gap["reason"] for gap in answer.gaps)


def test_prose_that_only_a_bundlers_settings_spell_selects_nothing(root):
    files = {"package.json": '{"scripts": {"test": "jest"}}', "a.test.js": "it('a', () => {});\n", "docs/a.md": ""}
    projects.commit(projects.write(root, files | {"build.config.js": "module.exports = { copy: './docs' };\n"}))
    lsp_indexer.index(root, precise=True)
    assert projects.ask(projects.write(root, {"docs/a.md": "new"}), "tests")["result"]["tests"] == []


PARTLY_NAMED = """
-- pkg/__init__.py --
-- mail_plugin.py --
def by_ending(): ...
-- apart.py --
def apart(): ...
apart()
-- test_names.py --
import importlib, library, os
def test_start(): importlib.import_module(f"pkg.cmd_{os.environ['X']}")
def test_ending(): library.take(importlib.import_module(f"{os.environ['X']}_plugin"))
def test_elsewhere(): importlib.import_module(f"linked.{os.environ['X']}")
"""


def test_a_name_that_is_partly_known_loads_what_fits_it(root):
    names = [f"cmd_{number}" for number in range(100)]  # more than a set of values holds
    commands = "".join(f"-- pkg/{name}.py --\ndef run_{name}(): ...\nrun_{name}()\n" for name in names)
    lsp_indexer.index(projects.write(root, PARTLY_NAMED + commands), precise=True, servers=["ty"])
    index = lsp_indexer.Index(root)
    assert not index.callers("by_ending").complete
    assert [test["name"] for test in index.tests("apart").result["tests"]] == ["test_ending", "test_elsewhere"]
    assert all(index.tests(f"run_{name}").result["share"] == 1 for name in names)
