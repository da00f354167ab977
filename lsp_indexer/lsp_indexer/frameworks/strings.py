"""Work out which strings an expression can be, by going back through names, members, calls and callers."""

from __future__ import annotations

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from typing import NamedTuple, TypeAlias

from lsp_indexer_graph.model import NodeKind, Role

from ..flow.declarations import Wording
from ..flow.frames import is_function
from ..flow.names import Meaning, Slot, Unit
from ..flow.network import Value
from ..flow.selecting import class_of
from ..flow.solver import Solution
from ..flow.traces import Hit
from ..flow.values import Definition, Instance, LibraryName, LibraryObject, ModuleValue, Record, Tracked
from ..scan import scopes, terms
from ..scan.facts import CALL, NOWHERE, Def, Note, Site, Takes
from ..scan.terms import Expr
from .choices import Choice, Choices, Place
from .holes import HOLE, ID, OPAQUE
from .sites import Sites

# A string; a collection or a truth value, as it is written; any other value that is known; or None for no value.
Atom: TypeAlias = str | Place | Value | None
_IS_ID = re.compile(r"(.*_)?(id|pk|uuid)|.*[a-z](Id|ID)|ID|Id")
_DEEPEST = 40
_MOST_STEPS = 30_000
_OF_LIBRARIES = (LibraryObject, LibraryName)
_KNOWN = (Definition, Instance, LibraryName, ModuleValue, Record, Tracked)


class Found(NamedTuple):
    atom: Atom
    choices: Choices


class TooManyError(Exception):
    """Working a string out takes too long. It then counts as unknown, whatever was found so far."""


