"""What one language's frameworks add to the graph, as plain values."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple

from lsp_indexer_graph.model import EntryKind, NodeKind, OpenSite, Symbol
from lsp_indexer_graph.shapes import Sought, Unlinked
from lsp_indexer_graph.takers import Line

from ..link.findings import Target
from ..scan.facts import NOWHERE, Scan


class Source(NamedTuple):
    """Where an edge starts."""

    file: str
    owner: str
    line: int


def source_at(scan: Scan, owner: int, position: int) -> Source:
    """At the top level, what a statement does is for the variable that it assigns, if there is one."""
    line = scan.line(position)
    if owner != NOWHERE:
        return Source(scan.path, scan.defs[owner].id, line)
    variables = (d for d in scan.defs if d.kind is NodeKind.VARIABLE and d.id and d.parent == NOWHERE)
    around = (d.id for d in variables if scan.line(d.start) <= line <= scan.line(d.end))
    return Source(scan.path, next(around, scan.path), line)


class Entry(NamedTuple):
    file: str
    symbol: Symbol
    method: str = ""
    path: str = ""  # in the form of `paths`
    in_tests: bool = False


class Ask(NamedTuple):
    """One name that a place may ask for: a URL, a command, a task."""

    source: Source
    text: str
    method: str = ""


class Certainty(Enum):
    SURE = auto()
    OUTWARD = auto()  # a URL that is not known is another program's
    VISIT = auto()  # a browser goes there, and by clicks anywhere else, so only a whole match tells anything
    LINK = auto()  # it only names the entry point


class Request(NamedTuple):
    kind: EntryKind
    written: tuple[Ask, ...]  # with a hole for each parameter
    passed: tuple[Ask, ...] = ()  # with what each caller passes, and from that caller
    certainty: Certainty = Certainty.SURE
    in_tests: bool = False


class Inline(NamedTuple):
    """An anonymous handler, whose calls belong to the code around it. Its entry point makes them too."""

    entry: Source
    start: Source
    last_line: int
    words: frozenset[str]  # in its text, by which it is told from its neighbours on a line


class Quoted(NamedTuple):
    source: Source
    text: str
    is_name: bool


@dataclass
class Surface:
    frameworks: set[str] = field(default_factory=set)
    entries: list[Entry] = field(default_factory=list)
    requests: list[Request] = field(default_factory=list)
    followers: list[Line] = field(default_factory=list)  # the calls in tests that ask to follow redirects
    inlines: list[Inline] = field(default_factory=list)
    quotes: list[Quoted] = field(default_factory=list)
    edges: dict[tuple[str, str, Target], set[int]] = field(default_factory=lambda: defaultdict(set))
    open_sites: dict[str, set[OpenSite]] = field(default_factory=lambda: defaultdict(set))
    implicit: dict[str, str] = field(default_factory=dict)  # by the ids of symbols
    explained: set[str] = field(default_factory=set)  # a rule lists the calls that a library makes of them
    kept: dict[str, str] = field(default_factory=dict)
    unlinked: dict[str, list[Unlinked]] = field(default_factory=lambda: defaultdict(list))

    def lose(self, source: Source, name: str, sought: Sought) -> None:
        self.unlinked[source.file].append(Unlinked(source.owner, name, source.line, sought))

    def link(self, source: Source, target: Target) -> None:
        if target.id and target.id != source.owner:
            self.edges[source.file, source.owner, target].add(source.line)
