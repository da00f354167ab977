"""Files come as people save them, name them and lay them out."""

import os
import random

import pytest

import lsp_indexer
from support import projects
from support.projects import ask, ids

SERVERS = [("pyright", "py"), ("ty", "py"), ("gopls", "go"), ("typescript", "ts"), ("tsserver", "ts")]
MANIFESTS = {"go.mod": "module example.com/m\n\ngo 1.22\n", "tsconfig.json": "{}"}
SOURCES = {
    "py": 'def target_N(x=""): ...\n# NOTE\ndef caller_N():\n    s = "TEXT"; target_N(s)\n',
    "go": 'package m; func target_N(x string) {}\n// NOTE\nfunc caller_N() {\n\ts := "TEXT"; target_N(s)\n}\n',
    "ts": 'export function target_N(x = "") {}\n/* NOTE */\n'
    'function caller_N() {\n  const s = "TEXT"; target_N(s);\n}\n',
}
# How to save it, and the line on which git then finds the call.
SAVED = {
    "plain": (lambda text: text.encode(), 4),
    "emoji": (lambda text: text.replace("TEXT", "😀😀 é 日本").encode(), 4),
    "bom": (lambda text: text.encode("utf-8-sig"), 4),
    "crlf": (lambda text: text.replace("\n", "\r\n").encode(), 4),
    "cr": (lambda text: text.replace("\n", "\r").encode(), 1),
    "formfeed": (lambda text: text.replace("NOTE", "a\fb").encode(), 4),
    "separator": (lambda text: text.replace("TEXT", "a\u2028b").replace("NOTE", "a\u2029b").encode(), 4),
    "latin": (lambda text: text.replace("NOTE", "é").replace("TEXT", "éé").encode("latin-1"), 4),
    "badbyte": (lambda text: text.encode().replace(b"TEXT", b"\xff"), 4),
    "utf16": (lambda text: text.encode("utf-16"), 4),
}


@pytest.mark.parametrize(("server", "extension"), SERVERS)
def test_every_encoding_gives_the_same_edges_on_gits_lines(root, server, extension):
    files = {
        f"{name}.{extension}": save(SOURCES[extension].replace("_N", f"_{name}")) for name, (save, _) in SAVED.items()
    }

    lsp_indexer.index(projects.write(root, files | MANIFESTS), precise=True, servers=[server])

    assert projects.extracted(root) == {
        (f"{n}.{extension}::caller_{n}", f"{n}.{extension}::target_{n}", str(line)) for n, (_, line) in SAVED.items()
    }
    assert set(projects.states(root).values()) == {"precise"}


@pytest.mark.parametrize("server", ["pyright", "ty"])
def test_a_declared_encoding_is_honoured(root, server):
    files = {
        "old.py": "# coding: latin-1\nx = 'é'\ndef café(): ...\n".encode("latin-1"),
        "new.py": "from old import café\ncafé()\n",
    }
    lsp_indexer.index(projects.write(root, files), precise=True, servers=[server])
    assert projects.extracted(root) == {("new.py", "old.py::café", "2")}


@pytest.mark.parametrize(("server", "extension"), SERVERS)
def test_odd_names_under_a_symlinked_root(tmp_path, server, extension):
    names = ["日本語", "café", "a b", "it's", "[id]", "a#b", "100%25", "@scope"] + ['q"uote'] * (extension != "go")
    files = {f"x{name}.{extension}": SOURCES[extension].replace("_N", str(number)) for number, name in enumerate(names)}
    real = projects.write(tmp_path / "réal [x] #1", files | MANIFESTS)
    (tmp_path / "link").symlink_to(real)
    (real / "loop").symlink_to(real)
    (real / f"alias.{extension}").symlink_to(real / f"xcafé.{extension}")

    result = lsp_indexer.index(tmp_path / "link", precise=True, servers=[server]).result

    assert projects.states(real) == dict.fromkeys(files, "precise")
    assert len(projects.extracted(real)) == len(files)
    assert set(result["left_out"]) == {"loop", f"alias.{extension}"}


