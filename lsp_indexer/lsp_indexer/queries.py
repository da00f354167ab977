"""Ask a stored index. Each answer says how far it can be trusted."""

from __future__ import annotations

import hashlib
import json
import os
import sqlite3
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from lsp_indexer_graph.drift import Drift
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.queries import calls, coverage, impact
from lsp_indexer_graph.queries.lookup import resolve
from lsp_indexer_graph.reports import Answer, Callees, Callers, CallPath, CoverageReport, Impact, Refs, Status
from lsp_indexer_graph.storage import Storage
from lsp_indexer_graph.view import Node, View

from . import freshness, settings
from .discovery import Tree, find_root
from .remedies import remedy
from .state import State

if TYPE_CHECKING:
    import networkx

    from lsp_indexer_graph.changes.reports import Risk, Tests

LIMIT = 100
T = TypeVar("T")
StrPath = str | os.PathLike[str]


def stored(graph: StrPath) -> Storage:
    """Any graph file, with its cache in the user's cache folder."""
    from lsp_indexer_servers.places import cache_dir

    path = Path(graph).resolve()
    if not path.is_file():
        raise IndexerError("no_index", f"There is no graph at {os.fspath(graph)}.", "Name a graph.graphml file.")
    return Storage(path, cache_dir() / "graphs" / f"{hashlib.sha256(os.fsencode(path)).hexdigest()[:24]}.sqlite")


class Index:
    """A project's index, or with `graph` any stored graph. Every call sees the newest version of it.

    A `symbol` is an id, a qualified name, a bare name, `file:line` or a file's path. `limit` caps each list,
    and 0 lifts the cap. A graph is compared with the source only if `root` is given too.
    """

    def __init__(self, root: StrPath | None = None, *, graph: StrPath | None = None) -> None:
        self._state = None if graph is not None and root is None else State(find_root(root))
        if graph is not None:
            self._storage = stored(graph)
        else:
            assert self._state
            self._state.require_graph()
            self._storage = self._state.storage

    def callers(self, symbol: str, *, limit: int = LIMIT) -> Answer[Callers]:
        return self._ask(lambda view, drift: calls.callers(view, drift, self._node(view, symbol), limit))

    def callees(self, symbol: str, *, limit: int = LIMIT) -> Answer[Callees]:
        return self._ask(lambda view, drift: calls.callees(view, drift, self._node(view, symbol), limit))

    def refs(self, symbol: str, *, limit: int = LIMIT) -> Answer[Refs]:
        """Every use: calls, uses as a value or a type, imports, subclasses and overrides."""
        return self._ask(lambda view, drift: calls.refs(view, drift, self._node(view, symbol), limit))

    def impact(self, symbol: str, *, depth: int = 0, limit: int = LIMIT) -> Answer[Impact]:
        """What depends on a symbol or a file, transitively. A `depth` of 0 has no limit."""
        return self._ask(lambda view, drift: impact.impact(view, drift, self._node(view, symbol), depth, limit))

    def path(self, source: str, target: str, *, limit: int = LIMIT) -> Answer[CallPath]:
        """The shortest chain by which `source` reaches `target`."""
        return self._ask(lambda v, drift: impact.path(v, drift, self._node(v, source), self._node(v, target), limit))

    def coverage(self, path: str = "", *, limit: int = LIMIT) -> Answer[CoverageReport]:
        return self._ask(lambda view, drift: coverage.coverage(view, drift, self._rooted(view, path), remedy, limit))

    def status(self, *, limit: int = LIMIT) -> Answer[Status]:
        return self._ask(lambda view, drift: coverage.status(view, drift, remedy, limit))

    def tests(self, *symbols: str, limit: int = 0) -> Answer[Tests]:
        """The tests that must run after a change to these symbols or files, and the likely few."""
        from lsp_indexer_graph.changes.review import tests_of

        return self._ask(lambda view, drift: tests_of(view, drift, [self._node(view, s) for s in symbols], limit))

    def risk(self, symbol: str, *, limit: int = LIMIT) -> Answer[Risk]:
        from lsp_indexer_graph.changes.review import risk_of

        return self._ask(lambda view, drift: risk_of(view, drift, self._node(view, symbol), limit))

    def to_networkx(self) -> networkx.MultiDiGraph:
        from lsp_indexer_graph.networkx_view import to_networkx

        return to_networkx(self._storage.load())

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
                with closing(self._storage.view()) as view:
                    return question(view, self._drift(view))
            except sqlite3.DatabaseError:  # the cache is damaged further in
                with closing(self._storage.view(rebuild=True)) as view:
                    return question(view, self._drift(view))
        except OSError as error:
            message = f"Cannot read {error.filename or self._storage.path}: {error.strerror}."
            raise IndexerError("disk", message, "Check that it exists and is readable.") from None

    def _drift(self, view: View) -> Drift | None:
        if self._state is None:
            return None
        tree = Tree(self._state.root, settings.load(self._state.root))
        indexed = view.hashes() | json.loads(view.meta.get("manifests") or "{}")
        return freshness.drift(tree, freshness.Hashes(self._state.hashes).of(tree), indexed)
