"""The classes whose instances have escaped, and which of their members can then be reached."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from lsp_indexer_graph.model import NodeKind

from ..scan.facts import Def, Trait
from ..scan.terms import Named
from .members import Members
from .names import definitions
from .network import EMPTY, Exit, Reach, Value, Values, Var
from .overrides import is_structural
from .properties import MIXINS, PARENTS
from .values import (
    Definition,
)

LEVELS = (Reach.LOST, Reach.SHOWN, Reach.EXPOSED)


class Leak(NamedTuple):
    """Something that escapes because its holder has."""

    part: Var | Def
    reach: Reach
    needs: Reach  # of the holder


class Held:
    def __init__(self, members: Members) -> None:
        self.members = members
        self.frames = members.frames
        self.program = members.program
        self.network = members.network
        self.pool = members.pool
        self.held: dict[Def, Reach] = {}  # a function counts too, since it may have members or instances
        self.leaks: dict[Value | Def, list[Leak]] = defaultdict(list)
        self.detached: Exit | None = None  # the first lookup that takes a method from an unknown object
        self.detachable: list[Def] = []
        self._wild = set(self.program.duck_methods)  # the names that are used on unknown values
        self._searched: dict[Def, bool] = {}  # by computed lookups; whether for methods too
        self._reached: dict[tuple[Def, str], bool] = {}
        self._behind: dict[str, Var] = defaultdict(Var)  # by file: the objects that its classes forward to
        self._lent: set[Def] = set()
        self._reads_fields = False
        self._is_blind = False  # a lookup of any name on any value is called
        self._makes_instances = False  # the class of an unknown value is called
        members.on_wild = self.reach_name
        members.properties.on_slot = self._slot_added

    def _leak(self, holder: Value | Def, part: Var, reach: Reach, needs: Reach | None = None) -> None:
        if part is not EMPTY:
            self.leaks[holder].append(Leak(part, reach, needs or reach))
            self.network.escape(part, reach, None)

    def names_of(self, cls: Def) -> list[str]:
        return [*self.program.member_names(cls), *self.members.properties.of_class.get(cls, ())]

    def _hold(self, cls: Def, reach: Reach) -> None:
        if self.held.get(cls, Reach.NONE) < reach:
            self.held[cls] = reach
            for name in self.names_of(cls):
                self._consider(cls, name, reach)
            if reach > Reach.LOST and any(self.program.own(cls, name) for name in self.program.forwarding_methods):
                self._leak(cls, self._behind[self.program.home[cls].scan.path], reach)
            if self.detached is not None:
                self._detach(cls)
            if self._makes_instances and cls.kind is NodeKind.CLASS:
                self._leak(cls, self.frames.bare(cls), Reach.LOST)

    def lend(self, cls: Def) -> None:
        """A library's code runs on its instances, so the private members that the project never reads are for that."""
        self._lent.add(cls)
        for name in self.names_of(cls) if self.held.get(cls, Reach.NONE) > Reach.LOST else ():
            self._consider(cls, name, self.held[cls])

    def forward(self, path: str, value: Value) -> None:
        self.network.add(self._behind[path], frozenset((value,)))

    def _slot_added(self, cls: Def, name: str) -> None:
        if (cls, name) in self._reached:
            for slot in list(self._slots(cls, name)):
                self._leak(cls, slot, Reach.LOST)
        for level in LEVELS:
            if level <= self.held.get(cls, Reach.NONE):
                self._consider(cls, name, level)
        if cls in self._searched:
            self.reach_member(cls, name, methods=False)

    def search(self, cls: Def, *, methods: bool) -> None:
        """Reach all its members, and whatever is stored on its instances from now on."""
        if self._searched.get(cls, -1) < methods:
            self._searched[cls] = methods
            for name in self.names_of(cls):
                if name not in self.program.constructors:
                    self.reach_member(cls, name, methods=methods)

    def _consider(self, cls: Def, name: str, reach: Reach) -> None:
        is_public = self.program.is_public(name) or (cls in self._lent and name not in self.program.read_members)
        if name in (PARENTS, MIXINS):
            self._expose(cls, name, reach, reach)
        elif reach > Reach.LOST and is_public and name not in self.program.constructors:
            self._expose(cls, name, reach if reach is Reach.EXPOSED else Reach.LOST, reach)
        elif name in self._wild or (self._is_blind and is_public) or self._is_special(cls, name):
            self.reach_member(cls, name)
        elif self._reads_fields or self._is_embedded(cls, name):
            self.reach_member(cls, name, methods=False)

    def _is_embedded(self, cls: Def, name: str) -> bool:
        """A Go struct has the methods of whatever such a field holds."""
        return self.program.checks_types and any(isinstance(base, Named) and base.name == name for base in cls.bases)

    def _is_special(self, cls: Def, name: str) -> bool:
        return name[:1] in "_[" and any(
            Trait.SPECIAL in method.traits for method in self.program.own_methods(cls, name)
        )

    def _slots(self, cls: Def, name: str) -> Iterable[Var]:
        return self.members.properties.of_class.get(cls, {}).get(name, {}).values()

    def _expose(self, cls: Def, name: str, reach: Reach, needs: Reach) -> None:
        own = self.program.own(cls, name)
        for method in definitions(own) if is_structural(cls) else ():
            own += tuple(self.members.overrides.overriders(method))
        for var in (*map(self.frames.value, own), *self._slots(cls, name)):
            self._leak(cls, var, reach, needs)

    def reach_member(self, cls: Def, name: str, *, methods: bool = True) -> None:
        """The site that does this is a gap for a method already, so a method is only opened."""
        if self._reached.get((cls, name), -1) >= methods:
            return
        self._reached[cls, name] = methods
        for meaning in self.program.own(cls, name):
            if not isinstance(meaning, Def) or meaning.kind is not NodeKind.METHOD:
                self._leak(cls, self.frames.value(meaning), Reach.LOST)
            elif methods or Trait.GETTER in meaning.traits:
                self._leak(cls, self.frames.open(meaning).result, Reach.LOST)
                if meaning.decorated is not None:
                    self.network.watch(
                        self.frames.value(meaning), lambda values, raw=meaning: self._wrappers(cls, raw, values)
                    )
        for slot in list(self._slots(cls, name)):
            self._leak(cls, slot, Reach.LOST)

    def _wrappers(self, cls: Def, method: Def, values: Values) -> None:
        for value in values:
            if not (isinstance(value, Definition) and value.symbol is method):
                self._leak(cls, self.network.constant(value), Reach.LOST)

    def reach_name(self, name: str) -> None:
        if name not in self._wild:
            self._wild.add(name)
            for cls in (*self.program.definers.get(name, ()), *self.members.properties.having.get(name, ())):
                if cls in self.held and name not in self.program.constructors:
                    self.reach_member(cls, name)

    def reach_any_name(self) -> None:
        if not self._is_blind:
            self._is_blind = True
            for cls in list(self.held):
                for name in filter(self.program.is_public, self.names_of(cls)):
                    if name not in self.program.constructors:
                        self.reach_member(cls, name)

    def detach_methods(self, exit: Exit) -> None:
        """A method is taken from an unknown object, and called without it."""
        is_new, self.detached = self.detached is None, min(exit, self.detached or exit)
        for cls in list(self.held) if is_new else ():
            self._detach(cls)

    def _detach(self, cls: Def) -> None:
        for name in filter(self.program.is_public, self.program.member_names(cls)):
            for method in self.program.own_methods(cls, name):
                if Trait.NEEDS_OBJECT not in method.traits and not method.role:
                    self.detachable.append(method)
                    self.network.escape(self.frames.value(method), Reach.LOST, None)

    def reach_any_field(self) -> None:
        if not self._reads_fields:
            self._reads_fields = True
            for cls in list(self.held):
                for name in self.names_of(cls):
                    self.reach_member(cls, name, methods=False)

    def make_any_instance(self) -> None:
        if not self._makes_instances:
            self._makes_instances = True
            for cls in [cls for cls in self.held if cls.kind is NodeKind.CLASS]:
                self._leak(cls, self.frames.bare(cls), Reach.LOST)
