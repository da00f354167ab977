"""What a name means by scopes and imports alone."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass, field
from typing import Any, Final, TypeAlias

from msgspec import Struct

from lsp_indexer_graph.model import EXTERNAL, external_parts

from ..scan import scopes
from ..scan.facts import END, MODULE, NOWHERE, Binding, Def, Scan, Scope, Trait
from ..scan.terms import Attr, Defined, Expr, Here, Implied, Imported, Name, Named

# A server's answer at one site: the request that gave it, then the ids that it named.
SiteAnswer: TypeAlias = tuple[str, ...]
VARIABLE: Final = "?"  # in an answer: a parameter or a local, which is no node


@dataclass(slots=True, eq=False)
class Unit:
    """One file: its scan, and the answers about it by position."""

    scan: Scan
    answers: dict[int, SiteAnswer] = field(default_factory=dict)
    witnessed: dict[int, dict[int, SiteAnswer]] = field(default_factory=dict)  # calls at no site, by chunk and end


class Module(Struct, frozen=True):
    key: Any  # whatever the language uses to stand for one


class Library(Struct, frozen=True):
    name: str  # dotted, from the library's module


class Slot(Struct, frozen=True):
    """A name that is bound to a computed value."""

    scope: Scope
    name: str


Meaning: TypeAlias = Def | Module | Library | Slot | None
Meanings: TypeAlias = tuple[Meaning, ...]
NOT_KNOWN: Final[Meanings] = (None,)


def merged(groups: Iterable[Iterable[Meaning]]) -> Meanings:
    return tuple(dict.fromkeys(meaning for group in groups for meaning in group))


def definitions(meanings: Iterable[Meaning]) -> list[Def]:
    return [meaning for meaning in meanings if isinstance(meaning, Def)]


class Names:
    def __init__(self, units: dict[str, Unit]) -> None:
        self.units = units
        self.home: dict[Def, Unit] = {d: unit for unit in units.values() for d in unit.scan.defs}
        self.symbols: dict[str, Def] = {d.id: d for d in self.home if d.id}
        self.names = {symbol.name for symbol in self.symbols.values()}
        self._known: dict[Hashable, Meanings] = {}
        self._active: set[Hashable] = set()
        self._cycles = 0

    # What a language must say

    def module(self, unit: Unit, name: str) -> Meanings:
        raise NotImplementedError

    def module_member(self, module: Any, name: str) -> Meanings:
        raise NotImplementedError

    def free_name(self, unit: Unit, name: str) -> Meanings:
        """A name that its file does not bind."""
        raise NotImplementedError

    # What it may say

    def imported(self, unit: Unit, module: str, member: str) -> Meanings:
        found = self.remembered((unit, module, None), self.module, unit, module)
        return self.member(found, member) if member else found

    def module_of(self, unit: Unit) -> Meanings:
        return (Module(unit),)

    def implied(self, unit: Unit, scope: int) -> Meanings:
        return ()

    def from_library(self, name: str) -> list[Def]:
        """The source of something that a server found in a built or installed copy of this project."""
        return []

    def follows_aliases(self, unit: Unit, scope: int) -> bool:
        """Whether a name that is bound to another in this scope is just a second name for it."""
        return scope == unit.scan.exports != MODULE

    def remembered(self, key: Hashable, compute: Callable[..., Meanings], *arguments: Any) -> Meanings:
        """What is found inside a cycle depends on where the cycle was entered, so it is not kept."""
        if (found := self._known.get(key)) is not None:
            return found
        if key in self._active:
            self._cycles += 1
            return ()
        cycles = self._cycles
        self._active.add(key)
        found = compute(*arguments)
        self._active.remove(key)
        if cycles == self._cycles:
            self._known[key] = found
        return found

    def denote(self, unit: Unit, expr: Expr) -> Meanings:
        match expr:
            case Name(scope, name, position):
                index, bindings = scopes.find(unit.scan.scopes, scope, name, position)
                if index == NOWHERE:
                    return self.remembered((unit, name), self.free_name, unit, name)
                return self._bound(unit, index, name, bindings)
            case Attr(base, name):
                return self.member(self.denote(unit, base), name)
            case Defined(index):
                return (self.standing(unit, index),)
            case Imported(module, member):
                return self.remembered((unit, module, member), self.imported, unit, module, member)
            case Here():
                return self.module_of(unit)
            case Implied(scope):
                return self.implied(unit, scope)
        return NOT_KNOWN

    def standing(self, unit: Unit, index: int) -> Def:
        definition = unit.scan.defs[index]
        while Trait.MERGED in definition.traits:
            definition = unit.scan.defs[definition.noted("into")]
        return definition

    def member(self, owners: Meanings, name: str) -> Meanings:
        """Of modules and libraries. Any other member is a matter of values."""
        if len(owners) != 1:
            return merged(self.member((owner,), name) for owner in owners)
        match owners[0]:
            case Module(key):
                return self.remembered((owners[0], name), self.module_member, key, name)
            case Library(owner):
                return (Library(f"{owner}.{name}"),)
        return NOT_KNOWN

    def in_scope(self, unit: Unit, index: int, name: str) -> Meanings:
        """A name as the scope leaves it; nothing if the scope does not bind it."""
        bindings = unit.scan.scopes[index].bindings.get(name, [])
        final = scopes.reaching(bindings, END - 1) if 1 < len(bindings) <= scopes.MANY else bindings
        return self._bound(unit, index, name, final)

    def _bound(self, unit: Unit, index: int, name: str, bindings: list[Binding]) -> Meanings:
        if len(bindings) > scopes.MANY:
            return self.remembered(id(bindings), lambda: merged(self._bound(unit, index, name, [b]) for b in bindings))
        found: list[Meanings] = []
        for binding in bindings:
            meanings: Meanings = ()
            if isinstance(binding.expr, Defined | Imported):
                meanings = self.denote(unit, binding.expr) or NOT_KNOWN * (not self._active)
                found.append(meanings)
                continue
            if isinstance(binding.expr, Named) and self.follows_aliases(unit, index):
                meanings = self.remembered(binding, self.denote, unit, binding.expr)
            is_plain = meanings and not any(meaning is None or isinstance(meaning, Slot) for meaning in meanings)
            found.append(meanings if is_plain else (Slot(unit.scan.scopes[index], name),))
        return found[0] if len(found) == 1 else merged(found)

    def answered(self, unit: Unit, position: int) -> Meanings:
        """What a server said of a name; nothing if it said nothing, or named only a parameter or a local."""
        answer = unit.answers.get(position)
        return () if answer is None or len(answer) < 2 else self.remembered(answer, self._named_by, answer)

    def _named_by(self, answer: SiteAnswer) -> Meanings:
        own = [self.symbols[target] for target in answer[1:] if target in self.symbols]
        names = [external_parts(target)[1] for target in answer[1:] if target.startswith(EXTERNAL)]
        own = own or (self.from_library(names[0]) if names else [])
        return tuple(own) or tuple(map(Library, names))


def matching(names: Iterable[str], pattern: str) -> list[str]:
    """`*` stands for any text."""
    return list(filter(re.compile(".*".join(map(re.escape, pattern.split("*")))).fullmatch, names))
