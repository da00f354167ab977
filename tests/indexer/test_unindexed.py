"""A change to what a server reads reaches `status` and `update`, though it is not indexed."""

import pytest

import lsp_indexer
from support import projects

STORES = {
    "py": "class A:\n    def go(self): ...\nclass B:\n    def go(self): ...\n",
    "ts": "export class A { go() {} }\nexport class B { go() {} }\n",
    "go": "package store\n\ntype A struct{}\ntype B struct{}\n\nfunc (A) Go() {}\nfunc (B) Go() {}\n",
}
PYTHON = "from store import A\ndef make() -> A: ...\n"
GO = {"store/store.go": STORES["go"], "go.mod": "module example.com/m\n\ngo 1.22\n"}
CASES = {
    "python, generated": (
        {
            "store.py": STORES["py"],
            "app/__init__.py": "",
            "app/run.py": "from . import gen\ndef run(): gen.make().go()\n",
        },
        "app/gen.py",
        PYTHON,
    ),
    "python, installed as editable": (
        {
            "store.py": STORES["py"],
            "run.py": "import lib\ndef run(): lib.make().go()\n",
            ".venv/pyvenv.cfg": "",
            ".venv/lib/python3.11/site-packages/lib.pth": "../../../../../elsewhere\n",
        },
        "../elsewhere/lib/__init__.py",
        PYTHON,
    ),
    "typescript, by an alias": (
        {
            "store.ts": STORES["ts"],
            "tsconfig.json": '{"extends": "./base"}',
            "base.json": '{"compilerOptions": {"paths": {"@made/*": ["./gen/*"]}}}',
            "run.ts": 'import { make } from "@made/client";\nexport function run() { make().go(); }\n',
        },
        "gen/client.ts",
        'import { A } from "../store";\nexport declare function make(): A;\n',
    ),
    "typescript, never imported": (
        {"store.ts": STORES["ts"], "tsconfig.json": "{}", "run.ts": "export function run() { make().go(); }\n"},
        "gen.d.ts",
        'declare function make(): import("./store").A;\n',
    ),
    "go, beside a source": (
        GO | {"store/run.go": "package store\n\nfunc run() { Make().Go() }\n"},
        "store/gen.go",
        "package store\n\nfunc Make() (made A) { return }\n",
    ),
    "go, a package": (
        GO | {"run.go": 'package m\n\nimport "example.com/m/gen"\n\nfunc run() { gen.Make().Go() }\n'},
        "gen/client.go",
        'package gen\n\nimport "example.com/m/store"\n\nfunc Make() (made store.A) { return }\n',
    ),
}


@pytest.mark.parametrize("name", CASES)
def test_it_is_noticed(root, name):
    files, path, text = CASES[name]
    projects.commit(projects.write(root, files | {".gitignore": "gen*\nscratch*\n.venv\n"}))
    lsp_indexer.index(projects.write(root, {path: text}), precise=True, servers=["ty"])

    def made():
        return {b.partition("::")[2][0] for a, b, _ in projects.extracted(root) if b.lower().endswith(".go")}

    assert made() == {"A"}
    projects.write(root, {"scratch.py": "x = 1\n", "scratch/out.ts": "let x\n"})
    assert lsp_indexer.Index(root).status().stale == 0
    projects.write(root, {path: text.replace("A", "B")})
    assert lsp_indexer.Index(root).status().stale == 1 and not lsp_indexer.Index(root).callers("run").complete
    assert lsp_indexer.update(root).stale == 0 and made() == {"B"}
