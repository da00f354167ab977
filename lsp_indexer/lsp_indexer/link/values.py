"""What an expression may evaluate to. A value is a tuple that starts with one of the tags below."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, Final, TypeAlias

from ..scan.facts import Def, Scan

# A server's answer at one site: the request that gave it, then the ids that it named.
SiteAnswer: TypeAlias = tuple[str, ...]
VARIABLE: Final = "?"  # in an answer: a parameter, field or local, which is no node


@dataclass(slots=True, eq=False)
class Unit:
    """One file during a link: its scan and the answers about it, by position."""

    scan: Scan
    answers: dict[int, SiteAnswer] = field(default_factory=dict)


Value: TypeAlias = tuple[Any, ...]
Values: TypeAlias = tuple[Value, ...]
Ref: TypeAlias = tuple[Unit, Def]

SYMBOL: Final = 0  # unit, definition: a function, a class or a type itself
HOLDER: Final = 1  # unit, definition: the variable through which the other values were reached
INSTANCE: Final = 2  # unit, class
SUBCLASS: Final = 3  # unit, class: it or any class below it
PARENT: Final = 4  # unit, class: `super`
RECORD: Final = 5  # unit, scope: an object literal
PACKAGE: Final = 6  # whatever the language uses to stand for a module
FOREIGN: Final = 7  # a dotted name that starts at a library's module
FOREIGN_INSTANCE: Final = 8  # a library's type
FOREIGN_MEMBER: Final = 9  # a member of such an instance
SEQUENCE: Final = 10  # the values of its elements
MAPPING: Final = 11  # the values of its values
PARTS: Final = 12  # the values of each part of a tuple

UNKNOWN: Final[Value] = (13,)  # it may also be something that we cannot see
PASSED: Final[Value] = (14,)  # it depends on what callers pass, and we may not know them all
COMPUTED: Final[Value] = (15,)  # the other values came from a computed lookup, so no site names them
ANYTHING: Final[Values] = (UNKNOWN,)

_MAX_VALUES = 24
_MAX_FUNCTIONS = 800


def joined(groups: Sequence[Sequence[Value]]) -> Values:
    """The union, in a repeatable order. One too wide to mean anything becomes unknown."""
    if len(groups) == 1 and len(groups[0]) < 2:
        return tuple(groups[0])
    values = tuple(dict.fromkeys(chain.from_iterable(groups)))
    if len(values) > _MAX_VALUES:
        functions = [value for value in values if value[0] == SYMBOL]
        if len(values) - len(functions) > _MAX_VALUES or len(functions) > _MAX_FUNCTIONS:
            return (*(functions if len(functions) <= _MAX_FUNCTIONS else ()), UNKNOWN, *[PASSED] * (PASSED in values))
    return values


def doubts(values: Values) -> Values:
    return tuple([value for value in values if len(value) == 1])


def collection(tag: int, values: Values) -> Values:
    """A sequence or mapping. Collections nest two deep at most, so that recursion cannot grow them without end."""
    inner = tuple(UNKNOWN if _depth(value) > 1 else value for value in values)
    return ((tag, inner), PASSED) if PASSED in inner else ((tag, inner),)


def tuple_of(parts: Iterable[Values]) -> Values:
    inner = tuple(tuple(UNKNOWN if _depth(value) > 1 else value for value in part) for part in parts)
    return ((PARTS, inner), PASSED) if any(PASSED in part for part in inner) else ((PARTS, inner),)


def _depth(value: Value) -> int:
    if value[0] in (SEQUENCE, MAPPING):
        return 1 + max(map(_depth, value[1]), default=0)
    return 1 + max((_depth(v) for part in value[1] for v in part), default=0) if value[0] == PARTS else 0
