"""Reviews, diffs and the tests for a change."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Answer
from lsp_indexer_graph.review import analysis
from lsp_indexer_graph.review.analysis import Gates
from lsp_indexer_graph.review.reports import Diff, Review, Tests, Violations
from lsp_indexer_graph.review.risk import LEVELS
from lsp_indexer_graph.review.sides import Sides

from ..explore.notes import Notebook
from ..explore.quoting import Lines
from ..exports.writing import spare_the_index, write
from ..progress import Progress
from ..project import settings
from ..project.discovery import find_root
from ..project.state import State, StrPath, stored
from ..review.sides import sides_of, source_of
from . import indexing
from .index import Index
from .parameters import TARGET, Depth, Limit
from .registry import Lane, Needs, Param, Profile, Tool, Topic, query
from .text import review as text

_BASE = Param("Compare with where HEAD parted from this git ref. Default: HEAD.", "REF")
_SINCE = Param("Compare with this git ref. Default: HEAD.", "REF", ("--since", "--base"))
_BASE_GRAPH = Param("The base side as a stored graph.", "FILE", in_tool=None, is_path=True)
_HTML = Param("Also write the review as a page, with the graph.", "FILE", in_tool=None, is_path=True)


def _gate(when: str, metavar: str = "") -> Param:
    return Param(f"Exit 6 {when}.", metavar, in_tool=None)


@dataclass(frozen=True)
class Change:
    """The working tree against HEAD; or the staging area; or either against where HEAD parted from `base`.

    With `base_graph` and `graph` it is the difference between two stored graphs, and needs no git or source.
    With `update`, the index is refreshed first. A `limit` of 0 lists everything.
    """

    root: StrPath | None = None
    base: Annotated[str | None, _BASE] = field(default=None, kw_only=True)
    staged: Annotated[bool, Param("Take what is staged, not the working tree.")] = field(default=False, kw_only=True)
    base_graph: Annotated[StrPath | None, _BASE_GRAPH] = field(default=None, kw_only=True)
    graph: StrPath | None = field(default=None, kw_only=True)
    update: Annotated[bool, Param("Bring the index up to date first.", in_tool=None)] = field(
        default=False, kw_only=True
    )
    progress: Progress = field(default_factory=Progress, kw_only=True)

    @query(
        Topic.REVIEW,
        text.diff,
        Tool(
            "When only the structure of a change matters: symbols, signatures and calls. Check `broken_callers`.",
            needs=Needs.CHECKOUT,
            lane=Lane.CHANGE,
        ),
        described={"base": _SINCE},
    )
    def diff(self, *, limit: Limit = 0) -> Answer[Diff]:
        """The symbols, signatures and calls that changed, and the callers left behind.

        Here `base` is taken as it is, with no merge base.
        """
        with self._sides(merge_base=False) as sides:
            return analysis.diff(sides, limit)

    def check(self, *, limit: int = 0) -> Answer[Violations]:
        """The violations of the project's rules on calls that the change brings."""
        from lsp_indexer_graph.review.rules import check

        rules = settings.rules_of(find_root(self.root))
        with self._sides() as sides:
            return check(sides.head, None, rules, limit, sides)

    def tests(self, *, limit: int = 0) -> Answer[Tests]:
        with self._sides() as sides:
            return analysis.tests_of_change(sides, limit)

    @query(
        Topic.REVIEW,
        text.review,
        Tool(
            "After editing, or to review a branch: the changed symbols, what they affect, risk, and commands that run "
            "the right tests. Check `broken_callers`, `untested` and `complete`.",
            Profile.DEFAULT,
            needs=Needs.CHECKOUT,
            lane=Lane.CHANGE,
        ),
        aliases=["diff-impact"],
    )
    def review(
        self,
        *,
        depth: Depth = 0,
        limit: Limit = 0,
        fail_on_untested: Annotated[bool, _gate("if no test reaches a changed function")] = False,
        fail_on_risk: Annotated[str | None, _gate("at low, medium or high risk, or above", "LEVEL")] = None,
        fail_on_broken_callers: Annotated[bool, _gate("if a caller is left behind")] = False,
        fail_on_possibly_broken: Annotated[bool, _gate("if a caller is left behind, or may be")] = False,
        fail_on_coverage_drop: Annotated[bool, _gate("if coverage fell")] = False,
        html: Annotated[StrPath | None, _HTML] = None,
    ) -> Answer[Review]:
        """What a change can break, what to run, and how sure that is.

        The verdict of each gate that is asked for is in `result["gates"]`.
        """
        if fail_on_risk is not None and fail_on_risk not in LEVELS:
            raise IndexerError("usage", f"There is no risk level {fail_on_risk!r}.", "Use low, medium or high.")
        spare_the_index(html)
        gates = Gates(
            fail_on_untested, fail_on_risk, fail_on_broken_callers, fail_on_coverage_drop, fail_on_possibly_broken
        )
        with self._sides() as sides:
            answer = analysis.review(sides, gates, depth, limit)
            if self.base_graph is None or self.graph is None or self.root is not None:
                ids = [entry["id"] for entry in (*answer.result["changed"], *answer.result["affected"])]
                answer.result["notes"] = Notebook(State(find_root(self.root))).about(sides.head, ids)
            if html is not None:
                from lsp_indexer_graph.exports.page import render_page
                from lsp_indexer_graph.exports.part import Part

                lines = Lines(lambda path: sides.source(path) or "")
                write(html, render_page(Part(sides.head), lines.quote, answer))
        return answer

    @contextmanager
    def _sides(self, *, merge_base: bool = True) -> Iterator[Sides]:
        if self.base_graph is not None and (self.base or self.staged):
            raise IndexerError(
                "usage", "--base-graph is the base, so no commit can be.", "Leave out --base and --staged."
            )
        if self.base_graph is not None and self.graph is not None:
            with closing(stored(self.base_graph).view()) as base, closing(stored(self.graph).view()) as head:
                excuses = () if self.root is None else settings.load(find_root(self.root)).waivers
                yield Sides(base, head, Path(self.base_graph).name, excuses=excuses)
            return
        state = State(find_root(self.root))
        state = state.writable() if self.update else state
        if self.base_graph is not None:
            if self.update:
                indexing.update(state.root, progress=self.progress)
            stale, excuses = Index(state.root).status().stale, settings.load(state.root).waivers
            with closing(stored(self.base_graph).view()) as base, closing(state.storage.view()) as head:
                yield Sides(
                    base, head, Path(self.base_graph).name, stale, source=source_of(head, state.root), excuses=excuses
                )
            return
        graph = None if self.graph is None else stored(self.graph)
        with sides_of(
            state, self.base, self.progress, staged=self.staged, merge_base=merge_base, update=self.update, graph=graph
        ) as sides:
            yield sides


