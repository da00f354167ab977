"""The shapes of the answers that find and describe code. Fields are only ever added."""

from __future__ import annotations

from typing import Literal, NotRequired, TypedDict

from ..reports import EntryPoint, Neighbour, Note, Step, SymbolRef


class Described(SymbolRef):
    end_line: int | None
    language: str
    signature: str
    doc: str
    public: bool


class Read(TypedDict):
    file: str
    start_line: int
    end_line: int


class Hit(Described):
    matched_in: list[str]
    score: float
    lines: list[int]  # the first and last line to read
    text: NotRequired[str]  # in `text` mode, the line that matched


class Search(TypedDict):
    query: str
    mode: str
    fusion: str
    confidence: Literal["high", "medium", "low", "none"]
    hits: list[Hit]
    hits_total: int
    recommended_reads: list[Read]
    try_next: list[str]


class Symbols(TypedDict):
    symbols: list[Described]
    symbols_total: int


class OutlineEntry(Described):
    depth: int


class Outline(TypedDict):
    file: str
    coverage: str
    doc: str
    symbols: list[OutlineEntry]
    symbols_total: int


class Outlines(TypedDict):
    files: list[Outline]


class Dependency(TypedDict):
    file: str
    edges: int
    evidence: list[Step]  # the first few


class Context(TypedDict):
    """A file has no callers, callees or tests of its own; a symbol has no imports or dependants.

    Only a class or a type has `fields`, which its `outline` leaves out, and only a field has `uses`.
    """

    symbol: Described
    entries: list[EntryPoint]  # that reach it
    entries_total: int
    callers: list[Neighbour]
    callers_total: int
    callees: list[Neighbour]
    callees_total: int
    tests: list[SymbolRef]
    tests_total: int
    bases: list[str]  # what it extends or overrides, nearest first
    bases_total: int
    derived: list[str]  # what extends or overrides it
    derived_total: int
    outline: list[OutlineEntry]
    outline_total: int
    fields: list[SymbolRef]
    fields_total: int
    uses: list[Neighbour]  # its reads and writes
    uses_total: int
    imports: list[str]
    imports_total: int
    dependants: list[str]
    dependants_total: int
    notes: list[Note]


class Contexts(TypedDict):
    targets: list[Context]


class Explanation(Search, Contexts):
    pass


class Deps(TypedDict):
    file: str
    dependants: list[Dependency]
    dependants_total: int
    dependencies: list[Dependency]
    dependencies_total: int
    libraries: list[str]
    libraries_total: int
    related: list[str]
    related_total: int
    tests: list[str]
    tests_total: int
    deletion: Literal["unsafe", "unknown"]
    deletion_reason: str


class Visited(SymbolRef):
    depth: int
    step: Step


class Traversal(TypedDict):
    symbol: SymbolRef
    nodes: list[Visited]
    nodes_total: int


class Excerpt(SymbolRef):
    end_line: int
    text: str


class Sources(TypedDict):
    sources: list[Excerpt]


class Way(TypedDict):
    command: str
    tokens: int


class Tokens(TypedDict):
    symbol: SymbolRef
    tokens: int
    cheaper: list[Way]


class CodeMap(TypedDict):
    detail: str
    text: str  # the map, as Markdown or as JSON
    tokens: int
    files_shown: int
    files_total: int
    symbols_shown: int
    symbols_total: int


class Subsystem(TypedDict):
    name: str
    files: list[str]
    files_total: int
    hubs: list[str]


class Link(TypedDict):
    source: str
    target: str
    edges: int


class Reasoned(SymbolRef):
    reason: str


class Architecture(TypedDict):
    subsystems: list[Subsystem]
    subsystems_total: int
    links: list[Link]
    links_total: int
    cycles: list[list[str]]
    reading_order: list[Reasoned]


class Hotspot(SymbolRef):
    callers: int
    files: int
    callees: int
    size: int
    score: float


class Hotspots(TypedDict):
    hotspots: list[Hotspot]
    hotspots_total: int


class Orphans(TypedDict):
    orphans: list[Described]
    orphans_total: int
    withheld: int  # symbols with no known use that a gap might reach
    test_only: list[Described]  # only tests reach them
    test_only_total: int
    kept: list[Reasoned]  # nothing reaches them, but a comment, a setting or a framework's rule keeps them
    kept_total: int


class Notes(TypedDict):
    notes: list[Note]
    notes_total: int


class NoteChange(TypedDict):
    status: Literal["created", "updated", "unchanged", "removed"]
    note: Note
