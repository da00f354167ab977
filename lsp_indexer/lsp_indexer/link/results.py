"""What a call returns, and what a parameter is given."""

from __future__ import annotations

from collections import defaultdict

from ..scan import facts, scopes
from ..scan.facts import ATTR, NAME, NOWHERE, Def, Expr, Site
from .types import Types
from .values import (
    ANYTHING,
    FOREIGN,
    FOREIGN_INSTANCE,
    INSTANCE,
    MAPPING,
    PASSED,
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
)

_MAX_CALLERS = 600


class Results(Types):
    def __init__(self, units: dict[str, Unit]) -> None:
        super().__init__(units)
        self.callers: dict[Def, list[tuple[Unit, Site, int]]] = defaultdict(list)
        self.overridden: dict[Def, list[Ref]] = defaultdict(list)

    def foreign_result(self, unit: Unit, site: Site, name: str) -> Values:
        return ((FOREIGN_INSTANCE, name),) if site.note == "new" else ANYTHING

    def collection_result(self, receiver: Value, name: str) -> Values:
        return ANYTHING

    def operator_names(self, name: str) -> tuple[str, ...]:
        """The methods that a piece of syntax tries, in order."""
        return (name,)

    def called_value(self, value: Value) -> Values:
        """What runs when a value that is no function is called."""
        return ANYTHING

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
        related = [(unit, function)]
        for _, method in related:
            related += [
                ref for ref in self.overridden.get(method, ()) if ref not in related and method.role != "constructor"
            ]
        for home, method in related:
            if number >= len(method.params):
                continue
            if method is not function and (declared := method.noted("types", {}).get(number)):
                found.append(self.instances(home, declared))
            for caller, site, shift in self.callers.get(method, ())[:_MAX_CALLERS]:
                found.append(self.argument(caller, site, method, number, shift) or ())
        return joined(found)
