"""Ask a stored index. Each answer says how far it can be trusted."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Annotated, Unpack

from lsp_indexer_graph.model import EntryKind
from lsp_indexer_graph.planning.reports import Action, Plan
from lsp_indexer_graph.queries import calls, coverage, entries, impact
from lsp_indexer_graph.queries.lookup import matches
from lsp_indexer_graph.queries.sifting import Sieve
from lsp_indexer_graph.reports import Answer, Callees, Callers, CallPath, CoverageReport, Entries, Impact, Refs, Status
from lsp_indexer_graph.review.reports import Risk, Tests, Violations
from lsp_indexer_graph.tracing.calls import Audit, audit
from lsp_indexer_graph.view import Node, View

from ..project import settings
from .explore import Exploring
from .notes import Annotating
from .opened import LIMIT
from .parameters import Among, Depth, Limit, Symbol, Target
from .registry import Lane, Needs, Param, Profile, Tool, Topic, query
from .remedies import remedy
from .text import calls as text
from .text import planned, review, summary

if TYPE_CHECKING:
    import networkx

Kind = Annotated[str, Param("Only this kind of entry point.", "KIND", choices=tuple(k.value for k in EntryKind if k))]


class Index(Exploring, Annotating):
    """A project's index, or with `graph` any stored graph. Every call sees the newest version of it.

    A `symbol` is an id, a qualified name, a bare name, `file:line` or a file's path. `limit` caps each list,
    and 0 lifts the cap. A graph is compared with the source only if `root` is given too.
    """

    def _sieve(self, view: View, among: Among) -> Sieve:
        path = self._filters(view, {"path": among.get("path", "")}).path if among.get("path") else ""
        return Sieve(**among)._replace(path=path).checked()

    @query(
        Topic.REVIEW,
        planned.plan,
        Tool(
            "Before you rename, change a signature or delete: every line to edit, in one call. Read `check` by eye. "
            "Delete only if `safe`.",
            Profile.DEFAULT,
            Needs.SOURCE,
            Lane.SEARCH,
        ),
    )
    def plan(
        self,
        action: Annotated[
            str, Param("What you will do.", "rename|signature|delete", choices=tuple(a.value for a in Action))
        ],
        symbol: Symbol,
        *,
        limit: Limit = 0,
    ) -> Answer[Plan]:
        """The places to edit, to rename a symbol, change its signature or delete it. Nothing is edited."""
        from ..explore.planning import plan

        def named(view: View) -> Node:
            """Overloads, and a property's two sides, are one symbol here."""
            found = matches(view, self._rooted(view, symbol))
            return found[0] if len({(one.file, one.qualname) for one in found}) == 1 else self._node(view, symbol)

        return self._ask(lambda view, drift: plan(self._tree(), view, drift, action, named(view), limit))

    @query(
        Topic.CALLS,
        text.callers,
        Tool(
            "Who calls a symbol, with each line. Unless `complete`, more may hide in `gaps`: never conclude that "
            "there are none.",
            Profile.DEFAULT,
        ),
    )
    def callers(self, symbol: Symbol, *, limit: Limit = LIMIT, **among: Unpack[Among]) -> Answer[Callers]:
        """Who calls a symbol, directly or through dispatch."""
        return self._ask(
            lambda view, drift: calls.callers(
                view, drift, self._node(view, symbol), limit, self._recorded(view), self._sieve(view, among)
            )
        )

    @query(
        Topic.CALLS,
        text.callees,
        Tool(
            "What a symbol calls. Unless `complete`, `gaps` lists calls whose target is unknown.",
            Profile.DEFAULT,
        ),
    )
    def callees(self, symbol: Symbol, *, limit: Limit = LIMIT) -> Answer[Callees]:
        """What a symbol calls."""
        return self._ask(lambda view, drift: calls.callees(view, drift, self._node(view, symbol), limit))

    @query(
        Topic.CALLS,
        text.refs,
        Tool(
            "Every use of a symbol: calls, values, types, imports, subclasses, reads and writes. Check `complete`.",
            Profile.DEFAULT,
        ),
    )
    def refs(self, symbol: Symbol, *, limit: Limit = LIMIT, **among: Unpack[Among]) -> Answer[Refs]:
        """Every use of a symbol: calls, uses as a value or type, imports, subclasses, overrides, reads and writes."""
        return self._ask(
            lambda view, drift: calls.refs(view, drift, self._node(view, symbol), limit, self._sieve(view, among))
        )

    @query(
        Topic.CALLS,
        text.impact,
        Tool(
            "All that depends on a symbol or file, nearest first, with tests. Unless `complete`, a lower bound.",
            Profile.DEFAULT,
        ),
    )
    def impact(
        self, symbol: Target, *, depth: Depth = 0, limit: Limit = LIMIT, **among: Unpack[Among]
    ) -> Answer[Impact]:
        """Everything that depends on a symbol or a file, and the tests among it."""
        return self._ask(
            lambda v, drift: impact.impact(
                v,
                drift,
                self._node(v, symbol),
                depth,
                limit,
                partial(self._notes, v),
                self._recorded(v),
                self._sieve(v, among),
            )
        )

    @query(
        Topic.CALLS,
        text.path,
        Tool(
            "How one symbol reaches another: the shortest chain of calls. `found` false proves nothing unless "
            "`complete`."
        ),
    )
    def path(
        self,
        source: Annotated[str, Param("Where the chain starts: an id, a name or file:line.", "FROM")],
        target: Annotated[str, Param("Where it ends.", "TO")],
        *,
        limit: Limit = LIMIT,
    ) -> Answer[CallPath]:
        """The shortest chain of calls from one symbol to another."""
        return self._ask(lambda v, drift: impact.path(v, drift, self._node(v, source), self._node(v, target), limit))

    @query(
        Topic.ORIENT,
        text.entries,
        Tool(
            "The routes, commands, tasks and other entry points, each with its `handler`. A route's `name` is a symbol."
        ),
    )
    def entries(self, *, kind: Kind = "", limit: Limit = LIMIT) -> Answer[Entries]:
        """The routes, commands, tasks and other ways into the program."""
        return self._ask(lambda view, drift: entries.entries(view, drift, kind, limit))

    @query(
        Topic.STATE,
        summary.coverage,
        Tool("When you need to know which files are not precise, and why. Check each file's `coverage` and `reason`."),
        shows_gaps=False,
    )
    def coverage(
        self, path: Annotated[str, Param("Only this folder or file.", "PATH")] = "", *, limit: Limit = LIMIT
    ) -> Answer[CoverageReport]:
        """How many call sites are accounted for, by language, folder and file, and what changed on disk."""
        return self._ask(lambda view, drift: coverage.coverage(view, drift, self._rooted(view, path), remedy, limit))

    @query(
        Topic.STATE,
        summary.status,
        Tool(
            "When answers are incomplete or stale: how much is indexed, what is under way, and the `causes`.",
            Profile.DEFAULT,
            lane=Lane.STATUS,
        ),
        shows_gaps=False,
    )
    def status(self, *, limit: Limit = LIMIT) -> Answer[Status]:
        """The index's mode, size and coverage, and whether it is current."""
        environments = self._state.environments.chosen() if self._state else []
        return self._ask(lambda view, drift: coverage.status(view, drift, remedy, environments, limit))

    def check(self, *, limit: int = 0) -> Answer[Violations]:
        """Every chain of calls that the project's rules forbid."""
        from lsp_indexer_graph.review.rules import check

        rules = settings.rules_of(self._tree().root)
        return self._ask(lambda view, drift: check(view, drift, rules, limit, None))

    def tests(self, *symbols: str, limit: int = 0) -> Answer[Tests]:
        """The tests that must run after a change to these symbols or files, and the likely few."""
        from lsp_indexer_graph.review.analysis import tests_of

        record = self._state and self._state.record
        return self._ask(lambda view, drift: tests_of(view, drift, self._nodes(view, symbols), limit, record))

    @query(
        Topic.STATE,
        summary.audit,
        Tool(
            "After `lsp-indexer trace`: the calls that really ran and that a complete `callers` answer lacked. "
            "Check `contradictions`.",
            needs=Needs.SOURCE,
        ),
    )
    def audit(self, *, limit: Limit = LIMIT) -> Answer[Audit]:
        """The recorded calls that a complete answer lacks."""
        recorded = self._state.record.calls() if self._state and self._state.record.exists() else []
        return self._ask(lambda view, drift: audit(view, drift, recorded, limit))

    @query(
        Topic.REVIEW,
        review.risk,
        Tool("Before changing a symbol or file: how risky that is, by factor. Check `risk_unknown_because`."),
    )
    def risk(self, symbol: Target, *, limit: Limit = LIMIT) -> Answer[Risk]:
        """How risky it is to change a symbol or a file."""
        from lsp_indexer_graph.review.analysis import risk_of

        return self._ask(lambda view, drift: risk_of(view, drift, self._node(view, symbol), limit))

    def to_networkx(self) -> networkx.MultiDiGraph:
        from lsp_indexer_graph.networkx_view import to_networkx

        return to_networkx(self._storage.load())
