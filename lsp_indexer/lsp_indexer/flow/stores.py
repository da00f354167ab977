"""What assigning to a member of a value does, and how an object comes to inherit from another."""

from __future__ import annotations

from collections import defaultdict
from functools import partial

from lsp_indexer_graph.model import NodeKind, Role, Via

from ..scan.facts import NOWHERE, Def, Trait, Way
from .inheritors import Inheritors
from .names import Slot, definitions
from .network import Exit, Reach, Value, Values, Var
from .outside import Outside
from .program import Objects
from .properties import ANY_NAME, BORROWED, MIXINS, PARENTS, Side
from .traces import Call
from .values import Box, Definition, Instance, LibraryName, ModuleValue, Parent, Record, Text


class Stores:
    def __init__(self, outside: Outside) -> None:
        self.outside = outside
        self.members = members = outside.members
        self.frames = members.frames
        self.program = members.program
        self.network = members.network
        self.pool = members.pool
        self.inheritors = Inheritors(outside)
        self._stored: dict[str, list[tuple[Var, Call]]] = defaultdict(list)
        self._inherited_setters: set[str] = set()

    def store(self, base: Var, name: str, value: Var, at: Call) -> None:
        if self.program.objects is Objects.PROTOTYPES:
            self._stored[name].append((value, at))
            if name in self._inherited_setters:
                self.network.escape(value, Reach.LOST, at.exit(Way.UNKNOWN_HOLDER))
        self.network.store_in(base, value, at.exit(Way.UNKNOWN_HOLDER))
        self.network.watch(base, partial(self._store_all, name, value, at))

    def stored(self, name: str) -> Var:
        return self.network.union(value for value, _ in self._stored.get(name, ()))

    def _store_all(self, name: str, value: Var, at: Call, targets: Values) -> None:
        for target in targets:
            self.store_on(target, name, value, at)

    def store_on(self, target: Value, name: str, value: Var, at: Call) -> None:
        members, flow, lost = self.members, self.network.flow, at.exit(Way.UNKNOWN_HOLDER)
        is_open_world = self.program.objects is Objects.PROTOTYPES
        match target:
            case Definition() if is_open_world and name == "prototype":
                self.inherit(self.pool.instance(target.symbol, False), value, PARENTS, lost)
            case Instance() | Record() | Definition() if is_open_world and name == "__proto__":
                self.inherit(target, value, PARENTS, lost)
            case Instance() | Definition() | Record():
                if not self._runs_setter(target, name, value, at):
                    self._keep(target, name, value, at)
            case Parent():
                self.store_on(self.pool.instance(target.cls, False), name, value, at)
            case Box() if is_open_world:
                members.boxes.put(target, name, value, lost)
            case ModuleValue():
                meanings = self.program.module_member(target.key, name)
                variables = [
                    m for m in meanings if isinstance(m, Slot) or (isinstance(m, Def) and m.kind is NodeKind.VARIABLE)
                ]
                for variable in variables:
                    flow(value, self.frames.value(variable))
                if not variables:
                    flow(self.frames.unknown, members.module_store(target, name))
                if not variables or is_open_world:
                    self.network.escape(value, Reach.LOST, lost)
            case Text():
                pass
            case _:
                is_named = isinstance(target, LibraryName)
                reach = (
                    Reach.LOST
                    if not is_named
                    else Reach.SHOWN
                    if self.program.is_standard(target.name)
                    else Reach.EXPOSED
                )
                self.network.escape(value, reach, lost)
                if target is self.pool.foreign:
                    self.outside.may_expose(at.callee, [value], lost)
                if target in self.pool.anything:
                    flow(self.frames.unknown, members.wild_store(name))
                    if name in self.program.setters:
                        members.on_wild(name)

    def _keep(self, target: Instance | Definition | Record, name: str, value: Var, at: Call) -> None:
        members, flow = self.members, self.network.flow
        if not isinstance(target, Record):
            cls = target.cls if isinstance(target, Instance) else target.symbol
            self.inheritors.store(cls, name, value, at.exit(Way.FOR_BASE))
        if name not in self.program.stored_names and name.isidentifier():  # so no reader looks for it
            self.store_anywhere(target, value, at)
        elif isinstance(target, Record):
            flow(value, members.boxes.slot(target, name))
        elif isinstance(target, Definition):
            flow(value, members.properties.slot(target.symbol, Side.STATIC, name))
            self._add_test(target, at) if name.startswith("test") else None
        else:
            flow(value, members.properties.slot(target.cls, Side.PATCHED if target.patched else Side.INSTANCE, name))
            if target.patched:
                flow(value, members.boxes.slot(members.own_slots(target), name))
            if self.program.objects is Objects.CLASSES and self.program.methods(target.cls, "__setattr__"):
                self.network.escape(value, Reach.LOST, at.exit(Way.UNKNOWN_HOLDER))

    def _runs_setter(self, target: Instance | Definition | Record, name: str, value: Var, at: Call) -> bool:
        program = self.program
        if name not in program.setters and not (program.objects is Objects.CLASSES and name in program.class_variables):
            return False
        member = self.members.member(target, name)
        setters = [symbol for symbol in member.symbols if Trait.SETTER in symbol.traits]
        exact = isinstance(target, Record) or target.exact
        if isinstance(target, Definition) and program.objects is Objects.CLASSES:
            return False
        for setter in setters:
            if Trait.READS_RECEIVER in setter.traits:
                self.network.flow(self.network.constant(target), self.frames.of(setter).receiver)
            callee = self.network.constant(self.pool.method(setter, exact, True))
            self.frames.start(at.inner(callee, (value,), None, Via.PROPERTY))
        made = [self.frames.descriptors[s] for s in member.symbols if s in self.frames.descriptors]
        for descriptors in (member.stored, *made):
            self.network.watch(descriptors, partial(self._set_through, value, at))
        return bool(setters) and exact

    def _set_through(self, value: Var, at: Call, descriptors: Values) -> None:
        for descriptor in descriptors:
            if isinstance(descriptor, Instance) and self.program.methods(descriptor.cls, "__set__"):
                setter = self.members.member(descriptor, "__set__").var
                self.frames.start(at.inner(setter, (self.frames.unknown, value), None, Via.PROPERTY))
            elif descriptor in self.pool.anything:
                self.network.escape(value, Reach.LOST, at.exit(Way.UNKNOWN_HOLDER))

    def store_anywhere(self, target: Value, value: Var, at: Call) -> None:
        """Under a name that is not known."""
        if isinstance(target, Record | Box):
            self.members.boxes.put(target, None, value, at.exit(Way.UNKNOWN_HOLDER))
            return
        self.network.escape(value, Reach.LOST, at.exit(Way.UNKNOWN_HOLDER))
        if isinstance(target, Instance | Parent):
            self.network.flow(self.frames.unknown, self.members.properties.slot(target.cls, Side.INSTANCE, ANY_NAME))
        elif isinstance(target, Definition):
            self.network.flow(self.frames.unknown, self.members.properties.slot(target.symbol, Side.STATIC, ANY_NAME))
            self._add_test(target, at)

    def _add_test(self, cls: Definition, at: Call) -> None:
        """The runner will call what is stored on a class of tests, with an instance that no code makes."""
        if Trait.SUITE in cls.symbol.traits:
            instance = self.network.constant(self.pool.instance(cls.symbol, cls.exact))
            self.network.escape(instance, Reach.LOST, at.exit(Way.UNKNOWN_HOLDER))

    def inherit(self, child: Value, sources: Var, relation: str, exit: Exit) -> None:
        match child:
            case Record():
                slot = self.members.boxes.slot(child, relation)
            case Instance() | Definition() if relation.startswith(BORROWED):
                return self.inherit(child, sources, MIXINS, exit)
            case Instance():
                slot = self.members.properties.slot(child.cls, Side.INSTANCE, relation)
            case Definition():
                slot = self.members.properties.slot(child.symbol, Side.STATIC, relation)
            case _:
                self.network.escape(sources, Reach.LOST, exit)
                if relation == MIXINS and self.program.setters:
                    self.network.watch(sources, partial(self._lose_setters, exit))
                return
        self.network.flow(sources, slot)
        if self.program.objects is Objects.PROTOTYPES:
            self.network.watch(sources, partial(self._lose_accessors, exit))
            if relation in (PARENTS, MIXINS):
                take = self.inheritors.inherit if relation == PARENTS else self.inheritors.mix
                take(child, sources, exit._replace(way=Way.FOR_BASE))
            for setter in self.accessors(child) if relation == MIXINS else ():  # copying a member assigns it
                if Trait.SETTER in setter.traits:
                    self.network.escape(self.frames.bare(setter), Reach.LOST, exit)
                    self.network.escape(self.members.load(sources, setter.name), Reach.LOST, exit)

    def _lose_setters(self, exit: Exit, sources: Values) -> None:
        """The members of these are assigned to an unknown object."""
        for source in sources:
            if isinstance(source, Record) and source.unit:
                for name in self.program.setters.keys() & source.unit.scan.scopes[source.scope].bindings:
                    for setter in self.program.setters[name]:
                        self.network.escape(self.frames.bare(setter), Reach.LOST, exit)

    def _lose_accessors(self, exit: Exit, sources: Values) -> None:
        """A site that reads or assigns a member of the child does not know that this runs code of the source."""
        for source in sources:
            for accessor in self.accessors(source):
                self.network.escape(self.frames.bare(accessor), Reach.LOST, exit)
                if Trait.SETTER in accessor.traits and accessor.name not in self._inherited_setters:
                    self._inherited_setters.add(accessor.name)
                    for value, at in self._stored[accessor.name]:
                        self.network.escape(value, Reach.LOST, at.exit(Way.UNKNOWN_HOLDER))

    def accessors(self, value: Value) -> list[Def]:
        program = self.program
        if isinstance(value, ModuleValue):
            unit = next(iter(program.module_units(value.key) if program.whole_module(value.key) else ()), None)
            found = [symbol for symbol in unit.scan.defs if symbol.parent == NOWHERE] if unit else []
        elif isinstance(value, Record) and value.unit:
            names = program.accessor_names.intersection(value.unit.scan.scopes[value.scope].bindings)
            found = [meaning for name in names for meaning in program.in_scope(value.unit, value.scope, name)]
        elif isinstance(value, Instance):
            owners = program.lineage(value.cls).order if value.exact else program.related(value.cls)
            pairs = ((owner, name) for owner in owners for name in program.member_names(owner))
            found = [m for owner, name in pairs if name in program.accessor_names for m in program.own(owner, name)]
        else:
            found = []
        return [symbol for symbol in definitions(found) if symbol.role is Role.ACCESSOR]
