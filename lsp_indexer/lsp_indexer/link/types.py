"""The values that a declared type stands for, and those that a collection holds."""

from __future__ import annotations

from ..scan import facts
from ..scan.facts import ATTR, DEF, IMPORT, NAME, NOWHERE, Expr
from .evaluation import Evaluation
from .values import (
    ANYTHING,
    FOREIGN,
    FOREIGN_INSTANCE,
    HOLDER,
    INSTANCE,
    MAPPING,
    PARTS,
    SEQUENCE,
    SUBCLASS,
    SYMBOL,
    UNKNOWN,
    Unit,
    Value,
    Values,
    collection,
    joined,
    tuple_of,
)


class Types(Evaluation):
    sequence_types: frozenset[str] = frozenset()
    mapping_types: frozenset[str] = frozenset()
    transparent_types: frozenset[str] = frozenset()  # generic types that are as good as their arguments
    open_types: frozenset[str] = frozenset()  # types that say nothing about which class a value has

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
