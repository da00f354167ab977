import json
import subprocess

import pytest

import lsp_indexer
from support import answers, faults, projects
from support.projects import ask, ids, run


def test_context_and_outline_of_a_file(index):
    (file,) = index.context("shop/cart.py").result["targets"]
    assert (file["imports"], file["dependants"]) == (["shop/money.py"], ["test_cart.py"])
    outline = index.outline("shop/cart.py").result["files"][0]["symbols"]
    assert [(s["name"], s["depth"]) for s in outline] == [("Cart", 0), ("add_item", 1), ("total", 1), ("checkout", 0)]


def test_source_is_right_after_the_file_has_shifted(index, root):
    projects.write(root, {"shop/cart.py": "import os\n\n\n" + (root / "shop/cart.py").read_text()})
    answer = index.source("Cart.total")
    (excerpt,) = answer.result["sources"]
    assert (excerpt["line"], answer.stale) == (15, 1)
    assert excerpt["text"] == "    def total(self) -> str:\n        amount = 1\n        return formatPrice(amount)"
    folded = index.source("Cart", collapse=True).result["sources"][0]["text"]
    assert "def total" in folded and "amount" not in folded


def test_tokens_names_cheaper_ways(index):
    result = index.tokens("shop/cart.py").result
    assert {way["command"].split()[0] for way in result["cheaper"]} == {"outline", "source"}
    assert all(0 < way["tokens"] < result["tokens"] for way in result["cheaper"])


def test_deleting_a_file_is_never_called_safe(index):
    used = index.deps("shop/money.py").result
    assert (used["deletion"], [d["file"] for d in used["dependants"]], used["tests"]) == (
        "unsafe",
        ["shop/cart.py"],
        ["test_cart.py"],
    )
    assert index.deps("lone.py").result["deletion"] == "unknown"


def test_traverse(index):
    answer = index.traverse("formatPrice", direction="in", depth=2)
    assert [(n["name"], n["depth"]) for n in answer.result["nodes"]] == [("total", 1), ("checkout", 2)]
    assert [gap["kind"] for gap in answer.gaps] == ["truncated"]
    assert ids(index.traverse("test_cart.py", edges=["imports"], depth=0).result["nodes"]) == [
        "shop/cart.py",
        "shop/money.py",
    ]


def test_only_what_nothing_uses_is_an_orphan(index):
    assert [o["name"] for o in index.orphans().result["orphans"]] == ["_unused", "add_item"]


def test_what_a_gap_might_call_is_no_orphan(index, root):
    lsp_indexer.update(projects.write(root, {"loose.py": "import json\njson.loads('').add_item()\n"}))
    result = index.orphans().result
    assert ([o["name"] for o in result["orphans"]], result["withheld"]) == (["_unused"], 1)


def test_the_map_drops_the_least_central_first_and_keeps_text_as_text(index, root):
    many = "".join(f'def quiet_{n}():\n    """<b>[x](y)</b>"""\n' for n in range(200))
    lsp_indexer.update(projects.write(root, {"a`b.py": many}))
    small, whole = index.map(max_tokens=150), index.map(detail="signatures")
    assert small.result["tokens"] <= 150 and "formatPrice" in small.result["text"] and not small.complete
    assert whole.complete and "`` a`b.py ``" in whole.result["text"] and "\\<b>\\[x\\]" in whole.result["text"]
    assert "_unused" not in index.map(public_only=True).result["text"]
    ask(root, "map", "-o", "index.json", "--max-tokens", 300)
    assert json.loads((root / "index.json").read_text())["left_out"]["symbols"] > 150


def test_watch_keeps_the_map_current(index, root):
    path = root / "INDEX.md"
    with subprocess.Popen([*projects.COMMAND, "watch", "--map", path], cwd=root, stdout=subprocess.DEVNULL) as watcher:
        try:
            assert "checkout" in faults.wait_until(lambda: path.exists() and path.read_text())
            projects.write(root, {"new.py": "def refund(): ...\n"})
            faults.wait_until(lambda: "refund" in path.read_text())
        finally:
            faults.terminate(watcher)


def test_architecture_finds_subsystems_and_cycles_the_same_each_time(root):
    def module(folder, n):
        others = [k for k in range(4) if k != n]
        return (
            "".join(f"from {folder}.m{k} import f{k}\n" for k in others)
            + f"def f{n}():\n    "
            + "; ".join(f"f{k}()" for k in others)
            + "\n"
        )

    files = {f"{folder}/m{n}.py": module(folder, n) for folder in ("web", "db") for n in range(4)}
    files["web/m0.py"] += "import db.m0\ndef main(): f0()\n"
    files["db/m1.py"] += "import web.m1\n"
    ask(projects.write(root, files), "index")

    first, second = (ask(root, "architecture", env={"PYTHONHASHSEED": seed})["result"] for seed in "12")

    assert first == second and [(s["name"], s["files_total"]) for s in first["subsystems"]] == [("db", 4), ("web", 4)]
    assert first["cycles"] == [["db", "web"]] and first["reading_order"][0]["id"] == "web/m0.py::main"
    assert ask(root, "hotspots")["result"]["hotspots"][0]["id"] == "web/m0.py::f0"


@pytest.mark.parametrize(
    "lines",
    [
        "search cart|symbol total|explain checkout|context Cart shop/cart.py checkout|outline shop/cart.py|"
        "source checkout|tokens Cart",
        "deps shop/cart.py|traverse checkout|map|architecture|hotspots|orphans|notes add Cart --note x|notes list",
    ],
)
def test_every_command_prints_text_and_json_that_fits_the_schema(index, root, lines):
    for words in map(str.split, lines.split("|")):
        answers.validate(ask(root, *words), words[0])
        done = run(root, *words)
        assert done.returncode == 0 and done.stdout.strip(), done.stderr


def test_a_new_map_keeps_to_the_block_that_init_wrote(index, root):
    around = "Mine.\n\n<!-- lsp-indexer:start for init -->\n{}\n<!-- lsp-indexer:end -->\n"
    projects.write(root, {"INDEX.md": around.format("old")})
    drawn = projects.ask(root, "map", "-o", "INDEX.md")["result"]["text"]
    assert (root / "INDEX.md").read_text("utf-8") == around.format(drawn.strip())