def test_a_name_that_is_not_utf8_is_skipped(root):
    with open(os.fsencode(root) + b"/bad\xff.py", "w") as file:
        file.write("def f(): ...\n")
    assert ask(root, "index")["result"]["total"]["states"]["skipped"] == 1
    assert "not UTF-8" in projects.graph(root).nodes["bad\\xff.py"]["reason"]


def test_worktrees_and_submodules_are_named_as_left_out(root, tmp_path):
    projects.commit(projects.write(tmp_path / "library", {"lib.py": ""}))
    projects.commit(
        projects.write(root, {"a.py": "", "build/real.py": "", ".gitignore": "ignored/\n", "ignored/x.py": ""})
    )
    projects.git(root, "submodule", "add", "-q", str(tmp_path / "library"), "sub")
    projects.git(root, "worktree", "add", "-q", "trees/second")

    assert set(ask(root, "index")["result"]["left_out"]) == {"sub", "trees/second"}
    assert set(projects.states(root)) == {"a.py", "build/real.py"}
    ask(root / "trees/second/build", "status", code=4)


def test_without_git_ignore_files_are_read_directly(root):
    ignored = ["gen/x.py", "src/a_pb2.py", "node_modules/p/i.js", "env/lib/m.py"]
    rules = {".gitignore": "/gen\n*_pb2.py\n", "src/.gitignore": "!keep_pb2.py\n", "env/pyvenv.cfg": ""}
    lsp_indexer.index(
        projects.write(root, dict.fromkeys(["src/gen/y.py", "src/keep_pb2.py", "build/b.py", *ignored], "") | rules)
    )
    assert set(projects.states(root)) == {"src/gen/y.py", "src/keep_pb2.py", "build/b.py"}


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("lsp-indexer.toml", '\ufeffinclude = ["src"]\r\nexclude = "*_gen.py"'),
        ("pyproject.toml", '[tool.lsp-indexer]\ninclude = ["src/"]\nexclude = ["*_gen.py"]'),
    ],
)
def test_include_and_exclude(root, name, text):
    lsp_indexer.index(projects.write(root, {"src/a.py": "", "src/a_gen.py": "", "b.py": "", name: text}))
    assert set(projects.states(root)) == {"src/a.py"}


@pytest.mark.parametrize(
    ("text", "words"), [("exlude = []", "`exclude`"), ("timeout = 'x'", "a number"), ("include = [", "TOML")]
)
def test_a_wrong_setting_is_named(root, text, words):
    error = ask(projects.write(root, {"lsp-indexer.toml": text}), "index", code=2)["error"]
    assert words in error["message"] + error["hint"]


def test_files_past_the_limits_are_skipped_and_are_gaps(root):
    files = {
        "video.ts": random.Random(1).randbytes(300_000),
        "bundle.js": "function a(){};" * 700_000,
        "small.min.js": "function a(){};" * 3_000,
        "deep.py": "x = " + "[" * 10_000 + "target" + "]" * 10_000,
        "long.go": 'package m\nvar x = "' + "a" * 300_000 + '"\n',
        "fine.py": "def target(): ...\ndef other(): ...\nx = " + " + ".join(["1"] * 1000),
    }
    lsp_indexer.index(projects.write(root, files), precise=True, servers=["ty"])

    nodes = projects.graph(root).nodes
    reasons = {name: nodes[name]["reason"].partition(":")[0] for name in files if nodes[name]["coverage"] == "skipped"}
    assert reasons == {
        "video.ts": "not text",
        "bundle.js": "too large",
        "small.min.js": "minified",
        "deep.py": "nested too deeply",
        "long.go": "a line is too long",
    }
    assert [gap["file"] for gap in lsp_indexer.Index(root).callers("target").gaps] == ["deep.py"]
    assert lsp_indexer.Index(root).callers("other").complete


