"""Follow an expression to the values that it may have, across files.

This is what links a plain index, and what fills the holes in a precise one: where a server has answered, its
answer is taken. Each language subclasses it with its own modules, built-ins and conventions.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from ..scan import facts, scopes
from ..scan.facts import ATTR, DEF, IMPORT, NAME, NOWHERE, Binding, Def, Expr, Site
from .classes import Classes
from .values import (
    ANYTHING,
    COMPUTED,
    FOREIGN,
    FOREIGN_INSTANCE,
    FOREIGN_MEMBER,
    HOLDER,
    INSTANCE,
    MAPPING,
    PACKAGE,
    PARENT,
    PARTS,
    PASSED,
    RECORD,
    SEQUENCE,
    SUBCLASS,
    SYMBOL,
    UNKNOWN,
    Ref,
    Unit,
    Value,
    Values,
    collection,
    doubts,
    joined,
    tuple_of,
)

_MAX_DEPTH = 60
_MAX_CALLERS = 600
_MAX_DESCENDANTS = 40


class Extra(NamedTuple):
    """An edge that a language's conventions imply, though no site spells it."""

    source: str
    target: str
    kind: str
    via: str
    line: int


def _key(bindings: list[Binding]) -> Any:
    return id(bindings[0]) if len(bindings) == 1 else tuple(map(id, bindings))