class Strings:
    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self.program = solution.program
        self.sites = Sites(solution)
        self.asks_callers = True  # otherwise a parameter is a hole
        self.met_parameter = False
        self._steps = 0
        self._active: list[Expr] = []

    def worded(self, wording: Wording, choices: Choices) -> list[Found]:
        raise NotImplementedError

    def begin(self, *, asks_callers: bool) -> None:
        self.asks_callers, self.met_parameter, self._steps, self._active = asks_callers, False, 0, []

    def spend(self, steps: int) -> None:
        self._steps += steps
        if self._steps > _MOST_STEPS:
            raise TooManyError

    def atoms(self, unit: Unit, term: Expr, choices: Choices) -> list[Found]:
        self.spend(1)
        if term is None or len(self._active) > _DEEPEST or self._active.count(term) > 1:
            return [Found(HOLE, choices)]
        self._active.append(term)
        found = self._atoms(unit, term, choices)
        self._active.pop()
        self.spend(len(found) // 4)
        return list({(one.atom, id(one.choices)): one for one in found}.values()) if found[1:] else found

    def texts(self, found: Iterable[Found]) -> list[Found]:
        """The strings among them, and in the lists among them. None stays."""
        texts: list[Found] = []
        for atom, choices in found:
            if isinstance(atom, Place) and isinstance(atom.term, terms.Items | terms.Made):
                texts += self.texts(self.elements([Found(atom, choices)], None))
            elif isinstance(atom, LibraryName):
                texts.append(Found(OPAQUE, choices))
            else:
                texts.append(Found(atom if isinstance(atom, str) else None, choices))
        return texts

    def joined(self, pieces: Sequence[Callable[[Choices], list[Found]]], choices: Choices, absent: str) -> list[Found]:
        sums = [("", choices)]
        for piece in pieces:
            sums = [
                (start + (atom.replace(OPAQUE, HOLE) if isinstance(atom, str) else absent), after)
                for start, before in sums
                for atom, after in self.texts(piece(before)) or [Found(None, before)]
            ]
            self.spend(len(sums))
        return [Found(*pair) for pair in sums]

    def _sum(self, unit: Unit, pieces: Iterable[str | Expr], choices: Choices) -> list[Found]:
        def piece(one: str | Expr) -> Callable[[Choices], list[Found]]:
            return lambda now: [Found(one, now)] if isinstance(one, str) else self.atoms(unit, one, now)

        return self.joined(list(map(piece, pieces)), choices, ID)

    def each(self, unit: Unit, options: Iterable[Expr], choices: Choices) -> list[Found]:
        return [found for option in options for found in self.atoms(unit, option, choices)]

    def _atoms(self, unit: Unit, term: terms.Term, choices: Choices) -> list[Found]:
        match term:
            case terms.Composed(pieces=pieces):
                return self._sum(unit, pieces, choices)
            case terms.Joined(pieces=pieces):
                return self._sum(unit, pieces or (None,), choices)
            case terms.String(text):
                return [Found(text.replace("*", HOLE) or HOLE, choices)]
            case terms.Number(value):
                return [Found(str(value), choices)]
            case terms.Truth() | terms.Items() | terms.Table() | terms.Made():
                return [Found(Place(unit, term), choices)]
            case terms.Nothing():
                return [Found(None, choices)]
            case terms.Object(scope):
                return [Found(self.solution.pool.record(unit, scope), choices)]
            case terms.Either(options):
                return self.each(unit, options, choices)
            case terms.Typed(value=value) | terms.Awaited(value) | terms.Promised(value) if value is not None:
                return self.atoms(unit, value, choices)
            case terms.Name() | terms.Attr() if _IS_ID.fullmatch(term.name):
                return [Found(ID, choices)]
            case terms.Name(scope, name, position):
                index, bindings = scopes.find(unit.scan.scopes, scope, name, position)
                if index != NOWHERE:
                    return self.each(unit, (binding.expr for binding in bindings), choices)
                return self._meant(self.program.denote(unit, term), choices) or self._solved(unit, term, choices)
            case terms.Defined() | terms.Imported():
                return self._meant(self.program.denote(unit, term), choices) or self._solved(unit, term, choices)
            case terms.Attr(base, name):
                return self._member_of(unit, base, name, choices)
            case terms.Index(base, (key,)):
                return self._keyed(unit, base, key, choices)
            case terms.Part(value, index):
                return self.part(self.atoms(unit, value, choices), index)
            case terms.Element(value) | terms.Spread(value):
                return self.elements(self.atoms(unit, value, choices), term)
            case terms.Param(function, index):
                return self._parameter(unit, unit.scan.defs[function], index, choices)
            case terms.Result(number):
                return self._result(unit, term, unit.scan.calls[number], choices)
        return self._solved(unit, term, choices)

    def _solved(self, unit: Unit, term: Expr, choices: Choices, unknown: str = HOLE) -> list[Found]:
        return self.of_values(self.solution.files[unit].known(term).values, choices, unknown)

    def of_values(self, values: Iterable[Value], choices: Choices, unknown: str = HOLE) -> list[Found]:
        return [Found(value, choices) for value in values if isinstance(value, _KNOWN)] or [Found(unknown, choices)]

    def _meant(self, meanings: Iterable[Meaning], choices: Choices) -> list[Found]:
        found: list[Found] = []
        for meaning in meanings:
            if isinstance(meaning, Slot):
                bindings = meaning.scope.bindings.get(meaning.name, ())
                found += self.each(self.sites.homes[meaning.scope], (binding.expr for binding in bindings), choices)
            elif isinstance(meaning, Def) and (meaning.kind is NodeKind.VARIABLE or meaning.role is Role.ACCESSOR):
                found += self.each(self.program.home[meaning], meaning.results, choices)
            elif isinstance(meaning, Def) and meaning.kind is not NodeKind.FIELD:
                found.append(Found(self.solution.pool.definition(meaning, True), choices))
        return found

    # Members and items

    def _member_of(self, unit: Unit, base: Expr, name: str, choices: Choices) -> list[Found]:
        values = self.solution.files[unit].known(base).values
        names = (v.type if isinstance(v, LibraryObject) else v.name for v in values if isinstance(v, _OF_LIBRARIES))
        for rule in filter(None, (self.program.models.of_member(owner, name) for owner in names)):
            if rule.attribute and rule.text:
                return self.worded(Wording(rule.wording, {}, None), choices)
        owners = self.atoms(unit, base, choices)
        if all(isinstance(owner.atom, str) for owner in owners):
            owners = self._solved(unit, base, choices)
        return self.member(owners, name)

    def _keyed(self, unit: Unit, base: Expr, key: Expr, choices: Choices) -> list[Found]:
        if isinstance(key, terms.Number):
            return self.part(self.atoms(unit, base, choices), key.value)
        if isinstance(key, terms.String) and key.text and "*" not in key.text:
            return self._member_of(unit, base, key.text, choices)
        return [Found(HOLE, choices)]

    def member(self, owners: Iterable[Found], name: str) -> list[Found]:
        return [found for atom, choices in owners for found in self._member(atom, name, choices)]

    def _member(self, owner: Atom, name: str, choices: Choices) -> list[Found]:
        program = self.program
        match owner:
            case None:
                return [Found(None, choices)]
            case Place(unit, terms.Table(entries) | terms.Made(entries=entries)):
                own = [e.value for e in entries if name in (e.label, getattr(e.key, "text", None))]
                mixed_in = [e.value.value for e in entries if isinstance(e.value, terms.Spread)]
                found = self.each(unit, own, choices) or self.member(self.each(unit, mixed_in, choices), name)
                is_placed = isinstance(owner.term, terms.Made) and any(not entry.label for entry in entries)
                return found or (self._placed(unit, owner.term, name, choices) if is_placed else [Found(None, choices)])
            case Record(unit=Unit() as unit):
                scope = unit.scan.scopes[owner.scope]
                found = self.each(unit, (binding.expr for binding in scope.bindings.get(name, ())), choices)
                found = found or self.member(self.each(unit, self.sites.spreads.get(scope, ()), choices), name)
                return found + self._stored(lambda value: value is owner, name, choices) or [Found(None, choices)]
            case ModuleValue():
                return self._meant(program.module_member(owner.key, name), choices) or [Found(None, choices)]
            case Instance() | Definition() if cls := class_of(owner):
                related = program.related(cls)
                meanings = [m for one in related for m in program.own(one, name)] if not owner.exact else []
                found = self._meant(meanings or program.find(cls, name), choices)
                found += self._stored(lambda value: class_of(value) in related, name, choices)
                return found or [Found(HOLE if isinstance(owner, Instance) else None, choices)]
            case str() if owner not in (HOLE, OPAQUE):
                return [Found(None, choices)]
        return [Found(HOLE, choices)]

    def _placed(self, unit: Unit, literal: Expr, name: str, choices: Choices) -> list[Found]:
        """A field of a struct that is written without its fields' names."""
        for cls in filter(None, map(class_of, self.solution.files[unit].known(literal).values)):
            names = list(self.program.home[cls].scan.scopes[cls.members].declared)
            if name in names:
                return self.part([Found(Place(unit, literal), choices)], names.index(name))
        return [Found(HOLE, choices)]

    def _stored(self, is_owner: Callable[[Value], bool], name: str, choices: Choices) -> list[Found]:
        stores, files = self.sites.stores.get(name, ()), self.solution.files
        self.spend(len(stores) // 8)
        own = (one for one in stores if any(map(is_owner, files[one.unit].known(one.site.receiver).values)))
        return [found for unit, site in own for found in self.atoms(unit, site.args[0], choices)]

    def part(self, collections: Iterable[Found], index: int) -> list[Found]:
        found: list[Found] = []
        for atom, choices in collections:
            items = _items(atom)
            if not isinstance(atom, Place) or any(isinstance(item, terms.Spread) for item in items[: index + 1]):
                found.append(Found(HOLE if atom in (HOLE, OPAQUE) or items else None, choices))
            else:
                found += self.each(atom.unit, items[index:][:1], choices) or [Found(None, choices)]
        return found

    def elements(self, collections: Iterable[Found], loop: Hashable | None) -> list[Found]:
        """All uses of one loop's variable get the same item."""
        found: list[Found] = []
        for atom, choices in collections:
            if not isinstance(atom, Place) or (loop is not None and not _items(atom)):
                found.append(Found(HOLE, choices))
                continue
            among = tuple(Place(atom.unit, item) for item in _items(atom))
            if loop is None or loop in choices:
                picked = [place for place in among if loop is None or place == choices[loop].picked]
                found += self.each(atom.unit, (place.term for place in picked), choices)
                continue
            for place in among:
                found += self.atoms(*place, {**choices, loop: Choice(place, among)})
        return found

    # Calls

    def _parameter(self, unit: Unit, function: Def, index: int, choices: Choices) -> list[Found]:
        if function in choices:
            return self._argument(function, index, choices)
        if not function.id and index == 0 and function in self.sites.loops:
            return self.elements(self.atoms(unit, self.sites.loops[function], choices), (function, index))
        if given := self.program.given(function, index):
            return [found for one in given for found in self.atoms(one.unit, one.expr, choices)]
        self.met_parameter = True
        callers = self.sites.callers.get(function, ()) if self.asks_callers else ()
        frame = self.solution.frames.of(function)
        is_open = not callers or self.solution.pool.definition(function, True).reach
        is_open = is_open and not (callers and function.role is Role.CONSTRUCTOR)
        found = self.of_values(frame.params[index].values if not callers else (), choices) if is_open else []
        for place in callers:
            assert isinstance(place.term, terms.Result)
            choice = Choice(place, callers, place.unit.scan.calls[place.term.site])
            found += self._argument(function, index, {**choices, function: choice})
        return found

    def _argument(self, function: Def, index: int, choices: Choices) -> list[Found]:
        (unit, _), _, site = choices[function]
        assert site is not None
        parameter = function.params[index]
        if parameter.takes is Takes.REST:
            return [Found(Place(unit, terms.Items(site.args[index:], placed=True)), choices)]
        is_spread = any(isinstance(arg, terms.Spread) for arg in site.args[: index + 1])
        if is_spread or parameter.takes not in (Takes.ONE, Takes.KEYWORD):
            return [Found(HOLE, choices)]
        given = [term for keyword, term in site.keywords if keyword == parameter.name]
        given += site.args[index : index + 1] if parameter.takes is Takes.ONE else ()
        if not given and parameter.optional:
            return self.atoms(self.program.home[function], parameter.default, choices)
        return self.each(unit, given, choices) or [Found(None, choices)]

    def _result(self, unit: Unit, term: terms.Result, site: Site, choices: Choices) -> list[Found]:
        if site.note is Note.FOR:
            return self.elements(self.atoms(unit, site.expr, choices), term)
        if site.note in (Note.SUBSCRIPT, Note.COMPUTED) and len(site.args) == 1:
            return self._keyed(unit, site.expr, site.args[0], choices)
        if site.note is Note.OPERATOR and site.name in ("__add__", "__iadd__") and site.args:
            return self._sum(unit, (site.expr, site.args[0]), choices)
        trace = self.solution.files[unit].calls[term.site].trace
        found = [
            one for text in self.solution.frames.declared.texts.get(trace, ()) for one in self.worded(text, choices)
        ]
        hits = [event for event in trace.events if isinstance(event, Hit) and event.via is None]
        for function in {s for hit in hits for s in self.sites.run_by(hit) if is_function(s) and site.kind is CALL}:
            inner = {**choices, function: Choice(Place(unit, term), caller=site)}
            results = self.each(self.program.home[function], function.results, inner)
            outer = {function: choices[function]} if function in choices else {}
            found += [Found(atom, {**after, **outer}) if outer else Found(atom, after) for atom, after in results]
        return found or self._solved(unit, term, choices, OPAQUE)


def _items(atom: Atom) -> tuple[Expr, ...]:
    match atom:
        case Place(_, terms.Items(items)):
            return items
        case Place(_, terms.Made(entries=entries) | terms.Table(entries)):
            return tuple(entry.value for entry in entries)
    return ()
