"""What reading a member of a value gives."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

from lsp_indexer_graph.model import NodeKind, Role

from ..scan.facts import NOWHERE, Def
from .class_members import NO_MEMBER, ClassMembers, Member
from .frames import Frames, is_function
from .models import Rule, Shape
from .names import Library, Meanings, Module, definitions
from .network import Reach, Value, Values, Var
from .overrides import Overrides, is_structural
from .properties import BORROWED, MIXINS, PARENTS, Properties
from .values import (
    Box,
    Builtin,
    Definition,
    Instance,
    LibraryName,
    LibraryObject,
    Method,
    ModuleValue,
    Parent,
    Partial,
    Record,
    Text,
    Unknown,
)

_LIBRARY_DEPTH = 3  # dots in a library's name, beyond which a computed member of it has no name


class Members(ClassMembers):
    def __init__(self, frames: Frames, overrides: Overrides, properties: Properties) -> None:
        super().__init__(frames, overrides, properties)
        self.on_wild: Callable[[str], None] = lambda name: None  # a name is read on an unknown value
        self.on_export: Callable[[str], None] = lambda name: None  # or on a module that is not known
        self.module_store: Callable[[ModuleValue, str], Var] = cache(lambda *_: Var())  # is unknown once stored on

    def load(self, base: Var, name: str, assumed: Meanings = (), *, is_called: bool = False) -> Var:
        """`assumed` is what a server says that the member is, which settles it for a value that is not known."""
        if base.fixed and len(base.values) == 1:
            (value,) = base.values
            if isinstance(value, LibraryName) and (
                not definitions(assumed) or self.program.models.of(f"{value.name}.{name}")
            ):
                return self._of_library(value, name, assumed)
            if isinstance(value, Instance | Definition | Parent) or not (assumed or isinstance(value, Unknown)):
                return self.member(value, name).var
        key = (name, assumed, is_called) if assumed or is_called else name
        return self.network.derive(base, key, partial(self._load, name, assumed, is_called))

    def _load(self, name: str, assumed: Meanings, is_called: bool, value: Value, into: Var) -> None:
        is_vague = isinstance(value, Unknown | LibraryName)
        found = self.assume(assumed, name, value) if assumed and is_vague else self.member(value, name).var
        self.network.flow(found, into)
        if is_vague and not is_called and found.fixed:
            if any(isinstance(one, Builtin) and one.rule in self.program.models.catch_alls for one in found.values):
                self.network.flow(self._of_unknown(value, name).var, into)
        elif assumed and isinstance(value, ModuleValue):
            self.network.flow(self.frames.values(tuple(definitions(assumed))), into)

    def assume(self, assumed: Meanings, name: str, receiver: Value) -> Var:
        found: list[Var] = []
        for meaning in assumed:
            holder = self.program.holder(meaning) if isinstance(meaning, Def) else None
            if isinstance(meaning, Library):
                rule = self.program.models.of(meaning.name)
                if isinstance(receiver, LibraryObject) and receiver.type.startswith("<"):
                    rule = self.program.models.of_member(receiver.type, name)
                elif (own := self._rule_as_written(receiver, name)) and own not in self.program.models.catch_alls:
                    rule = own
                elif isinstance(receiver, Unknown) and rule and "self" not in rule.takes_names:
                    # The rule of `object.__getattribute__` is for a call that gives the object as an argument.
                    bound = self.program.models.of_member(Shape.OBJECT, name)
                    rule = bound if bound and "self" in bound.takes_names else rule
                found.append(self._by_rule(rule, receiver) if rule else self.frames.value(meaning))
                if not self.program.models.is_built_in(meaning.name.rpartition(".")[0]):
                    self.on_wild(name)
            elif holder is not None and holder.kind is not NodeKind.VARIABLE:
                found.append(self.member(self.pool.instance(holder, False), name).var)
                if is_structural(holder) or (receiver in self.pool.anything and self.has_rivals(holder, name)):
                    found.append(self.member(self.pool.unknown, name).var)
            else:
                found.append(self.frames.value(meaning))
                if receiver in self.pool.anything and name in self.program.assigned_members:
                    self.on_wild(name)  # an object that has escaped may have been given a member of this name
        return self.network.union(found)

    def _rule_as_written(self, receiver: Value, name: str) -> Rule | None:
        """A server names a member by where its library defines it, and rules go by how it is imported."""
        is_typed = isinstance(receiver, LibraryObject) and not self.program.is_standard(receiver.type)
        return (
            self.program.models.of(f"{receiver.type}.{name}")
            if is_typed and isinstance(receiver, LibraryObject)
            else None
        )

    def has_rivals(self, cls: Def, name: str) -> bool:
        """Whether an unrelated class has a member of this name. A server that infers a type leaves out what it lost."""
        return not self.program.checks_types and not self.program.definers.get(name, set()) <= self.program.related(cls)

    def _of_library(self, value: LibraryName, name: str, assumed: Meanings) -> Var:
        """By its name as it is written, unless only the server's name for it has a rule."""
        models, written = self.program.models, f"{value.name}.{name}"
        rule = models.of(written)
        if rule is None and name in self.program.invoking_methods:
            return self._by_rule(models.of_member(Shape.FUNCTION, name) or Rule(), value)
        if rule is None and (rules := [models.of(m.name) for m in assumed if isinstance(m, Library)]) and rules[0]:
            if rules[0] not in models.catch_alls:
                return self._by_rule(rules[0], value)
            return self.network.constant(
                self.pool.library_name(next(m.name for m in assumed if isinstance(m, Library)))
            )
        if rule is not None and rule.attribute:
            return self.frames.value(Library(written))
        if not assumed and name in self.program.definers and not self.program.is_standard(written):
            self.on_wild(name)  # the library's name may stand in for an object of the project's
        return self.network.constant(self.pool.library_name(written))

    def with_inherited(self, values: Values, name: str) -> list[Member]:
        """The members of these values, and of the objects that they take one of this name from."""
        found = [self.member(value, name) for value in values]
        if not any(member.sources for member in found):
            return found
        found, pending, seen = list[Member](), list(values), set(values)
        for value in pending:
            found.append(member := self.member(value, name))
            fresh = [source for var in member.sources for source in var.values if source not in seen]
            seen.update(fresh)
            pending += fresh
        return found

    def member(self, value: Value, name: str) -> Member:
        if (member := self._known.get((value, name))) is None:
            # A member that is read while it is being found, as through a cycle of prototypes, adds nothing.
            self._known[value, name] = NO_MEMBER
            member = self._known[value, name] = self._find(value, name)
        return member

    def _find(self, value: Value, name: str) -> Member:
        pool, models = self.pool, self.program.models
        match value:
            case Instance():
                return self._of_class(value, value.cls, name, value.exact, static=False)
            case Definition() if value.symbol.kind is NodeKind.TYPE and value.symbol.members == NOWHERE:
                meant = self.frames.types.of_definition(value.symbol).always
                classes = [pool.definition(v.cls, True) for v in meant if isinstance(v, Instance)]
                return self._joined([self.member(cls, name) for cls in classes] or [self.member(pool.unknown, name)])
            case Definition():
                return self._of_class(
                    value, value.symbol, name, value.exact and not is_structural(value.symbol), static=True
                )
            case Parent():
                return self._of_parent(value, name)
            case Record():
                return self._of_record(value, name)
            case ModuleValue() if name and name == self.program.name_member:
                return Member(self.network.constant(self.pool.module_name(value.key)))
            case ModuleValue():
                meanings = self.program.member((Module(value.key),), name)
                if None in meanings and (whole := self.program.whole_module(value.key)):
                    self._inherit(member := Member(Var()), name, self.frames.values(whole))
                    return member
                if None in meanings and (rule := models.of_member(Shape.OBJECT, name)) and "self" in rule.takes_names:
                    return Member(self._by_rule(rule, value))
                found = [self.frames.values(meanings)]
                found += [self.module_store(value, name)] if name in self.program.stored_names else []
                if None in meanings and self.program.missing_method:
                    asked = definitions(self.program.module_member(value.key, self.program.missing_method))
                    found += [self.frames.of(function).result for function in asked if is_function(function)]
                return Member(self.network.union(found), tuple(definitions(meanings)), is_open=None in meanings)
            case Box():
                return self._of_box(value, name)
            case Text():
                rule = (
                    models.of_member(Shape.TEXT, name)
                    if name not in self.program.names or name in models.method_names
                    else None
                )
                return Member(self._by_rule(rule, value)) if rule else NO_MEMBER
            case Method() | Partial() | Builtin():
                rule = models.of_member(Shape.FUNCTION, name)
                return Member(self._by_rule(rule, value) if rule else self.network.constant(pool.data))
            case LibraryName():
                written = f"{value.name}.{name}"
                if written.count(".") <= _LIBRARY_DEPTH and models.of(written):
                    return Member(self._of_library(value, name, ()))
            case LibraryObject() if rule := models.of(f"{value.type}.{name}"):
                by_rule = Member(self._by_rule(rule, value))
                may_be_ours = rule in models.catch_alls and name in self.program.definers  # of a class below it
                return self._joined([by_rule, self._of_unknown(value, name)]) if may_be_ours else by_rule
        return self._of_unknown(value, name)

    def _joined(self, members: list[Member]) -> Member:
        symbols = tuple(symbol for member in members for symbol in member.symbols)
        return Member(self.network.union(m.var for m in members), symbols, is_open=any(m.is_open for m in members))

    def _of_unknown(self, value: Value, name: str) -> Member:
        pool, fallback = self.pool, self.program.fallback(None, name) if isinstance(value, LibraryObject) else ()
        if fallback:
            return Member(self.frames.values(fallback), tuple(definitions(fallback)))
        self.on_wild(name)
        if value is pool.some_module:
            self.on_export(name)
        found = pool.data if value is pool.data and name not in self.program.stored_names else pool.unknown
        if value is pool.foreign and not self.program.models.knows_method(name):
            found = pool.foreign
        elif isinstance(value, LibraryName | LibraryObject):
            owner = value.name if isinstance(value, LibraryName) else value.type
            is_harmless = self.program.is_standard(owner) or self.program.models.knows_method(name)
            found = pool.unknown if is_harmless else pool.foreign
        parts = [self.network.constant(found)]
        if rule := self.program.models.of_member(Shape.TEXT, name):  # whatever it makes of a string is a new one
            parts.append(self._by_rule(rule, pool.any_text))
        elif (rule := self.program.models.of_member(Shape.OBJECT, name)) and "self" in rule.takes_names:
            parts.append(self._by_rule(rule, value))
        return Member(self.network.union(parts), is_open=not isinstance(value, LibraryName))

    def _of_box(self, box: Box, name: str) -> Member:
        if rule := self.program.models.of_member(box.shape, name) or self.program.models.of_member(Shape.OBJECT, name):
            return Member(self._by_rule(rule, box))
        if self._is_open_world and name in self.program.stored_names:
            return Member(self.network.union((self.boxes.slot(box, name), self.wild_store(name))))
        if name in self.program.known_names:
            return NO_MEMBER
        self.network.escape(self.network.constant(box), Reach.LOST, None)
        return Member(self.frames.unknown)

    def _of_record(self, record: Record, name: str) -> Member:
        unit = record.unit
        meanings = self.program.in_scope(unit, record.scope, name) if unit else ()
        meanings = meanings or self.program.fallback(unit, name)
        member = self._known[record, name] = Member(Var(), tuple(definitions(meanings)))
        for meaning in meanings:
            if isinstance(meaning, Def) and meaning.role is Role.ACCESSOR:
                self._run_getter(member, meaning, record, exact=True)
            else:
                self.network.flow(self.frames.value(meaning), member.var)
        if record.is_uniform:
            self.network.flow(record.anywhere, member.var)
        elif not self.program.models.of_member(Shape.OBJECT, name):
            is_computed = not name.isidentifier()
            self.network.flow(record.anywhere if is_computed else self._unnamed(record), member.var)
        if name in self.program.stored_names or not name.isidentifier():
            self.network.flow(self.boxes.slot(record, name), member.var)
            self.network.flow(self.wild_store(name), member.var)
        if not meanings:
            self._lacking(member, record, name, self.boxes.slot(record, PARENTS))
        self._inherit(member, name, self.boxes.slot(record, MIXINS))
        if not meanings and record.unit is not None and name in self.program.names:
            self._inherit(member, name, self.boxes.slot(record, BORROWED + name))
        self.network.watch(member.var, partial(self._give_receiver, record))
        return member

    def _unnamed(self, record: Record) -> Var:
        """What is stored under computed names is seldom what a spelt name asks for, so it is lost and not passed on."""

        def each(value: Value, into: Var) -> None:
            self.network.escape(self.network.constant(value), Reach.LOST, None)
            self.network.flow(self.frames.unknown, into)

        return self.network.derive(record.anywhere, (Record,), each)

    def _lacking(self, member: Member, value: Value, name: str, parents: Var) -> None:
        self._inherit(member, name, parents)
        if rule := self.program.models.of_member(Shape.OBJECT, name):
            self.network.flow(self._by_rule(rule, value), member.var)
