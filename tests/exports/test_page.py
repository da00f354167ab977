"""The page, in headless Chromium."""

import html
import json
import os
import re
import shutil
import subprocess
from contextlib import closing

from lsp_indexer import Index
from lsp_indexer.project.state import stored
from lsp_indexer_graph.exports.page import render_page
from support.projects import ask, graph_path, write

FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync --dump-dom"
).split()
DRIVER = """
const all = (selector) => [...document.querySelectorAll(selector)];
const texts = (selector) => all(selector).map((element) => element.textContent);
const boxes = () => all(".box[data-id]").map((box) => box.dataset.id).sort();
const press = (element) => element.dispatchEvent(new MouseEvent("click"));
const box = (id) => all(".box").find((box) => box.dataset.id === id);
const find = (text) => {
  all("#search")[0].value = text;
  all("#search")[0].dispatchEvent(new Event("input"));
  press(all("#results .row")[0]);
};
let outcome;
try { outcome = (() => { STEPS })(); } catch (error) { outcome = { error: error.stack }; }
document.body.dataset.outcome = JSON.stringify(outcome);
"""


def browse(page, steps):
    """Run JavaScript in the loaded page, and give what it returns."""
    chromium = shutil.which("chromium")
    assert chromium, "Run scripts/test, which installs Chromium."
    driven = page.with_name("driven.html")
    driven.write_text(f"{page.read_text('utf-8')}<script>{{{DRIVER.replace('STEPS', steps)}}}</script>", "utf-8")
    sandbox = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    command = [chromium, *FLAGS, *sandbox, f"--user-data-dir={page.parent.parent / 'profile'}", driven.as_uri()]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=300)
    outcome = re.search(r'<body data-outcome="(.*?)"', done.stdout)
    assert outcome, done.stderr
    return json.loads(html.unescape(outcome[1]))


def test_search_expand_and_coverage(shop):
    ask(shop, "export", "-o", "page.html")
    steps = """
        find("encode");
        const first = boxes(), details = texts("#details")[0];
        press(box("app/cart.py::checkout"));
        const expanded = boxes();
        press(box("app/cart.py::checkout"));
        const collapsed = boxes();
        find("disk.save");
        const inferred = texts(".edge.inferred");
        press(all("#show-coverage")[0]);
        const folders = all(".tile").map((tile) => tile.childNodes[1].textContent);
        press(all(".tile")[folders.indexOf("lib/")]);
        const requests = performance.getEntriesByType("resource").length;
        return { first, details, expanded, collapsed, inferred, folders, files: texts(".tile"), requests };
    """
    seen = browse(shop / "page.html", steps)
    around = ["app/cart.py::checkout", "external::python::json.dumps", "lib/store.py::Store.save"]
    assert seen["first"] == seen["collapsed"] == [*around, "lib/store.py::encode"]
    assert seen["expanded"] == [*seen["first"], "main.py::main"]
    assert "(item: str) -> str" in seen["details"]
    assert "app/cart.py:6" in seen["details"]
    assert "app/cart.py:5 · inferred (dispatch)" in seen["inferred"]
    assert seen["folders"] == ["app/", "lib/", "main.py", "web/"]
    assert "store.py" in seen["files"][1]
    assert seen["requests"] == 0


def test_the_page_and_the_queries_agree_on_what_is_complete(shop):
    ask(shop, "index", "--precise", "--server", "ty", "--language", "python")
    ask(shop, "export", "-o", "page.html")
    index = Index(shop)
    names = ["lib/store.py::encode", "lib/store.py::notify", "lib/store.py::Disk.save", "app/cart.py::finish"]
    steps = f"""return {json.dumps(names)}.map((name) => {{
        find(name);
        return [...texts(".verdict").map((text) => text === "Complete"), !all(".centre circle").length];
    }});"""
    expected = [[query(name).complete for query in (index.callers, index.callees, index.callers)] for name in names]
    assert {row[0] for row in expected} == {row[1] for row in expected} == {True, False}
    assert browse(shop / "page.html", steps) == expected

    ask(shop, "export", "--path", "lib", "-o", "page.html")
    verdict, notice = browse(shop / "page.html", 'find("encode"); return texts("#notice, #callers-verdict").reverse();')
    assert index.callers("encode").complete
    assert "callers outside this cut-down page: 1" in verdict
    assert "cut down" in notice


def test_review_marks(shop):
    marks = {"lib/store.py::encode": "modified", "app/cart.py::checkout": "affected", "gone.py::f": "added"}
    with closing(stored(graph_path(shop)).view()) as view:
        write(shop, {"page.html": render_page(view, marks)})
    steps = 'return [texts("#results .mark"), all(".centre.modified, .box.affected").map((box) => box.dataset.id)];'
    assert browse(shop / "page.html", steps) == [
        ["modified", "affected"],
        ["app/cart.py::checkout", "lib/store.py::encode"],
    ]


def test_many_callers_are_drawn_in_batches(root):
    callers = "".join(f"def f{number}():\n    hub()\n" for number in range(20))
    ask(write(root, {"a.py": f"def hub():\n    pass\n{callers}"}), "index")
    ask(root, "graph", "hub", "-o", "page.html")
    steps = """const before = [boxes().length, texts(".more")];
        press(all(".more")[0]);
        return [before, [boxes().length, texts(".more")]];"""
    assert browse(root / "page.html", steps) == [[13, ["8 more callers"]], [21, []]]


def test_markup_stays_text(root, hostile):
    source, path, name = hostile
    ask(root, "graph", f"{path}::{name}", "--graph", source, "-o", "page.html")
    steps = 'return [texts("h2, pre"), boxes(), all("img").length, document.title];'
    assert browse(root / "page.html", steps) == [[name, name], [f"{path}::{name}", f"{path}::plain"], 0, "Call graph"]
