import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pyright
import pytest

import lsp_indexer
from support import faults, projects

CPP = """
-- include/shapes.h --
namespace geo {
struct Shape {
  virtual int area() const;
  int twice() const { return 2 * area(); }
};
struct Box : Shape {
  Box(int side);
  int area() const override;
};
/// Scales a length.
int scale(int x);
}
#define CASE(name) struct name##_case { void body(); }; void name##_case::body()
-- src/shapes.cpp --
#include "shapes.h"
namespace geo {
int scale(int x) { return x; }
int Shape::area() const { return 0; }
Box::Box(int side) {}
int Box::area() const { return /* é😀 */ scale(2); }
}
-- src/main.cpp --
#include "shapes.h"
static int local() { return 1; }
int main() {
  geo::Box box(1);
  int (*held)() = local;
  return box.twice() + geo::scale(3);
}
CASE(small) {
  geo::scale(1);
  geo::Shape().area();
}
-- src/other.c --
static int local(void) { return 2; }
int other(void) { return local(); }
"""
CALLS = {
    ("include/shapes.h::geo.Shape.twice", "src/shapes.cpp::geo.Shape.area", "4"),
    ("src/shapes.cpp::geo.Box.area", "src/shapes.cpp::geo.scale", "6"),
    ("src/main.cpp::main", "src/shapes.cpp::geo.Box.Box", "4"),
    ("src/main.cpp::main", "include/shapes.h::geo.Box", "4"),
    ("src/main.cpp::main", "include/shapes.h::geo.Shape.twice", "6"),
    ("src/main.cpp::main", "src/shapes.cpp::geo.scale", "6"),
    ("src/other.c::other", "src/other.c::local", "2"),
}
if int(re.search(r"version (\d+)", subprocess.getoutput("clangd --version"))[1]) < 20:  # later ones give no line here
    CALLS.add(("src/main.cpp::small_case.body", "src/shapes.cpp::geo.scale", "9"))
    CALLS.add(("src/main.cpp::small_case.body", "src/shapes.cpp::geo.Shape.area", "10"))


def test_clangd_indexes_cpp_by_configuration_alone(root):
    projects.commit(projects.write(root, CPP))
    assert projects.ask(root, "index")["result"]["unread"] == {"c": 2, "cpp": 2}
    assert projects.ask(root, "index", "--precise", "--min-coverage", "1", code=6)["result"]["unread"] == {}
    assert projects.edges(root) == CALLS
    assert projects.edges(root, "references") == {("src/main.cpp::main", "src/main.cpp::local", "5")}
    assert set(projects.states(root).values()) == {"partial"} and projects.git(root, "status", "--short") == ""
    assert "sites were not counted" in projects.graph(root).nodes["src/main.cpp"]["reason"]

    assert not projects.ask(root, "export", "-o", root.parent / "calls.json")["complete"]

    index = lsp_indexer.Index(root)
    impact = index.impact("geo::scale")
    assert "include/shapes.h::geo.Shape.twice" in projects.ids(impact.result["symbols"]), "through the override"
    assert not any(answer.complete for answer in (impact, index.callers("other"), index.impact("include/shapes.h")))
    assert index.symbol("scale").result["symbols"][0]["doc"] == "Scales a length."
    assert index.source("scale").result["sources"][0]["text"] == "int scale(int x) { return x; }"

    projects.write(root, {"a.py": ""})
    assert "clangd" not in lsp_indexer.update(root).result["asked"] and projects.edges(root) == CALLS
    projects.write(root, {"src/other.c": "int other(void) { return 3; }\n"})
    assert not lsp_indexer.Change(root).review().complete
    lsp_indexer.update(root)
    changed = {(c["id"], c["change"]) for c in lsp_indexer.Change(root).review().result["changed"]}
    assert changed >= {("src/other.c::local", "removed"), ("src/other.c::other", "modified")}
    updated = projects.graph_path(root).read_bytes()
    lsp_indexer.index(root, precise=True, full=True)
    assert projects.graph_path(root).read_bytes() == updated


@pytest.mark.long
def test_clangd_by_the_launch_command_of_a_real_multilspy(root):
    done = projects.run(root, "servers", "install", "cpp", "--via", "multilspy")
    assert done.returncode == 0 and f"given {shutil.which('clangd')}, and downloads no server" in done.stderr
    launch = json.loads(Path(os.environ["LSP_INDEXER_CONFIG"], "provisioned", "clangd.json").read_text())
    assert launch["command"] == [shutil.which("clangd")]
    projects.write(root, CPP)
    # With no clangd on PATH, only multilspy's command can have started one.
    assert projects.ask(root, "index", "--precise", env={"PATH": ""})["result"]["asked"] == {"clangd": 4}
    assert projects.edges(root) == CALLS
    assert projects.ask(root, "servers", "install", "cobol", "--via", "multilspy", code=2)["error"]["code"] == "config"


