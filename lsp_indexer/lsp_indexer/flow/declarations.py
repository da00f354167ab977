"""What libraries' rules declare while values are followed: entry points, what holds them, and what sets them off.

Strings are too many to follow with the other values. So a declaration keeps the expressions that give its paths and
names, and these are worked out once the solver has finished.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from lsp_indexer_graph.model import EntryKind

from ..scan.facts import Def
from ..scan.terms import Expr
from .models import FileRule
from .names import Unit
from .network import EMPTY, Value, Var
from .traces import Call, Trace


class Argument(NamedTuple):
    var: Var
    terms: tuple[Expr, ...] | None  # as it is written, if it is; empty if it is left out


class Wording(NamedTuple):
    """A rule's expression for a string, with what its names stand for at one call."""

    node: ast.expr
    arguments: dict[str, Argument]
    unit: Unit | None


class Runs(NamedTuple):
    """Code that a library runs later."""

    given: Var
    trace: Trace  # of calling it
    terms: tuple[Expr, ...]  # the arguments that it comes from


@dataclass(eq=False, slots=True)
class Part:
    """An entry point, or something that holds some. Its strings are joined to those of whatever holds it."""

    at: Call
    kind: EntryKind = EntryKind.NONE
    value: Value | None = None
    path: Wording | None = None
    method: Wording | None = None
    name: Wording | None = None
    label: Wording | None = None  # by which code can ask for its URL
    loads: Wording | None = None  # the file that it runs, as an import would name it
    trim: Wording | None = None  # if it gives anything, paths below lose their last slash
    spares: Wording | None = None  # the paths that do not get its own
    within: Var = EMPTY
    holds: Var = EMPTY
    mounts: Var = EMPTY  # as `holds`, but they keep their own paths
    by: Var = EMPTY  # the classes whose use sets it off
    only: Var | None = None  # it counts only if this holds anything
    runs: Runs | None = None
    before: Runs | None = None  # for every entry point that it holds
    ordered: bool = False  # only for those that are added later
    unseen: bool = False  # the library sets it off, from calls that we do not list


class Trigger(NamedTuple):
    at: Call
    kind: EntryKind
    name: Wording | None = None  # for a route, its URL
    method: Wording | None = None
    through: Var = EMPTY  # the client, which may add to the URL; with no name, what is set off
    is_link: bool = False  # it only names the entry point
    is_visit: bool = False  # by a browser that a test drives
    is_outward: bool = False  # outside tests, a URL that is not known is another program's


class Spelling(NamedTuple):
    """A string in a class's body, by which a library finds a member of some other class."""

    cls: Def
    name: str


@dataclass
class Declarations:
    parts: list[Part] = field(default_factory=list)
    amendments: list[Part] = field(default_factory=list)  # each adds to the parts in its `within`
    covers: list[Part] = field(default_factory=list)  # each runs `before` the routes of its `within`, under its `path`
    hooks: list[Part] = field(default_factory=list)  # each `runs` on behalf of the code around it
    aliases: list[Part] = field(default_factory=list)  # a member of that `name` leads to the class around it
    triggers: list[Trigger] = field(default_factory=list)
    spellings: list[Spelling] = field(default_factory=list)
    remembered: dict[str, list[Wording]] = field(default_factory=lambda: defaultdict(list))
    texts: dict[Trace, list[Wording]] = field(default_factory=lambda: defaultdict(list))  # that calls give
    settings: dict[Unit, list[FileRule]] = field(default_factory=lambda: defaultdict(list))  # for its dotted paths
    frameworks: set[str] = field(default_factory=set)  # that have found files by their paths
