"""Plans, applied to small projects."""

import subprocess
import sys

import pytest

import lsp_indexer
from support import projects
from support.projects import ids

SHOP = """
-- lib.py --
from dataclasses import dataclass
import json, os
__all__ = ["helper", "Box"]
def helper(x):
    "The helper."
    return x and helper(0)
@dataclass
class Box:
    size: int = 0
    def area(self): return self.size
class Crate(Box):
    def area(self): return super().area()
class Field:
    def area(self): ...
    def __repr__(self): return type(self).__name__
def _pad(): return os.sep
def _idle(): return _pad() + json.dumps(1)
def _looked_up(): ...
-- use.py --
from lib import (Box, Crate, Field,
    helper as aid, helper)
import lib
from unittest import mock
def run(box: Box, é=1):
    aid(é); é = helper(lib.helper)
    with mock.patch("lib.helper"): Field().area()
    return box.area() + Box(
        size=2).size
def shadow(helper): return helper
def peek(): return vars(mock).get("_looked_up")
run(Crate())
-- ui.ts --
export function draw() {}
export const table = { draw };
export function paint() {}
-- main.ts --
import * as ui from "./ui";
const { paint: brush } = ui;
export function go() { brush(); ui.paint(); }
-- README.md --
Call helper.
"""


@pytest.fixture(scope="module")
def index(tmp_path_factory):
    root = projects.write(tmp_path_factory.mktemp("plans"), SHOP)
    lsp_indexer.index(root, precise=True, servers=["ty"])
    return lsp_indexer.Index(root)


def places(edits):
    return [f"{edit['file']}:{edit['line']}" for edit in edits]


@pytest.mark.parametrize(("symbol", "number"), [("helper", 8), ("Crate.area", 4), ("Box.size", 4), ("Crate", 3)])
def test_a_complete_rename_can_be_applied_blindly(index, tmp_path, symbol, number):
    plan, name = index.plan("rename", symbol), symbol.rpartition(".")[2]
    files = {path: text.split("\n") for path, text in projects.split(SHOP)[1].items()}
    assert plan.complete and len(plan.result["edits"]) == number, plan
    for edit in reversed(plan.result["edits"]):
        lines, start = files[edit["file"]], edit["column"] - 1
        assert edit["text"][start:].startswith(name)
        lines[edit["line"] - 1] = f"{lines[edit['line'] - 1][:start]}new_{lines[edit['line'] - 1][start:]}"
    projects.write(tmp_path, {path: "\n".join(lines) for path, lines in files.items()})
    subprocess.run([sys.executable, "use.py"], cwd=tmp_path, check=True)


def test_what_is_not_sure_stands_apart(index):
    assert places(index.plan("rename", "helper").result["mentions"]) == ["README.md:1", "lib.py:5"]
    assert places(index.plan("rename", "paint").result["edits"]) == ["main.ts:2", "main.ts:3", "ui.ts:3"]
    for symbol, line in (("draw", "ui.ts:2"), ("_looked_up", "use.py:11")):
        plan = index.plan("rename", symbol)
        assert not plan.complete and places(plan.result["check"]) == [line]
    assert [gap["line"] for gap in index.plan("rename", "Field").gaps] == [15]
    assert not index.plan("rename", "__repr__").complete


def test_a_signature_has_its_family_and_the_calls_by_other_names(index):
    assert places(index.plan("signature", "Box.area").result["edits"]) == [
        "lib.py:10",
        "lib.py:12",
        "lib.py:12",
        "use.py:8",
    ]
    assert places(index.plan("signature", "paint").result["edits"]) == ["main.ts:3", "ui.ts:3"]


def test_a_deletion_is_safe_only_with_no_use_and_no_gap(index):
    result = index.plan("delete", "_idle").result
    assert result["safe"] and not result["public"] and ids(result["frees"]) == ["lib.py::_pad"]
    assert [edit["why"] for edit in result["edits"]] == ["only it uses the import `json`", "definition"]
    for symbol in ("_pad", "_looked_up", "Crate.area", "Box.size", "__repr__", "helper"):
        assert not index.plan("delete", symbol).result["safe"], symbol


@pytest.mark.parametrize(("action", "symbol"), [("move", "helper"), ("rename", "lib.py")])
def test_what_cannot_be_planned_is_refused(index, action, symbol):
    with pytest.raises(lsp_indexer.IndexerError) as caught:
        index.plan(action, symbol)
    assert caught.value.code == "usage" and caught.value.hint


def test_a_stale_file_is_only_to_be_checked(root):
    lsp_indexer.index(
        projects.write(root, {"a.py": "def f(): ...\n", "b.py": "from a import f\n"}), precise=True, servers=["ty"]
    )
    projects.write(root, {"b.py": "\nfrom a import f\n"})
    plan = lsp_indexer.Index(root).plan("rename", "f")
    assert not plan.complete and places(plan.result["check"]) == ["b.py:2"]


def test_lines_are_quoted_and_lists_can_be_narrowed(root):
    files = {
        "a.py": "def f(): ...\ndef g(x):\n    f()  # ours\n    x.f()\n",
        "test_a.py": "import a\ndef test_f(): a.f()\n",
    }
    lsp_indexer.index(projects.write(root, files), precise=True, servers=["ty"])
    index = lsp_indexer.Index(root)
    found = index.callers("f", tests="none")
    assert [one["texts"] for one in found.result["callers"]] == [["f()  # ours"]] and found.gaps[0]["text"] == "x.f()"
    assert (found := index.callers("f", tests="only")).complete and ids(found.result["callers"]) == [
        "test_a.py::test_f"
    ]
    assert ids(index.impact("f", path="a.py").result["symbols"]) == ["a.py::g"]
    assert "texts" not in lsp_indexer.Index(graph=projects.graph_path(root)).callers("f").result["callers"][0]


