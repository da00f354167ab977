"""The shapes of answers. They are the JSON that the command line prints, so fields are only ever added."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum
from typing import Any, Generic, NotRequired, TypedDict, TypeVar

from .errors import IndexerError
from .model import plain
from .view import Node

SCHEMA = 1
T = TypeVar("T")


class GapKind(StrEnum):
    UNRESOLVED = "unresolved"
    ESCAPES = "escapes"
    IMPLICIT = "implicit"
    REFLECTION = "reflection"
    UNREAD = "unread"
    TRUNCATED = "truncated"


class Gap(TypedDict):
    """A place that could hide part of the answer."""

    kind: GapKind
    file: str | None
    line: int | None
    reason: str
    text: NotRequired[str]  # of that line, where there is source


class SymbolRef(TypedDict):
    id: str
    kind: str
    name: str
    file: str | None
    line: int | None


class Neighbour(SymbolRef):
    """The other end of an edge. `lines` are in the file of the end that calls or uses."""

    lines: list[int]
    confidence: str
    via: str
    edge: str
    dispatch: NotRequired[str]  # the method that the site names, when an override of it is what runs
    texts: NotRequired[list[str]]  # of the first few `lines`, where there is source


class Step(TypedDict):
    """One hop: `source` calls, uses or imports `target`, at `lines` of its own file."""

    source: str
    target: str
    edge: str
    lines: list[int]
    confidence: str
    via: str
    dispatch: NotRequired[str]
    texts: NotRequired[list[str]]


class Reached(SymbolRef):
    depth: int
    step: Step


class Callers(TypedDict):
    symbol: SymbolRef
    callers: list[Neighbour]
    callers_total: int


class Callees(TypedDict):
    symbol: SymbolRef
    callees: list[Neighbour]
    callees_total: int


class Refs(TypedDict):
    symbol: SymbolRef
    refs: list[Neighbour]
    refs_total: int


class Note(TypedDict):
    id: str
    target: str
    to: str | None  # the other end, for a note on a path
    note: str
    data: Any
    source: str
    external_id: str
    orphaned: bool  # its symbol is gone


class EntryPoint(TypedDict):
    id: str
    entry: str  # its kind: route, command, task and so on
    name: str
    handler: str | None  # the id of the code that it is there to run, unless that is a library's
    file: str
    line: int


class Entries(TypedDict):
    entries: list[EntryPoint]
    entries_total: int


class Impact(Entries):
    notes: list[Note]
    symbol: SymbolRef
    symbols: list[Reached]
    symbols_total: int
    tests: list[Reached]
    tests_total: int


class CallPath(TypedDict):
    source: SymbolRef
    target: SymbolRef
    found: bool
    path: list[SymbolRef]
    steps: list[Step]


class Tally(TypedDict):
    """`coverage` is 1 - unresolved sites / sites."""

    files: int
    states: dict[str, int]
    sites: int
    sites_internal: int
    sites_external: int
    sites_dynamic: int
    sites_unresolved: int
    coverage: float


class NamedTally(Tally):
    name: str


class FileCoverage(TypedDict):
    id: str
    file: str
    language: str
    coverage: str
    reason: str
    server: str
    sites: int
    sites_internal: int
    sites_external: int
    sites_dynamic: int
    sites_unresolved: int
    stale: bool


class DriftReport(TypedDict):
    modified: list[str]
    modified_total: int
    added: list[str]
    added_total: int
    removed: list[str]
    removed_total: int


class CauseReport(TypedDict):
    """Why some sites or files are not accounted for, and what would mend it."""

    reason: str
    language: str
    sites: int
    files: int
    examples: list[str]
    remedy: str


class GapCause(TypedDict):
    """Why some functions may have callers that are not listed."""

    reason: str
    library: str | None  # for which a rule would mend it
    symbols: int
    examples: list[str]
    remedy: str


class CoverageReport(TypedDict):
    total: Tally
    languages: list[NamedTally]
    folders: list[NamedTally]
    folders_total: int
    files: list[FileCoverage]
    files_total: int
    unread: dict[str, int]  # by language, the source files of which the index holds no symbol or call
    causes: list[CauseReport]
    gap_causes: list[GapCause]
    gap_causes_total: int
    drift: DriftReport | None


class GateResult(TypedDict):
    name: str
    passed: bool
    detail: str


class Environment(TypedDict):
    project: str  # its folder
    path: str | None
    why: str


class Problem(TypedDict):
    file: str
    message: str
    remedy: str


class Status(TypedDict):
    format: int
    mode: str
    servers: dict[str, str]
    frameworks: list[str]
    symbols: int  # without the fields and the entry points
    entries: int
    fields: int
    edges: int
    total: Tally
    languages: list[NamedTally]
    unread: dict[str, int]  # by language, the source files of which the index holds no symbol or call
    causes: list[CauseReport]
    left_out: dict[str, str]
    warnings: list[Problem]
    environments: list[Environment]  # of Python; none for a graph without its source
    drift: DriftReport | None


@dataclass(frozen=True)
class Answer(Generic[T]):
    """A result and how far it can be trusted. `stale` is None for a graph without its source."""

    result: T
    gaps: list[Gap]
    gaps_total: int
    stale: int | None

    @property
    def complete(self) -> bool:
        return self.gaps_total == 0

    def to_json(self) -> dict[str, Any]:
        trust = {"complete": self.complete, "stale": self.stale, "gaps": self.gaps, "gaps_total": self.gaps_total}
        return {"schema": SCHEMA, "ok": True, "result": self.result, **trust}


def gap(kind: GapKind, file: str | None, line: int | None, reason: str) -> Gap:
    return {"kind": plain(kind), "file": file or None, "line": line or None, "reason": reason}


def ref(node: Node) -> SymbolRef:
    place = {"file": node.file or None, "line": node.start_line or None}
    return SymbolRef(id=node.id, kind=plain(node.kind), name=node.name, **place)


def capped(items: Sequence[T], limit: int) -> list[T]:
    if limit < 0:
        raise IndexerError("usage", f"The limit cannot be negative ({limit}).", "Use 0 for no limit.")
    return list(items[:limit] if limit else items)


def cut(what: str, total: int, limit: int) -> list[Gap]:
    """The gap that a capped list leaves, if it was capped."""
    if not 0 < limit < total:
        return []
    return [gap(GapKind.TRUNCATED, None, None, f"only {limit} of {total} {what} are listed; a limit of 0 lists all")]


def cuts(result: Mapping[str, Any], limit: int) -> list[Gap]:
    """The gaps of every capped list in a result."""
    totals = {key.removesuffix("_total"): total for key, total in result.items() if key.endswith("_total")}
    return [entry for name, total in totals.items() for entry in cut(name.replace("_", " "), total, limit)]


def answer(result: T, gaps: Iterable[Gap], stale: int | None, limit: int) -> Answer[T]:
    """Drop repeated gaps, and interleave their kinds so that a cap hides no kind."""
    seen: dict[str, int] = {}
    ranked: list[tuple[int, Gap]] = []
    for entry in {tuple(entry.values()): entry for entry in gaps}.values():
        seen[entry["kind"]] = seen.get(entry["kind"], 0) + 1
        ranked.append((seen[entry["kind"]], entry))
    ranked.sort(key=lambda pair: pair[0])
    shown = [entry.copy() for _, entry in capped(ranked, limit and max(limit, len(seen)))]
    return Answer(result, shown, len(ranked), stale)
