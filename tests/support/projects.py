"""Lay out small projects, and run the real command on them."""

import io
import json
import os
import re
import subprocess
import sys
import textwrap
from contextlib import chdir, redirect_stderr, redirect_stdout
from pathlib import Path

import networkx as nx

from lsp_indexer_cli import main

COMMAND = [sys.executable, "-m", "lsp_indexer_cli"]


def split(archive):
    """The text before the first `-- path --` line, and the files after it."""
    header, *rest = re.split(r"(?m)^-- (.+) --\n", archive)
    return header, dict(zip(rest[::2], rest[1::2], strict=True))


def write(root, files):
    """`files` maps paths to text or bytes, or is an archive. None deletes a file."""
    for name, content in (split(textwrap.dedent(files))[1] if isinstance(files, str) else files).items():
        path = Path(root, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink()
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return Path(root)


def git(root, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
    return subprocess.run(["git", *identity, *arguments], cwd=root, check=True, capture_output=True, text=True).stdout


def commit(root, message="change"):
    if not Path(root, ".git").exists():
        git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-qm", message)
    return git(root, "rev-parse", "HEAD").strip()


def spawn(root, *arguments, env=None, **options):
    """Run the command as a process of its own."""
    command = [*COMMAND, *map(str, arguments)]
    env = {**os.environ, **(env or {})}
    return subprocess.run(command, cwd=root, env=env, capture_output=True, text=True, timeout=300, **options)


def run(root, *arguments, env=None, **options):
    """Run the command in this process, which saves its start-up, unless `env` or an option needs another."""
    if env or options:
        return spawn(root, *arguments, env=env, **options)
    out, err = (io.TextIOWrapper(io.BytesIO(), "utf-8", "backslashreplace", write_through=True) for _ in range(2))
    with chdir(root), redirect_stdout(out), redirect_stderr(err):
        code = main.run([*map(str, arguments)])
    return subprocess.CompletedProcess(arguments, code, out.buffer.getvalue().decode(), err.buffer.getvalue().decode())


def ask(root, *arguments, code=0, env=None):
    done = run(root, *arguments, "--json", env=env)
    assert done.returncode == code, done.stdout + done.stderr
    return json.loads(done.stdout)


def graph_path(root):
    return Path(root, ".lsp-indexer", "graph.graphml")


def graph(root):
    return nx.read_graphml(graph_path(root), force_multigraph=True)


def edges(root, kind="calls"):
    """Each edge of one kind within the project, as (source, target, lines)."""
    found = graph(root).edges(data=True)
    return {(a, b, e.get("lines")) for a, b, e in found if e["kind"] == kind and not b.startswith("external::")}


def extracted(root):
    """The calls that a server or the parser vouches for, those of libraries too."""
    found = graph(root).edges(data=True)
    return {(a, b, e["lines"]) for a, b, e in found if e["kind"] == "calls" and e["confidence"] == "extracted"}


def states(root):
    return {name: node["coverage"] for name, node in graph(root).nodes(data=True) if node["kind"] == "file"}


def ids(entries):
    return [entry["id"] for entry in entries]
