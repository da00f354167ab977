"""Evaluate names and members, remembering each result."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..scan import facts, scopes
from ..scan.facts import ATTR, DEF, IMPORT, NOWHERE, Binding, Def, Expr
from .classes import Classes
from .values import (
    ANYTHING,
    COMPUTED,
    FOREIGN,
    FOREIGN_INSTANCE,
    FOREIGN_MEMBER,
    HOLDER,
    INSTANCE,
    PACKAGE,
    PARENT,
    PASSED,
    RECORD,
    SUBCLASS,
    SYMBOL,
    UNKNOWN,
    Ref,
    Unit,
    Value,
    Values,
    joined,
)

_MAX_DEPTH = 60
_MAX_DESCENDANTS = 40


def _key(bindings: list[Binding]) -> Any:
    return id(bindings[0]) if len(bindings) == 1 else tuple(map(id, bindings))


class Evaluation(Classes):
    """The part of a resolver that knows scopes, imports and members."""

    def __init__(self, units: dict[str, Unit]) -> None:
        super().__init__(units)
        self.symbols: dict[str, Ref] = {d.id: (u, d) for u in units.values() for d in u.scan.defs if d.id}
        self.descendants = {}
        self._operations: dict[int, Callable[..., Values]] = {}
        self._memo: dict[Any, Values] = {}
        self._earlier: dict[Any, Values] = {}
        self._orders: dict[tuple[Def, str, bool], list[list[Ref]]] = {}
        self._depth = 0

    def module(self, unit: Unit, name: str) -> Values:
        raise NotImplementedError

    def module_member(self, module: Any, name: str) -> Values:
        raise NotImplementedError

    def free_name(self, unit: Unit, name: str) -> Values:
        """A name that its file does not bind."""
        raise NotImplementedError

    def instances(self, unit: Unit, expr: Expr) -> Values:
        raise NotImplementedError

    def returned(self, unit: Unit, function: Def) -> Values:
        raise NotImplementedError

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

    def release(self) -> None:
        """Free everything now. The table of operations holds the resolver, and cycles are not being collected."""
        vars(self).clear()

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
