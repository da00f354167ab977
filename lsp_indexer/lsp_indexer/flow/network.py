"""Variables that hold sets of values, and the flows between them.

Values spread in waves: all that one wave adds is passed on in the next. So the state after each wave is the same in
whatever order files, variables or values are taken, and even the one rule that is not monotone, the bound on a set's
size, cannot make order matter. Values that do not fit a set escape, and the set holds the unknown in their place.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from enum import Enum, IntEnum, auto
from operator import attrgetter
from typing import ClassVar, NamedTuple, TypeAlias

from ..scan.facts import Way


class Reach(IntEnum):
    """How far a value has escaped."""

    NONE = 0
    CALLED = 1  # code that we do not see may call it if it is a function, and keeps nothing
    LOST = 2  # it may turn up wherever a value is unknown
    SHOWN = 3  # and a library may use any of its public members, whose values are then lost
    EXPOSED = 4  # or are exposed in turn


class Crowd(Enum):
    """The kinds of value that are counted apart against a variable's bounds."""

    OBJECTS = auto()
    TEXTS = auto()
    FUNCTIONS = auto()
    UNKNOWNS = auto()

    __hash__ = object.__hash__  # an enumeration's own is slow


class Bound(NamedTuple):
    most: int
    stand_in: Value


_SMALL = 8  # no bound is lower
_NO_CROWDS = frozenset[Crowd]()
_CROWD = attrgetter("crowd")


class Value:
    """Equal only to itself."""

    __slots__ = ("reach",)
    crowd: ClassVar[Crowd] = Crowd.OBJECTS

    def __init__(self) -> None:
        self.reach = Reach.NONE


Values: TypeAlias = frozenset[Value]
Watcher: TypeAlias = Callable[[Values], None]
NO_VALUES: Values = frozenset()


class Exit(NamedTuple):
    """Where and how a value escapes."""

    path: str
    position: int
    way: Way
    detail: str = ""


class Var:
    __slots__ = ("accept", "derived", "fixed", "full", "reach", "targets", "values", "watchers")

    def __init__(self, values: Values = NO_VALUES, *, fixed: bool = False) -> None:
        self.values = values
        self.fixed = fixed  # nothing flows into it
        self.reach = Reach.NONE
        self.full: frozenset[Crowd] = _NO_CROWDS  # the kinds of value that it takes no more of
        self.accept: Callable[[Values], Values] | None = None  # what its declared type makes of what arrives
        self.targets: list[Var] | None = None
        self.watchers: list[Watcher] | None = None
        self.derived: dict[object, Var] | None = None  # what has been read from it, so that equal reads are one


EMPTY = Var(fixed=True)


class _Store(NamedTuple):
    holder: Var
    value: Var
    exit: Exit


