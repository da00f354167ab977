"""What a file's definitions take and its calls give, so that a change can be judged from two graphs alone.

A file stores all this as one JSON text, which only a review reads. docs/format.md describes it.
"""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from types import MappingProxyType
from typing import Any, NamedTuple

from .errors import IndexerError


class Passed(StrEnum):
    """How a parameter gets its value."""

    EITHER = ""
    BY_POSITION = "/"
    BY_NAME = "="
    OTHER_POSITIONS = "*"
    OTHER_NAMES = "**"


class Parameter(NamedTuple):
    name: str
    passed: Passed = Passed.EITHER
    optional: bool = False
    type: str = ""  # as it is written
    keys: Sequence[str] = ()  # that an object of that type must have


class Definition(NamedTuple):
    """Of a function, without its receiver; or of a class, for the constructor that it does not spell."""

    parameters: Sequence[Parameter] | None = None  # None where they are not known
    result: str = ""  # its type, as it is written
    is_async: bool = False
    decorators: Sequence[str] = ()  # those that may put another function in its place
    lacks: Sequence[str] = ()  # members that a base or an interface requires of the class


class Call(NamedTuple):
    owner: str
    targets: Sequence[str]
    line: int
    mark: str  # a hash of its lines, by which it is known again after a change
    positional: int = 0
    keywords: Sequence[str] = ()  # `*` and `**` stand for spread arguments
    awaited: bool = False
    keys: Sequence[Sequence[str] | None] = ()  # for each argument, its keys if it is an object literal

    @property
    def spreads(self) -> bool:
        return Passed.OTHER_POSITIONS in self.keywords or Passed.OTHER_NAMES in self.keywords


class Sought(StrEnum):
    """Where a name is looked for."""

    IN_SCOPE = ""  # or in a module of the project
    ON_OURS = "."  # on an object of the project's
    ON_UNKNOWN = "?"
    AS_FILE = "/"  # it names a module or a template


class Unlinked(NamedTuple):
    """A name that leads to nothing in the project. What a removed symbol leaves behind is among these."""

    owner: str
    name: str
    line: int
    sought: Sought = Sought.IN_SCOPE


class Waiver(NamedTuple):
    """A comment that accepts what a review finds on a line."""

    line: int
    reason: str


class Shapes(NamedTuple):
    definitions: Mapping[str, Definition] = MappingProxyType({})
    calls: Sequence[Call] = ()
    unlinked: Sequence[Unlinked] = ()
    waivers: Sequence[Waiver] = ()


def _row(record: Any) -> list[Any]:
    """Without the defaults at its end."""
    row, least = list(record), len(record) - len(record._field_defaults)
    while len(row) > least and not row[-1]:
        row.pop()
    return row


def encode(path: str, shapes: Shapes) -> str:
    numbers: dict[str, int] = {}

    def number(node_id: str) -> int:
        return numbers.setdefault(node_id, len(numbers))

    def definition(node_id: str, one: Definition) -> list[Any]:
        listed = None if one.parameters is None else list(map(_row, one.parameters))
        return [number(node_id), listed, *_row(one)[1:]]

    table = {
        "definitions": [definition(*pair) for pair in sorted(shapes.definitions.items())],
        "calls": [[number(c.owner), list(map(number, c.targets)), *_row(c)[2:]] for c in shapes.calls],
        "unlinked": [[number(one.owner), *_row(one)[1:]] for one in sorted(set(shapes.unlinked))],
        "waivers": shapes.waivers,
        "ids": [one[len(path) :] if one.startswith(f"{path}::") else one for one in numbers],
    }
    return json.dumps({key: rows for key, rows in table.items() if rows}, separators=(",", ":"))


def decode(path: str, text: str) -> Shapes:
    try:
        return _decoded(path, json.loads(text or "{}"))
    except (ValueError, TypeError, LookupError, AttributeError) as error:
        message = f"The graph's `shapes` of {path} are damaged ({error})."
        raise IndexerError("damaged_graph", message, "Rebuild it with `lsp-indexer index --full`.") from None


def _decoded(path: str, table: dict[str, Any]) -> Shapes:
    ids = [path + one if one.startswith("::") else one for one in table.get("ids", ())]

    def definition(rows: Iterable[list[Any]] | None = None, *rest: Any) -> Definition:
        given = (Parameter(*row) for row in rows or ())
        return Definition(None if rows is None else [one._replace(passed=Passed(one.passed)) for one in given], *rest)

    unlinked = (Unlinked(ids[owner], *row) for owner, *row in table.get("unlinked", ()))
    return Shapes(
        {ids[number]: definition(*row) for number, *row in table.get("definitions", ())},
        [Call(ids[owner], [ids[one] for one in targets], *row) for owner, targets, *row in table.get("calls", ())],
        [one._replace(sought=Sought(one.sought)) for one in unlinked],
        [Waiver(*row) for row in table.get("waivers", ())],
    )
