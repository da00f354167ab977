"""The hierarchy of classes and interfaces, and where a member is found in it."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from lsp_indexer_graph.model import NodeKind

from ..scan import scopes
from ..scan.facts import NOWHERE, STORE, Def, Trait
from ..scan.terms import Attr, Either, Expr, Name, Named, Nothing, generic_base
from .names import NOT_KNOWN, Library, Meaning, Meanings, Names, Slot, Unit, definitions, merged


class Base(NamedTuple):
    unit: Unit
    expr: Expr


class Lineage(NamedTuple):
    bases: list[Def]
    order: list[Def]  # the class and its ancestors, in the order in which members are looked up
    libraries: tuple[str, ...]  # the libraries' classes among its ancestors
    computed: list[Base]  # its own bases that only their values can tell


def _linearised(bases: list[Def], orders: list[list[Def]]) -> list[Def]:
    """C3. Where no order satisfies every base, each ancestor still comes after its descendants."""
    if len(orders) == 1:
        return orders[0]
    stacks = [order[::-1] for order in (*orders, bases) if order]
    waiting = Counter(cls for stack in stacks for cls in stack[:-1])
    found: list[Def] = []
    while stacks:
        head = next((stack[-1] for stack in stacks if not waiting[stack[-1]]), None)
        if head is None:
            return list(dict.fromkeys(cls for order in orders[::-1] for cls in order[::-1]))[::-1]
        found.append(head)
        for stack in (stack for stack in stacks if stack[-1] is head):
            stack.pop()
            waiting.subtract(stack[-1:])
        stacks = [stack for stack in stacks if stack]
    return found


def _is_variable(meaning: Meaning) -> bool:
    return isinstance(meaning, Def) and meaning.kind is NodeKind.VARIABLE and meaning.members == NOWHERE


class Classes(Names):
    plain_bases: frozenset[str] = frozenset()  # libraries' bases that add nothing which could call a method

    def __init__(self, units: dict[str, Unit]) -> None:
        super().__init__(units)
        self._lineages: dict[Def, Lineage] = {}
        self._own: dict[tuple[Def, str], Meanings] = {}
        self._related: dict[Def, frozenset[Def]] = {}

    def declared(self, unit: Unit, expr: Expr, seen: frozenset[Def] = frozenset(), *, aliases: bool = True) -> Meanings:
        """What a type or a base is written as: through aliases, and into classes and namespaces."""
        expr = generic_base(expr)
        if isinstance(expr, Named) and (own := definitions(self.answered(unit, expr.position))):
            found: Meanings = tuple(own)
        elif isinstance(expr, Attr):
            found = merged(self._inner(owner, expr.name) for owner in self.declared(unit, expr.base, seen))
        else:
            found = self.denote(unit, expr)
        if not aliases:
            return found
        if isinstance(expr, Name) and any(isinstance(meaning, Slot) for meaning in found) and len(seen) < 8:
            bindings = scopes.find(unit.scan.scopes, expr.scope, expr.name, expr.position)[1]
            if len(bindings) == 1 and isinstance(inner := bindings[0].expr, Named) and inner.position < expr.position:
                return self.declared(unit, inner, seen)
        return merged(self._unaliased(meaning, seen) for meaning in found)

    def _inner(self, owner: Meaning, name: str) -> Meanings:
        if isinstance(owner, Def):
            return (
                self.own(owner, name) or tuple(filter(None, [self.own_field(owner, name)])) or self.inner(owner, name)
            )
        return self.member((owner,), name)

    def inner(self, owner: Def, name: str) -> Meanings:
        """A type that is written inside another, though that one's body does not bind it."""
        return NOT_KNOWN

    def _unaliased(self, meaning: Meaning, seen: frozenset[Def]) -> Meanings:
        if not isinstance(meaning, Def) or meaning.members != NOWHERE or meaning in seen:
            return (meaning,)
        given = [meaning.returns] if meaning.kind is NodeKind.TYPE else []
        if meaning.kind is NodeKind.VARIABLE and meaning.name not in self.assigned_members:
            given = [o for r in meaning.results for o in (r.options if isinstance(r, Either) else (r,))]
            given = [expr for expr in given if not isinstance(expr, Nothing)]
        if not given or not all(isinstance(expr, Named) for expr in given):
            return (meaning,)
        return merged(self.declared(self.home[meaning], expr, seen | {meaning}) for expr in given)

    @cached_property
    def assigned_members(self) -> set[str]:
        return {site.name for unit in self.units.values() for site in unit.scan.uses if site.kind is STORE}

    @cached_property
    def classes(self) -> list[Def]:
        return [d for d in self.home if d.members != NOWHERE]

    @cached_property
    def definers(self) -> dict[str, set[Def]]:
        """For each member's name, the classes that have one of their own."""
        found: dict[str, set[Def]] = defaultdict(set)
        for cls in self.classes:
            for name in self.member_names(cls):
                found[name].add(cls)
        return dict(found)

    @cached_property
    def descendants(self) -> dict[Def, list[Def]]:
        found: dict[Def, list[Def]] = defaultdict(list)
        for cls in self.classes:
            for ancestor in self.lineage(cls).order[1:]:
                found[ancestor].append(cls)
        return dict(found)

    def related(self, cls: Def) -> frozenset[Def]:
        """Every class that gives members to an instance of this one, or of one below it."""
        if cls not in self._related:
            below = (cls, *self.descendants.get(cls, ()))
            self._related[cls] = frozenset().union(*(self.lineage(child).order for child in below))
        return self._related[cls]

    def written_bases(self, cls: Def) -> Iterable[Base]:
        return [Base(self.home[cls], expr) for expr in cls.bases]

    def base_meanings(self, unit: Unit, expr: Expr) -> Meanings:
        found = self.declared(unit, expr)
        is_property = isinstance(expr, Attr) and expr.name[:1].islower()  # it holds a class, and is none
        if isinstance(expr, Named) and not is_property and not any(isinstance(one, Def | Library) for one in found):
            return self.answered(unit, expr.position) or found
        return found

    def lineage(self, cls: Def) -> Lineage:
        if (known := self._lineages.get(cls)) is not None:
            return known
        self._lineages[cls] = Lineage([], [cls], (), [])  # in case it inherits from itself
        bases: list[Def] = []
        libraries: list[str] = []
        computed: list[Base] = []
        for base in self.written_bases(cls):
            meanings = self.base_meanings(*base)
            own = [d for d in definitions(meanings) if d.members != NOWHERE and d is not cls]
            names = [meaning.name for meaning in meanings if isinstance(meaning, Library)]
            # Of classes that take each other's place, the first in an order would hide the members of the rest.
            types = [d for d in own if d.kind in (NodeKind.INTERFACE, NodeKind.TYPE)]
            is_either = len(own) - len(types) > 1 or any(isinstance(one, Slot) or _is_variable(one) for one in meanings)
            is_either |= len(own) > len(types) and None in meanings
            bases += types if is_either else own
            libraries += [name for name in names if name not in self.plain_bases]
            libraries += [name for one in own if one not in bases for name in self.lineage(one).libraries]
            computed += [base] * (is_either or not (own or names))
        bases = list(dict.fromkeys(bases))
        above = [self.lineage(base) for base in bases]
        order = [cls, *(other for other in _linearised(bases, [a.order for a in above]) if other is not cls)]
        libraries += [name for lineage in above for name in lineage.libraries]
        self._lineages[cls] = Lineage(bases, order, tuple(dict.fromkeys(libraries)), computed)
        return self._lineages[cls]

    def member_names(self, cls: Def) -> Iterator[str]:
        if cls.members != NOWHERE:
            scope = self.home[cls].scan.scopes[cls.members]
            yield from scope.bindings
            yield from (name for name in scope.fields if name not in scope.bindings)

    def own(self, cls: Def, name: str) -> Meanings:
        """What the class's own body binds to a name."""
        if cls.members == NOWHERE or name not in self.home[cls].scan.scopes[cls.members].bindings:
            return ()
        if (found := self._own.get((cls, name))) is None:
            found = self._own[cls, name] = self.in_scope(self.home[cls], cls.members, name)
        return found

    def own_methods(self, cls: Def, name: str) -> list[Def]:
        return [d for d in definitions(self.own(cls, name)) if d.id and d.kind is NodeKind.METHOD]

    def own_field(self, cls: Def, name: str) -> Def | None:
        scan = self.home[cls].scan
        index = None if cls.members == NOWHERE else scan.scopes[cls.members].fields.get(name)
        return None if index is None else scan.defs[index]

    def find(self, cls: Def, name: str, *, static: bool = False, skip: int = 0) -> Meanings:
        """A member, in the first class that has it. `static` asks the class itself, and not an instance."""
        definers = self.definers.get(name, ())
        for ancestor in self.lineage(cls).order[skip:] if definers else ():
            if ancestor in definers and (found := self.own(ancestor, name)):
                sided = tuple(m for m in found if not isinstance(m, Def) or (Trait.STATIC in m.traits) == static)
                return sided or found
        return ()

    def methods(self, cls: Def, name: str, skip: int = 0) -> list[Def]:
        """The definitions of a method in the first class that has it."""
        definers = self.definers.get(name, ())
        for ancestor in self.lineage(cls).order[skip:]:
            if ancestor in definers and (found := self.own_methods(ancestor, name)):
                return found
        return []
