"""The outside: all the code that we do not see, and what it can do with the values that escape to it.

A function that has escaped may be called with anything. An object that is *lost* is only reached where our own code
uses a member of an unknown value, or where the language calls a special method. One that is *shown* is reached through
each of its public members. One that is *exposed* is too, and so is all that those members hold or return.
"""

from __future__ import annotations

from functools import cache
from typing import NamedTuple

from lsp_indexer_graph.model import NodeKind

from .boxes import PUT
from .frames import is_function
from .held import LEVELS, Held, Leak
from .members import Members
from .names import Meanings, definitions, matching
from .network import Exit, Reach, Value, Values, Var
from .program import Objects
from .values import (
    Box,
    Builtin,
    Definition,
    Instance,
    LibraryObject,
    Method,
    ModuleValue,
    Parent,
    Partial,
    Record,
    Text,
)


class _Offer(NamedTuple):
    taker: Var
    given: list[Var]
    exit: Exit


class Outside(Held):
    def __init__(self, members: Members) -> None:
        super().__init__(members)
        self.texts: set[str] = set()  # that have escaped
        self._reads_texts = False  # a lookup may be given any of them
        self._loadable: dict[object, Exit] = {}  # the modules that an import of an unknown name may load
        self._exports: set[str] = set()  # and the patterns of the names that are read from such a module
        self._exported_names = cache(self.program.exported_names)
        self._offers: list[_Offer] = []
        names = (self.program.call_method, *self.program.duck_methods)
        self._called_by_libraries = {cls for name in names for cls in self.program.definers.get(name, ())}
        self.network.on_escape = self._escape
        members.on_export = self.reach_export

    def _escape(self, values: Values, reach: Reach) -> None:
        for value in values:
            if value.reach >= reach > Reach.CALLED:
                continue
            if reach is Reach.CALLED and not self.is_callable(value):
                continue
            if reach is Reach.CALLED and isinstance(value, Definition | Method) and is_function(value.symbol):
                self.frames.open(value.symbol, reach)
            for level in LEVELS:  # each in turn, so that it does not matter which way a value escapes first
                if value.reach < level <= max(reach, Reach.LOST):
                    value.reach = level
                    self._open(value, level)

    def is_callable(self, value: Value) -> bool:
        if isinstance(value, Instance):
            classes = self.program.lineage(value.cls).order if value.exact else self.program.related(value.cls)
            return not self._called_by_libraries.isdisjoint(classes)
        return isinstance(value, Definition | Method | Partial | Builtin)

    def functions_in(self, var: Var) -> Var:
        """All that can be called but classes, in collections too."""

        def each(value: Value, into: Var) -> None:
            if isinstance(value, Box):
                self.network.flow(self.functions_in(self.members.boxes.every(value)), into)
            elif is_function(value.symbol) if isinstance(value, Definition) else self.is_callable(value):
                self.network.flow(self.network.constant(value), into)

        return self.network.derive(var, (Reach.CALLED,), each)

    def _open(self, value: Value, reach: Reach) -> None:
        frames, boxes, constant = self.frames, self.members.boxes, self.network.constant
        match value:
            case Definition(symbol=symbol):
                if is_function(symbol):
                    self._leak(value, frames.open(symbol, reach).result, reach)
                    self.leaks[value].append(Leak(symbol, reach, reach))
                    self._hold(symbol, reach)
                else:
                    instance = self.pool.instance(symbol, value.exact)
                    self._leak(value, constant(instance), reach)
                    for base in filter(is_function, self.program.lineage(symbol).order):
                        self._leak(value, frames.bare(base), reach)
                    for name in self.program.constructors:
                        if (member := self.members.member(instance, name)).symbols:
                            self._leak(value, member.var, reach)
            case Method(symbol=symbol):
                for method in (symbol, *(() if value.exact else self.members.overrides.overriders(symbol))):
                    self._leak(value, frames.value(method), reach)
            case Instance(cls=cls) | Parent(cls=cls):
                is_exact = (isinstance(value, Instance) and value.exact) or not self.program.inheritance_is_virtual
                for owner in self.program.lineage(cls).order if is_exact else self.program.related(cls):
                    self.leaks[value].append(Leak(owner, reach, reach))
                    self._hold(owner, reach)
            case Box():
                self._leak(value, boxes.every(value), reach)
                self._leak(value, boxes.keys(value), reach)
                if not value.is_frozen and not value.is_unseen:
                    self.network.flow(frames.unknown, value.anywhere)
                    self.network.flow(frames.unknown, boxes.slot(value, PUT) if value.shows else None)
                    self.network.flow(frames.unknown, boxes.keys(value))
            case Record(unit=unit):
                self._leak(value, boxes.every(value), reach)
                if unit is not None:
                    for name in unit.scan.scopes[value.scope].bindings:
                        self._leak(value, frames.values(self.program.in_scope(unit, value.scope, name)), reach)
            case ModuleValue():
                for name in self.program.exported_names(value.key):
                    self._leak(value, self.members.member(value, name).var, reach)
                    self.may_assign(self.program.module_member(value.key, name))
            case LibraryObject() if value is self.pool.some_module:
                self.reach_export("*")
            case Text(text=text) if text.strip("*"):
                self.texts.add(text)
                if self._reads_texts:
                    for name in self._spelt_by(text):
                        self.reach_name(name)
            case Builtin():
                self._leak(value, constant(value.receiver), reach)
            case Partial():
                self._leak(value, value.callee, reach)
                for given in (*value.args, *value.keywords.values(), value.receiver, value.loose):
                    if given:
                        self._leak(value, given, Reach.LOST)

    def may_expose(self, taker: Var, given: list[Var], exit: Exit) -> None:
        """Values are given to what may be a library's object."""
        self._offers.append(_Offer(taker, given, exit))

    def settle(self) -> bool:
        """Where the project's own values are there to take them too, they are only lost."""
        offers, self._offers = self._offers, []
        for offer in offers:
            if not any(isinstance(value, Definition | Method | Instance | Record) for value in offer.taker.values):
                for var in offer.given:
                    self.network.escape(var, Reach.EXPOSED, offer.exit)
        return bool(offers)

    def may_assign(self, meanings: Meanings) -> None:
        for variable in definitions(meanings) if self.program.objects is Objects.CLASSES else ():
            if variable.kind is NodeKind.VARIABLE:
                self.network.flow(self.frames.unknown, self.frames.value(variable))

    def may_load(self, module: object, exit: Exit) -> None:
        if module not in self._loadable or exit < self._loadable[module]:
            self._loadable[module] = exit
            for pattern in list(self._exports):
                self._export(module, pattern)

    def reach_export(self, pattern: str) -> None:
        if pattern and pattern not in self._exports:
            self._exports.add(pattern)
            for module in list(self._loadable):
                self._export(module, pattern)

    def _export(self, module: object, pattern: str) -> None:
        value, names = self.pool.module(module), self._exported_names(module)
        found = matching(names, pattern) if "*" in pattern else [pattern] * (pattern in names)
        whole = self.frames.values(self.program.whole_module(module))
        for var in (whole, *(self.members.member(value, name).var for name in found)):
            self.network.escape(var, Reach.LOST, self._loadable[module])

    def reach_escaped_names(self) -> None:
        if not self._reads_texts:
            self._reads_texts = True
            for name in self.escaped_names():
                self.reach_name(name)

    def escaped_names(self) -> set[str]:
        """Those that a string which has escaped may spell."""
        return {name for text in self.texts for name in self._spelt_by(text)}

    def _spelt_by(self, text: str) -> list[str]:
        return self.program.names_like(text) if "*" in text else [text]
