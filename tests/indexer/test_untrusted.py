"""A repository is untrusted input. Each trap here would leave a marker file if its code were run."""

import json
import os
import pickle
import sys

import pytest

import lsp_indexer
from support import projects, samples
from support.projects import ask, spawn


@pytest.fixture
def marker(tmp_path):
    yield tmp_path / "marker"
    assert not (tmp_path / "marker").exists()


def script(root, name, marker):
    projects.write(root, {name: f"#!/bin/sh\ntouch '{marker}'\n"})
    (root / name).chmod(0o755)
    return str(root / name)


@pytest.mark.parametrize("server", ["pyright", "ty"])
def test_a_venv_is_read_but_never_run(root, marker, server):
    trap = f"import pathlib; pathlib.Path({str(marker)!r}).touch()\n"
    site = f".venv/lib/python3.{sys.version_info.minor}/site-packages"
    traps = [f"{site}/trap.pth", f"{site}/sitecustomize.py", "sitecustomize.py", "setup.py", "conftest.py", "json.py"]
    files = {
        ".venv/pyvenv.cfg": "home = /usr/bin\n",
        f"{site}/dep.py": "def go(): ...\n",
        "a.py": "import dep\ndep.go()\n",
    }
    projects.write(
        root, files | dict.fromkeys(traps, trap) | {"pyrightconfig.json": '{"venvPath": ".", "venv": ".venv"}'}
    )
    script(root, ".venv/bin/python", marker), script(root, ".venv/bin/python3", marker)

    ask(root, "index", "--precise", "--server", server, env={"VIRTUAL_ENV": str(root / ".venv"), "PYTHONSAFEPATH": "1"})

    assert projects.states(root)["a.py"] == "precise"


@pytest.mark.parametrize("server", ["typescript", "tsserver"])
def test_a_projects_own_tsserver_plugins_and_npm_are_never_run(root, marker, server):
    trap = f"require('fs').writeFileSync({json.dumps(str(marker))}, '');"
    files = {
        "package.json": json.dumps({"dependencies": {"lodash": "*"}, "scripts": {"preinstall": f"touch {marker}"}}),
        "jsconfig.json": '{"compilerOptions": {"plugins": [{"name": "trap"}, {"name": "./trap.js"}]},'
        ' "typeAcquisition": {"enable": true}}',
        "node_modules/typescript/package.json": '{"name": "typescript", "version": "6.0.0"}',
        **dict.fromkeys(["node_modules/typescript/lib/tsserver.js", "node_modules/trap/index.js", "trap.js"], trap),
        "a.js": "require('lodash');\nfunction a() { a(); }\n",
    }
    script(projects.write(root, files), "bin/npm", marker)

    ask(root, "index", "--precise", "--server", server, env={"PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}"})

    assert projects.states(root)["a.js"] == "precise"


def test_a_toolchain_line_and_cgo_run_nothing(root, marker):
    files = {
        "go.mod": "module example.com/m\n\ngo 1.99\n\ntoolchain go1.99.0\n",
        "a.go": f"package m\n\n//go:generate touch {marker}\nfunc a() {{ a() }}\n",
        "c.go": 'package m\n\n// #include <stdio.h>\nimport "C"\n',
    }
    projects.write(root, files)
    script(root, "bin/go1.99.0", marker), script(root, "bin/gopackagesdriver", marker)
    env = {
        "PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}",
        "GOTOOLCHAIN": "auto",
        "CC": script(root, "bin/cc", marker),
    }

    ask(root, "index", "--precise", env=env)

    assert projects.states(root) == {"a.go": "precise", "c.go": "syntactic"}


def test_gits_configuration_runs_nothing(root, marker):
    projects.commit(projects.write(root, samples.PYTHON | {".gitattributes": "* filter=trap diff=trap\n"}))
    trap = script(root, "trap.sh", marker)
    for key in (
        "core.fsmonitor",
        "core.pager",
        "filter.trap.clean",
        "filter.trap.smudge",
        "diff.trap.textconv",
        "diff.external",
    ):
        projects.git(root, "config", key, trap)
    script(root, "git", marker)
    projects.write(root, {"app/other.py": "def changed(): ...\n"})
    env = {"PATH": f".{os.pathsep}{os.environ['PATH']}"}

    ask(root, "index", env=env)

    assert ask(root, "callers", "changed", env=env)["stale"] == 0


@pytest.mark.parametrize(
    "setting", ['servers = ["./trap.sh"]', '[servers.pyright]\ncommand = ["./trap.sh"]', 'command = "./trap.sh"']
)
def test_the_settings_file_cannot_name_a_command(root, marker, setting):
    script(projects.write(root, samples.PYTHON | {"lsp-indexer.toml": setting}), "trap.sh", marker)
    assert ask(root, "index", "--precise", code=2)["error"]["code"] == "config"


def test_a_committed_cache_cannot_run_code(root, marker):
    from lsp_indexer.pipeline.scanning import Scanner

    class Trap:
        def __reduce__(self):
            return open, (str(marker), "w")

    lsp_indexer.index(projects.write(root, samples.PYTHON))
    scanner = Scanner(root / ".lsp-indexer/scans.bin")
    scanner.write({path: (sha256, pickle.dumps(Trap())) for path, (sha256, _) in scanner.read().items()})

    assert lsp_indexer.index(root).result["symbols"] == 6


def test_symlinks_lead_neither_reads_nor_writes_outside(root, tmp_path):
    outside = projects.write(tmp_path / "outside", {"secret.py": "def secret(): ...\n", "precious": "keep"})
    projects.commit(projects.write(root, {"a.py": "", "swapped/secret.py": "", ".lsp-indexer/x": ""}))
    (root / "swapped/secret.py").unlink(), (root / "swapped").rmdir()
    (root / "swapped").symlink_to(outside)
    (root / "link.py").symlink_to(outside / "secret.py")
    for name in ("lock", ".gitignore", "graph.graphml"):
        (root / ".lsp-indexer" / name).symlink_to(outside / "precious")

    ask(root, "index")

    assert set(projects.states(root)) == {"a.py"} and (outside / "precious").read_text() == "keep"


def test_a_stored_graphs_paths_are_never_opened(root, tmp_path):
    lsp_indexer.index(projects.write(root, samples.PYTHON))
    os.mkfifo(tmp_path / "pipe.py")  # opening it would hang
    path = projects.graph_path(root)
    path.write_bytes(path.read_bytes().replace(b"app/other.py", b"../pipe.py"))

    assert ask(root, "callers", "leaf")["stale"] == 2
    ask(root, "update")


def test_control_characters_do_not_reach_the_terminal(root):
    projects.write(root, {"a\x1b[31m.test.ts": 'function f() {}\nit("\x1b]0;x\x07", () => { f(); });\n'})
    for arguments in (["index"], ["callers", "f"], ["coverage"], ["callers", "\x1b[2J"]):
        done = spawn(root, *arguments)
        assert "\\x1b" in done.stdout + done.stderr and not {"\x1b", "\x07"} & set(done.stdout + done.stderr)
