"""The shapes of the answers about changes. Fields are only ever added."""

from __future__ import annotations

from typing import Literal, NotRequired, TypedDict

from ..reports import Entries, GateResult, Note, Reached, SymbolRef

Level = Literal["low", "medium", "high", "unknown"]


class ChangedSymbol(SymbolRef):
    change: Literal["added", "modified", "removed", "moved"]
    public: bool
    moved_from: NotRequired[str]
    old_signature: NotRequired[str]  # both are given when the signature changed
    signature: NotRequired[str]


class CallChange(TypedDict):
    source: str
    target: str
    lines: list[int]


class BrokenCaller(SymbolRef):
    """Code that still uses a symbol which is gone, or a caller or an override left untouched by a new signature."""

    target: str
    cause: Literal["removed", "signature", "override"]
    lines: list[int]
    compatible: bool  # the signature only gained optional parameters


class Diff(TypedDict):
    base: str
    changed: list[ChangedSymbol]
    changed_total: int
    calls_added: list[CallChange]
    calls_added_total: int
    calls_removed: list[CallChange]
    calls_removed_total: int
    broken_callers: list[BrokenCaller]
    broken_callers_total: int


class Chained(Reached):
    chain: list[str]  # ids, from this symbol to the changed one


class SelectedTest(SymbolRef):
    why: str


class Command(TypedDict):
    runner: str
    command: str  # for a POSIX shell in the root
    folder: str
    argv: list[str]  # to run in `folder` with no shell


class Tests(TypedDict):
    tests: list[SelectedTest]
    tests_total: int
    likely: list[Chained]
    likely_total: int
    whole_suite: bool
    share: float  # of the suite's test cases
    widened: list[str]
    commands: list[Command]
    likely_commands: list[Command]


class Factor(TypedDict):
    name: str
    points: int
    most: int
    detail: str


class Scored(TypedDict):
    risk: Level
    risk_score: int
    risk_factors: list[Factor]
    risk_unknown_because: list[str]


class Risk(Scored):
    symbol: SymbolRef


class Review(Entries, Diff, Tests, Scored):
    affected: list[Chained]
    affected_total: int
    untested: list[SymbolRef]
    untested_total: int
    coverage: float
    base_coverage: float | None
    gates: list[GateResult]
    notes: list[Note]
