"""Open a stored index, and put questions to its newest version."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Callable, Iterable
from contextlib import AbstractContextManager, closing
from pathlib import Path
from typing import TypeVar, cast

from lsp_indexer_graph.drift import Drift
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.queries.hops import Recorded, unrecorded
from lsp_indexer_graph.queries.lookup import resolve
from lsp_indexer_graph.reports import Answer, Note
from lsp_indexer_graph.tracing.calls import Lacking
from lsp_indexer_graph.view import Node, View

from ..explore.quoting import Lines, quoted
from ..project import freshness, settings
from ..project.discovery import Tree, find_root
from ..project.state import State, StrPath, stored
from ..project.unindexed import drift_of

LIMIT = 100
T = TypeVar("T")


class OpenedIndex:
    def __init__(self, root: StrPath | None = None, *, graph: StrPath | None = None) -> None:
        self._state = None if graph is not None and root is None else State(find_root(root))
        if graph is not None:
            self._storage = stored(graph)
        else:
            assert self._state
            self._state.require_graph()
            self._storage = self._state.storage

    def _node(self, view: View, symbol: str) -> Node:
        return resolve(view, self._rooted(view, symbol))

    def _rooted(self, view: View, text: str) -> str:
        """A path may also be absolute, or start from the current folder."""
        text = text.encode("utf-8", "replace").decode()
        if self._state is None or not text or view.find(text):
            return text
        for head in dict.fromkeys((text, text.partition("::")[0], text.rpartition(":")[0])):
            named = ("/" in head or "." in head) and "\0" not in head and os.path.exists(head)
            if named and not view.find(head) and (full := Path(head).resolve()).is_relative_to(self._state.root):
                return full.relative_to(self._state.root).as_posix() + text[len(head) :]
        return text

    def _ask(self, question: Callable[[View, Drift | None], T]) -> T:
        try:
            try:
                with self._view(rebuild=False) as view:
                    return self._answer(question, view)
            except sqlite3.DatabaseError:  # the cache is damaged further in
                with self._view(rebuild=True) as view:
                    return self._answer(question, view)
        except OSError as error:
            message = f"Cannot read {error.filename or self._storage.path}: {error.strerror}."
            raise IndexerError("disk", message, "Check that it exists and is readable.") from None

    def _answer(self, question: Callable[[View, Drift | None], T], view: View) -> T:
        found = question(view, drift := self._drift(view))
        lines = self._lines(view, drift)
        return cast(T, quoted(found, lines)) if lines and isinstance(found, Answer) else found

    def _lines(self, view: View, drift: Drift | None) -> Lines | None:
        return self._state and Lines.on_disk(self._state.root, view, drift)

    def _view(self, *, rebuild: bool) -> AbstractContextManager[View]:
        return closing(self._storage.view(rebuild=rebuild))

    def _drift(self, view: View) -> Drift | None:
        if self._state is None:
            return None
        return drift_of(self._tree(), freshness.Hashes(self._state.hashes), view)

    def _tree(self) -> Tree:
        if self._state is None:
            raise IndexerError("usage", "That needs the source, and a stored graph has none.", "Give --root as well.")
        return Tree(self._state.root, settings.load(self._state.root))

    def _nodes(self, view: View, symbols: Iterable[str]) -> list[Node]:
        return [self._node(view, symbol) for symbol in symbols]

    def _recorded(self, view: View) -> Recorded:
        return Lacking(view, self._state.record.calls()) if self._state and self._state.record.exists() else unrecorded

    def _notes(self, view: View, ids: Iterable[str] | None) -> list[Note]:
        from ..explore.notes import Notebook

        return Notebook(self._state).about(view, ids)
