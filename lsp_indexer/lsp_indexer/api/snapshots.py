"""Keep graphs by commit, as warm starts and as the base side of a comparison."""

from __future__ import annotations

import re
import shutil
from datetime import UTC, datetime
from pathlib import Path

from lsp_indexer_graph import files
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Answer

from ..pipeline.lock import writing
from ..progress import Progress
from ..project import git
from ..project.discovery import find_root
from ..project.state import State, StrPath, stored
from .index import Index
from .reports import Snapshot, Snapshots


def _answer(paths: list[Path], stale: int | None = None) -> Answer[Snapshots]:
    def describe(path: Path) -> Snapshot:
        status = path.stat()
        saved = datetime.fromtimestamp(status.st_mtime, UTC).isoformat(timespec="seconds")
        return Snapshot(commit=path.stem, graph=str(path), bytes=status.st_size, saved=saved)

    return Answer(Snapshots(snapshots=[describe(path) for path in paths]), [], 0, stale)


def _all(state: State) -> list[Path]:
    found = [path for path in state.snapshots.glob("*.graphml") if path.is_file() and not path.is_symlink()]
    return sorted(found, key=lambda path: (-path.stat().st_mtime_ns, path.name))


def _find(state: State, reference: str) -> Path:
    """By any name that git has for the commit, or by the start of its id if git no longer has it."""
    commit = git.commit_of(state.root, reference) or (reference if re.fullmatch(r"[0-9a-f]{4,}", reference) else None)
    found = [path for path in _all(state) if commit and path.stem.startswith(commit)]
    if len(found) != 1:
        message = f"{len(found)} snapshots match {reference!r}." if found else f"There is no snapshot of {reference!r}."
        raise IndexerError("no_snapshot", message, "`lsp-indexer snapshot list` shows those that there are.")
    return found[0]


def save(root: StrPath | None, progress: Progress) -> Answer[Snapshots]:
    state = State(find_root(root))
    state.require_graph()
    git.must(state.root, "rev-parse", "--git-dir")
    if (commit := git.commit_of(state.root, "HEAD")) is None:
        raise IndexerError("git", f"{state.root} has no commit to keep a snapshot by.", "Commit first.")
    with writing(state, progress.notice):
        if stale := Index(state.root).status().stale:
            raise IndexerError(
                "stale", f"The index is stale: {stale} changed since.", "Run `lsp-indexer update` first."
            )
        state.snapshots.mkdir(exist_ok=True)
        with files.replacing(target := state.snapshots / f"{commit}.graphml") as temporary:
            shutil.copyfile(state.graph, temporary)
    return _answer([target], 0)


def listed(root: StrPath | None) -> Answer[Snapshots]:
    return _answer(_all(State(find_root(root))))


def restore(root: StrPath | None, reference: str, progress: Progress) -> Answer[Snapshots]:
    state = State(find_root(root))
    with writing(state, progress.notice):
        state.storage.save(stored(path := _find(state, reference)).load())
    return _answer([path], Index(state.root).status().stale)


def drop(root: StrPath | None, reference: str, progress: Progress) -> Answer[Snapshots]:
    state = State(find_root(root))
    answer = _answer([path := _find(state, reference)])
    with writing(state, progress.notice):
        path.unlink(missing_ok=True)
    return answer
