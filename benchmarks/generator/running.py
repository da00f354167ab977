"""Write a batch of programs as one project, and run it under a tracer."""

from __future__ import annotations

import json
import os
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import common

from .dialects import Go
from .programs import Program

# Each program's promises and timers settle before the next one starts.
NODE_RUNNER = """(async () => {
  for (const file of process.argv.slice(1)) {
    await import(require("node:url").pathToFileURL(file));
    await new Promise((resolve) => process.once("beforeExit", () => setImmediate(resolve)));
  }
})()"""


class BrokenProgram(Exception):
    """A template is wrong: a program failed, or never ran its value."""


def project(language: str, programs: list[Program]) -> dict[str, str]:
    files = {path: text for program in programs for path, text in program.files.items()}
    if language == "go":
        imports = "".join(f'import "{Go.MODULE}/{p.folder}"\n' for p in programs)
        calls = "".join(f"\t{p.folder}.Main_{p.suffix}()\n" for p in programs)
        files["go.mod"] = f"module {Go.MODULE}\n\ngo 1.24\n"
        files["main.go"] = f"package main\n\n{imports}\nfunc main() {{\n{calls}}}\n"
    return files


def write(root: Path, files: dict[str, str]) -> None:
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    subprocess.run(["git", "init", "-q", root], check=True)  # or a repository around it would be the project


def trace(language: str, root: Path, programs: list[Program], work: Path) -> dict[str, Any]:
    """The calls that the project makes, as score_trace.py reads them."""
    entries, env = [program.entry for program in programs], dict(os.environ)
    with TemporaryDirectory() as folder:
        truth = Path(folder, "truth.json")
        if language == "python":
            command = [sys.executable, "-B", common.HERE / "trace_python.py", root, truth, *entries]
        elif language == "javascript":
            env["NODE_PATH"] = str(common.npm_peer(work, "typescript@6", "tsc").parent.parent)
            command = ["node", common.HERE / "trace_js.cjs", root, truth, "node", "-e", NODE_RUNNER, *entries]
        else:
            command = ["go", "run", common.HERE / "trace_go.go", root, truth, "go", "run", "."]
        done = subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True, timeout=600)
        lines = (done.stdout + done.stderr).splitlines()
        if done.returncode:
            raise BrokenProgram("\n".join(line for line in lines if not line.startswith("hit ")))
        if silent := [f"seed {p.seed}: {' > '.join(p.chain)}" for p in programs if f"hit {p.suffix}" not in lines]:
            raise BrokenProgram("\n".join(["These never ran their value:", *silent]))
        return json.loads(truth.read_text())
