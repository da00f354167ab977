"""Run a command with the recorders in place, and add what they saw to the record."""

from __future__ import annotations

import json
import os
import shutil
import signal
import subprocess
from collections.abc import Sequence
from pathlib import Path

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import language_group
from lsp_indexer_graph.review.narrowing import Narrowing
from lsp_indexer_graph.review.selection import Selector
from lsp_indexer_graph.tracing.record import Record, Run, hashes_in
from lsp_indexer_graph.view import View

from ..project.discovery import Tree
from . import go_overlay
from .logs import Logs


def run(command: Sequence[str], tree: Tree, folder: Path) -> int:
    """Returns its exit code, as a shell would give it."""
    environment = (
        os.environ | _for_python(tree, folder) | _for_node(tree, folder) | go_overlay.environment(tree, folder)
    )
    environment.pop("LSP_INDEXER_SPAN", None)
    try:  # Windows does not find `npx.cmd` by itself
        child = subprocess.Popen([shutil.which(command[0]) or command[0], *command[1:]], env=environment)
    except OSError as error:
        hint = "Give the command that runs the tests after `--`, as in `lsp-indexer trace -- pytest`."
        raise IndexerError("usage", f"Cannot run {command[0]}: {error.strerror}.", hint) from None
    while child.returncode is None:
        try:
            child.wait()
        except KeyboardInterrupt:
            continue  # the terminal has told it too
        except SystemExit:
            child.send_signal(signal.SIGTERM)
            raise
    return child.returncode if child.returncode >= 0 else 128 - child.returncode


def _for_python(tree: Tree, folder: Path) -> dict[str, str]:
    if not (paths := [path for path, language in tree.sources.items() if language == "python"]):
        return {}
    (folder / "sitecustomize.py").write_bytes(Path(__file__).with_name("python_recorder.py").read_bytes())
    (folder / "python.txt").write_bytes("\0".join([str(tree.root), *paths]).encode())
    return {"PYTHONPATH": os.pathsep.join(filter(None, (str(folder), os.environ.get("PYTHONPATH"))))}


def _for_node(tree: Tree, folder: Path) -> dict[str, str]:
    if not (paths := [path for path, language in tree.sources.items() if language_group(language) == "typescript"]):
        return {}
    recorder = shutil.copy(Path(__file__).with_name("node_recorder.cjs"), folder)
    (folder / "node.txt").write_bytes("\0".join([str(tree.root), *paths]).encode())
    option = f"--require {json.dumps(str(recorder), ensure_ascii=False)}"
    return {"NODE_OPTIONS": f"{option} {os.environ.get('NODE_OPTIONS', '')}".strip()}


def merged(view: View, old: Record, logs: Logs, runs: dict[str, Run]) -> Record:
    """An earlier run that no longer holds still shows what its test entered, until the test runs whole again."""
    trusted, symbols = Narrowing(Selector(view, None), old).trusted if old.runs else set(), hashes_in(view)
    kept = {case: run._replace(is_trusted=case in trusted) for case, run in old.runs.items() if case in symbols}
    for case, run in runs.items():
        before = kept.get(case)
        if before and (before.is_trusted or not run.is_trusted):
            run = Run(before.entered | run.entered, before.first | run.first, before.is_trusted)
        kept[case] = run
    calls = {call for call in old.calls if call.edge(view)} | logs.calls
    return Record(view.manifests(), symbols, old.outside | logs.outside, kept, calls)