@pytest.mark.parametrize("nested", [True, False])
def test_a_toml_file_adds_a_language(root, nested):
    """pyright stands in for any server with outgoing calls, on files that we have no grammar for."""
    script = Path(pyright.__file__).with_name("dist") / "langserver.index.js"
    faults.configure(
        "starlark",
        f"""extensions = [".star"]
        command = {json.dumps(["{node}", str(script), "--stdio"])}
        language_id = "python"
        settings.python.analysis.typeCheckingMode = "off"
        capabilities.textDocument.documentSymbol.hierarchicalDocumentSymbolSupport = {str(nested).lower()}""",
    )
    code = "def leaf(): ...\n\nclass Rule:\n    def run(self):\n        leaf()\n        len([])\n"
    answer = lsp_indexer.index(projects.write(root, {"a.star": code}), precise=True, languages=["starlark"])
    assert answer.result["failures"] == [] and projects.states(root) == {"a.star": "partial"}
    assert projects.edges(root) == {("a.star::Rule.run", "a.star::leaf", "5")}
    assert ("a.star::Rule", "a.star::Rule.run", None) in projects.edges(root, "contains")


def test_a_missing_server_fails_only_a_language_that_is_named(root):
    projects.write(root, {"a.py": "len([])\n", "b.lua": "f()\n", "c.rs": "fn f() { f() }\n", "d.rb": "f\n", "e.c": ""})
    stub = projects.write(root.parent / "bin", {"rust-analyzer": "#!/bin/sh\nexit 1\n"})  # as rustup leaves one
    (stub / "rust-analyzer").chmod(0o755)
    flags, env = ("index", "--precise", "--server", "ty"), {"PATH": str(stub)}
    assert projects.ask(root, *flags, "--min-coverage", "100", env=env)["result"]["failures"] == []
    assert projects.states(root) == {"a.py": "precise"} | dict.fromkeys(("b.lua", "c.rs", "d.rb", "e.c"), "syntactic")
    projects.write(root, {"lsp-indexer.toml": 'languages = ["python", "lua"]'})
    (failure,) = projects.ask(root, *flags, env=env, code=5)["result"]["failures"]
    assert "PATH" in failure["hint"] and projects.states(root)["b.lua"] == "failed"


def test_a_server_that_breaks_fails_its_files(root):
    faults.configure("toy", f"extensions = ['toy']\ncommand = {json.dumps([sys.executable, '-c', 'exit(3)'])}")
    projects.write(root, {"a.toy": "f()", "b.py": ""})
    (failure,) = projects.ask(root, "index", "--precise", "--server", "ty", code=5)["result"]["failures"]
    assert "exited with code 3" in failure["reason"] and projects.states(root) == {"a.toy": "failed", "b.py": "precise"}


def test_a_server_that_runs_the_projects_code_needs_trust_each_time(root):
    faults.configure("clangd", "runs_project_code = true\nlanguage = 'c'")
    projects.write(root, {"a.c": "void f(void) { f(); }\n"})
    assert "--trust" in projects.ask(root, "index", "--precise")["result"]["causes"][0]["remedy"]
    assert (
        "--trust"
        in projects.ask(root, "index", "--precise", "--language", "c", code=5)["result"]["failures"][0]["hint"]
    )
    assert projects.ask(root, "index", "--precise", "--trust")["result"]["asked"] == {"clangd": 1}
    assert projects.ask(root, "update")["result"]["asked"] == {} and projects.states(root) == {"a.c": "partial"}
    projects.write(root, {"b.c": ""})
    assert projects.ask(root, "update")["result"]["asked"] == {} and projects.states(root)["b.c"] == "syntactic"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("extensions = ['x']", "lacks `command`"),
        ("command = ['x']", "neither `extensions` nor `language`"),
        ("command = 'x'\nextensions = ['x']", "a list of strings"),
        ("command = ['x']\nextensions = ['a/b']", "no extension"),
        ("command = ['x']\nextensions = ['svelte']", "stay gaps"),
        ("command = ['x']\nextension = ['x']", "`extensions`?"),
    ],
)
def test_a_bad_description_names_its_fault(root, text, cause):
    faults.configure("toy", text)
    with pytest.raises(lsp_indexer.IndexerError) as caught:
        lsp_indexer.index(root)
    assert "toy.toml" in (said := caught.value.message + caught.value.hint) and cause in said


def test_languages_that_are_not_read_are_counted(root):
    files = {"a.ts": "export function f() {}\nexport function g() {}\n", "B.svelte": "<script>f()</script>"}
    projects.write(root, files | {"j/A.java": "", "j/B.java": "", "run.sh": "", "node_modules/C.java": ""})
    lsp_indexer.index(root, precise=True)
    index = lsp_indexer.Index(root)
    assert index.status().result["unread"] == {"java": 2, "shell": 1, "svelte": 1}
    assert index.coverage("j").result["unread"] == {"java": 2} and not index.coverage("j").complete
    assert "java (2 files)" in projects.run(root, "status").stdout
    assert [gap["file"] for gap in index.callers("f").gaps] == ["B.svelte"] and index.callers("g").complete
