"""Put one file's definitions, effects and sites into the network."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from functools import cached_property, partial

from lsp_indexer_graph.model import NodeKind, Role, Via
from lsp_indexer_servers.positions import SHIFT

from ..scan import scopes, terms
from ..scan.facts import (
    CALL,
    IMPLICIT,
    MODULE,
    NOWHERE,
    SPREAD_KEYWORDS,
    STORE,
    USE,
    Aliased,
    Assign,
    Def,
    Escape,
    Instantiated,
    Mix,
    Note,
    Put,
    Rendered,
    Site,
    Takes,
    Way,
)
from ..scan.terms import Expr
from .foreign_operators import ForeignOperators
from .frames import is_function
from .models import ELEMENT, Rule, fits
from .names import Library, Slot, definitions
from .network import EMPTY, Reach, Value, Values, Var
from .operands import Operands
from .program import Objects
from .properties import MIXINS, PARENTS, Side
from .traces import Call, Trace
from .values import Box, Definition, Instance, LibraryName, LibraryObject

_SETTING = re.compile(rb"[ \t]*([A-Z][A-Z0-9_]+)\b")


class Constraints(Operands):
    calls: list[Call]  # one for each of the scan's
    stores: dict[Site, Trace]

    def constrain(self) -> None:
        scan, flow = self.scan, self.network.flow
        for index, scope in enumerate(scan.scopes):
            is_shared = scope.of_class or index in (MODULE, scan.exports)
            for name, bindings in scope.bindings.items() if is_shared else ():
                for binding in bindings:
                    if not isinstance(binding.expr, terms.Defined | terms.Imported):
                        flow(self.of(binding.expr), self.frames.value(Slot(scope, name)))
        for symbol in scan.defs:
            self._define(symbol)
        for effect in scan.effects:
            self._effect(effect)
        self.stores = {}
        for site in scan.uses:
            self._use(site)
        self.calls = []
        for number, site in enumerate(scan.calls):
            first = self.joined.get(number, number)
            self.calls.append(self._call(site) if first == number else self.calls[first])

    def finish(self) -> None:
        """Once it is known whose results are used, by this file or by another's conventions."""
        sides: dict[int, tuple[list[Var], list[Var]]] = defaultdict(lambda: ([], []))
        for number, site in enumerate(self.scan.calls):
            operand = self.of(site.expr)
            if number in self.joined:
                left, right = sides[self.joined[number]]
                left.append(operand)
                right.append(self.of(site.args[0]))
        while self.put_off:
            expr, var = self.put_off.pop()
            self.network.flow(self.of(expr), var)
        for number in self._patched():
            self.calls[number].patched = True
        for number, (site, call) in enumerate(zip(self.scan.calls, self.calls, strict=True)):
            if number in sides:
                left, right = map(self.network.union, sides[number])
                call.result, call.args = self.results.get(number), (right,)
                self._operator(site, call, left)
            elif number not in self.joined:
                call.result = self.results.get(number)
                self._begin(site, call)

    def _define(self, symbol: Def) -> None:
        flow = self.network.flow
        if symbol.kind is NodeKind.VARIABLE:
            for result in symbol.results:
                flow(self.of(result), self.frames.value(symbol))
        elif symbol.decorated is not None:
            flow(self.of(symbol.decorated), self.frames.value(symbol))
        if descriptor := symbol.noted("descriptor"):
            flow(self.of(descriptor), self.frames.descriptors.setdefault(symbol, Var()))
        if is_function(symbol):
            self._function(symbol)
        elif symbol.bases:
            for base in self.program.lineage(symbol).computed:
                if base.unit is self.unit:
                    self.network.watch(self.of(base.expr), partial(self._inherit, symbol))

    def _inherit(self, cls: Def, bases: Values) -> None:
        slot, constant = self.members.properties.slot, self.network.constant
        for base in bases:
            self.network.flow(constant(base), slot(cls, Side.STATIC, PARENTS))
            others = self.pool.unknown if isinstance(base, LibraryObject) else self.pool.foreign
            instances = self.pool.instance(base.symbol, True) if isinstance(base, Definition) else others
            self.network.flow(constant(instances), slot(cls, Side.INSTANCE, PARENTS))
            if isinstance(base, Definition):  # its methods may call those that this class adds or overrides
                for owner in self.program.lineage(base.symbol).order:
                    self.network.flow(constant(self.pool.instance(cls, False)), self.frames.this(owner))
            else:
                is_ruled = isinstance(base, LibraryObject) and self.program.models.base(base.type)
                is_foreign = isinstance(base, LibraryName) or base is self.pool.foreign
                reach = Reach.LOST if is_ruled else Reach.EXPOSED if is_foreign else Reach.SHOWN
                self.network.escape(
                    constant(self.pool.definition(cls, False)), reach, self.frames.exit_at(cls, Way.BASE)
                )

    def _function(self, function: Def) -> None:
        frame, flow = self.frames.of(function), self.network.flow
        for parameter, var in zip(function.params, frame.params, strict=True):
            if parameter.optional:
                flow(self.of(parameter.default), var)
        is_direct = frame.result is frame.returns
        for result in function.results:
            for option in result.options if isinstance(result, terms.Either) else (result,):
                if (
                    is_direct
                    and function.role is not Role.FIXTURE
                    and (index := self._echo(function, option)) is not None
                ):
                    frame.echoes += (index,)
                    if (parameter := function.params[index]).optional:
                        flow(self.of(parameter.default), frame.returns)
                else:
                    flow(self.protocols.awaited(self.of(option)) if not is_direct else self.of(option), frame.returns)
        if not self.program.followed and not function.results:
            flow(self.frames.unknown, frame.returns)
        for value in function.yields:
            flow(self.of(value), frame.yields)
        if frame.yields is not None:
            self.network.escape(frame.returns, Reach.LOST, self.frames.exit_at(function, Way.RETURNED))

    def _echo(self, function: Def, expr: Expr) -> int | None:
        """The parameter that an expression merely repeats."""
        if isinstance(expr, terms.Typed) and not expr.checked:
            expr = expr.value
        if isinstance(expr, terms.Name):
            bindings = scopes.find(self.scan.scopes, expr.scope, expr.name, expr.position)[1]
            expr = bindings[0].expr if len(bindings) == 1 else None
        is_own = isinstance(expr, terms.Param) and expr.function == function.index and self.program.followed
        return (
            expr.index
            if is_own and isinstance(expr, terms.Param) and function.params[expr.index].takes is Takes.ONE
            else None
        )

    def _effect(self, effect: object) -> None:
        match effect:
            case Escape(position, value, way, exposed):
                self.network.escape(
                    self.of(value), Reach.EXPOSED if exposed else Reach.LOST, self.at(position).exit(way)
                )
            case Instantiated(position, generic, types):
                libraries = [m.name for m in self.program.denote(self.unit, generic) if isinstance(m, Library)]
                for type in () if all(map(self.program.is_standard, libraries)) else types:
                    made = Var(self.frames.types.of(self.unit, type).always, fixed=True)
                    self.network.escape(made, Reach.EXPOSED, self.at(position).exit(Way.LIBRARY, libraries[0]))
            case Assign(position, target, value):
                variables = [
                    d for d in definitions(self.program.denote(self.unit, target)) if d.kind is NodeKind.VARIABLE
                ]
                for variable in variables:
                    self.network.flow(self.of(value), self.frames.value(variable))
                if not variables:
                    self.network.escape(self.of(value), Reach.LOST, self.at(position).exit(Way.UNKNOWN_HOLDER))
            case Rendered(position, props, owner) if rule := self.program.models.of(ELEMENT):
                self.apply(rule, Site(IMPLICIT, "", position, owner, None, args=(props,)))
            case Rendered(position, props):
                self.network.escape(self.of(props), Reach.LOST, self.at(position).exit(Way.TEMPLATE))
            case Aliased(position, field):
                self.lookups.stores.store(self.of(field.base), field.name, self.frames.unknown, self.at(position))
            case Put(position, collection, key, value):
                self.protocols.put(self.of(collection), self.key(key), self.of(key), self.of(value), self.at(position))
            case Mix(position, target, source):
                sources, exit = self.of(source), self.at(position).exit(Way.UNKNOWN_HOLDER)
                for child in self.of(target).values:
                    self.lookups.stores.inherit(child, sources, MIXINS, exit)

    def _use(self, site: Site) -> None:
        program = self.program
        if site.kind is STORE and site.args:
            at = self.at(site.position)
            self.stores[site], at.callee = at.trace, self.of(site.receiver)
            self.lookups.stores.store(self.of(site.receiver), site.name, self.of(site.args[0]), at)
        elif site.note is Note.KEY:
            self.of(site.expr)
        elif site.note is Note.STRING and site.kind is USE and (rule := self._of_setting(site)):
            self.apply(rule, Site(IMPLICIT, "", site.position, site.owner, None, args=(site.expr,)))
        elif site.note is Note.STRING and site.kind is USE and program.followed:
            self.network.escape(self.of(site.expr), Reach.LOST, self.at(site.position).exit(Way.NAMED))
            self.lookups.outside.may_assign(program.denote(self.unit, site.expr))
        elif site.note is Note.TYPE and program.objects is Objects.CLASSES and program.followed:
            functions = [d for d in definitions(program.denote(self.unit, site.expr)) if d.kind is NodeKind.FUNCTION]
            exit = self.at(site.position).exit(Way.ANNOTATED)
            self.network.escape(self.frames.values(tuple(functions)), Reach.CALLED, exit)
        elif site.member and site.note is not Note.TYPE and site.name in program.known_names:
            base = self.of(site.receiver)
            if site.name in program.accessor_names:
                self.of(site.expr)
            elif program.has_descriptors and site.name in program.class_variables:
                self.network.watch(base, partial(self._touch, site.name))

    def _of_setting(self, site: Site) -> Rule | None:
        """For a dotted path. The setting is the last name in capitals that starts a line."""
        rules = self.frames.declared.settings.get(self.unit)
        if not rules or (site.owner != NOWHERE and is_function(self.scan.defs[site.owner])):
            return None
        before = bisect_right(self._settings, site.position >> SHIFT, key=lambda setting: setting[0])
        return next((rule for rule in rules if before and fits(rule.settings, self._settings[before - 1][1])), None)

    @cached_property
    def _settings(self) -> list[tuple[int, str]]:
        matches = enumerate(map(_SETTING.match, self.scan.text.split(b"\n")))
        return [(row, match[1].decode()) for row, match in matches if match]

    def _touch(self, name: str, values: Values) -> None:
        for value in values:
            if isinstance(value, Instance):
                self.members.member(value, name)

    def _call(self, site: Site) -> Call:
        call = Call(self.scan.path, site.position, Trace(), new=site.note is Note.NEW, consumed=site.consumed)
        call.site, call.through = site, self.of(site.receiver) if site.member else EMPTY
        args: list[Var] = []
        loose: list[Var] = []
        for arg in site.args:
            if isinstance(arg, terms.Spread) and call.spread is None:
                call.spread = self.of(arg.value)
            else:
                (args if call.spread is None else loose).append(self.of(arg))
        call.args, call.loose = tuple(args), self.network.union(loose) if loose else None
        if site.keywords:
            call.keywords = tuple((name, self.of(expr)) for name, expr in site.keywords if name != SPREAD_KEYWORDS)
            tables = [self.of(expr) for name, expr in site.keywords if name == SPREAD_KEYWORDS]
            call.tables = self.network.union(tables) if tables else None
            call.tables = call.tables and self.protocols.as_table(call.tables)
        if site.note is Note.DECORATOR and site.owner >= 0:
            call.decorates = self.scan.defs[site.owner]
        self.of(site.expr)
        return call

    def _patched(self) -> list[int]:
        """The calls whose result is put in a variable, and then given a function under a method's name."""
        found: list[int] = []
        for site in self.stores:
            if isinstance(base := site.receiver, terms.Name) and isinstance(site.args[0], terms.Defined | terms.Name):
                bindings = scopes.find(self.scan.scopes, base.scope, base.name, base.position)[1]
                if len(bindings) == 1 and isinstance(made := bindings[0].expr, terms.Result):
                    owners = self.program.definers.get(site.name, ())
                    found += [made.site] * any(self.program.own_methods(owner, site.name) for owner in owners)
        return found

    def _begin(self, site: Site, call: Call) -> None:
        operand, protocols, flow = self.of(site.expr), self.protocols, self.network.flow
        if site.kind is CALL:
            is_indexed = site.note is Note.INDEXED and not (
                operand.fixed and not any(isinstance(v, Box) for v in operand.values)
            )
            call.callee = protocols.item(operand, None) if is_indexed else operand
            if isinstance(site.expr, terms.Result) and self.scan.calls[site.expr.site].note is Note.COMPUTED:
                self.lookups.called_at_once.add(operand)
            is_known = site.name in self.program.known_names or self.program.models.knows_method(site.name)
            call.is_librarys = site.member and not is_known
            self.frames.start(call)
            return
        match site.note:
            case Note.FOR:
                flow(protocols.elements(operand, call.trace), call.result)
            case Note.COMPUTED:
                key, *stored = call.args
                if stored:
                    self.lookups.set(operand, key, stored[0], call, of_items=True)
                else:
                    flow(
                        self.lookups.get(operand, key, call, of_items=self.program.objects is Objects.PROTOTYPES),
                        call.result,
                    )
            case Note.RAISE:
                call.via, call.result = Via.RAISE, Var()
                call.callee = self.network.derive(operand, (Via.RAISE,), self._classes)
                self.frames.start(call)
                self.network.escape(call.result, Reach.LOST, call.exit(Way.THROWN))
            case _ if not site.name:
                call.callee, call.via = operand, Via(site.note) if site.note is not Note.FACTORY else Via.COMPONENT
                self.frames.start(call)
            case _:
                self._operator(site, call, operand)

    def _classes(self, value: Value, into: Var) -> None:
        if isinstance(value, Definition) and not is_function(value.symbol):
            self.network.add(into, frozenset((value,)))

    def _not_types(self, value: Value, into: Var) -> None:
        if not isinstance(value, Definition) or is_function(value.symbol):
            self.network.add(into, frozenset((value,)))

    def _subscript(self, key: Expr, call: Call, operand: Var) -> None:
        protocols, (keys, *stored), is_slice = self.protocols, call.args, isinstance(key, terms.Slice)
        if stored:
            moved = (protocols.elements(stored[0]), protocols.item(operand, None)) if is_slice else stored
            protocols.put(operand, self.key(key), keys, self.network.union(moved), call)
        elif operand.fixed and any(isinstance(value, LibraryName) for value in operand.values):
            # A generic type keeps its arguments, but only what is not itself a type can come out and be called.
            kept = self.network.derive(protocols.item(keys, None), (Note.TYPE,), self._not_types)
            self.network.escape(kept, Reach.LOST, call.exit(Way.LIBRARY))
            self.network.flow(self.frames.unknown, call.result)
        elif call.result is not None:
            self.network.flow(
                protocols.copied(operand) if is_slice else protocols.item(operand, self.key(key)), call.result
            )

    @cached_property
    def _foreign(self) -> ForeignOperators:
        return ForeignOperators(self.lookups.outside)

    def _operator(self, site: Site, call: Call, operand: Var) -> None:
        protocols, flow, name = self.protocols, self.network.flow, site.name
        call.via = Via.OPERATOR if site.note is Note.COMPARISON else Via(site.note)
        protocols.operate(operand, name, call)
        self._foreign.hand_over(site, operand, call)
        if site.note is Note.SUBSCRIPT and call.args:
            self._subscript(site.args[0], call, operand)
        elif site.note is Note.WITH and call.result is not None:
            flow(protocols.entered(operand), call.result)
        elif site.note is Note.OPERATOR and call.args and self.program.objects is Objects.CLASSES:
            is_in_place = len(self.program.operator_names(name)) > 1
            if name != "__mod__":
                protocols.combine(operand, call.args[0], call, in_place=is_in_place)
            else:
                flow(self.network.constant(self.pool.any_text), call.result)
            if (reflected := f"__r{name[3 if is_in_place else 2 :]}") in self.program.definers:
                protocols.operate(call.args[0], reflected, call.inner(EMPTY, (operand,), call.result, call.via))
        elif site.note is Note.OPERATOR and not self.program.followed:
            flow(self.frames.unknown, call.result)
