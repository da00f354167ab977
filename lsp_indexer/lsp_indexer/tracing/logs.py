"""Read what the recorders wrote, in the graph's terms."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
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

from .python_recorder import IMPORT, OUTSIDE


class _Code(NamedTuple):
    file: str
    line: int
    name: str


class _Script(NamedTuple):
    file: str
    lines: list[int] | None  # on which the functions that ran start and end; None for all of them


class _Test(NamedTuple):
    file: str
    name: str  # empty for all the file's tests
    part: str  # which of its parameters


class _Outcome(StrEnum):
    PASSED = "passed"
    SKIPPED = "skipped"
    FAILED = "failed"


class _Line(msgspec.Struct):
    """A `test` with no outcome is one that was collected."""

    span: str = OUTSIDE
    entered: _Code | None = None
    script: _Script | None = None
    is_blind: bool = False
    call: tuple[str, int, _Code] | None = None
    test: _Test | None = None
    spans: list[str] = []
    outcome: _Outcome | None = None
    process: str = ""  # empty where no other test shares its modules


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
        self._functions = cache(self._functions_in)
        self._blind: set[str] = set()
        self._of_scripts: set[str] = set()
        self._tests: list[_Line] = []
        self._by_file = Cases(view).by_file
        self._cases = {case for found in self._by_file.values() for case in found}
        self.calls: set[Call] = set()
        for line in _lines(folder):
            if line.entered and (node := self._symbol(line.entered)):
                self._spans[line.span].add(node.id)
            elif line.script:
                self._spans[line.span].update(self._around(line.script))
                self._of_scripts.add(line.span)
            elif line.call and (callee := self._called(line.call[2])) and (caller := self._owner(*line.call[:2])):
                self.calls.add(Call.of(view, caller, line.call[1], callee))
            elif line.is_blind:
                self._blind.add(line.span)
            elif line.test:
                line.spans += [f"{IMPORT}{line.test.file}"] * self._stands_alone(line.test.file)
                self._tests.append(line)

    def _stands_alone(self, file: str) -> bool:
        """What a test file makes as it loads is for its own tests, unless another file imports it."""
        return file in self._by_file and not self._view.into(file, EdgeKind.IMPORTS)

    def _functions_in(self, file: str) -> list[Node]:
        return self._view.nodes("file = ? AND kind IN ('function', 'method')", file)

    def _around(self, script: _Script) -> Iterator[str]:
        yield script.file
        lines = sorted(script.lines or ())
        for node in self._functions(script.file):
            if script.lines is None or bisect_left(lines, node.start_line) < bisect_right(lines, node.end_line):
                yield node.id

    def _owner_of(self, file: str, line: int) -> Node | None:
        return self._view.owner_at(file, line)

    def _symbol_of(self, code: _Code) -> Node | None:
        """The function that starts on that line, or else the code around it."""
        around = self._view.nodes(
            "file = ? AND name = ? AND ? BETWEEN start_line AND end_line", code.file, code.name, code.line
        )
        named = [node for node in around if node.kind in (*FUNCTIONS, NodeKind.CLASS)]
        if code.name == "<module>":
            return self._view.find(code.file)
        return named[-1] if named else self._owner(code.file, code.line)

    def _called(self, code: _Code) -> Node | None:
        """A finalizer runs wherever the collector happens to."""
        node = self._symbol(code)
        return node if node and node.kind in FUNCTIONS and node.name == code.name != "__del__" else None

    @property
    def outside(self) -> set[str]:
        """With what ran in a test that never ended, or that the graph does not have, and may have left something."""
        known = (line for line in self._tests if line.test and self._case_of(line.test))
        owned = {span for line in known for span in line.spans} | (self._of_scripts - {OUTSIDE})
        return {symbol for span, symbols in self._spans.items() if span not in owned for symbol in symbols}

    def _case_of(self, test: _Test) -> str | None:
        if not test.name:
            return test.file if test.file in self._by_file else None
        own = f"{test.file}::{test.name}"
        return next((case for case in (own, own.rpartition(".")[0], test.file) if case in self._cases), None)

    def runs(self) -> dict[str, Run]:
        by_file = self._by_file
        lines: dict[str, list[_Line]] = defaultdict(list)
        entered, first, seen = defaultdict[str, set[str]](set), defaultdict[str, set[str]](set), dict[str, set[str]]()
        for line, test in ((line, line.test) for line in self._tests if line.test):
            if not (key := self._case_of(test)):
                continue
            lines[key].append(line)
            if line.outcome:
                entered[key] |= (symbols := set[str]().union(*(self._spans.get(span, ()) for span in line.spans)))
                if line.process:
                    first[key] |= symbols - seen.setdefault(line.process, set())
                    seen[line.process] |= symbols
        runs: dict[str, Run] = {}
        for key, symbols in entered.items():
            run = Run(frozenset(symbols), frozenset(first[key]), self._is_whole(key, lines[key]))
            for case in by_file.get(key, [key]):  # of a file's tests, those that were skipped were not entered
                runs[case] = run if case == key or case in symbols else run._replace(is_trusted=False)
        return runs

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
