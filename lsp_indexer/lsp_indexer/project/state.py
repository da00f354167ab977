"""The `.lsp-indexer/` folder: what is where."""

from __future__ import annotations

import hashlib
import os
from pathlib import Path

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.glance import CACHE, GRAPH
from lsp_indexer_graph.storage import Storage
from lsp_indexer_graph.tracing.record import RecordFile

from .discovery import STATE

StrPath = str | os.PathLike[str]


class State:
    def __init__(self, root: Path, folder: Path | None = None) -> None:
        self.root = root
        self.folder = folder or root / STATE
        self.graph = self.folder / GRAPH
        self.storage = Storage(self.graph, self.folder / CACHE)
        self.hashes = self.folder / "hashes.json"
        self.scans = self.folder / "scans.bin"
        self.servers = self.folder / "servers"
        self.snapshots = self.folder / "snapshots"
        self.record = RecordFile(self.folder / "trace.sqlite")
        self.activity = self.folder / "activity.json"
        self.unfinished = self.folder / "unfinished"  # the index is syntactic only until the precise one is built
        if self.folder.is_symlink():
            raise IndexerError("unsafe_path", f"{self.folder} is a symlink, which could lead anywhere.", "Remove it.")

    def has_graph(self) -> bool:
        return self.graph.is_file() and not self.graph.is_symlink()

    def require_graph(self) -> None:
        if not self.has_graph():
            raise IndexerError("no_index", f"There is no index in {self.root}.", "Run `lsp-indexer index --precise`.")


def stored(graph: StrPath) -> Storage:
    """Any graph file, with its cache in the user's cache folder."""
    from lsp_indexer_servers.places import cache_dir

    path = Path(graph).resolve()
    if not path.is_file():
        raise IndexerError("no_index", f"There is no graph at {os.fspath(graph)}.", "Name a graph.graphml file.")
    return Storage(path, cache_dir() / "graphs" / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:24]}.sqlite")
