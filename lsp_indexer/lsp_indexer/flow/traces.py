"""A call while it is being solved, and the trace of what it was found to do."""

from __future__ import annotations

from typing import NamedTuple, TypeAlias

from msgspec import Struct

from lsp_indexer_graph.model import Via

from ..scan.facts import Def, Site, Way
from .network import EMPTY, Exit, Var


class Hit(NamedTuple):
    """A function or class that is called."""

    symbol: Def
    exact: bool  # and never one that overrides it
    via: Via | None  # if the site does not call it itself
    callee: Var


class Named(NamedTuple):
    """A member that is found by a string, a keyword or a literal's key."""

    symbol: Def
    via: Via


class Search(NamedTuple):
    """A computed lookup whose findings cannot be listed."""

    pattern: str
    within: str
    is_called: bool = True  # otherwise it only reads, which runs properties and nothing else


class Iterated(NamedTuple):
    over: Var


class LibraryCall(NamedTuple):
    name: str


class Trace(Struct, eq=False, gc=False):
    events: list[Event] = []
    is_open: bool = False  # it may call something unknown


Event: TypeAlias = Hit | Named | Search | Iterated | LibraryCall | Trace


class Call(Struct, eq=False, gc=False):
    path: str
    position: int
    trace: Trace
    callee: Var = EMPTY
    args: tuple[Var, ...] = ()
    result: Var | None = None
    keywords: tuple[tuple[str, Var], ...] = ()
    spread: Var | None = None  # collections whose items follow `args`
    skip: int = 0  # of those items
    loose: Var | None = None  # further arguments, whose positions are not known
    tables: Var | None = None  # mappings of further keywords
    receiver: Var | None = None  # where it is given outright, as by JavaScript's `call`
    through: Var = EMPTY  # what stands before the dot
    via: Via | None = None
    new: bool = False
    consumed: bool = False
    patched: bool = False  # what it constructs is given a method of its own
    is_librarys: bool = False  # it spells a method that only a library without rules can have
    decorates: Def | None = None
    site: Site | None = None  # where `args` and `keywords` are as it writes them
    depth: int = 0  # of calls that libraries make for it

    def exit(self, way: Way, detail: str = "") -> Exit:
        return Exit(self.path, self.position, way, detail)

    def arguments(self) -> list[Var]:
        more = (self.spread, self.loose, self.tables, self.receiver)
        return [*self.args, *(var for _, var in self.keywords), *(var for var in more if var is not None)]

    def inner(self, callee: Var, args: tuple[Var, ...], result: Var | None, via: Via | None) -> Call:
        """A call that is made on behalf of this one."""
        return Call(self.path, self.position, self.trace, callee, args, result, via=via, depth=self.depth + 1)
