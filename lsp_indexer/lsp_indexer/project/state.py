"""The `.lsp-indexer/` folder: what is where."""

from __future__ import annotations

import hashlib
import os
import shutil
from contextlib import suppress
from pathlib import Path

from lsp_indexer_graph import files
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.glance import CACHE, GRAPH
from lsp_indexer_graph.storage import Storage
from lsp_indexer_graph.tracing.record import RecordFile
from lsp_indexer_servers.places import cache_dir

from .discovery import STATE
from .environments import Memory

StrPath = str | os.PathLike[str]


def _key(path: Path) -> str:
    return hashlib.sha256(os.fsencode(path)).hexdigest()[:24]


def _is_read_only(root: Path) -> bool:
    return not os.access(root / STATE if os.path.isdir(root / STATE) else root, os.W_OK)


def _in_the_cache(root: Path) -> Path:
    return cache_dir() / "checkouts" / _key(root)


def _folder_of(root: Path) -> Path:
    """A read-only checkout has its index in the user's cache, unless it came with one and has needed no other."""
    if _is_read_only(root) and (
        os.path.isfile(_in_the_cache(root) / GRAPH) or not os.path.isfile(root / STATE / GRAPH)
    ):
        return _in_the_cache(root)
    return root / STATE


class State:
    def __init__(self, root: Path, folder: Path | None = None) -> None:
        self.root = root
        self.folder = folder or _folder_of(root)
        self.graph = self.folder / GRAPH
        self.storage = Storage(self.graph, self.folder / CACHE)
        self.hashes = self.folder / "hashes.json"
        self.scans = self.folder / "scans.bin"
        self.servers = self.folder / "servers"
        self.snapshots = self.folder / "snapshots"
        self.record = RecordFile(self.folder / "trace.sqlite")
        self.environments = Memory(self.folder / "environments.json")
        self.activity = self.folder / "activity.json"
        self.unfinished = self.folder / "unfinished"  # the index is syntactic only until the precise one is built
        if self.folder.is_symlink():
            raise IndexerError("unsafe_path", f"{self.folder} is a symlink, which could lead anywhere.", "Remove it.")

    def solved(self, language: str) -> Path:
        return self.folder / f"solved-{language}.bin"

    def lend_caches(self, other: State) -> None:
        """Those that hold for the same files in any folder."""
        for path in (self.scans, *self.folder.glob(self.solved("*").name)):
            with suppress(OSError):
                shutil.copyfile(path, other.folder / path.name)

    def writable(self) -> State:
        """For a run. An index that cannot be written is first copied to where it can."""
        if _is_read_only(self.root) and self.folder == self.root / STATE and self.has_graph():
            with suppress(OSError):
                (target := _in_the_cache(self.root)).mkdir(parents=True, exist_ok=True)
                for path in (self.record.path, self.graph):
                    if path.is_file() and not path.is_symlink():
                        with files.replacing(target / path.name) as temporary:
                            shutil.copyfile(path, temporary)
        return State(self.root)

    def has_graph(self) -> bool:
        return self.graph.is_file() and not self.graph.is_symlink()

    def require_graph(self) -> None:
        if not self.has_graph():
            raise IndexerError("no_index", f"There is no index in {self.root}.", "Run `lsp-indexer index --precise`.")


def stored(graph: StrPath) -> Storage:
    """Any graph file, with its cache in the user's cache folder."""
    path = Path(graph).resolve()
    if not path.is_file():
        raise IndexerError("no_index", f"There is no graph at {os.fspath(graph)}.", "Name a graph.graphml file.")
    return Storage(path, cache_dir() / "graphs" / f"{_key(path)}.sqlite")