def test_search_finds_a_message_below_a_name(root):
    code = "def check(user):\n    raise ValueError('quota exceeded for this account')\ndef quota(user): ...\n"
    lsp_indexer.index(projects.write(root, {"a.py": code}), precise=True, servers=["ty"])
    for query, first in (("quota exceeded", "check"), ("quota", "quota")):
        assert lsp_indexer.Index(root).search(query, embeddings=False).result["hits"][0]["name"] == first
    assert "exceeded" not in projects.graph_path(root).read_text()


def test_a_librarys_type_may_fit_an_interface_that_names_no_type_of_ours(root):
    text = 'package a\nimport "log"\ntype Printer interface { Print(v ...any) }\nvar P Printer = log.Default()\n'
    text += "type Item struct{}\ntype Store interface { Put(item Item) }\n"
    projects.ask(projects.write(root, {"go.mod": "module a\ngo 1.21\n", "a.go": text}), "index", "--precise")
    assert "a library's type may fit" in projects.ask(root, "plan", "rename", "Print")["gaps"][0]["reason"]
    assert projects.ask(root, "plan", "rename", "Put")["complete"]


def test_a_type_behind_two_namespaces_is_renamed_and_a_string_beside_it_is_not(root):
    files = {
        "kinds.ts": 'export interface Crate {}\nexport const made: Crate = ["Crate"];\n',
        "index.ts": 'export * as kinds from "./kinds";\n',
        "user.ts": 'import * as all from "./index";\nexport function f() { f() satisfies all.kinds.Crate; }\n',
    }
    projects.ask(projects.write(root, files), "index", "--precise")
    result = projects.ask(root, "plan", "rename", "Crate")["result"]
    edits, check = ([(one["file"], one["line"], one["column"]) for one in result[key]] for key in ("edits", "check"))
    assert (edits, check) == ([("kinds.ts", 1, 18), ("kinds.ts", 2, 20), ("user.ts", 2, 47)], [("kinds.ts", 2, 30)])


def test_a_keyword_that_no_parameter_takes_may_set_the_member(root):
    text = """class Bar:
    def __init__(self): self.key = 0
def make(**settings): vars(Bar()).update(settings)
def named(key): ...
make(key=1)
named(key=1)
sorted([], key=len)
"""
    projects.ask(projects.write(root, {"a.py": text}), "index", "--precise", "--server", "ty")
    assert [one["line"] for one in projects.ask(root, "plan", "rename", "Bar.key")["result"]["check"]] == [5]


def test_a_name_that_is_derived_from_the_symbols_is_to_be_checked(root):
    text = """from django.db import models
class Book(models.Model):
    title = models.CharField()
class Safe:
    def __open(self): ...
Book.objects.filter(title__icontains="x", subtitle="y")
Safe()._Safe__open()
"""
    files = {
        "a.py": text,
        "a.ts": "export const vFocus = {};",
        "A.vue": "<template>\n<p v-focus v-focused/></template>",
    }
    lsp_indexer.index(projects.write(root, files))
    index = lsp_indexer.Index(root)
    for name, place in (("Book.title", ("a.py", 6, 21)), ("__open", ("a.py", 7, 8)), ("vFocus", ("A.vue", 2, 4))):
        check = index.plan("rename", name).result["check"]
        assert [(one["file"], one["line"], one["column"]) for one in check if "derived" in one["why"]] == [place]


LOADED = """
-- manage.py --
import os, library, shop.settings.base, shop.tools
os.environ["DJANGO_SETTINGS_MODULE"] = "shop.settings.live"
@library.task
def nightly(): ...
def idle(): ...
if __name__ == "__main__": nightly()
-- shop/settings/base.py --
DEBUG = False
-- shop/settings/live.py --
from .base import *
-- shop/tools.py --
LIMIT = 1
-- gunicorn.conf.py --
def post_fork(server, worker): warm_up()
def warm_up(): ...
-- test_shop.py --
import pytest
pytestmark = pytest.mark.slow
ROWS = 1
-- functions/mail.js --
export function handler() {}
"""


def test_a_name_that_a_loader_may_look_for_is_no_safe_deletion_and_no_complete_rename(root):
    lsp_indexer.index(projects.write(root, LOADED), precise=True, servers=["ty"])
    index = lsp_indexer.Index(root)
    for name in ("DEBUG", "post_fork", "pytestmark", "handler", "nightly"):
        assert not index.plan("rename", name).complete and not index.plan("delete", name).result["safe"], name
    for name in ("LIMIT", "ROWS", "idle", "warm_up"):
        assert index.plan("rename", name).complete, name


REPLACED = """
-- lib.py --
def ask(): ...
def _old(): ...
def __getattr__(name): return globals()[f"_{name}"]
class Walker:
    def visit_leaf(self): ...
    def visit(self, kind): return getattr(self, "visit_" + kind)()
-- use.py --
import lib
lib.ask = print
kept = [lib._old, lib.Walker().visit_leaf]
"""


def test_an_assignment_to_it_and_a_lookup_that_fits_it_leave_a_rename_incomplete(root):
    lsp_indexer.index(projects.write(root, REPLACED), precise=True, servers=["ty"])
    for name, place in (("ask", ("use.py", 2)), ("_old", ("lib.py", 3)), ("visit_leaf", ("lib.py", 6))):
        assert place in [(gap["file"], gap["line"]) for gap in lsp_indexer.Index(root).plan("rename", name).gaps]
