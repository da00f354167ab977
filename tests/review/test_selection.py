import os
import subprocess

import pytest

import lsp_indexer
from support import projects, tools
from support.projects import ask, ids

WIDENING = """
-- shop.py --
class Base:
    def price(self): ...
class Sale(Base):
    def price(self): ...
    def __repr__(self): ...
    def on_click(self): ...
    def ducked(self): ...
def total(item: Base): item.price()
def fire(item: Sale, event): getattr(item, "on_" + event)()
def key(x): ...
def ordered(xs): sorted(xs, key=key)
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
def test_data(data): ...
def test_duck(): json.loads(shop.Sale()).ducked()
-- test_boot.py --
import boot
def test_boot(): ...
"""


def test_the_safe_list_widens_and_says_why(root):
    lsp_indexer.index(projects.write(root, WIDENING), precise=True, servers=["ty"])

    def chosen(symbol):
        return {t["name"]: t["why"].split(":")[0] for t in lsp_indexer.Index(root).tests(symbol).result["tests"]}

    assert chosen("Sale.price") == {"test_sale": "dispatch"}
    assert chosen("__repr__") == dict.fromkeys(["test_sale", "test_fire", "test_duck"], "implicit calls")
    assert chosen("on_click") == {"test_fire": "computed lookups"}
    assert chosen("ducked") == {"test_duck": "unresolved sites with the same name"}
    assert chosen("key") == {"test_order": "uses as a value"}
    assert chosen("seeded") == {"test_data": "fixtures"}
    assert chosen("at_import") == {"test_boot.py": "imports"}
    assert chosen("untouched") == {}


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
