"""An operator whose other operand is not ours runs code that we do not see, as `prompt | parse` does."""

from __future__ import annotations

from functools import partial

from ..scan.facts import Note, Site, Way
from .network import Exit, Reach, Value, Values, Var
from .outside import Outside
from .program import Objects
from .traces import Call
from .values import Instance, LibraryName, LibraryObject

_FORMAT = "__mod__"
_EQUALITY = ("__eq__", "__ne__")


class ForeignOperators:
    def __init__(self, outside: Outside) -> None:
        self.outside = outside
        self.program = outside.program
        self.network = outside.network
        self.pool = outside.pool

    def hand_over(self, site: Site, operand: Var, call: Call) -> None:
        """No library calls what it compares, but a class of the project's that has escaped may."""
        is_compared = site.note is Note.COMPARISON
        if site.name == _FORMAT or self.program.checks_types or not self.program.followed:
            return
        if not call.args:
            if site.note is Note.OPERATOR and call.result is not None:
                self.network.watch(operand, partial(self._unary, call.result))
            return
        if is_compared and (site.name in _EQUALITY or site.name not in self.program.definers):
            return
        exit = call.exit(Way.OPERAND)
        self.network.watch(operand, partial(self._give, call.args[0], site.note, exit))
        if site.note is Note.OPERATOR:
            self.network.watch(call.args[0], partial(self._give, operand, site.note, exit))

    def _unary(self, result: Var, operands: Values) -> None:
        if any(map(self._is_foreign, operands)):
            self.network.flow(self.outside.frames.unknown, result)

    def _give(self, given: Var, note: Note, exit: Exit, takers: Values) -> None:
        foreign = list(filter(self._is_foreign, takers))
        if not foreign:
            return
        is_tested = note is Note.COMPARISON and self.program.objects is Objects.PROTOTYPES  # `instanceof`
        if is_tested:
            self.network.escape(given, Reach.LOST, exit)
        self.network.escape(self.outside.functions_in(given), Reach.CALLED, exit)
        if note is Note.OPERATOR and any(isinstance(taker, LibraryName) for taker in foreign):
            self.network.escape(given, Reach.CALLED, exit)  # a class too, as in `IsAdminUser | IsOwner`

    def _is_foreign(self, value: Value) -> bool:
        match value:
            case LibraryName(name=name) | LibraryObject(type=name):
                return not self.program.is_standard(name)
            case Instance(cls=cls):
                return not all(map(self.program.is_standard, self.program.lineage(cls).libraries))
        return value in self.pool.anything
