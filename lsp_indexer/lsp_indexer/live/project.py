"""Answer from a project whose index may be missing, behind, or still being built."""

from __future__ import annotations

import os
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import TypeVar

from lsp_indexer_graph import glance
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Answer

from ..api.index import Index
from ..project.discovery import find_root
from ..project.state import State, StrPath, stored
from .background import BackgroundIndexer, Policy
from .index import WarmIndex
from .tree_cache import TreeCache

T = TypeVar("T")
_FIRST_INDEX_SECONDS = 20
_UPDATE_SECONDS = 10
_POLL_SECONDS = 0.02


class LiveProject:
    """With `graph` it is that stored graph, which is never written. Any thread may ask."""

    def __init__(self, root: StrPath | None, graph: StrPath | None, policy: Policy) -> None:
        self.graph = None if graph is None else Path(graph).absolute()
        self.root = None if root is None and graph is not None else find_root(root)
        self._state = self.root and State(self.root)
        self._tree_cache = self._state and TreeCache(self._state)
        self._policy = policy
        self._own = threading.local()
        self._given_up_on = ""  # the version of the graph whose update took too long to wait for
        self._background = None
        if graph is not None:
            stored(graph)  # so that a wrong path is an error at once
        # Some hosts start their servers in the home folder, or in `/`.
        elif self._state and (root is not None or self.root not in (Path.home().resolve(), Path(Path.cwd().anchor))):
            self._background = BackgroundIndexer(self._state, policy)
            self._background.ensure()

    def ask(self, question: Callable[[Index], Answer[T]], *, patient: bool = True) -> Answer[T]:
        """Wait some seconds for the first index, and if `patient` for an update that is due."""
        kept = self._background is not None and self._background.ensure()
        if kept and not self._version():
            self._wait_for_another("", time.monotonic() + _FIRST_INDEX_SECONDS)
        index, deadline = self._index(), time.monotonic() + _UPDATE_SECONDS
        while True:
            version = self._version()
            with index.at_one_moment():
                if not (patient and kept and self._is_worth_waiting(version) and index.stale()):
                    return question(index)
            if not self._wait_for_another(version, deadline):
                self._given_up_on, patient = version, False

    def under_way(self, stale: int | None = None) -> str:
        """What is being done to the index, if that matters to an answer with this many stale files."""
        if self._background is None or self._state is None:
            return ""
        if not self._state.has_graph():
            state = "The first index is being built"
        elif self._background.is_building():
            state = "The precise index is being built; until then, calls are linked by name and scope"
        elif stale and self._policy.watch:
            state = "The index is being updated; ask again in a few seconds"
        elif self._policy.watch and (index := getattr(self._own, "index", None)) and index.is_provisional():
            return "Edited files are current; what they imply for inferred edges elsewhere follows shortly."
        else:
            return ""
        doing, problem = self._background.activity()
        return f"Indexing has stopped: {problem}" if problem else state + f" ({doing})" * bool(doing) + "."

    def stale(self) -> int | None:
        with suppress(IndexerError):
            return self._index().stale()
        return None

    def _index(self) -> WarmIndex:
        if self._state is not None and self.graph is None and not self._state.has_graph():
            raise self._no_index(self._state)
        if getattr(self._own, "index", None) is None:
            self._own.index = WarmIndex(self.root, self.graph, self._tree_cache)
        return self._own.index

    def _no_index(self, state: State) -> IndexerError:
        message = f"There is no index in {state.root}."
        if self._background is None:
            return IndexerError("usage", message, "That is no project. Start the server with `--root DIR`.")
        if not os.access(state.folder if state.folder.exists() else state.root, os.W_OK):
            return IndexerError("disk", message, "The folder is read-only. Serve a stored graph with `--graph FILE`.")
        if problem := self._background.activity().problem:
            return IndexerError("config", message, problem)
        return IndexerError("no_index", f"There is no index in {state.root} yet.", "It is being built.")

    def _version(self) -> str:
        with suppress(OSError):
            return glance.identity(self._state.graph.stat()) if self._state else ""
        return ""

    def _is_worth_waiting(self, version: str) -> bool:
        assert self._background
        return self._policy.watch and version != self._given_up_on and not self._background.is_building()

    def _wait_for_another(self, version: str, deadline: float) -> bool:
        assert self._background
        grace = time.monotonic() + 1.5  # a problem that was posted may be one that has just been mended
        while self._version() == version:
            now = time.monotonic()
            if now > deadline or (now > grace and self._background.activity().problem):
                return False
            time.sleep(_POLL_SECONDS)
        return True
