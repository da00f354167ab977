"""The functions with which a framework's rule picks out the values that it is about. docs/frameworks.md lists them."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import partial

from lsp_indexer_graph.model import NodeKind

from ..scan.facts import NOWHERE, Def
from .models import fits
from .names import Module, Slot, definitions
from .network import EMPTY, Value, Var
from .operations import Operations
from .properties import MIXINS
from .values import Box, Definition, Holder, Instance, Method, ModuleValue, Record, Text


def class_of(value: Value) -> Def | None:
    symbol = value.cls if isinstance(value, Instance) else value.symbol if isinstance(value, Definition) else None
    return symbol if symbol is not None and symbol.members != NOWHERE else None


class Selecting(Operations):
    def _each(self, var: Var, key: object, found: Callable[[Value], list[Var]]) -> Var:
        def each(value: Value, into: Var) -> None:
            for source in found(value):
                self.network.flow(source, into)

        return self.network.derive(var, (Selecting, key), each)

    def op_flat(self, var: Var) -> Var:
        """The values, and in place of a collection its items, at any depth."""

        def found(value: Value) -> list[Var]:
            return [self.op_flat(self.boxes.every(value)) if isinstance(value, Box) else self.network.constant(value)]

        return self._each(var, "flat", found)

    def op_inside(self, var: Var) -> Var:
        """The same, for object literals too."""

        def found(value: Value) -> list[Var]:
            if isinstance(value, Record):
                parts = self.protocols.record_values(value), self.boxes.slot(value, MIXINS)
                return list(map(self.op_inside, parts))
            return [self.op_inside(self.boxes.every(value)) if isinstance(value, Box) else self.network.constant(value)]

        return self._each(var, "inside", found)

    def op_members(self, var: Var, names: str) -> Var:
        """Those that the project defines, of classes, instances, modules and object literals."""
        return self._each(var, ("members", names), partial(self._members, names, True))

    def op_others(self, var: Var, names: str) -> Var:
        """The rest of an object literal's members. Any other value is given as it is."""
        return self._each(var, ("others", names), partial(self._members, names, False))

    def _members(self, names: str, wanted: bool, value: Value) -> list[Var]:
        program, members = self.lookups.program, self.lookups.members
        if isinstance(value, Record):
            spelt = value.unit.scan.scopes[value.scope].bindings if value.unit else ()
            found = [members.member(value, name).var for name in spelt if fits(names, name) == wanted]
            mixed_in = (self.op_members if wanted else self.op_others)(self.boxes.slot(value, MIXINS), names)
            return [*found, mixed_in, EMPTY if wanted else self.boxes.every(value)]
        if not wanted:
            return [self.network.constant(value)]
        if isinstance(value, ModuleValue):
            return [members.member(value, name).var for name in program.exported_names(value.key) if fits(names, name)]
        cls = class_of(value)
        known = {name for owner in program.lineage(cls).order for name in program.member_names(owner)} if cls else ()
        meanings = [m for name in known if cls and fits(names, name) for m in program.find(cls, name)]
        return [
            self.network.constant(self.pool.method(m, True, True))
            if isinstance(m, Def) and m.kind is NodeKind.METHOD
            else self.lookups.frames.value(m)
            for m in meanings
        ]

    def op_attributes(self, classes: Var) -> Var:
        """What the bodies of these classes assign, and of the classes in them."""

        def found(value: Value) -> list[Var]:
            program, frames, cls = self.lookups.program, self.lookups.frames, class_of(value)
            owners = program.lineage(cls).order if cls else ()
            own = [m for owner in owners for name in program.member_names(owner) for m in program.own(owner, name)]
            inner = [d for d in definitions(own) if d.kind is NodeKind.CLASS and program.holder(d) in owners]
            return [frames.value(m) for m in own if isinstance(m, Slot)] + [
                self.op_attributes(frames.bare(d)) for d in inner
            ]

        return self._each(classes, "attributes", found)

    def op_extending(self, classes: Var, bases: str) -> Var:
        """Those that have one of these libraries' classes among their ancestors."""

        def is_wanted(value: Value) -> bool:
            cls = class_of(value)
            return cls is not None and any(fits(bases, name) for name in self.lookups.program.lineage(cls).libraries)

        return self._select(classes, f"extending {bases}", is_wanted)

    def op_heirs(self, bases: str) -> Var:
        """All the project's classes that have one of these among their ancestors."""
        program = self.lookups.program
        found = (cls for cls in program.classes if any(fits(bases, name) for name in program.lineage(cls).libraries))
        return self.network.union(map(self.lookups.frames.bare, found))

    def op_classes(self, var: Var) -> Var:
        return self._select(var, "classes", lambda value: isinstance(value, Definition) and bool(class_of(value)))

    def op_holder_of(self, methods: Var) -> Var:
        """The classes that define these methods."""

        def found(value: Value) -> list[Var]:
            holder = self.lookups.program.holder(value.symbol) if isinstance(value, Definition | Method) else None
            return [self.lookups.frames.bare(holder)] if holder else []

        return self._each(methods, "holder", found)

    def op_declared(self, functions: Var) -> Var:
        """The classes that the parameters of these functions are declared with."""

        def found(value: Value) -> list[Var]:
            frames = self.lookups.frames
            is_function = isinstance(value, Definition) and not class_of(value)
            params = frames.of(value.symbol).params if is_function and isinstance(value, Definition) else ()
            classes = (class_of(one) for var in params for one in frames.types.declared_in(var))
            return [frames.bare(cls) for cls in classes if cls]

        return self._each(functions, "declared", found)

    def op_defaults(self, functions: Var) -> Var:
        """What the optional parameters of these functions hold."""

        def found(value: Value) -> list[Var]:
            if not isinstance(value, Definition | Method) or class_of(value):
                return [self.network.constant(value)]
            pairs = zip(value.symbol.params, self.lookups.frames.of(value.symbol).params, strict=True)
            return [var for parameter, var in pairs if parameter.optional]

        return self._each(functions, "defaults", found)

    def op_modules(self, names: Var) -> Var:
        """The modules that these strings name, and no other."""
        return self.op_module(self._select(names, "spelt", lambda v: isinstance(v, Text) and bool(v.text.strip("*"))))

    def op_files(self, pattern: str, defining: str = "") -> Var:
        """The modules whose paths fit a regular expression, or that define one of some names. Else the unknown."""
        program, names = self.lookups.program, set(defining.split())
        modules = (
            (path, m) for path, u in program.units.items() for m in program.module_of(u) if isinstance(m, Module)
        )
        found = [
            m for path, m in modules if re.fullmatch(pattern, path) or names.intersection(program.exported_names(m.key))
        ]
        return self.lookups.frames.values(tuple(found) or (None,))

    def op_holding(self, type: str, values: Var) -> Var:
        def found(value: Value) -> list[Var]:
            held = value.held if isinstance(value, Holder) else value
            return [self.network.constant(self.pool.holder(type, held))]

        return self._each(values, ("holding", type), found)

    def op_held(self, holders: Var) -> Var:
        """A class stands for itself."""

        def found(value: Value) -> list[Var]:
            held = value.held if isinstance(value, Holder) else value
            return [self.network.constant(held) if isinstance(held, Definition) else self.lookups.frames.unknown]

        return self._each(holders, "held", found)

    def op_shared(self, type: str) -> Var:
        """The one object of this type."""
        return self.network.constant(self.pool.shared(type))
