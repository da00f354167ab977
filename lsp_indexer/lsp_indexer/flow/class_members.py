"""What reading a member of a class or of its instance gives: methods, properties, fields and descriptors."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial

from lsp_indexer_graph.model import NodeKind, Role, Via

from ..scan.facts import NOWHERE, Def, Trait
from .frames import Frames, is_function, takes_receiver
from .models import Rule, Shape
from .names import Meaning, Meanings, Slot, definitions
from .network import EMPTY, Reach, Value, Values, Var
from .overrides import Overrides
from .program import Objects
from .properties import ANY_NAME, MIXINS, PARENTS, Properties, Side
from .traces import Trace
from .values import (
    Definition,
    Instance,
    Method,
    Parent,
    Partial,
    Record,
)


class Member:
    """One member of one value."""

    __slots__ = ("is_open", "sources", "stored", "symbols", "trace", "var")

    def __init__(self, var: Var, symbols: tuple[Def, ...] = (), *, is_open: bool = False) -> None:
        self.var = var
        self.symbols = symbols  # the methods, properties and fields that it is
        self.is_open = is_open  # it may be any member of that name
        self.sources: tuple[Var, ...] = ()  # the objects that it is also taken from
        self.trace: Trace | None = None  # of what reading it runs
        self.stored = EMPTY  # what its class holds under that name, before that is bound


NO_MEMBER = Member(EMPTY)


class ClassMembers:
    def __init__(self, frames: Frames, overrides: Overrides, properties: Properties) -> None:
        self.frames = frames
        self.program = frames.program
        self.network = frames.network
        self.bound_from: dict[Var, list[Var]] = defaultdict(list)  # where a class's attribute goes as it is read
        self.pool = frames.pool
        self.boxes = frames.boxes
        self.overrides = overrides
        self.properties = properties
        self.own_slots: Callable[[Instance], Record] = cache(lambda _: Record(None, NOWHERE))
        self.wild_store: Callable[[str], Var] = cache(lambda _: Var())  # is unknown once an unknown value is stored on
        self.ancestors = cache(self._ancestors)
        self._known: dict[tuple[Value, str], Member] = {}
        self._bound_to = cache(self._partial)
        self._is_open_world = self.program.objects is Objects.PROTOTYPES

    def member(self, value: Value, name: str) -> Member:
        raise NotImplementedError

    def load(self, base: Var, name: str) -> Var:
        raise NotImplementedError

    def _by_rule(self, rule: Rule, receiver: Value) -> Var:
        if rule.attribute:
            return self.frames.attribute(rule, receiver)
        uses_receiver = "self" in rule.takes
        return self.network.constant(self.pool.builtin(rule, receiver if uses_receiver else self.pool.data))

    def _inherit(self, member: Member, name: str, sources: Var) -> None:
        member.sources += (sources,)
        self.network.flow(self.load(sources, name), member.var)

    def _give_receiver(self, receiver: Value, values: Values) -> None:
        """A function that is found on an object may be called on it."""
        for value in values:
            if isinstance(value, Definition) and Trait.READS_RECEIVER in value.symbol.traits:
                self.network.flow(self.network.constant(receiver), self.frames.of(value.symbol).receiver)
            elif isinstance(value, Method) and (holder := self.program.holder(value.symbol)):
                is_kin = isinstance(receiver, Instance) and holder in self.program.related(receiver.cls)
                if not is_kin and isinstance(receiver, Instance | Record) and Trait.STATIC not in value.symbol.traits:
                    self.network.flow(self.network.constant(receiver), self.frames.this(holder))

    def _below(self, cls: Def, name: str, found: Meanings, static: bool) -> list[Meaning]:
        """What the classes below have under a name, besides the methods that override those found."""
        program = self.program
        definers = program.definers.get(name)
        if not definers or cls not in program.descendants or not program.inheritance_is_virtual:
            return []
        others = (definers & program.related(cls)).difference(program.lineage(cls).order)
        own = {meaning for other in others for meaning in program.find(other, name, static=static)}.difference(found)
        methods = [symbol for symbol in definitions((*found, *own)) if symbol.kind is NodeKind.METHOD]
        covered = {
            other for method in methods for other in self.overrides.overriders(method) if other.role is method.role
        }
        return list(own - covered)

    def _of_parent(self, value: Parent, name: str) -> Member:
        """With several bases, `super` can lead to a class that this one has never heard of."""
        program, cls = self.program, value.cls
        found: list[Meaning] = []
        for child in (cls, *program.descendants.get(cls, ())) if name in program.definers else ():
            if child is cls or len(program.lineage(child).order) > len(program.lineage(cls).order) + 1:
                skip = program.lineage(child).order.index(cls) + 1
                found += program.find(child, name, static=value.static, skip=skip)
        this = self.pool.definition(cls, False) if value.static else self.pool.instance(cls, False)
        member = Member(EMPTY, tuple(dict.fromkeys(definitions(found))))
        parts = [self._bound(member, meaning, this, exact=True) for meaning in dict.fromkeys(found)]
        if not program.find(cls, name, static=value.static, skip=1):
            parts += self._of_bases(cls, name, this)
            for ancestor in program.lineage(cls).order:
                if program.lineage(ancestor).computed:
                    parts.append(self.load(self.properties.slot(ancestor, Side.INSTANCE, PARENTS), name))
            if not parts and (rule := program.models.of_member(Shape.OBJECT, name)):
                parts.append(self._by_rule(rule, this))
        member.var = self.network.union([member.var, *parts])
        return member

    def _of_bases(self, cls: Def, name: str, receiver: Value) -> list[Var]:
        """A member of the libraries' classes among a class's ancestors."""
        models, bases = self.program.models, self.program.lineage(cls).libraries
        likes = {base: rule.like for base in bases if (rule := models.base(base))}
        if not likes:  # what it inherits as a class may make an instance of it, so no rule holds
            return [self._of_base(base, "" if isinstance(receiver, Definition) else name) for base in bases]
        rules = {rule for like in likes.values() if (rule := models.of_member(like, name))} - models.catch_alls
        others = [self._of_base(base, name) for base in bases if base not in likes]
        return [*([self._by_rule(rule, receiver) for rule in rules] or [self.frames.unknown]), *others]

    def _of_base(self, base: str, name: str) -> Var:
        """A member of a library's base class. The standard library's only keeps what it is given."""
        if name and (rule := self.program.models.of(f"{base}.{name}")):
            is_vague = rule in self.program.models.catch_alls
            return self.network.union(
                (self._by_rule(rule, self.pool.unknown), self.frames.unknown if is_vague else EMPTY)
            )
        return self.network.constant(self.pool.unknown if self.program.is_standard(base) else self.pool.foreign)

    def _of_class(self, value: Value, cls: Def, name: str, exact: bool, *, static: bool) -> Member:
        program = self.program
        if static and self._is_open_world and name == "prototype":
            return Member(self.network.constant(self.pool.instance(cls, False)))
        own = program.find(cls, name, static=static)
        found = [*own, *(() if exact else self._below(cls, name, own, static))]
        classes = program.lineage(cls).order if exact else program.related(cls)
        definers = program.definers.get(name, frozenset())
        fields = [field for owner in definers.intersection(classes) if (field := program.own_field(owner, name))]
        if not found and not fields:
            found += program.fallback(None, name)
        member = Member(EMPTY, (*definitions(found), *(field for field in fields if field.id)))
        parts = [self._bound(member, meaning, value, exact=exact) for meaning in found]
        is_method = bool(own) and all(isinstance(meaning, Def) and is_function(meaning) for meaning in own)
        is_stored = name in program.stored_names or not name.isidentifier()
        if is_method and not is_stored and not self._is_open_world:
            member.var = self.network.union([member.var, *parts])
            return member
        var = self._declared(cls, name) if not is_method else Var()
        for part in (member.var, *parts):
            self.network.flow(part, var)
        member.var, self._known[value, name] = var, member
        if is_stored:
            self._stored(member, value, cls, name, exact, static)
        if not is_method:
            self.network.flow(self.wild_store(name) if is_stored else EMPTY, var)
            self.network.flow(self.ancestors(cls, exact, static, ANY_NAME), var)
        if self._is_open_world:
            self._inherit(member, name, self.ancestors(cls, exact, static, MIXINS))
        if not own:
            self._not_in_class(member, value, cls, name, exact, static, is_field=bool(fields))
        if self._is_open_world or (not own and self._has_computed_base(cls)):
            self.network.watch(var, partial(self._give_receiver, value))
        return member

    def _has_computed_base(self, cls: Def) -> bool:
        return any(self.program.lineage(ancestor).computed for ancestor in self.program.lineage(cls).order)

    def _ancestors(self, cls: Def, exact: bool, static: bool, relation: str) -> Var:
        var = Var()
        self.properties.read(cls, exact, Side.STATIC if static else Side.INSTANCE, relation, var)
        return var

    def _declared(self, cls: Def, name: str) -> Var:
        for owner in self.program.lineage(cls).order if name in self.program.definers else ():
            unit = self.program.home[owner]
            if owner.members != NOWHERE and name in (declared := unit.scan.scopes[owner.members].declared):
                return self.frames.types.var(unit, declared[name])
        return Var()

    def _stored(self, member: Member, value: Value, cls: Def, name: str, exact: bool, static: bool) -> None:
        read = partial(self.properties.read, cls, exact)
        if static:
            read(Side.STATIC, name, member.var)
            return
        read(Side.INSTANCE, name, member.var)
        if not exact:
            read(Side.PATCHED, name, member.var)
        elif isinstance(value, Instance) and value.patched:
            self.network.flow(self.boxes.slot(self.own_slots(value), name), member.var)
        if self.program.objects is Objects.CLASSES:
            read(Side.STATIC, name, on_class := Var())
            self.network.watch(on_class, partial(self._bind_all, member, value, member.var))

    def _not_in_class(
        self, member: Member, value: Value, cls: Def, name: str, exact: bool, static: bool, *, is_field: bool
    ) -> None:
        program, flow = self.program, self.network.flow
        if self._is_open_world or self._has_computed_base(cls):
            self._inherit(member, name, self.ancestors(cls, exact, static, PARENTS))
        if is_field:
            return
        shape = Shape.FUNCTION if static and (is_function(cls) or self._is_open_world) else Shape.OBJECT
        if rule := program.models.of_member(shape, name) or program.models.of_member(Shape.OBJECT, name):
            flow(self._by_rule(rule, value), member.var)
            return
        for inherited in self._of_bases(cls, name, value):
            flow(inherited, member.var)
        classes = program.lineage(cls).order if exact else program.related(cls)
        forwards = any(not program.definers.get(m, set()).isdisjoint(classes) for m in program.forwarding_methods)
        if forwards or (not program.followed and not member.symbols):
            flow(self.member(self.pool.unknown, name).var, member.var)
            member.is_open = True
            for owner in program.definers.get(program.missing_method, set()).intersection(classes) if forwards else ():
                for method in program.own_methods(owner, program.missing_method):
                    flow(self.frames.of(method).result, member.var)

    def _bound(self, member: Member, meaning: Meaning, receiver: Value, *, exact: bool) -> Var:
        """What a class's member is when it is taken from an instance, or from the class."""
        is_instance = isinstance(receiver, Instance)
        if isinstance(meaning, Def) and meaning.role is Role.ACCESSOR:
            if (
                is_instance
                or Trait.STATIC in meaning.traits
                or not self.program.explicit_receiver
                or meaning.noted("descriptor")
            ):
                self._run_getter(member, meaning, receiver, exact=exact)
            return EMPTY if is_instance else self.network.constant(self.pool.data)
        if isinstance(meaning, Def) and meaning.kind is NodeKind.METHOD:
            bound = is_instance or not takes_receiver(meaning) or Trait.OF_CLASS in meaning.traits
            if Trait.READS_RECEIVER in meaning.traits and self.program.objects is not Objects.FIXED:
                self.network.flow(self.network.constant(receiver), self.frames.of(meaning).receiver)
            return self.network.constant(self.pool.method(meaning, exact, bound or not self.program.explicit_receiver))
        var = self.frames.value(meaning)
        if (
            isinstance(meaning, Def)
            and meaning.kind is NodeKind.CLASS
            and isinstance(receiver, Definition)
            and meaning is receiver.symbol
        ):
            return self.network.constant(receiver)
        if self.program.objects is not Objects.CLASSES or not isinstance(meaning, Slot):
            return var
        member.stored = self.network.union((member.stored, var))
        return self.bind(member, var, receiver)

    def bind(self, member: Member, var: Var, receiver: Value) -> Var:
        bound = Var()
        self.bound_from[var].append(bound)
        self.network.watch(var, partial(self._bind_all, member, receiver, bound))
        return bound

    def _bind_all(self, member: Member, receiver: Value, into: Var, values: Values) -> None:
        plain: list[Value] = []
        for value in values:
            is_unbound = isinstance(value, Method) and not value.bound
            is_unbound |= isinstance(value, Definition) and is_function(value.symbol)
            if is_unbound and isinstance(receiver, Instance):
                plain.append(self._bound_to(value, receiver))
            elif isinstance(value, Instance) and self.program.methods(value.cls, "__get__"):
                self._describe(member, value, into)
                self.network.escape(self.network.constant(receiver), Reach.LOST, None)
            else:
                plain.append(value)
        self.network.add(into, frozenset(plain))

    def _partial(self, function: Value, receiver: Value) -> Partial:
        return Partial(self.network.constant(function), (self.network.constant(receiver),))

    def _describe(self, member: Member, descriptor: Instance, result: Var | None) -> None:
        """One descriptor class serves many classes, so it is given the unknown and not each of their instances."""
        member.trace = member.trace or Trace()
        getter, unknown = self.member(descriptor, "__get__").var, self.frames.unknown
        call = self.frames.call_at(descriptor.cls, getter, (unknown, unknown), result, member.trace)
        call.via = Via.PROPERTY
        self.frames.start(call)

    def _run_getter(self, member: Member, getter: Def, receiver: Value, *, exact: bool) -> None:
        if Trait.GETTER not in getter.traits:
            return
        member.trace = member.trace or Trace()
        member.var = Var() if member.var is EMPTY else member.var
        if Trait.READS_RECEIVER in getter.traits:
            self.network.flow(self.network.constant(receiver), self.frames.of(getter).receiver)
        callee = self.network.constant(self.pool.method(getter, exact, True))
        call = self.frames.call_at(getter, callee, (), member.var, member.trace)
        call.via = Via.PROPERTY
        self.frames.start(call)
        if getter.noted("descriptor"):
            self.network.watch(self.frames.descriptors.setdefault(getter, Var()), partial(self._describe_all, member))

    def _describe_all(self, member: Member, values: Values) -> None:
        for value in values:
            if isinstance(value, Instance) and self.program.methods(value.cls, "__get__"):
                self._describe(member, value, None)