class Resolver(Classes):
    constructors: tuple[str, ...] = ()
    builtins = ""  # the prefix of built-in names
    sequence_types: frozenset[str] = frozenset()
    mapping_types: frozenset[str] = frozenset()
    transparent_types: frozenset[str] = frozenset()  # generic types that are as good as their arguments
    open_types: frozenset[str] = frozenset()  # types that say nothing about which class a value has

    def __init__(self, units: dict[str, Unit]) -> None:
        super().__init__(units)
        self.symbols: dict[str, Ref] = {d.id: (u, d) for u in units.values() for d in u.scan.defs if d.id}
        self.names = {symbol.name for _, symbol in self.symbols.values()}
        self.callers: dict[Def, list[tuple[Unit, Site, int]]] = defaultdict(list)
        self.overridden: dict[Def, list[Ref]] = defaultdict(list)
        self.descendants = {}
        self.entry_points: dict[Def, str] = {}  # symbols that the project's manifests name, and why they run
        self._memo: dict[Any, Values] = {}
        self._earlier: dict[Any, Values] = {}
        self._orders: dict[tuple[Def, str, bool], list[list[Ref]]] = {}
        self._depth = 0
        self._operations: dict[int, Callable[..., Values]] = {
            IMPORT: self._import,
            DEF: self._definition,
            facts.RESULT: lambda unit, index: self.remembered(
                (unit, index), self._result, unit, unit.scan.calls[index]
            ),
            facts.TYPED: self.instances,
            facts.APPLY: lambda unit, base, _: self.items(self.value(unit, base)),
            facts.ITEM: self._item,
            facts.ELEMENT: lambda unit, base: self.elements(self.value(unit, base)),
            facts.ENTERED: lambda unit, base: self.entered(self.value(unit, base)),
            facts.TUPLE: lambda unit, exprs: tuple_of([self.value(unit, expr) for expr in exprs]),
            facts.LIST: lambda unit, exprs: collection(SEQUENCE, joined([self.values(unit, exprs), ANYTHING])),
            facts.MAP: lambda unit, exprs: collection(MAPPING, joined([self.values(unit, exprs), ANYTHING])),
            facts.UNION: self.values,
            facts.PARAM: lambda unit, index, number: self.parameter(unit, unit.scan.defs[index], number),
            facts.SELF: lambda unit, index: ((INSTANCE, unit, unit.scan.defs[index]),),
            facts.SELF_CLASS: lambda unit, index: ((SUBCLASS, unit, unit.scan.defs[index]),),
            facts.SUPER: lambda unit, index: ((PARENT, unit, unit.scan.defs[index]),),
            facts.OBJECT: lambda unit, scope: ((RECORD, unit, scope),),
            facts.MATCHING: lambda unit, *key: self.remembered((unit, *key), self._matching, unit, *key),
            facts.LITERAL: lambda _, name, *text: ((FOREIGN_INSTANCE, self.builtins + name),) if name else (),
            facts.CLASS_OF: lambda unit, base: self.classes_of(self.value(unit, base)),
        }

    # What a language must say

    def module(self, unit: Unit, name: str) -> Values:
        raise NotImplementedError

    def module_member(self, module: Any, name: str) -> Values:
        raise NotImplementedError

    def module_units(self, module: Any) -> list[Unit]:
        raise NotImplementedError

    def free_name(self, unit: Unit, name: str) -> Values:
        """A name that its file does not bind."""
        raise NotImplementedError

    def is_standard(self, name: str) -> bool:
        """Whether a library's dotted name comes with the language, and so is never a missing dependency."""
        raise NotImplementedError

    # What a language may say

    def builtin(self, unit: Unit, name: str) -> str:
        """The full name of a built-in that this free name surely is, so that no server need be asked."""
        return ""

    def is_missing(self, unit: Unit, name: str) -> bool:
        """Whether a library's name that no server knew belongs to a dependency which is not installed."""
        return not self.is_standard(name)

    def package_of(self, name: str) -> str:
        """The dependency that a library's dotted name belongs to."""
        folder, slash, last = name.rpartition("/")
        return folder + slash + last.partition(".")[0]

    def evidence(self, unit: Unit, expr: Expr) -> str:
        """The `via` of an edge that this resolver finds at a site."""
        return "receiver" if expr and expr[0] == ATTR else "scope"

    def module_reach(self, module: Any) -> list[Unit]:
        """The files whose top-level symbols a module may offer."""
        own = self.module_units(module)
        return [
            *own,
            *(other for unit in own for i in unit.scan.imports for other in self.imported_units(unit, *i[:2])),
        ]

    def holder(self, unit: Unit, symbol: Def) -> Ref | None:
        return None if symbol.holder == NOWHERE else (unit, unit.scan.defs[symbol.holder])

    def imported_units(self, unit: Unit, module: str, member: str) -> list[Unit]:
        return [
            found for value in self.module(unit, module) if value[0] == PACKAGE for found in self.module_units(value[1])
        ]

    def from_foreign(self, name: str) -> list[Ref]:
        """The source of something that a server found in a built or installed copy of this project."""
        return []

    def twins(self, caller: Unit, unit: Unit, symbol: Def) -> list[Ref]:
        """Other definitions that stand in for this one, such as on another platform."""
        return []

    def handed_over(self, unit: Unit, symbol: Def) -> str:
        """How the language's own machinery gives a symbol to other code as a value, or ""."""
        return ""

    def union_members(self, unit: Unit, site: Site) -> tuple[list[Ref], bool]:
        """The methods that a receiver of several types may run, where a server names only one; and whether
        the code may have ruled some of them out."""
        return [], False

    def foreign_result(self, unit: Unit, site: Site, name: str) -> Values:
        return ((FOREIGN_INSTANCE, name),) if site.note == "new" else ANYTHING

    def collection_result(self, receiver: Value, name: str) -> Values:
        return ANYTHING

    def extra_edges(self, unit: Unit) -> Iterator[Extra]:
        return iter(())

    def library_calls(self, unit: Unit, method: Def, foreign: tuple[str, ...]) -> str:
        """Why a library may call this method though it overrides nothing known, or ""."""
        return "a base class could not be resolved, and may call it" if "" in foreign else ""

    def satisfies(self, method: Ref, declared: Ref) -> bool:
        return True

    def operator_names(self, name: str) -> tuple[str, ...]:
        """The methods that a piece of syntax tries, in order."""
        return (name,)

    def called_value(self, value: Value) -> Values:
        """What runs when a value that is no function is called."""
        return ANYTHING

    def entered(self, values: Values) -> Values:
        return ANYTHING

    # Evaluation

    def remembered(self, key: Any, compute: Callable[..., Values], *arguments: Any) -> Values:
        if (values := self._memo.get(key)) is not None:
            return values
        if self._depth > _MAX_DEPTH:
            return ANYTHING
        self._memo[key] = self._earlier.get(key) or (PASSED,)  # what a cycle sees
        self._depth += 1
        values = self._memo[key] = compute(*arguments)
        self._depth -= 1
        return values

    def next_round(self) -> None:
        """Forget what depended on callers, now that more of them are known."""
        self._earlier = {key: values for key, values in self._memo.items() if PASSED in values}
        for key in self._earlier:
            del self._memo[key]

    def forget(self) -> None:
        self._memo.clear()

    def denote(self, unit: Unit, expr: Expr) -> Values:
        """What an expression names: variables and accessors are still in the result."""
        if expr is None:
            return ANYTHING
        if expr[0] > ATTR:
            return self._operations[expr[0]](unit, *expr[1:])
        operation, base, name, position = expr
        if position in unit.answers and (values := self.answered(unit, position)):
            return values
        if operation == ATTR:
            return self.member(self.value(unit, base), name)
        place = self._place(unit, base, name, position)
        return self._memo.get(place[0]) or self.remembered(*place)

    def value(self, unit: Unit, expr: Expr) -> Values:
        values = self.denote(unit, expr)
        for value in values:
            if value[0] == HOLDER or (value[0] == SYMBOL and value[2].role == "accessor"):
                return joined([self._read(each) for each in values])
        return values

    def values(self, unit: Unit, exprs: Any) -> Values:
        return joined([self.value(unit, expr) for expr in exprs])

    def _read(self, value: Value) -> Values:
        if value[0] == SYMBOL and value[2].role == "accessor":
            return self.returned(*value[1:]) if "getter" in value[2].flags else ()
        return () if value[0] == HOLDER else (value,)

    def answered(self, unit: Unit, position: int) -> Values:
        answer = unit.answers.get(position)
        refs = [self.symbols[target] for target in answer[1:] if target in self.symbols] if answer else ()
        return joined([self.symbol(*ref) for ref in refs]) if refs else ()

    def _place(self, unit: Unit, scope: int, name: str, position: int) -> tuple[Any, ...]:
        index, bindings = scopes.find(unit.scan.scopes, scope, name, position)
        if index == NOWHERE:
            return (unit, name), self.free_name, unit, name
        return _key(bindings), self._bound, unit, index, name, bindings

    def lexical(self, unit: Unit, scope: int, name: str, position: int) -> Values:
        """A name's values by scope and imports alone, whatever a server said."""
        return self.remembered(*self._place(unit, scope, name, position))

    def bound(self, unit: Unit, index: int, name: str, bindings: list[Binding]) -> Values:
        return self.remembered(_key(bindings), self._bound, unit, index, name, bindings)

    def _bound(self, unit: Unit, index: int, name: str, bindings: list[Binding]) -> Values:
        scope = unit.scan.scopes[index]
        declared = self.instances(unit, scope.declared[name]) if name in scope.declared else ANYTHING
        if declared and UNKNOWN not in declared:
            return declared
        is_export = index == unit.scan.exports != facts.MODULE
        given = [
            self.denote(unit, expr) if is_export or (expr and expr[0] in (DEF, IMPORT)) else self.value(unit, expr)
            for expr in (binding.expr for binding in bindings)
        ]
        known = [value for value in declared if value != UNKNOWN]
        return joined([known, *given, self.values(unit, scope.contents.get(name, ()))])

    def in_scope(self, unit: Unit, index: int, name: str) -> Values | None:
        """A name as the scope leaves it, or None if the scope does not bind it."""
        bindings = unit.scan.scopes[index].bindings.get(name)
        if not bindings:
            return None
        return self.bound(unit, index, name, scopes.reaching(bindings, facts.END - 1) if bindings[1:] else bindings)

    def _definition(self, unit: Unit, index: int) -> Values:
        definition = unit.scan.defs[index]
        while "merged" in definition.flags:
            definition = unit.scan.defs[definition.noted("into")]
        return self.symbol(unit, definition)

    def symbol(self, unit: Unit, definition: Def) -> Values:
        if definition.kind != "variable":
            return ((SYMBOL, unit, definition),)
        return ((HOLDER, unit, definition), *self.remembered(definition, self._variable, unit, definition))

    def _variable(self, unit: Unit, variable: Def) -> Values:
        declared = self.instances(unit, variable.returns) if variable.returns else ANYTHING
        own = [(RECORD, unit, variable.members)] if variable.members != NOWHERE else []
        if declared and UNKNOWN not in declared and not own:
            return declared
        contents = unit.scan.scopes[facts.MODULE].contents.get(variable.name, ())
        values = joined([own, self.values(unit, [*variable.results, *contents])])
        return joined([values, ANYTHING]) if "mutable" in variable.flags or not values else values

    def _import(self, unit: Unit, module: str, member: str) -> Values:
        found = self.remembered((unit, module, None), self.module, unit, module)
        return self.member(found, member) if member else found

    def _matching(self, unit: Unit, base: Expr, pattern: str) -> Values:
        prefix, _, suffix = pattern.partition("*")
        classes = [value[1:] for value in self.value(unit, base) if value[0] in (INSTANCE, SUBCLASS)]
        owners = [o for ref in classes for o in (*self.lineage(*ref).order, *self.descendants.get(ref[1], ()))]
        names = [(o, n) for o in owners for n in self.member_names(*o) if n.startswith(prefix) and n.endswith(suffix)]
        return joined(
            [[(SYMBOL, *m) for owner, name in names for m in self.own_methods(*owner, name)], (UNKNOWN, COMPUTED)]
        )

    def member(self, values: Values, name: str) -> Values:
        if len(values) == 1:
            return self._member(values[0], name)
        return joined([self._member(value, name) for value in values])

    def _member(self, value: Value, name: str) -> Values:
        tag = value[0]
        if tag == PACKAGE:
            return self.remembered((value, name), self.module_member, value[1], name)
        if tag in (INSTANCE, SUBCLASS, PARENT, SYMBOL):
            return self.remembered((value, name), self._class_member, value, name)
        if tag == RECORD:
            return self.in_scope(value[1], value[2], name) or ANYTHING
        if tag in (FOREIGN, FOREIGN_INSTANCE):
            return ((FOREIGN if tag == FOREIGN else FOREIGN_MEMBER, f"{value[1]}.{name}"),)
        return (value,) if len(value) == 1 else ANYTHING

    def own_member(self, unit: Unit, cls: Def, name: str) -> Values | None:
        return None if cls.members == NOWHERE else self.in_scope(unit, cls.members, name)

    def inherited(self, order: list[Ref], name: str) -> Values | None:
        """A method hides those above it. A field is one slot, whichever class assigns it."""
        found: list[Values] = []
        definers = self.definers.get(name, ())
        for unit, cls in order:
            if cls in definers and (values := self.own_member(unit, cls, name)) is not None:
                found.append(values)
                scope = unit.scan.scopes[cls.members]
                bindings = scope.bindings.get(name)
                if (
                    not bindings
                    or name in scope.declared
                    or any(b.until or (b.expr and b.expr[0] == DEF) for b in bindings)
                ):
                    break
        return joined(found) if found else None

    def _below(self, value: Value, name: str) -> list[list[Ref]]:
        """For the descendants of a class, the distinct orders of those classes that define a member."""
        tag, unit, cls = value
        definers = self.definers.get(name, ())
        if not definers or cls not in self.descendants:
            return []
        if (key := (cls, name, tag == PARENT)) not in self._orders:
            orders = [self.lineage(*child).order for child in self.descendants[cls][:_MAX_DESCENDANTS]]
            orders = [order[order.index((unit, cls)) + 1 :] if tag == PARENT else order for order in orders]
            distinct = dict.fromkeys(tuple([ref for ref in order if ref[1] in definers]) for order in orders)
            self._orders[key] = [list(order) for order in distinct if order]
        return self._orders[key]

    def _class_member(self, value: Value, name: str) -> Values:
        tag, unit, cls = value
        if tag == SYMBOL and cls.decorated and cls.members == NOWHERE:
            return self.member(tuple(v for v in self.value(unit, cls.decorated) if v[0] != SYMBOL), name) or ANYTHING
        lineage = self.lineage(unit, cls)
        found = self.inherited(lineage.order[tag == PARENT :], name)
        if tag != SYMBOL and (found is None or not any(v[0] == SYMBOL and v[2].kind == "method" for v in found)):
            # A mixin or a template counts on the classes below it.
            below = joined([self.inherited(order, name) or () for order in self._below(value, name)])
            if set(below) - set(found or ()):
                return joined([found or (), below, ANYTHING])
        if found is None and len(lineage.foreign) == 1 and lineage.foreign[0]:
            return (FOREIGN_MEMBER, f"{lineage.foreign[0]}.{name}"), UNKNOWN
        return ANYTHING if found is None else found

    # Types

    def instances(self, unit: Unit, expr: Expr) -> Values:
        """The values of a declared type."""
        if expr is None:
            return ANYTHING
        tag = expr[0]
        if tag in (NAME, ATTR, DEF, IMPORT):
            return self.remembered((unit, id(expr), "type"), self._named_type, unit, expr)
        if tag == facts.UNION:
            return joined([self.instances(unit, part) for part in expr[1]])
        if tag == facts.RESULT and (site := unit.scan.calls[expr[1]]).name == "__or__":
            return joined([self.instances(unit, site.expr), self.instances(unit, site.args[0])])
        if tag in (facts.LIST, facts.MAP):
            return collection(
                SEQUENCE if tag == facts.LIST else MAPPING, joined([self.instances(unit, e) for e in expr[1]])
            )
        if tag == facts.TUPLE:
            return tuple_of([self.instances(unit, part) for part in expr[1]])
        if tag == facts.APPLY:
            return self._generic(unit, expr[1], expr[2])
        if tag == facts.CLASS_OF:
            return self.value(unit, expr[1])
        return self.value(unit, expr) if tag in (facts.LITERAL, facts.SELF) else ANYTHING

    def _named_type(self, unit: Unit, expr: Expr) -> Values:
        named = self.denote(unit, expr)
        types = [v for v in named if v[0] == SYMBOL and v[2].kind in ("class", "interface", "type")]
        holder = next((v for v in named if v[0] == HOLDER), None)
        if holder and not types:  # an alias made by assignment
            return joined([self.instances(holder[1], given) for given in holder[2].results]) or ANYTHING
        found: list[Values] = []
        for value in types or named:
            if value[0] == SYMBOL and types:
                _, home, cls = value
                found.append(((INSTANCE, home, cls),) if cls.members != NOWHERE else self.instances(home, cls.returns))
            elif value[0] == FOREIGN and value[1].rpartition(".")[2] not in self.open_types:
                found.append(((FOREIGN_INSTANCE, value[1]),))
            else:
                found.append(ANYTHING)
        return joined(found)

    def _generic(self, unit: Unit, base: Expr, arguments: tuple[Expr, ...]) -> Values:
        name = base[2] if base and base[0] in (NAME, ATTR) else ""
        own = self.instances(unit, base)
        if any(value[0] == INSTANCE for value in own) or not arguments:
            return own
        if name in self.transparent_types:
            return joined([self.instances(unit, e) for e in (arguments if name == "Union" else arguments[:1])])
        if name in self.sequence_types:
            return collection(SEQUENCE, self.instances(unit, arguments[0]))
        if name in self.mapping_types:
            return collection(MAPPING, self.instances(unit, arguments[-1]))
        if name in ("tuple", "Tuple"):
            if arguments[-1] is None:
                return collection(SEQUENCE, self.instances(unit, arguments[0]))
            return tuple_of([self.instances(unit, argument) for argument in arguments])
        return self.classes_of(self.instances(unit, arguments[0])) if name in ("type", "Type") else own

    def classes_of(self, values: Values) -> Values:
        return joined([[(SUBCLASS, *v[1:]) if v[0] == INSTANCE else v if len(v) == 1 else UNKNOWN for v in values]])

    # Collections

    def elements(self, values: Values) -> Values:
        return joined([self.element(value) for value in values])

    def element(self, value: Value) -> Values:
        if value[0] == PARTS:
            return joined(value[1])
        return value[1] if value[0] == SEQUENCE else (value,) if len(value) == 1 else ANYTHING

    def items(self, values: Values) -> Values:
        return joined([self.item(value) for value in values])

    def item(self, value: Value) -> Values:
        return value[1] if value[0] == MAPPING else self.element(value)

    def _item(self, unit: Unit, base: Expr, number: int) -> Values:
        return self.part(self.value(unit, base), number)

    def part(self, values: Values, number: int) -> Values:
        return joined([v[1][number] if v[0] == PARTS and number < len(v[1]) else self.element(v) for v in values])

    # Calls

    def callee(self, unit: Unit, site: Site) -> Values:
        if site.kind == facts.CALL or not site.name:
            return self.value(unit, site.expr)
        return self.operators(self.value(unit, site.expr), site.name)

    def operators(self, values: Values, name: str) -> Values:
        """The methods that a piece of syntax runs on these values."""
        found: list[Values] = [doubts(values)]
        found += [self.remembered((v, name, None), self._operator, v, name) for v in values if v[0] == INSTANCE]
        return joined(found) if found[1:] else found[0]

    def _operator(self, value: Value, name: str) -> Values:
        order = self.lineage(value[1], value[2]).order
        return next(filter(None, (self.inherited(order, n) for n in self.operator_names(name))), ANYTHING)

    def _result(self, unit: Unit, site: Site) -> Values:
        found: list[Values] = []
        callees = self.callee(unit, site)
        if site.member and not any(value[0] == SYMBOL for value in callees):
            assert site.expr
            receivers = self.value(unit, site.expr[1])
            if collections := [value for value in receivers if value[0] in (SEQUENCE, MAPPING)]:
                return joined([*(self.collection_result(value, site.name) for value in collections), doubts(receivers)])
        for value in callees[:30]:
            if value[0] in (SYMBOL, SUBCLASS):
                found.append(self._result_of(unit, site, value[1], value[2]))
            elif value[0] == FOREIGN:
                found.append(self.foreign_result(unit, site, value[1]))
            elif len(value) == 1:
                found.append((value,))
            else:
                inner = self.called_value(value)
                found += [self._result_of(unit, site, *v[1:]) if v[0] == SYMBOL else ANYTHING for v in inner]
        return joined([*found, ANYTHING] if len(callees) > 30 or not callees else found)

    def _result_of(self, unit: Unit, site: Site, home: Unit, callee: Def) -> Values:
        if callee.kind not in ("function", "method") or site.note == "new":
            return ((INSTANCE, home, callee),) if callee.members != NOWHERE else self.instances(home, callee.returns)
        receiver = site.expr[1] if site.member and site.expr and site.kind == facts.CALL else site.expr
        values = self.returned(home, callee)
        if "contextmanager" in callee.flags:
            return values
        echoed = [self._echo(home, callee, expr) for expr in callee.results]
        if self._echo(home, callee, callee.returns) == "self" or (echoed and set(echoed) == {"self"}):
            own = self.value(unit, receiver) if site.member or site.kind != facts.CALL else ()
            exact = tuple((INSTANCE, *v[1:]) for v in own if v[0] in (INSTANCE, SYMBOL, SUBCLASS))
            return exact or values
        if PASSED not in values:
            return values
        # What other callers passed is not what this one gets back.
        given = [self.argument(unit, site, callee, number, 0) or () for number in echoed if isinstance(number, int)]
        rest = self.values(
            home, [e for e, echo in zip(callee.results, echoed, strict=True) if not isinstance(echo, int)]
        )
        rest = rest if given else values
        return joined(
            [*given, [v for v in rest if PASSED not in rest or v[0] != SYMBOL or self._made_in(v[2], callee)]]
        )

    def _made_in(self, inner: Def, outer: Def) -> bool:
        return outer.start <= inner.start and inner.end <= outer.end and inner.parent != NOWHERE

    def _echo(self, unit: Unit, function: Def, expr: Expr) -> int | str | None:
        """The number of the parameter that an expression merely repeats, or "self"."""
        if expr and expr[0] in (NAME, ATTR) and expr[2] == "Self":
            return "self"
        if expr and expr[0] == NAME:
            bindings = scopes.find(unit.scan.scopes, *expr[1:])[1]
            expr = bindings[0].expr if len(bindings) == 1 else None
        if expr and expr[0] == facts.RESULT and (made := unit.scan.calls[expr[1]].expr) and made[0] == NAME:
            return "self" if made[2] == "cls" and "classmethod" in function.flags else None
        if expr and expr[0] == facts.PARAM and expr[1] == function.index:
            return expr[2]
        return "self" if expr and expr[0] == facts.SELF else None

    def returned(self, unit: Unit, function: Def) -> Values:
        return self.remembered((function, "returns"), self._returned, unit, function)

    def _returned(self, unit: Unit, function: Def) -> Values:
        if self._echo(unit, function, function.returns) == "self" and function.holder != NOWHERE:
            return ((INSTANCE, unit, unit.scan.defs[function.holder]),)
        declared = self.instances(unit, function.returns) if function.returns else ANYTHING
        if UNKNOWN not in declared:
            return declared
        if function.yields:
            return collection(SEQUENCE, self.values(unit, function.yields))
        known = [value for value in declared if value != UNKNOWN]
        open_ended = (
            function.kind == "method"
            and function.holder != NOWHERE
            and unit.scan.defs[function.holder] in self.descendants
        )
        return joined(
            [known, self.values(unit, function.results), ANYTHING if open_ended or not function.results else ()]
        )

    def argument(self, unit: Unit, site: Site, callee: Def, number: int, shift: int) -> Values | None:
        """What a site passes for a parameter, or None if it leaves it out."""
        name = callee.params[number]
        for keyword, expr in site.keywords:
            if keyword == name:
                return self.value(unit, expr)
        if number + shift < len(site.args) and not any(p.startswith("*") for p in callee.params[:number]):
            return self.value(unit, site.args[number + shift])
        return None

    def arguments_written(self, unit: Unit, function: Def, number: int) -> list[tuple[Unit, Expr]]:
        """The expressions that a parameter is given, with None among them if a caller may be hidden."""
        if (
            function.escapes
            or function.implicit
            or function.params[number].startswith("*")
            or self.overridden.get(function)
        ):
            return [(unit, None)]
        found: list[tuple[Unit, Expr]] = []
        for caller, site, shift in self.callers.get(function, ()):
            named = [expr for keyword, expr in site.keywords if keyword in (function.params[number], "*")]
            given = site.args[number + shift : number + shift + 1] or named
            found += [(caller, given[0])] if given else [(unit, next(iter(function.defaults[number:]), None))]
        return found

    def parameter(self, unit: Unit, function: Def, number: int) -> Values:
        """What the function's callers pass, and what the method that it overrides declares."""
        found: list[Values] = [(PASSED,)]
        if number < len(function.defaults) and function.defaults[number] is not None:
            found.append(self.value(unit, function.defaults[number]))
        family = [(unit, function)]
        for _, method in family:
            family += [
                ref for ref in self.overridden.get(method, ()) if ref not in family and method.role != "constructor"
            ]
        for home, method in family:
            if number >= len(method.params):
                continue
            if method is not function and (declared := method.noted("types", {}).get(number)):
                found.append(self.instances(home, declared))
            for caller, site, shift in self.callers.get(method, ())[:_MAX_CALLERS]:
                found.append(self.argument(caller, site, method, number, shift) or ())
        return joined(found)
