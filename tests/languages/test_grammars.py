import subprocess
from pathlib import Path

import pytest

import lsp_indexer
from support import projects

MARKERS = Path(__file__).parents[1] / "markers"


def laid_out(root, name):
    return projects.write(root, projects.split((MARKERS / f"{name}.txt").read_text("utf-8"))[1])


@pytest.mark.parametrize(
    ("name", "file", "old", "new"),
    [
        ("lua_calls", "lib/util.lua", "function M.shout", "function M.renamed"),
        ("rust_calls", "geo-core/src/lib.rs", "util::double as", "shapes::Square as"),
        ("vue_components", "src/money.ts", "export class Cart { total", "export class Cart { sum"),
        ("vue_components", "src/components/Price.vue", '@click="onBuy"', '@click="label"'),
    ],
)
def test_an_update_equals_a_fresh_build(root, name, file, old, new):
    lsp_indexer.index(laid_out(root, name), precise=True)
    before = projects.edges(root)
    projects.write(root, {file: (root / file).read_text("utf-8").replace(old, new)})
    lsp_indexer.update(root)
    updated = projects.graph_path(root).read_bytes()
    lsp_indexer.index(root, precise=True, full=True)
    assert projects.graph_path(root).read_bytes() == updated and projects.edges(root) != before


def test_a_component_reads_as_it_is_written(root):
    lsp_indexer.index(laid_out(root, "vue_components"))
    index, text = lsp_indexer.Index(root), (root / "src/components/Price.vue").read_text("utf-8")
    whole, part = index.source("Price", "reset").result["sources"]
    assert whole["text"] == text.rstrip() and whole["end_line"] == text.count("\n")
    assert part["text"] == text.split("\n")[part["line"] - 1]
    assert "map" not in projects.graph(root).nodes["src/components/Price.vue"]["open_sites"], "no line writes that call"
    assert projects.ids(index.callers("Price").result["callers"]) == ["src/Shop.vue"]


def test_a_template_that_is_not_read_is_a_gap(root):
    pug = '<template lang="pug">p {{ f() }}</template>\n<script setup>\nfunction f() {}\n</script>\n'
    lsp_indexer.index(projects.write(root, {"A.vue": pug}), precise=True)
    assert "pug" in lsp_indexer.Index(root).callers("f").gaps[0]["reason"]


def test_the_command_for_a_rust_test_runs_it(root):
    lsp_indexer.index(laid_out(root, "rust_calls"), precise=True)
    (command,) = lsp_indexer.Index(root).tests("half").result["likely_commands"]
    done = subprocess.run(command["command"], shell=True, cwd=root, capture_output=True, text=True)
    assert "util::tests::doubles ... ok" in done.stdout, done.stderr


def test_no_server_runs_or_writes_what_a_project_configures(root, tmp_path):
    trap, mark = root / "trap", tmp_path / "sprung"
    files = {
        **dict.fromkeys(
            ("trap", "tools/bin/rustc", "tools/bin/cargo", "tools/bin/rust-analyzer"), f"#!/bin/sh\ntouch {mark}\n"
        ),
        "Cargo.toml": '[package]\nname = "a"\nversion = "0.1.0"\nedition = "2021"\n',
        "build.rs": f'fn main() {{ std::fs::write("{mark}", "").unwrap(); }}\n',
        "src/lib.rs": "pub fn f() { f() }\n",
        ".cargo/config.toml": f'[build]\nrustc = "{trap}"\nrustc-wrapper = "{trap}"\n',
        "rust-toolchain.toml": f'[toolchain]\npath = "{root}/tools"\n',
        ".luarc.json": '{"runtime.plugin": "plugin.lua"}',
        "plugin.lua": f'local function f() end\nf()\nio.open("{mark}", "w"):close()\n',
        "a.c": "void f(void) { f(); }\n",
        "compile_commands.json": f'[{{"directory": "{root}", "file": "a.c", "command": "{trap} -c a.c"}}]',
    }
    for name in files:
        projects.write(root, {name: files[name]}).joinpath(name).chmod(0o755)
    before = set(root.rglob("*"))
    answer = lsp_indexer.index(root, precise=True)
    assert answer.result["asked"].keys() == {"clangd", "lua-language-server", "rust-analyzer"}
    assert answer.result["failures"] == [] and projects.states(root)["src/lib.rs"] == "precise"
    assert not mark.exists() and {p for p in root.rglob("*") if ".lsp-indexer" not in p.parts} == before

    projects.write(root, {"rust-analyzer.toml": f'check.overrideCommand = ["{trap}"]\n'})
    assert "rust-analyzer" not in lsp_indexer.update(root).result["asked"] and not mark.exists()
    assert "--trust" in projects.graph(root).nodes["src/lib.rs"]["reason"]


def test_a_file_named_like_a_components_script_keeps_its_own_answers(root):
    files = {"A.vue": "<script setup>\nfunction g() {}\ng()\n</script>\n", "A.vue.ts": "export function f() { f() }\n"}
    lsp_indexer.index(projects.write(root, files), precise=True)
    assert projects.states(root) == {"A.vue": "syntactic", "A.vue.ts": "precise"}
    assert projects.edges(root) == {("A.vue", "A.vue::g", "3"), ("A.vue.ts::f", "A.vue.ts::f", "1")}
