"""The shapes of the answers about changes. Fields are only ever added."""

from __future__ import annotations

from typing import Literal, NotRequired, TypedDict

from ..reports import Entries, GateResult, Note, Reached, Step, SymbolRef

Level = Literal["low", "medium", "high", "unknown"]


class ChangedSymbol(SymbolRef):
    change: Literal["added", "modified", "removed", "moved"]
    public: bool
    moved_from: NotRequired[str]
    old_signature: NotRequired[str]  # both are given when the signature changed
    signature: NotRequired[str]
    inert: NotRequired[bool]  # only its comments, its layout or types that nothing reads at run time changed


class CallChange(TypedDict):
    source: str
    target: str
    lines: list[int]


class BrokenCaller(SymbolRef):
    """Code whose use of a symbol does not work after the change, or may not."""

    target: str
    cause: Literal["removed", "signature", "override"]
    lines: list[int]
    compatible: bool  # always false: a use that still works is not listed
    why: str
    texts: list[str]  # of `lines`, where there is source


class Waived(BrokenCaller):
    reason: str


class SpareWaiver(TypedDict):
    """It matches nothing that this change breaks."""

    file: str
    line: int | None
    reason: str


class Judged(TypedDict):
    broken_callers: list[BrokenCaller]
    broken_callers_total: int
    possibly_broken: list[BrokenCaller]
    possibly_broken_total: int
    waived: list[Waived]
    waived_total: int
    unused_waivers: list[SpareWaiver]
    unused_waivers_total: int


class Diff(Judged):
    base: str
    changed: list[ChangedSymbol]
    changed_total: int
    calls_added: list[CallChange]
    calls_added_total: int
    calls_removed: list[CallChange]
    calls_removed_total: int


class Chained(Reached):
    chain: list[str]  # ids, from this symbol to the changed one


class SelectedTest(SymbolRef):
    why: str
    source: Literal["record", "static"]  # a recorded run entered the code, or the graph says that it may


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


class Violation(TypedDict):
    rule: str
    chain: list[SymbolRef]  # the shortest, from a symbol in the rule's `from` to one in its `to`
    steps: list[Step]


class Violations(TypedDict):
    rules: int
    base: str | None
    violations: list[Violation]  # with a base, only those that it did not have
    violations_total: int
    already_in_base: int
    unmatched: list[str]  # what a rule names, and the graph lacks
    gates: list[GateResult]


class Review(Entries, Diff, Tests, Scored):
    verdict: Literal["broken", "possibly broken", "fine", "unknown"]
    affected: list[Chained]
    affected_total: int
    untested: list[SymbolRef]
    untested_total: int
    coverage: float
    base_coverage: float | None
    gates: list[GateResult]
    notes: list[Note]