class Network:
    def __init__(self, bounds: dict[Crowd, Bound]) -> None:
        self.on_escape: Callable[[Values, Reach], None] = lambda values, reach: None
        self.exits: dict[tuple[Var, Reach], Exit] = {}
        self.crowded_out: set[Value] = set()
        self._bounds = bounds
        self._pending: dict[Var, list[Values]] = {}
        self._waiting: list[tuple[Watcher, Values]] | None = []  # until the first run
        self._escaping: list[tuple[Values, Reach]] = []
        self._stores: list[_Store] = []
        self._constants: dict[Value, Var] = {}

    def constant(self, value: Value) -> Var:
        if (var := self._constants.get(value)) is None:
            var = self._constants[value] = Var(frozenset((value,)), fixed=True)
        return var

    def add(self, var: Var, values: Values) -> None:
        if (batches := self._pending.get(var)) is None:
            self._pending[var] = [values]
        else:
            batches.append(values)

    def flow(self, source: Var, target: Var | None) -> None:
        if target is None:
            return
        if source.values:
            self.add(target, source.values)
        if source.fixed:
            return
        if source.targets is None:
            source.targets = [target]
        else:
            source.targets.append(target)

    def union(self, sources: Iterable[Var]) -> Var:
        distinct = [var for var in dict.fromkeys(sources) if var is not EMPTY]
        if len(distinct) < 2:
            return distinct[0] if distinct else EMPTY
        if len(distinct) <= _SMALL and all(var.fixed for var in distinct):
            return Var(NO_VALUES.union(*[var.values for var in distinct]), fixed=True)
        union = Var()
        for source in distinct:
            self.flow(source, union)
        return union

    def watch(self, var: Var, watcher: Watcher) -> None:
        """The watcher is given each of the variable's values once."""
        if not var.fixed:
            if var.watchers is None:
                var.watchers = [watcher]
            else:
                var.watchers.append(watcher)
        if var.values and self._waiting is None:
            watcher(var.values)
        elif var.values and self._waiting is not None:
            self._waiting.append((watcher, var.values))

    def derive(self, source: Var, key: object, each: Callable[[Value, Var], None]) -> Var:
        """A variable that `each` fills from the source's values. There is one for each key."""
        if source is EMPTY:
            return EMPTY
        if source.derived is None:
            source.derived = {}
        elif (known := source.derived.get(key)) is not None:
            return known
        var = source.derived[key] = Var()

        def watcher(values: Values) -> None:
            for value in values:
                each(value, var)

        self.watch(source, watcher)
        return var

    def escape(self, var: Var, reach: Reach, exit: Exit | None) -> None:
        if var is EMPTY:
            return
        if exit is not None and ((known := self.exits.get((var, reach))) is None or exit < known):
            self.exits[var, reach] = exit
        if var.reach < reach:
            var.reach = reach
            if var.values:
                self._escaping.append((var.values, reach))

    def store_in(self, holder: Var, value: Var, exit: Exit) -> None:
        """If the holder never gets a value, what was stored in it is lost. A library's struct in a field has none."""
        if value is not EMPTY and not holder.values:
            self._stores.append(_Store(holder, value, exit))

    def lose_unheld(self) -> None:
        for store in [store for store in self._stores if not store.holder.values]:
            self.escape(store.value, Reach.LOST, store.exit)

    def run(self) -> None:
        waiting, self._waiting = self._waiting or [], None
        while waiting:
            watcher, values = waiting.pop()
            watcher(values)
        while self._pending or self._escaping:
            while self._escaping:
                self.on_escape(*self._escaping.pop())
            wave, self._pending = self._pending, {}
            pending, shared = self._pending, dict[Values, Values]()  # many variables grow alike
            for var, batches in wave.items():
                new = batches[0] if len(batches) == 1 else NO_VALUES.union(*batches)
                if var.accept is not None:
                    new = var.accept(new)
                old = var.values
                if new <= old:
                    continue
                if old:
                    new -= old
                if (var.full or len(old) + len(new) > _SMALL) and not (new := self._bounded(var, new)):
                    continue
                values = old | new if old else new
                var.values = shared.setdefault(values, values)
                for target in var.targets or ():
                    if target in pending:
                        pending[target].append(new)
                    elif target.accept is not None or not new <= target.values:
                        pending[target] = [new]
                if var.reach:
                    self._escaping.append((new, var.reach))
                for watcher in var.watchers[:] if var.watchers else ():
                    watcher(new)

    def _bounded(self, var: Var, new: Values) -> Values:
        """A variable with too many objects or strings holds a mixture of everything, so it takes no more functions."""
        size = len(var.values) + len(new)
        if near := [crowd for crowd, bound in self._bounds.items() if size > bound.most and crowd not in var.full]:
            crowds = [*map(_CROWD, var.values), *map(_CROWD, new)]
            if full := [crowd for crowd in near if crowds.count(crowd) > self._bounds[crowd].most]:
                var.full = var.full.union(full, (Crowd.FUNCTIONS,) * (var.accept is None))
        if not var.full or not (refused := frozenset([value for value in new if value.crowd in var.full])):
            return new
        self.crowded_out |= refused
        self._escaping.append((refused, max(Reach.LOST, var.reach)))
        stand_ins = frozenset([self._bounds[value.crowd].stand_in for value in refused])
        return (new - refused) | ((var.accept(stand_ins) if var.accept else stand_ins) - var.values)
