"""Link one group of languages: from the solver's findings to the graph's records."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from lsp_indexer_graph import reasons, shapes
from lsp_indexer_graph.model import (
    HELD,
    Confidence,
    Edge,
    EdgeKind,
    FileRecord,
    NodeKind,
    Openness,
    OpenSite,
    Role,
    Symbol,
    Via,
)

from ..flow import exits
from ..flow.constraints import Constraints
from ..flow.names import VARIABLE, Unit, definitions
from ..flow.network import Exit, Var
from ..flow.program import IF_HELD
from ..flow.solver import Solution
from ..flow.traces import Call, Hit, Search
from ..flow.values import LibraryName, Unknown
from ..scan.facts import CALL, CODE, END, MODULE, NOWHERE, Def, Note, Scan, Site, Trait
from ..scan.terms import Imported, Name
from .calls import CallLinker
from .findings import NOTHING, Resolution, SiteClass, Target, findings
from .origins import Origins
from .shapes import ShapeNotes
from .uses import UsedNames, UseLinker
from .witnessed import witnessed_calls

_FOR_INTERFACE = "its type may need it for a library's interface"
_DUCK = "a library calls a method of this name on any object that it is given"


class Linked(NamedTuple):
    symbols: tuple[Symbol, ...]
    edges: tuple[Edge, ...]
    open_sites: tuple[OpenSite, ...]
    counts: Counter[SiteClass]
    shapes: str


class _File:
    """The edges and open sites of one file, as they are gathered."""

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.ids = [definition.id for definition in scan.defs] + [scan.path]  # so that NOWHERE gives the file
        self.lines: dict[tuple[str, Target], set[int]] = defaultdict(set)
        self.open_sites: set[OpenSite] = set()
        self.counts: Counter[SiteClass] = Counter()

    def add(self, site: Site, found: Resolution, within: str = "") -> None:
        owner, line = self.ids[site.owner], self.scan.line(site.position)
        for target in found.targets:
            if target.id and (target.kind is EdgeKind.CALLS or target.id != owner):
                self.lines[owner, target].add(line)
        if site.kind is CALL:
            self.counts[found.counted] += 1
        if found.openness:
            name = self._spelling(site)
            self.open_sites.add(OpenSite(owner, name, line, found.openness, site.member, found.reason, within))

    def _spelling(self, site: Site) -> str:
        """The name under which an open site counts: for an import that was renamed, the original."""
        return site.name if site.member else self._originals.get(site.name, site.name)

    @cached_property
    def _originals(self) -> dict[str, str]:
        return {i.local: i.member for i in reversed(self.scan.imports) if i.local and i.member not in ("", "default")}

    def search(self, site: Site, search: Search, reason: str = "") -> None:
        reason = (
            reason or "a computed lookup" + (f" of `{search.pattern}`" * (search.pattern != "*")) + " could reach it"
        )
        place = self.ids[site.owner], search.pattern, self.scan.line(site.position)
        self.open_sites.add(OpenSite(*place, Openness.REFLECTION, search.is_called, reason, search.within))

    def edges(self) -> list[Edge]:
        return [
            Edge(source, t.id, t.kind, t.confidence, t.via, " ".join(map(str, sorted(at))), t.direct)
            for (source, t), at in self.lines.items()
        ]


class Linker:
    def __init__(self, solution: Solution) -> None:
        self.solution = solution
        self.program = solution.program
        self.names = UsedNames(self.program)
        self._origins = Origins(self.program)
        # Generators and coroutines whose result some caller keeps or hands on.
        self._resumed_elsewhere: set[Def] = set()
        self._made_widely: dict[Def, Exit] = {}

    def link_all(self) -> Iterator[tuple[Unit, Linked]]:
        escaped = exits.escaped(self.solution.outside)
        linked = {
            unit: self._link(unit, self.solution.overrides.edges.pop(unit, {}).values()) for unit in self.solution.files
        }
        for base, exit in sorted(self._made_widely.items(), key=lambda pair: pair[1]):
            escaped = dict.fromkeys(self.program.descendants[base], exit) | escaped
        for unit, found in linked.items():
            symbols = (declared(unit.scan, d) for d in _in_order(unit))
            described = (self._described(d, s, escaped) for d, s in zip(_in_order(unit), symbols, strict=True))
            yield unit, found._replace(symbols=tuple(described))

    def relink(self, unit: Unit, record: FileRecord) -> Linked:
        """Link one edited file whose declarations are unchanged, and keep what was concluded about its symbols."""
        known = {symbol.id: symbol for symbol in record.symbols}
        symbols = tuple(
            declared(unit.scan, d)._replace(
                implicit=k.implicit, escapes=k.escapes, aliases=k.aliases, held=k.held, kept=k.kept
            )
            for d in _in_order(unit)
            for k in [known[d.id]]
        )
        hierarchy = [edge for edge in record.edges if edge.kind in (EdgeKind.EXTENDS, EdgeKind.OVERRIDES)]
        return self._link(unit, hierarchy)._replace(symbols=symbols)

    def _link(self, unit: Unit, hierarchy: Iterable[Edge]) -> Linked:
        scan, program, solved = unit.scan, self.program, self.solution.files[unit]
        file, calls = _File(scan), CallLinker(self.solution, solved, self._made_widely)
        notes = ShapeNotes(self.solution, solved)
        joined: dict[Call, Resolution] = {}
        for site, call in zip(scan.calls, solved.calls, strict=True):
            if site.kind is not CALL and not call.trace.events:
                continue
            if call.site is not site and call in joined:
                file.add(site, joined[call])
                continue
            found = findings(self.solution, call.trace)
            file.add(site, resolution := calls.resolve(site, call, found), self._range(solved, site))
            if solved.joined:
                joined[call] = resolution
            notes.add(site, resolution)
            self._doubt_answer(file, solved, site, resolution)
            for search in set(found.searches):
                if search.is_called or search._replace(is_called=True) not in found.searches:
                    file.search(site, search)
            if not site.consumed and site.note is not Note.FOR:
                self._note_unstarted(found.hits)
        uses = UseLinker(calls, self.names)
        for site in scan.uses:
            if (resolution := uses.resolve(site)) is not NOTHING:
                file.add(site, resolution, self._range(solved, site))
            self._doubt_answer(file, solved, site, resolution)
            notes.add(site, resolution)
            for name in self.solution.quoted(unit) if site.kind is CODE else ():
                file.search(site, Search(name, ""), f"code that is run from a string could use `{name}`")
        for site, resolution in witnessed_calls(program, unit):
            file.add(site, resolution)
        for field, owner, position in solved.written:
            if field.id:
                target = Target(field.id, EdgeKind.REFERENCES, Confidence.INFERRED, Via.WRITE)
                file.lines[file.ids[owner], target].add(scan.line(position))
        for extra in program.extra_edges(unit):
            file.lines[extra.source, Target(extra.target, extra.kind, extra.confidence, extra.via)].add(extra.line)
        for entry in scan.imports:
            for other in program.imported_units(unit, entry.module, entry.member):
                if other is not unit:
                    target = Target(other.scan.path, EdgeKind.IMPORTS, Confidence.INFERRED, Via.IMPORT)
                    file.lines[scan.path, target].add(scan.line(entry.start))
        edges = [*file.edges(), *hierarchy]
        edges += [
            Edge(
                self._container(unit, d) or file.ids[d.parent],
                d.id,
                EdgeKind.CONTAINS,
                Confidence.EXTRACTED,
                Via.PARSER,
            )
            for d in _in_order(unit)
        ]
        open_sites = tuple(sorted(file.open_sites, key=lambda s: (s.line, s)))
        return Linked((), tuple(sorted(edges)), open_sites, file.counts, shapes.encode(scan.path, notes.finish()))

    def _range(self, solved: Constraints, site: Site) -> str:
        """A receiver that is unknown can only be what has escaped. One with no value at all could be anything."""
        values = solved.known(site.receiver).values if site.member and self.program.followed else ()
        is_outside = any(isinstance(value, Unknown | LibraryName) for value in values)
        return HELD * (is_outside and not self.program.is_loosely_read(solved.unit))

    def _note_unstarted(self, hits: list[Hit]) -> None:
        for hit in hits:
            if hit.symbol.yields and hit.via is not Via.FOR:
                self._resumed_elsewhere.add(hit.symbol)
            elif Trait.COROUTINE in hit.symbol.traits and hit.via in (None, Via.DECORATOR):
                others = () if hit.exact else self.solution.overrides.overriders(hit.symbol)
                self._resumed_elsewhere.update(d for d in (hit.symbol, *others) if Trait.COROUTINE in d.traits)

    def _doubt_answer(self, file: _File, solved: Constraints, site: Site, found: Resolution) -> None:
        """The server named a member, but the receiver may also be any object that has escaped.

        Where values are not followed, any may have.
        """
        program, solution = self.program, self.solution
        if not site.member or site.position not in solved.unit.answers or program.checks_types:
            return
        definers = program.definers.get(site.name, set())
        if definers and self._may_be_anything(solved.known(site.receiver), site.name):
            answered = program.answered(solved.unit, site.position)
            holders = filter(None, map(program.holder, definitions(answered)))
            reached = (program.holder(symbol) for one in found.targets if (symbol := program.symbols.get(one.id)))
            rivals = definers.difference(*map(program.related, holders), reached)
            is_ours = bool(definitions(answered)) or (VARIABLE in solved.unit.answers[site.position])
            escaped = (cls for cls in rivals if not program.followed or cls in solution.outside.held)
            if is_ours and any(program.own(cls, site.name) for cls in escaped):
                search = Search(site.name, HELD * program.followed)
                file.search(site, search, f"a use of `{site.name}`: its receiver may have other types")

    def _may_be_anything(self, receiver: Var, name: str) -> bool:
        pool, members = self.solution.pool, self.solution.members
        own = frozenset(value for value in receiver.values if not isinstance(value, Unknown | LibraryName))
        return not pool.anything.isdisjoint(receiver.values) or any(
            m.is_open for m in members.with_inherited(own, name)
        )

    def _container(self, unit: Unit, symbol: Def) -> str:
        """A method that is written apart from its type still belongs to it, where they share a file."""
        holder = self.program.holder(symbol)
        return holder.id if holder and self.program.home[holder] is unit and holder.parent != symbol.index else ""

    # What may call a symbol unseen

    def _described(self, d: Def, symbol: Symbol, escaped: dict[Def, Exit]) -> Symbol:
        solution, program = self.solution, self.program
        holder = program.holder(d)
        is_held = holder in solution.outside.held if program.followed else d.kind is NodeKind.METHOD
        is_duck = is_held and d.kind is NodeKind.METHOD and d.name in program.duck_methods
        by_library = solution.overrides.implicit.get(d, "")
        escapes = solution.handed_over.get(d, "")
        if not escapes and program.followed and (exit := escaped.get(d)) and d.kind is not NodeKind.FIELD:
            how = self._origins.how(exit)
            where = program.units.get(exit.path, program.home[d]).scan
            escapes = reasons.escaped(where.path, where.line(exit.position if exit.path else d.start), how)
        return symbol._replace(
            implicit=d.implicit
            or (by_library if by_library != IF_HELD or is_held else "")
            or program.entry_points.get(d)
            or self._resumed(d)
            or _DUCK * is_duck,
            escapes=escapes or self._by_string(d, is_held=is_held),
            kept=symbol.kept or _FOR_INTERFACE * (by_library == IF_HELD),
            aliases=" ".join(sorted(self._aliases.get(d, ()))),
            held=is_held and d.kind in (NodeKind.METHOD, NodeKind.FIELD),
        )

    def _resumed(self, symbol: Def) -> str:
        unseen = symbol.role is Role.ACCESSOR or self.solution.overrides.overridden.get(symbol)  # by their callers
        return reasons.GENERATOR if (symbol.yields and unseen) or symbol in self._resumed_elsewhere else ""

    @cached_property
    def _aliases(self) -> dict[Def, set[str]]:
        found: dict[Def, set[str]] = defaultdict(set)
        for unit in self.program.units.values():
            scan = unit.scan
            imported = [
                (Imported(i.module, i.member), i.local)
                for i in scan.imports
                if i.member and i.local not in ("", i.member)
            ]
            for expr, alias in (*imported, *((Name(MODULE, name, END - 1), alias) for name, alias in scan.renames)):
                for symbol in definitions(self.program.denote(unit, expr)):
                    found[symbol].update({alias} - {symbol.name, "default"})
        for cls in self.solution.overrides.hooks:
            for pair in (pair for rule in self.program.base_rules(cls) for pair in rule.aliases.split()):
                alias, _, name = pair.partition("=")
                for method in self.program.methods(cls, name):
                    found[method].add(alias)
        return found

    @cached_property
    def _in_strings(self) -> dict[str, str]:
        """Where code looks up names that we cannot follow, any string may be one of them."""
        return {
            name: path for path, unit in sorted(self.program.units.items(), reverse=True) for name in unit.scan.strings
        }

    @cached_property
    def _escaped_names(self) -> set[str]:
        return self.solution.outside.escaped_names() if self.solution.lookups.by_escaped_name else set()

    def _by_string(self, symbol: Def, *, is_held: bool) -> str:
        lookups = self.solution.lookups
        if symbol.role or symbol.kind is NodeKind.FIELD or not lookups.is_blind:
            return ""
        if symbol.kind is NodeKind.METHOD and is_held and symbol.name in self._escaped_names:
            exit = min(lookups.by_escaped_name)
            where = self.program.units[exit.path].scan
            return reasons.escaped(
                exit.path, where.line(exit.position), "is named in a string that a lookup may be given"
            )
        if symbol.kind is NodeKind.METHOD:
            may_be_found = is_held and not self.program.is_public(symbol.name)
        else:
            is_distinctive = symbol.kind is NodeKind.CLASS or "_" in symbol.name.strip("_")
            may_be_found = lookups.loads_any and symbol.parent == NOWHERE and is_distinctive
        path = self._in_strings.get(symbol.name) if may_be_found else None
        return reasons.coded(reasons.STRING, path) if path else ""


def _in_order(unit: Unit) -> list[Def]:
    return sorted((d for d in unit.scan.defs if d.id), key=lambda d: (d.start, d.index))


def declared(scan: Scan, d: Def) -> Symbol:
    """What the symbol's own file says of it."""
    return Symbol(
        id=d.id,
        kind=d.kind,
        name=d.name,
        qualname=d.qualname,
        start_line=scan.line(d.start),
        end_line=scan.line(d.end),
        signature=d.signature,
        doc=d.doc,
        public=d.public and not scan.test,
        test=d.test,
        role=d.role,
        signature_hash=d.signature_hash,
        body_hash=d.body_hash,
        kept=d.kept,
    )