@query(
    Topic.REVIEW,
    text.tests,
    Tool(
        "Which tests to run for `symbol`, or without it for the current change. `commands` are safe; `likely` is only "
        "the nearest few. Check `whole_suite`.",
        lane=Lane.CHANGE,
    ),
)
def tests(
    index: Index, change: Change | None, *symbols: Annotated[str, TARGET._replace(may_be_none=True)], limit: Limit = 0
) -> Answer[Tests]:
    """The tests that must run for symbols, files or the current change, the likely few, and the commands for both."""
    if not symbols:
        if change is None:
            raise IndexerError("usage", "A stored graph has no current change.", "Name a symbol or a file.")
        return change.tests(limit=limit)
    if change and (change.base or change.staged or change.base_graph):
        raise IndexerError("usage", "Both a symbol and a change were named.", "Give one of them.")
    if change and change.update:
        indexing.update(change.root, progress=change.progress)
    return index.tests(*symbols, limit=limit)


@query(
    Topic.REVIEW,
    text.violations,
    Tool(
        "Whether any chain of calls breaks the project's `rules`. Check `violations` and `complete`.",
        needs=Needs.SOURCE,
        lane=Lane.CHANGE,
    ),
    described={"base": _BASE._replace(help="Report only what is new since HEAD parted from this git ref.")},
)
def check(index: Index, change: Change | None, *, limit: Limit = 0) -> Answer[Violations]:
    """Chains of calls that the project's rules forbid."""
    if change and (change.base or change.staged or change.base_graph):
        return change.check(limit=limit)
    if change and change.update:
        indexing.update(change.root, progress=change.progress)
    return index.check(limit=limit)
