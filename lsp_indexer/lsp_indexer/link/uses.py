"""Link the names that are read or assigned but not called: values, fields and properties."""

from __future__ import annotations

from msgspec.structs import replace

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import FUNCTIONS, Confidence, EdgeKind, NodeKind, Openness, Role, Via

from ..flow.names import NOT_KNOWN, Library, Meanings, Unit, definitions
from ..flow.program import Program
from ..flow.values import LibraryObject, Record, Unknown
from ..scan.facts import BASE, STORE, USE, Def, Note, Site, Trait
from ..scan.terms import Imported, Super
from .calls import CallLinker
from .findings import FEW, NOTHING, Resolution, SiteClass, Target, findings

_EXTRACTED, _INFERRED, _AMBIGUOUS = Confidence
_NAMING = (Note.TYPE, Note.IMPORT, Note.EXPORT)  # without using it
_TYPES = (NodeKind.INTERFACE, NodeKind.TYPE)


class UsedNames:
    """The names whose uses matter. They depend on the sources alone."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.all = set(program.names)
        self.callable = {symbol.name for symbol in program.symbols.values() if symbol.kind in FUNCTIONS}
        self.fields = {symbol.name for symbol in program.symbols.values() if symbol.kind is NodeKind.FIELD}
        self.types = {symbol.name for symbol in program.symbols.values() if symbol.kind in (*_TYPES, NodeKind.CLASS)}
        renamed = [(i.member, i.local) for unit in program.units.values() for i in unit.scan.imports if i.member]
        renamed += [pair for unit in program.units.values() for pair in unit.scan.renames]
        self.all.update(local for _, local in renamed)
        self.callable.update([local for name, local in renamed if name in self.callable or name == "default"])

    def is_worth_asking(self, unit: Unit, site: Site) -> bool:
        if site.kind is STORE:
            return site.name in self.program.setters
        if site.kind is not USE or site.name not in self.callable or site.note in (*_NAMING, Note.STRING, Note.KEY):
            return False
        may_run = site.note is not Note.QUALIFIER or site.name in self.program.accessor_names or not site.member
        return may_run and not self.program.is_built_in(unit, site.expr)


class UseLinker:
    """For the sites of one file."""

    def __init__(self, calls: CallLinker, names: UsedNames) -> None:
        self.calls = calls
        self.names = names
        self.solution = calls.solution
        self.program = calls.program
        self.file = calls.file
        self.unit = calls.unit

    def resolve(self, site: Site) -> Resolution:
        if site.kind is BASE and site.member and site.name in self.program.accessor_names:
            site = replace(site, kind=USE, note=Note.NONE)
        if site.kind is not USE and site.kind is not STORE:
            return NOTHING
        if site.note is Note.KEY:
            return self._key(site)
        if site.member and site.name not in self.program.known_names and site.name not in self.names.all:
            return NOTHING
        is_asked = site.position in self.unit.answers and not isinstance(site.expr, Imported)
        answered = self.program.answered(self.unit, site.position) if is_asked else ()
        if not site.member:
            return self._name(site, answered)
        return self._member(site, answered)

    def _name(self, site: Site, answered: Meanings) -> Resolution:
        meanings = answered or self.program.denote(self.unit, site.expr)
        if symbols := definitions(meanings):
            via = Via(self.unit.answers[site.position][0]) if answered else self.program.evidence(self.unit, site.expr)
            return Resolution(
                SiteClass.INTERNAL, self._targets(site, symbols, _EXTRACTED if answered else _INFERRED, via)
            )
        if site.note is Note.IMPORT and self._is_lost(meanings):
            return Resolution(SiteClass.INTERNAL, [], Openness.USE, Cause.UNDEFINED_NAME.value)
        return NOTHING

    def _is_lost(self, meanings: Meanings) -> bool:
        """An imported name that its module lacks: what a removed symbol leaves behind."""
        if len(meanings) == 1 and isinstance(meanings[0], Library):
            return self.unit.scan.language == "python" and self.program.is_missing(self.unit, meanings[0].name)
        return meanings == (None,)

    def _member(self, site: Site, answered: Meanings) -> Resolution:
        if site.note is Note.TYPE:
            symbols = definitions(meanings := self.program.declared(self.unit, site.expr, aliases=False))
            if meanings == NOT_KNOWN and site.name in self.names.types:
                return Resolution(SiteClass.INTERNAL, [], Openness.USE, Cause.UNDEFINED_NAME.value)
            return Resolution(SiteClass.INTERNAL, self._targets(site, symbols, _INFERRED, Via.TYPE))
        base = self.file.known(site.receiver)
        members = self.solution.members.with_inherited(base.values, site.name)
        sure = definitions(answered)
        targets = self._targets(site, sure, _EXTRACTED, Via(self.unit.answers[site.position][0])) if sure else []
        covered = set(sure).union(*map(self.solution.overrides.overriders, sure))
        others = [s for s in {symbol for member in members for symbol in member.symbols} if s not in covered]
        if others:
            is_guess = len(others) > FEW or (bool(answered) and not isinstance(site.receiver, Super))
            is_passed = base in self.solution.passed and base.accept is None
            via = Via.FLOW if answered else Via.ARGUMENT if is_passed else self.program.evidence(self.unit, site.expr)
            targets += self._targets(site, others, _AMBIGUOUS if is_guess else _INFERRED, via)
        traces = (
            [self.file.stores[site]]
            if site in self.file.stores
            else [m.trace for m in members if m.trace and site.kind is USE]
        )
        if (
            hits := [hit for hit in findings(self.solution, *traces).hits if hit.symbol.role is not Role.ACCESSOR]
            if traces
            else []
        ):
            targets += self.calls.indirect(hits, [])
        is_open = not members or any(member.is_open for member in members)
        if is_open and len(self.unit.answers.get(site.position, ())) < 2 and (openness := self._openness(site)):
            is_librarys = bool(members) and all(
                isinstance(v, LibraryObject) or not isinstance(v, Unknown) for v in base.values
            )
            if not (
                is_librarys and openness is Openness.FIELD and any(isinstance(v, LibraryObject) for v in base.values)
            ):
                return Resolution(SiteClass.INTERNAL, targets, openness, Cause.UNTYPED_RECEIVER.value)
        return Resolution(SiteClass.INTERNAL, targets) if targets else NOTHING

    def _openness(self, site: Site) -> Openness | None:
        if site.kind is STORE:
            may_run = site.name in self.program.setters
        else:
            may_run = site.name in self.program.accessor_names
            may_run |= site.name in self.names.callable and site.note is not Note.QUALIFIER
            if may_run and self.program.is_built_in(self.unit, site.expr):
                return None
        return Openness.USE if may_run else Openness.FIELD if site.name in self.names.fields else None

    def _key(self, site: Site) -> Resolution:
        """An object literal's key writes the field of each interface that the literal is passed as."""
        program, fields = self.program, set[Def]()
        for value in self.file.known(site.expr).values:
            for interface in self.solution.types.conforming.get(value, ()) if isinstance(value, Record) else ():
                fields.update(filter(None, (program.own_field(o, site.name) for o in program.lineage(interface).order)))
        sure = _INFERRED if len(fields) <= FEW else _AMBIGUOUS
        targets = [Target(field.id, EdgeKind.REFERENCES, sure, Via.WRITE) for field in fields]
        return Resolution(SiteClass.INTERNAL, targets) if targets else NOTHING

    def _targets(self, site: Site, symbols: list[Def], confidence: Confidence, via: Via) -> list[Target]:
        if site.note is Note.TYPE:
            symbols = [s for s in symbols if s.kind not in (*FUNCTIONS, NodeKind.VARIABLE)] or symbols
        elif site.note not in _NAMING:
            symbols = [s for s in symbols if not (s.kind in _TYPES and s.noted("required") is not None)]
        twins = [twin for symbol in symbols for twin in self.program.twins(self.unit, symbol) if twin not in symbols]
        found = [self._target(site, symbol, confidence, via) for symbol in symbols]
        found += [self._target(site, twin, _INFERRED, Via.PLATFORM) for twin in twins]
        return [target for target in found if target is not None]

    def _target(self, site: Site, symbol: Def, confidence: Confidence, via: Via) -> Target | None:
        direct = isinstance(site.receiver, Super)
        if symbol.role is Role.ACCESSOR:
            side = Trait.GETTER if site.kind is USE else Trait.DELETER if site.note is Note.DELETE else Trait.SETTER
            return (
                Target(symbol.id, EdgeKind.CALLS, confidence, Via.PROPERTY, direct) if side in symbol.traits else None
            )
        if symbol.kind is NodeKind.FIELD:
            via = Via.WRITE if site.kind is STORE else Via.READ
        elif site.kind is STORE:
            if symbol.kind is not NodeKind.VARIABLE:
                return None
            via = Via.WRITE
        elif site.note in (*_NAMING, Note.STRING) or (site.note is Note.QUALIFIER and symbol.kind not in FUNCTIONS):
            via = Via(site.note)
        return Target(symbol.id, EdgeKind.REFERENCES, confidence, via, direct)
