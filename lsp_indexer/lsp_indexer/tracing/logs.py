"""Read what the recorders wrote, in the graph's terms."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import NamedTuple

import msgspec

from lsp_indexer_graph.model import FUNCTIONS, EdgeKind, NodeKind
from lsp_indexer_graph.queries.hops import related
from lsp_indexer_graph.review.cases import Cases
from lsp_indexer_graph.tracing.record import Call, Run
from lsp_indexer_graph.view import Node, View

OUTSIDE = ""  # the span of all that runs in no test


class _Code(NamedTuple):
    file: str
    line: int
    name: str


class _Test(NamedTuple):
    file: str
    name: str
    part: str  # which of its parameters


class _Outcome(StrEnum):
    PASSED = "passed"
    SKIPPED = "skipped"
    FAILED = "failed"


class _Line(msgspec.Struct):
    """A `test` with no outcome is one that was collected."""

    span: str = OUTSIDE
    entered: _Code | None = None
    is_blind: bool = False
    call: tuple[str, int, _Code] | None = None
    test: _Test | None = None
    spans: list[str] = []
    outcome: _Outcome | None = None
    process: str = ""


def _lines(folder: Path) -> Iterator[_Line]:
    decoder = msgspec.json.Decoder(list[_Line])
    for log in sorted(folder.glob("*.log")):
        with log.open("rb") as stream:
            for text in stream:
                with suppress(msgspec.DecodeError):  # a process was killed as it wrote
                    yield from decoder.decode(text)


class Logs:
    def __init__(self, view: View, folder: Path) -> None:
        self._view = view
        self._symbol, self._owner = cache(self._symbol_of), cache(self._owner_of)
        self._spans: dict[str, set[str]] = defaultdict(set)
        self._blind: set[str] = set()
        self._tests: list[_Line] = []
        self.calls: set[Call] = set()
        for line in _lines(folder):
            if line.entered and (node := self._symbol(line.entered)):
                self._spans[line.span].add(node.id)
            elif line.call and (callee := self._called(line.call[2])) and (caller := self._owner(*line.call[:2])):
                self.calls.add(Call.of(view, caller, line.call[1], callee))
            elif line.is_blind:
                self._blind.add(line.span)
            elif line.test:
                self._tests.append(line)

    def _owner_of(self, file: str, line: int) -> Node | None:
        return self._view.owner_at(file, line)

    def _symbol_of(self, code: _Code) -> Node | None:
        """The function that starts on that line, or else the code around it."""
        around = self._view.nodes(
            "file = ? AND name = ? AND ? BETWEEN start_line AND end_line", code.file, code.name, code.line
        )
        named = [node for node in around if node.kind in (*FUNCTIONS, NodeKind.CLASS)]
        return None if code.name == "<module>" else named[-1] if named else self._owner(code.file, code.line)

    def _called(self, code: _Code) -> Node | None:
        """A finalizer runs wherever the collector happens to."""
        node = self._symbol(code)
        return node if node and node.kind in FUNCTIONS and node.name == code.name != "__del__" else None

    @property
    def outside(self) -> set[str]:
        """With what ran in a test that never ended, or that the graph does not have."""
        owned = {span for line in self._tests for span in line.spans}
        return {symbol for span, symbols in self._spans.items() if span not in owned for symbol in symbols}

    def runs(self) -> dict[str, Run]:
        cases = {case for found in Cases(self._view).by_file.values() for case in found}
        lines: dict[str, list[_Line]] = defaultdict(list)
        entered, first, seen = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set), dict[str, set[str]]()
        for line, test in ((line, line.test) for line in self._tests if line.test):
            own = f"{test.file}::{test.name}"
            if case := next((one for one in (own, own.rpartition(".")[0], test.file) if one in cases), None):
                lines[case].append(line)
            symbols = set[str]().union(*(self._spans.get(span, ()) for span in line.spans))
            if case and line.outcome:
                entered[case] |= symbols
                first[case] |= symbols - seen.setdefault(line.process, set())
                seen[line.process] |= symbols
        return {c: Run(frozenset(entered[c]), frozenset(first[c]), self._is_whole(c, lines[c])) for c in entered}

    def _is_whole(self, case: str, lines: list[_Line]) -> bool:
        outcomes, ran = {line.outcome for line in lines}, {line.test for line in lines if line.outcome}
        if (
            _Outcome.FAILED in outcomes
            or _Outcome.PASSED not in outcomes
            or any(line.test not in ran for line in lines)
        ):
            return False
        view, names = self._view, {test.name.rpartition(".")[2] for test in ran if test}
        bases = related(view, case, EdgeKind.EXTENDS, upward=True)
        inherited = (view.node(edge.target) for base in bases for edge in view.out_of(base, EdgeKind.CONTAINS))
        is_all = all(one.name in names or view.find(f"{case}.{one.name}") for one in inherited if one.test)
        return is_all and all(self._blind.isdisjoint(line.spans) for line in lines)
