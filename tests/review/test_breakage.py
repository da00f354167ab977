"""What is gone, and was used without a plain call."""

import shutil

import pytest

import lsp_indexer
from lsp_indexer import Change
from support import projects
from support.projects import ids

FIELDS = """
-- model.py --
class Base:
    limit = 1
class Cart(Base):
    limit = 2
    total = 0
    def add(self): ...
class Order:
    count = 0
    def send(self): ...
-- app.py --
from model import Cart
def reads(cart: Cart):
    return cart.total
def writes(cart: Cart):
    cart.total = 1
def limited(cart: Cart):
    return cart.limit
"""
FLOWS = """
-- steps.py --
def up(): ...
-- handed.py --
def job(): ...
-- app.py --
import unknown_library, steps, handed
def migrate(all):
    for step in all:
        step.up()
def run(callback): callback()
def passed(): ...
def main():
    migrate([steps])
    unknown_library.take(handed)
    run(passed)
"""
NAMESPACE = """
-- tsconfig.json --
{"compilerOptions": {"strict": true, "module": "esnext", "moduleResolution": "bundler", "target": "es2022"}}
-- step.ts --
export function up() {}
-- main.ts --
import * as step from "./step";
interface Step { up(): void }
function migrate(steps: Step[]) { for (const s of steps) s.up(); }
migrate([step]);
"""


@pytest.fixture
def review(root):
    def after(files, *edits):
        projects.commit(projects.write(root, files))
        lsp_indexer.index(root, precise=True, servers=["ty"])
        shutil.copyfile(projects.graph_path(root), root.parent / "base.graphml")
        for name, old, new in edits:
            text = (root / name).read_text()
            assert old in text
            projects.write(root, {name: text.replace(old, new)})
        return Change(root, base_graph=root.parent / "base.graphml", update=True).review()

    return after


def changes(answer):
    return {entry["id"].partition("::")[2]: entry["change"] for entry in answer.result["changed"]}


def broken(answer):
    return {entry["name"]: entry["lines"] for entry in answer.result["broken_callers"]}


PROPERTY = "    @property\n    def total(self): ...\n    @total.setter\n    def total(self, n): ...\n"
REMOVED = ("model.py", "    total = 0\n", "")


def test_a_removed_field_that_is_still_read_and_written(review):
    answer = review(FIELDS, REMOVED)
    assert changes(answer) == {"Cart": "modified", "Cart.total": "removed"}
    assert broken(answer) == {"reads": [3], "writes": [5]}


def test_edited_code_that_still_uses_it_is_broken_and_mended_code_is_not(review, root):
    edits = ("app.py", "return cart.total", "return cart.total + 1"), ("app.py", "cart.total = 1", "cart.add()")
    assert broken(review(FIELDS, REMOVED, *edits)) == broken(Change(root).review()) == {"reads": [3]}
    without_source = Change(base_graph=root.parent / "base.graphml", graph=projects.graph_path(root)).diff()
    assert broken(without_source) == {"reads": [3]}


def test_a_field_that_went_with_its_uses(review):
    answer = review(FIELDS, REMOVED, ("app.py", "cart.total = 1", "pass"), ("app.py", "cart.total", "0"))
    assert not broken(answer) and answer.complete


def test_new_code_that_asks_for_it_is_a_gap(review):
    new = ("app.py", "def limited", "from model import Order\ndef new(o: Order):\n    return o.count\ndef limited")
    answer = review(FIELDS, ("model.py", "    count = 0\n", ""), new)
    assert broken(answer) or ("app.py", 8) in {(gap["file"], gap["line"]) for gap in answer.gaps}


@pytest.mark.parametrize(
    "edits",
    [
        [("model.py", "    limit = 2\n", "")],
        [REMOVED, ("model.py", "    limit = 1\n", "    limit = 1\n    total = 0\n")],
        [("model.py", "    total = 0\n", PROPERTY)],
    ],
    ids=["inherited", "pulled up", "now a property"],
)
def test_a_field_whose_name_leads_elsewhere_breaks_nothing(review, edits):
    assert not broken(review(FIELDS, *edits))


def test_a_user_of_a_removed_class_is_listed_once(review):
    files = {"model.py": "class Cart:\n    total = 0\n", "app.py": "import model\ndef use():\n    model.Cart().total\n"}
    answer = review(files, ("model.py", files["model.py"], ""))
    assert [entry["target"] for entry in answer.result["broken_callers"]] == ["model.py::Cart"]


def test_a_changed_field_affects_its_readers(review):
    answer = review(FIELDS, ("model.py", "total = 0", "total = None"))
    assert changes(answer)["Cart.total"] == "modified" and "app.py::reads" in ids(answer.result["affected"])


def test_the_fields_of_a_new_or_renamed_class_are_not_listed(review):
    answer = review(FIELDS, ("model.py", "class Order:", "class New:\n    total = 0\nclass Purchase:"))
    assert changes(answer) == {"New": "added", "Purchase": "moved", "Purchase.send": "moved"}


@pytest.mark.parametrize(
    ("files", "edits"),
    [
        (FLOWS, [("steps.py", "def up(): ...", "")]),
        (FLOWS, [("handed.py", "def job(): ...", "")]),
        (FLOWS, [("handed.py", "def job(): ...", "def other(): ...")]),
        (NAMESPACE, [("step.ts", "export function up() {}", "export {}")]),
        (NAMESPACE, [("step.ts", "export function up() {}", "export {}"), ("main.ts", "s.up();", "{ s.up(); }")]),
    ],
    ids=["flowed", "escaped", "escaped and renamed", "behind an interface", "and its caller edited"],
)
def test_a_function_that_nothing_named_is_not_removed_in_silence(review, root, files, edits):
    review(files, *edits)
    answer = Change(root, base_graph=root.parent / "base.graphml").diff()
    assert broken(answer) or not answer.complete


def test_a_callback_that_went_with_the_code_that_passed_it(review, root):
    review(FLOWS, ("app.py", "def passed(): ...\n", ""), ("app.py", "run(passed)", "run(print)"))
    answer = Change(root, base_graph=root.parent / "base.graphml").diff()
    assert not broken(answer) and answer.complete
