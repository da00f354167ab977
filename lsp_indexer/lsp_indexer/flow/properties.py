"""What code stores on classes, on their instances and on functions, and which objects inherit from which.

A store through "this class or one below it" can be read on every class that is related to it.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection
from enum import Enum, auto
from typing import NamedTuple

from ..scan.facts import Def
from .network import Network, Var
from .program import Program

ANY_NAME = "*"
PARENTS = "<parents>"  # the objects to ask for a member that it lacks
BORROWED = "<borrowed>"  # before a name: the objects whose member of that name it was given
MIXINS = "<mixins>"  # the objects whose members it was given


class Side(Enum):
    INSTANCE = auto()
    STATIC = auto()
    PATCHED = auto()  # of single instances, which only "this class or one below it" can be


class _Reader(NamedTuple):
    classes: Collection[Def]
    var: Var


class Properties:
    def __init__(self, program: Program, network: Network) -> None:
        self.program = program
        self.network = network
        self.on_slot: Callable[[Def, str], None] = lambda cls, name: None
        self.of_class: dict[Def, dict[str, dict[Side, Var]]] = {}
        self.having: dict[str, list[Def]] = defaultdict(list)
        self._written: dict[tuple[Def, Side, str], list[tuple[Def, Var]]] = defaultdict(list)
        self._readers: dict[tuple[Def, Side, str], list[_Reader]] = defaultdict(list)
        self._groups: dict[Def, Def] = {}

    def _group(self, cls: Def) -> Def:
        """One class for all that inheritance connects, so that no reader is compared with unrelated writers."""
        if cls not in self._groups:
            self._groups[cls], pending = cls, [cls]
            for current in pending:
                for other in (*self.program.lineage(current).bases, *self.program.descendants.get(current, ())):
                    if other not in self._groups:
                        self._groups[other] = cls
                        pending.append(other)
        return self._groups[cls]

    def slot(self, cls: Def, side: Side, name: str) -> Var:
        sides = self.of_class.setdefault(cls, {}).setdefault(name, {})
        if (slot := sides.get(side)) is None:
            slot = sides[side] = Var()
            key = self._group(cls), side, name
            self._written[key].append((cls, slot))
            self.having[name].append(cls)
            for reader in self._readers.get(key, ()):
                if cls in reader.classes:
                    self.network.flow(slot, reader.var)
            self.on_slot(cls, name)
        return slot

    def read(self, cls: Def, exact: bool, side: Side, name: str, into: Var) -> None:
        classes = self.program.lineage(cls).order if exact else self.program.related(cls)
        key = self._group(cls), side, name
        self._readers[key].append(_Reader(classes, into))
        for writer, slot in self._written.get(key, ()):
            if writer in classes:
                self.network.flow(slot, into)
