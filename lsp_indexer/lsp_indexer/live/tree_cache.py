"""The source tree as it is now, without listing it again while nothing in it has changed.

File events arrive late, and on some mounts never. So each look compares the status of every source and its
folder. Only folders that hold no source, which can be most, are left to a folder watch where there is one.
"""

from __future__ import annotations

import os
import posixpath
import threading
import time
from collections.abc import Iterable
from typing import NamedTuple

from lsp_indexer_graph.view import View

from ..project import git, settings
from ..project.discovery import NEVER_SOURCE, Tree
from ..project.environments import is_environment
from ..project.freshness import SETTLED_NS, Hashes
from ..project.state import State
from ..project.unindexed import changed_places
from .folder_watch import FolderWatch

_TRUSTED_SECONDS = 30  # for what no status shows, such as a change to the user's own ignore rules
_Stamp = tuple[int, int, int, int]


class TreeState(NamedTuple):
    tree: Tree
    hashes: dict[str, str]


class TreeCache:
    def __init__(self, state: State) -> None:
        self._root = state.root
        self._hashes = Hashes(state.hashes)
        self._lock = threading.Lock()
        self._seen: TreeState | None = None
        self._paths: list[bytes] = []
        self._stamps: list[_Stamp] = []
        self._until = 0.0
        self._folder_watch = FolderWatch()

    def look(self) -> TreeState:
        """The same object as last time, if the tree is known to be the same."""
        with self._lock:
            trusted = time.monotonic() < self._until and not self._folder_watch.has_changed()
            if self._seen and trusted and _stamps(self._paths) == self._stamps:
                return self._seen
            settled, self._until = time.time_ns() - SETTLED_NS, 0
            tree = Tree(self._root, settings.load(self._root))
            self._seen = TreeState(tree, self._hashes.of(tree))
            if all(max(status.st_mtime_ns, status.st_ctime_ns) < settled for status in tree.status.values()):
                self._remember(tree, settled)
            return self._seen

    def changed_places(self, tree: Tree, view: View) -> list[str]:
        with self._lock:
            return changed_places(tree, self._hashes, view.meta)

    def _remember(self, tree: Tree, settled: int) -> None:
        rules = [path for path in tree.listed if path.endswith(".gitignore")]
        rules += [settings.FILE, "pyproject.toml", ".git/info/exclude"]
        files = {*tree.status, *(path for path in rules if os.path.lexists(tree.absolute(path)))}
        folders = _folders(tree)
        barren = folders - set(map(posixpath.dirname, files))
        covered = self._folder_watch.cover(os.fsencode(tree.absolute(folder)) for folder in barren)
        paths = [os.fsencode(tree.absolute(path)) for path in files | folders]
        stamps = _stamps(paths)
        if stamps and all(max(stamp[2:]) < settled for stamp in stamps):
            kept = {path: stamp for path, stamp in zip(paths, stamps, strict=True) if path not in covered}
            self._paths, self._stamps = list(kept), list(kept.values())
            self._until = time.monotonic() + _TRUSTED_SECONDS


def _stamps(paths: Iterable[bytes]) -> list[_Stamp]:
    try:
        return [(s.st_ino, s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(os.lstat, paths)]
    except OSError:
        return []


def _folders(tree: Tree) -> set[str]:
    """Every folder in which a new file could be a source, empty ones too."""
    known = {""}
    for path in tree.listed:
        while (path := posixpath.dirname(path.rstrip("/"))) not in known:
            known.add(path)
    known = {folder for folder in known if NEVER_SOURCE.isdisjoint(folder.split("/"))}
    level = known
    while level := {inner for folder in level for inner in _inside(tree, folder)} - known - tree.left_out.keys():
        level -= git.ignored(tree.root, level)
        known |= level
    return known


def _inside(tree: Tree, folder: str) -> list[str]:
    try:
        with os.scandir(tree.absolute(folder)) as listing:
            entries = list(listing)
    except OSError:
        return []
    if is_environment(tree.absolute(folder)):
        return []
    names = (entry.name for entry in entries if entry.is_dir(follow_symlinks=False))
    return [posixpath.join(folder, name) for name in names if name not in NEVER_SOURCE]
