"""An `Index` that keeps its cache open, and what it has read, for as long as the graph is the same."""

from __future__ import annotations

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from lsp_indexer_graph import glance
from lsp_indexer_graph.drift import Drift, stale_count
from lsp_indexer_graph.view import View

from ..api.index import Index
from ..project import freshness
from ..project.discovery import Tree
from ..project.state import StrPath
from .tree_cache import TreeCache, TreeState


class _Compared(NamedTuple):
    view: View
    seen: TreeState
    places: list[str]
    drift: Drift


class WarmIndex(Index):
    """For one thread only."""

    def __init__(self, root: StrPath | None, graph: StrPath | None, tree_cache: TreeCache | None) -> None:
        super().__init__(root, graph=graph)
        self._tree_cache = tree_cache
        self._held: TreeState | None = None
        self._open: tuple[str, View] | None = None
        self._compared: _Compared | None = None

    def stale(self) -> int | None:
        return self._ask(lambda _, drift: stale_count(drift))

    @contextmanager
    def at_one_moment(self) -> Iterator[None]:
        """Look at the files once, for all that is asked within."""
        self._held = self._tree_cache.look() if self._tree_cache else None
        try:
            yield
        finally:
            self._held = None

    def is_provisional(self) -> bool:
        try:
            with self._view(rebuild=False) as view:
                return "provisional" in view.meta
        except (OSError, sqlite3.Error):
            return False

    @contextmanager
    def _view(self, *, rebuild: bool) -> Iterator[View]:
        identity = glance.identity(self._storage.path.stat())
        if self._open is None or self._open[0] != identity or rebuild:
            if self._open is not None:
                self._open[1].close()
                self._open = None
            self._open = identity, self._storage.view(rebuild=rebuild)
            self._open[1].is_kept = True
        yield self._open[1]

    def _drift(self, view: View) -> Drift | None:
        if self._tree_cache is None:
            return None
        seen = self._held or self._tree_cache.look()
        places = self._tree_cache.changed_places(seen.tree, view)
        known = self._compared
        if known is None or known.view is not view or known.seen is not seen or known.places != places:
            known = self._compared = _Compared(view, seen, places, freshness.drift(*seen, view.inputs(), places))
        return known.drift

    def _tree(self) -> Tree:
        return (self._held or self._tree_cache.look()).tree if self._tree_cache else super()._tree()
