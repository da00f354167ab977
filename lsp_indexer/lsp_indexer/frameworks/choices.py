"""A string may come from several callers or rows of a table. Each is taken in turn, with all that goes with it."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from typing import NamedTuple, TypeAlias

from ..flow.names import Unit
from ..flow.network import Value
from ..flow.solver import Solution
from ..scan.facts import Site
from ..scan.terms import Expr
from ..scan.written import within


class Place(NamedTuple):
    unit: Unit
    term: Expr


class Choice(NamedTuple):
    picked: Place
    among: tuple[Place, ...] = ()
    caller: Site | None = None  # of a function, if that is what was chosen


Choices: TypeAlias = Mapping[Hashable, Choice]


def origin(choices: Choices) -> Choice | None:
    """The outermost call that was chosen among a function's callers."""
    return next((choice for choice in reversed(list(choices.values())) if choice.caller and choice.among), None)


class Narrowing:
    """The solver mixes the rows of `[("/a", a), ("/b", b)]`. This tells that `b` does not go with "/a"."""

    def __init__(self, solution: Solution) -> None:
        self._files = solution.files
        self._in_one: dict[Place, frozenset[Value]] = {}
        self._in_all: dict[int, tuple[Choice, frozenset[Value]]] = {}

    def allows(self, choices: Choices, value: Value) -> bool:
        return all(value in self._of(choice.picked) or value not in self._of_all(choice) for choice in choices.values())

    def _of(self, place: Place) -> frozenset[Value]:
        if place not in self._in_one:
            file = self._files[place.unit]
            self._in_one[place] = frozenset(v for t in within(file.scan, place.term) for v in file.known(t).values)
        return self._in_one[place]

    def _of_all(self, choice: Choice) -> frozenset[Value]:
        if id(choice.among) not in self._in_all:
            self._in_all[id(choice.among)] = choice, frozenset[Value]().union(*map(self._of, choice.among))
        return self._in_all[id(choice.among)][1]