@pytest.mark.parametrize(
    "flaw", ["def broken(:\n    lib.target(\n", "<<<<<<< ours\nlib.target()\n=======\npass\n>>>>>>> theirs\n"]
)
def test_a_flawed_file_gives_what_can_be_read(root, flaw):
    files = {
        "lib.py": "def target(): ...\ndef other(): ...\n",
        "bad.py": f"import lib\ndef good():\n    lib.target()\n\n{flaw}",
    }
    lsp_indexer.index(projects.write(root, files), precise=True)

    answer = lsp_indexer.Index(root).callers("target")
    assert "bad.py::good" in ids(answer.result["callers"]) and projects.states(root)["bad.py"] == "partial"
    assert ("unread", "bad.py") in {(gap["kind"], gap["file"]) for gap in answer.gaps}
    assert lsp_indexer.Index(root).callers("other").complete


@pytest.mark.parametrize(("server", "extension"), SERVERS)
def test_skipped_files_do_not_choke_the_server(root, server, extension):
    deep = (
        {"py": "x = ", "go": "package m\nvar x = ", "ts": "export const x = "}[extension]
        + "(" * 50_000
        + "1"
        + ")" * 50_000
    )
    uses = {"py": "import deep\n", "go": "", "ts": 'import "./deep";\n'}[extension]
    files = {
        f"deep.{extension}": deep,
        f"fine.{extension}": SOURCES[extension] + uses,
        "video.ts": random.Random(1).randbytes(9000),
    }

    result = lsp_indexer.index(projects.write(root, files | MANIFESTS), precise=True, servers=[server]).result

    assert result["failures"] == [] and projects.states(root)[f"fine.{extension}"] == "precise"


def test_a_library_outside_the_root_can_import_another(root):
    site = root.parent / "env/lib/python3.12/site-packages"
    library = "from inner import Client\n\ndef connect() -> Client: ...\n"
    projects.write(site, {"outer.py": library, "inner.py": "class Client:\n    def send(self): ...\n"})
    projects.write(root.parent, {"env/pyvenv.cfg": "home = /usr/bin\n"})
    projects.write(root, {"a.py": "import outer\nouter.connect().send()\n", "lsp-indexer.toml": 'venv = "../env"'})

    lsp_indexer.index(root, precise=True, servers=["pyright"])

    assert ("a.py", "external::python::inner.Client.send", "2") in projects.extracted(root)


SCRIPTS = """
-- lib.py --
def by_python(): ...
-- lib.js --
exports.byNode = function () {};
-- bin/tool --
#!/usr/bin/env python3
import sys, lib
def run_a(): lib.by_python()
globals()["run_" + sys.argv[1]]()
-- bin/www --
#!/usr/bin/env node
require("../lib").byNode();
-- bin/wrapper --
#!/bin/sh
exec python tool
-- static/page.js --
function clicked() {}
"""


def test_a_script_with_no_ending_is_read_by_its_first_line(root):
    projects.commit(projects.write(root, SCRIPTS))
    lsp_indexer.index(root, precise=True, servers=["ty"])
    index = lsp_indexer.Index(root)
    assert projects.states(root).keys() == {"lib.py", "lib.js", "bin/tool", "bin/www", "static/page.js"}
    assert projects.ids(index.callers("by_python").result["callers"]) == ["bin/tool::run_a"]
    assert projects.ids(index.callers("byNode").result["callers"]) == ["bin/www"]
    assert (run := index.callers("run_a")).result["callers"] or not run.complete
    assert not index.callers("clicked").complete  # a page's `onclick` can name it
    lsp_indexer.update(projects.write(root, {"lib.py": "def by_python(needed): ...\n"}))
    review = projects.ask(root, "review")["result"]
    assert projects.ids(review["broken_callers"]) == ["bin/tool::run_a"] and review["changed_total"] == 1
