"""What calling a value does: arguments flow to parameters, and the result flows back."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

from msgspec.structs import replace

from lsp_indexer_graph.model import NodeKind, Role, Via

from ..scan.facts import Def, Note, Takes, Trait, Way
from .boxes import PLACES
from .class_members import Member
from .frames import Frame, has_members, is_function, takes_receiver
from .library import Application
from .lookups import Lookups
from .models import CALLED, COMPONENT, STANDARD, Rule, Shape
from .network import EMPTY, Reach, Value, Values, Var
from .program import Objects
from .properties import PARENTS, Side
from .traces import Call, Hit, LibraryCall, Named, Trace
from .values import (
    Box,
    Builtin,
    Decorator,
    Definition,
    Instance,
    LibraryName,
    LibraryObject,
    Method,
    ModuleValue,
    Parent,
    Partial,
    Record,
    Unknown,
)

_DEEPEST = 8  # calls that libraries and bound functions make for one another; beyond it the callee counts as unknown


class Calls:
    def __init__(self, lookups: Lookups) -> None:
        self.lookups = lookups
        self.protocols = lookups.protocols
        self.members = lookups.members
        self.frames = lookups.frames
        self.program = lookups.program
        self.network = lookups.network
        self.pool = lookups.pool
        self.boxes = lookups.members.boxes
        self._receivers: dict[tuple[Call, Rule], Var] = {}
        self._shared: dict[tuple[object, ...], Call] = {}
        self.frames.start = self.start
        self.frames.attribute = self._attribute

    def start(self, call: Call) -> None:
        if call.depth > _DEEPEST:
            self.network.escape(call.callee, Reach.LOST, call.exit(Way.UNKNOWN_CALLEE))
            self.unknown(call)
        elif call.callee is not EMPTY:
            if not call.callee.fixed:
                self.lookups.callees.add(call.callee)
            self.network.watch(call.callee, partial(self._invoke_all, call))

    def _invoke_all(self, call: Call, values: Values) -> None:
        for value in values:
            self._invoke(call, value)

    def _invoke(self, call: Call, value: Value) -> None:
        if call.decorates is not None and call.args and self.program.objects is Objects.PROTOTYPES:
            call = self._decorating(call, call.decorates, value)
        match value:
            case Decorator():
                self.network.flow(call.args[0] if call.args else EMPTY, value.decorated)
                self.network.flow(value.result or next(iter(call.args), EMPTY), call.result)
                call.trace.events += [LibraryCall("")] * (call.via is None)
            case LibraryObject() if rule := self.program.models.of_member(value.type, CALLED):
                self._builtin(call, self.pool.builtin(rule, value))
            case Method():
                call.trace.events.append(Hit(value.symbol, value.exact, call.via, call.callee))
                self._method(call, value)
            case LibraryName():
                self._library(call, value.name)
            case Definition():
                self._definition(call, value)
            case Builtin():
                self._builtin(call, value)
            case Unknown():
                self.lookups.outside.reach_export("=" if value is self.pool.some_module else "")
                self.unknown(call, Reach.LOST, self.protocols.vague(value))
                if value is self.pool.foreign or (call.is_librarys and value is not self.pool.data):
                    exit = call.exit(Way.DECORATED if call.decorates else Way.LIBRARY)
                    self.lookups.outside.may_expose(call.callee, call.arguments(), exit)
                    self.lookups.hand_over_modules(call, "")
            case Partial():
                self._partial(call, value)
            case Instance() | Record() if self.program.call_method:
                if (method := self.protocols.special(value, self.program.call_method)) is not None:
                    self.start(replace(call, callee=method, depth=call.depth + 1))
                elif isinstance(value, Instance) and self.program.lineage(value.cls).libraries:
                    self.unknown(call)
            case Parent():
                self._parent(call, value)
            case ModuleValue() if self.program.objects is Objects.PROTOTYPES:
                self.start(replace(call, callee=self.members.member(value, "=").var, depth=call.depth + 1))
            case Box() if value.source is not None:  # a context manager that is used as a decorator
                self.unknown(call)

    def _decorating(self, call: Call, decorated: Def, decorator: Value) -> Call:
        """What a decorator is given depends on the compiler's options, so only one with a rule is followed."""
        has_rule = isinstance(decorator, LibraryName) and self.program.models.of(decorator.name)
        if has_rule or isinstance(decorator, Decorator | Builtin):
            return call
        reach = Reach.EXPOSED if decorated.kind is NodeKind.CLASS else Reach.LOST
        self.network.escape(call.args[0], reach, call.exit(Way.DECORATED))
        return replace(call, args=(), loose=self.frames.unknown)

    def unknown(self, call: Call, reach: Reach = Reach.LOST, result: Var | None = None, name: str = "") -> None:
        if call.via is None:
            call.trace.is_open |= not name
        way = Way.DECORATED if call.decorates else Way.LIBRARY if reach is Reach.EXPOSED or name else Way.UNKNOWN_CALLEE
        for var in call.arguments():
            self.network.escape(var, reach, call.exit(way, name))
        if call.decorates is not None and call.args:  # what takes its place is likely to pass its calls on
            self.network.flow(call.args[0], call.result)
            result = self.frames.unknown
        self.network.flow(result or self.frames.unknown, call.result)

    # Libraries

    def _library(self, call: Call, name: str) -> None:
        program = self.program
        if call.via is None:
            call.trace.events.append(LibraryCall(name))
        rule = program.models.of(name)
        is_accessor = call.decorates is not None and call.args and call.decorates.role is Role.ACCESSOR
        if rule is not None and is_accessor and not rule.decorates:
            self.network.flow(call.args[0], call.result)
            return
        is_made = call.new or program.makes_instance(name)
        made = self.network.constant(self.pool.library_object(name) if is_made else self.pool.foreign)
        rule = rule or (program.models.of_member(STANDARD, "*") if program.is_standard(name) else None)
        if rule is None and call.site and call.site.note is Note.JSX:
            rule = program.models.of(COMPONENT)
        if rule is None:
            self.unknown(call, Reach.EXPOSED, made, name)
            self.lookups.hand_over_modules(call, name)
        elif "self" in rule.takes_names:  # a method that is taken from its class, as in `list.append(xs, x)`
            receiver = call.receiver if call.receiver or not program.explicit_receiver else next(iter(call.args), None)
            call = _without_receiver(call) if program.explicit_receiver else call
            Application(self.lookups, rule, call, receiver or self.frames.unknown, name).run()
        elif is_made and rule.returns in ("data", "unknown") and not rule.decorates:
            Application(self.lookups, rule, replace(call, result=None), EMPTY, name).run()
            self.network.flow(made, call.result)
        else:
            Application(self.lookups, rule, call, EMPTY, name).run()

    def _builtin(self, call: Call, method: Builtin) -> None:
        """A rule is applied once at a call, to all its receivers, so that a loop makes no collections without end."""
        if call.via is None:
            call.trace.events.append(LibraryCall(""))
        if "self" not in method.rule.takes_names:
            Application(self.lookups, method.rule, call, EMPTY, "").run()
            return
        if (receiver := self._receivers.get((call, method.rule))) is None:
            receiver = self._receivers[call, method.rule] = Var()
            Application(self.lookups, method.rule, call, receiver, "").run()
        self.network.add(receiver, frozenset((method.receiver,)))
        self.network.flow(call.receiver or EMPTY, receiver)

    def _attribute(self, rule: Rule, receiver: Value) -> Var:
        application = Application(self.lookups, rule, Call("", 0, Trace()), self.network.constant(receiver), "")
        return application.value(rule.result)

    def _partial(self, call: Call, bound: Partial) -> None:
        inner = replace(call, callee=bound.callee, args=(*bound.args, *call.args), depth=call.depth + 1)
        inner.site = None if bound.args or bound.loose else call.site
        inner.keywords = (*bound.keywords.items(), *call.keywords)
        inner.receiver = bound.receiver or call.receiver
        if bound.loose is not None:
            spread = call.spread and self.protocols.elements(call.spread)
            inner.loose = self.network.union(filter(None, (bound.loose, *call.args, spread, call.loose)))
            inner.args, inner.spread = bound.args, None
            inner.tables = self.network.union(
                (call.tables or EMPTY, self.network.constant(self.boxes.new(Shape.MAPPING, bound.loose)))
            )
        self.start(inner)

    # The project's own

    def _by_own_rule(self, call: Call, symbol: Def) -> None:
        """A framework that is part of the project is followed too. Its rule adds what its code does not show."""
        if rule := self.program.own_rules.get(symbol):
            Application(self.lookups, rule, call, call.through, symbol.qualname).run()

    def _definition(self, call: Call, value: Definition) -> None:
        symbol = value.symbol
        self._by_own_rule(call, symbol)
        if symbol.kind in (NodeKind.TYPE, NodeKind.INTERFACE) and not self.program.constructors:  # a conversion
            call.trace.events.append(Hit(symbol, True, call.via, call.callee))
            converted = self.frames.types.var_of(self.frames.types.of_definition(symbol))
            for var in call.args:
                self.network.flow(var, converted)
            self.network.flow(converted, call.result)
        elif not is_function(symbol):
            call.trace.events.append(Hit(symbol, value.exact, call.via, call.callee))
            self._construct(call, symbol, value.exact)
        else:
            call.trace.events.append(Hit(symbol, True, call.via, call.callee))
            if call.new:
                made = self.network.constant(self.pool.instance(symbol, False))
                self.network.flow(made, call.result)
                call = replace(call, receiver=made)
            is_unbound = self.program.explicit_receiver and takes_receiver(symbol)
            self.enter(_without_receiver(call) if is_unbound else call, symbol)

    def _method(self, call: Call, method: Method) -> None:
        symbol = method.symbol
        self._by_own_rule(call, symbol)
        receiver = call.receiver if method.bound else next(iter(call.args), None)
        if receiver is not None and (holder := self.program.holder(symbol)) and takes_receiver(symbol):
            self.network.flow(receiver, self.frames.this(holder))
        if not method.bound:
            call = replace(_without_receiver(call), receiver=receiver)
        others = () if method.exact else self.members.overrides.overriders(symbol)
        if not others and symbol.decorated is None:
            self.enter(call, symbol)
            return
        # Calls of one shape share their way into the overrides, so that sites and overrides do not multiply.
        optional = call.spread, call.loose, call.tables, call.receiver
        key = symbol, method.exact, len(call.args), call.skip, *(k for k, _ in call.keywords), *map(bool, optional)
        if (shared := self._shared.get(key)) is None:
            shared = self.frames.call_at(symbol, EMPTY, tuple(Var() for _ in call.args), Var(), Trace())
            shared.keywords, shared.skip = tuple((keyword, Var()) for keyword, _ in call.keywords), call.skip
            shared.spread, shared.loose, shared.tables, shared.receiver = (var and Var() for var in optional)
            shared.via, self._shared[key] = Via.DECORATOR, shared
            for target in (symbol, *others):
                self._through_decorators(shared, target)
        for source, target in zip(call.arguments(), shared.arguments(), strict=True):
            self.network.flow(source, target)
        assert shared.result is not None
        self.network.flow(shared.result, call.result)
        call.trace.events.append(shared.trace)

    def _through_decorators(self, call: Call, method: Def) -> None:
        holder = self.program.holder(method)
        if method.decorated is None or holder is None:
            self.enter(call, method)
        elif not self.program.explicit_receiver or Trait.STATIC in method.traits:
            self.start(replace(call, callee=self.frames.value(method)))
        else:
            member = Member(EMPTY)
            member.trace = call.trace
            this = self.pool.instance(holder, False)
            callee = self.members.bind(member, self.frames.value(method), this)
            self.start(replace(call, callee=callee))

    def _construct(self, call: Call, cls: Def, exact: bool) -> None:
        program, pool = self.program, self.pool
        made = Instance(cls, True, patched=True) if call.patched and exact else pool.instance(cls, exact)
        self.network.flow(self.network.constant(made), call.result)
        inner = replace(call, via=Via.CONSTRUCTOR, result=None, new=False, decorates=None, depth=call.depth + 1)
        plain = pool.instance(cls, exact)
        own = [name for name in program.constructors if self.members.member(plain, name).symbols]
        is_generated = Trait.GENERATED_INIT in cls.traits and not any(
            program.own(cls, n) for n in own[-1:] if n == "__init__"
        )
        for name in own:
            makes_it = name == "__new__" or program.objects is Objects.PROTOTYPES
            callee = self.members.member(plain, name).var
            if program.objects is Objects.PROTOTYPES and exact:  # whatever is stored under that name
                callee = self.network.union(
                    self.network.constant(pool.method(m, True, True)) for m in program.methods(cls, name)
                )
            self.start(replace(inner, callee=callee, result=call.result if makes_it else None))
        if program.is_made_by_others(cls):
            self.unknown(inner, name=cls.name)
            self.network.flow(self.frames.unknown, call.result)
        call.trace.events += [Named(f, Via.WRITE) for keyword, _ in call.keywords for f in self._fields(cls, keyword)]
        if is_generated or not any(
            program.methods(cls, name) for name in program.constructors if name != "__post_init__"
        ):
            self._fill_fields(call, made, cls)
            self._base_constructor(inner, cls)

    def _fields(self, cls: Def, name: str) -> list[Def]:
        owners = self.program.lineage(cls).order if name in self.program.definers else ()
        return [field for owner in owners if (field := self.program.own_field(owner, name)) and field.id]

    def _fill_fields(self, call: Call, made: Instance, cls: Def) -> None:
        """As a generated constructor does. Not every field need be a parameter, so an argument may be any later one."""
        program = self.program
        if not call.arguments():
            return
        scopes = [program.home[o].scan.scopes[o.members] for o in program.lineage(cls).order[::-1] if has_members(o)]
        names = list(dict.fromkeys(name for scope in scopes for name in scope.declared))
        is_plain = len(scopes) == 1 and cls.noted("plain_fields", False)
        given = list(call.keywords)
        for position, name in enumerate(names):
            passed = call.args[position : position + 1] if is_plain else call.args[: position + 1]
            more = [
                call.loose,
                call.spread and self.protocols.elements(call.spread),
                call.tables and self.protocols.item(call.tables, name),
            ]
            given += [(name, var) for var in (*passed, *filter(None, more))]
        for name, var in given:
            self.lookups.stores.store_on(made, name, var, call)
        if Trait.GENERATED_INIT not in cls.traits:
            for var in call.arguments():
                self.network.escape(var, Reach.LOST, call.exit(Way.UNKNOWN_CALLEE))

    def _base_constructor(self, call: Call, cls: Def) -> None:
        program = self.program
        for name in program.lineage(cls).libraries:
            self.unknown(
                call,
                Reach.LOST if program.is_standard(name) or program.models.base(name) else Reach.EXPOSED,
                None,
                name,
            )
        for function in [base for base in program.lineage(cls).order[1:] if is_function(base)][:1]:
            receiver = self.network.constant(self.pool.instance(cls, False))
            self.start(replace(call, callee=self.frames.bare(function), receiver=receiver))
        for ancestor in program.lineage(cls).order:
            if program.lineage(ancestor).computed:
                self.start(replace(call, callee=self.members.properties.slot(ancestor, Side.STATIC, PARENTS)))

    def _parent(self, call: Call, parent: Parent) -> None:
        """`super(...)`, which runs the base's constructor."""
        inner = replace(call, via=Via.SUPER, result=None, depth=call.depth + 1)
        members = [self.members.member(parent, name) for name in self.program.constructors]
        call.trace.events += [Hit(base, True, Via.SUPER, EMPTY) for base in self.program.lineage(parent.cls).bases[:1]]
        call.trace.events += [LibraryCall("")] * (not self.program.lineage(parent.cls).bases)
        for member in members:
            if member.symbols:
                self.start(replace(inner, callee=member.var))
        if not any(member.symbols for member in members):
            self._base_constructor(inner, parent.cls)

    def enter(self, call: Call, function: Def) -> None:
        if Trait.AMBIENT in function.traits:
            self.unknown(call, Reach.EXPOSED, self.network.constant(self.pool.foreign), function.qualname)
        frame, flow = self.frames.of(function), self.network.flow
        frame.is_called = True
        if call.receiver is not None:
            flow(call.receiver, frame.receiver)
        flow(frame.result, call.result)
        for index, var in self._passed(call, function, frame):
            flow(var, frame.params[index])
            if index in frame.echoes:
                flow(var, call.result)
        if frame.boxes:
            self._collect(call, function, frame)

    def _passed(self, call: Call, function: Def, frame: Frame) -> Iterator[tuple[int, Var]]:
        args, position = call.args, 0
        if self.program.spreads_results and len(args) == 1 and len(function.params) > 1 and call.spread is None:
            yield from (
                (index, self.protocols.part(args[0], index))
                for index, p in enumerate(function.params)
                if p.takes is Takes.ONE
            )
        is_simple = call.spread is None and call.loose is None and call.tables is None and not call.keywords
        for index, parameter in enumerate(function.params):
            if parameter.takes is Takes.ONE:
                position += 1
                if position <= len(args):
                    yield index, args[position - 1]
                    continue
                if is_simple:
                    return
                if call.spread is not None:
                    yield index, self.protocols.part(call.spread, position - 1 - len(args) + call.skip)
                if call.loose is not None:
                    yield index, call.loose
            if parameter.takes is Takes.ONE or parameter.takes is Takes.KEYWORD:
                yield from ((index, var) for keyword, var in call.keywords if keyword == parameter.name)
                if call.tables is not None:
                    yield index, self.protocols.item(call.tables, parameter.name)

    def _collect(self, call: Call, function: Def, frame: Frame) -> None:
        flow, boxes = self.network.flow, self.boxes
        for takes, box in frame.boxes.items():
            if takes is Takes.KEYWORDS:
                named = {
                    parameter.name for parameter in function.params if parameter.takes in (Takes.ONE, Takes.KEYWORD)
                }
                for keyword, var in call.keywords:
                    if keyword not in named:
                        flow(var, boxes.slot(box, keyword))
                        flow(self.network.constant(self.pool.text(keyword)), boxes.keys(box))
                if call.tables is not None:
                    self.network.watch(call.tables, partial(self._pour, box, 0, Shape.MAPPING))
                continue
            start = 0 if takes is Takes.ALL else sum(parameter.takes is Takes.ONE for parameter in function.params)
            for position, var in enumerate(call.args[start:]):
                flow(var, boxes.slot(box, position))
            if call.spread is not None:
                self.network.watch(
                    call.spread, partial(self._pour, box, len(call.args) - start - call.skip, Shape.LIST)
                )
            flow(call.loose or EMPTY, box.anywhere)

    def _pour(self, box: Box, shift: int, shape: Shape, sources: Values) -> None:
        for source in sources:
            one = self.network.constant(source)
            if isinstance(source, Box) and source.shape is shape and source.source is None and abs(shift) < PLACES:
                self.boxes.copy(source, box, shift)
            elif shape is Shape.LIST:
                self.network.flow(self.protocols.elements(one), box.anywhere)
            else:
                self.network.flow(self.frames.unknown, box.anywhere)
                self.network.flow(self.network.constant(self.pool.any_text), self.boxes.keys(box))
                self.network.escape(one, Reach.LOST, None)


def _without_receiver(call: Call) -> Call:
    return replace(call, args=call.args[1:], site=None) if call.args else replace(call, skip=call.skip + 1, site=None)
