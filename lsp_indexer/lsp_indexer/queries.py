"""Ask a stored index. Each answer says how far it can be trusted."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from lsp_indexer_graph.queries import calls, coverage, impact
from lsp_indexer_graph.reports import Answer, Callees, Callers, CallPath, CoverageReport, Impact, Refs, Status

from .exploring.api import Exploring
from .opened import LIMIT
from .remedies import remedy

if TYPE_CHECKING:
    import networkx

    from lsp_indexer_graph.changes.reports import Risk, Tests


class Index(Exploring):
    """A project's index, or with `graph` any stored graph. Every call sees the newest version of it.

    A `symbol` is an id, a qualified name, a bare name, `file:line` or a file's path. `limit` caps each list,
    and 0 lifts the cap. A graph is compared with the source only if `root` is given too.
    """

    def callers(self, symbol: str, *, limit: int = LIMIT) -> Answer[Callers]:
        return self._ask(lambda view, drift: calls.callers(view, drift, self._node(view, symbol), limit))

    def callees(self, symbol: str, *, limit: int = LIMIT) -> Answer[Callees]:
        return self._ask(lambda view, drift: calls.callees(view, drift, self._node(view, symbol), limit))

    def refs(self, symbol: str, *, limit: int = LIMIT) -> Answer[Refs]:
        """Every use: calls, uses as a value or a type, imports, subclasses and overrides."""
        return self._ask(lambda view, drift: calls.refs(view, drift, self._node(view, symbol), limit))

    def impact(self, symbol: str, *, depth: int = 0, limit: int = LIMIT) -> Answer[Impact]:
        """What depends on a symbol or a file, transitively. A `depth` of 0 has no limit."""
        return self._ask(
            lambda v, drift: impact.impact(v, drift, self._node(v, symbol), depth, limit, partial(self._notes, v))
        )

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

        return self._ask(lambda view, drift: tests_of(view, drift, self._nodes(view, symbols), limit))

    def risk(self, symbol: str, *, limit: int = LIMIT) -> Answer[Risk]:
        from lsp_indexer_graph.changes.review import risk_of

        return self._ask(lambda view, drift: risk_of(view, drift, self._node(view, symbol), limit))

    def to_networkx(self) -> networkx.MultiDiGraph:
        from lsp_indexer_graph.networkx_view import to_networkx

        return to_networkx(self._storage.load())
