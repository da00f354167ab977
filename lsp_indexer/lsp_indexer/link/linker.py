"""Link one group of languages: from units to the graph's records."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from typing import NamedTuple

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import (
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

from ..scan import facts
from ..scan.facts import CALL, LOOKUP, Def, Scan, Site
from .calls import NOTHING, CallLinker, Resolution, SiteClass
from .dispatch import Dispatch
from .reflection import Reflection
from .resolver import Resolver
from .uses import UseLinker
from .values import HOLDER, SYMBOL, Unit

_ROUNDS = 3  # an argument is followed through one call fewer than this


class Linked(NamedTuple):
    symbols: tuple[Symbol, ...]
    edges: tuple[Edge, ...]
    open_sites: tuple[OpenSite, ...]
    outcomes: Counter[SiteClass]


class Linker:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        resolver.settle_hierarchy()
        resolver.forget()  # what was evaluated so far did not know any class's descendants
        self.calls = CallLinker(resolver)
        self.uses = UseLinker(self.calls)
        self.reflection = Reflection(resolver)
        self.resolved: dict[Unit, list[Resolution]] = {}
        self.aliases: dict[Def, set[str]] = defaultdict(set)
        self.dispatch: Dispatch | None = None

    def link_all(self, *, inheritance_is_virtual: bool) -> Iterator[tuple[Unit, Linked]]:
        self.dispatch = Dispatch(self.resolver, inheritance_is_virtual=inheritance_is_virtual)
        units = list(self.resolver.units.values())
        self._resolve_calls(units)
        self._collect_aliases()
        _ = self._loose_generators  # needs every file's resolutions, which are let go one by one below
        for unit in units:
            symbols = tuple(self._symbol(unit, definition) for definition in _in_order(unit))
            yield unit, self._link(unit, symbols, self.dispatch.edges.pop(unit, {}).values())

    def relink(self, unit: Unit, earlier: Linker, record: FileRecord) -> Linked:
        """Link one edited file whose declarations are unchanged, with what `earlier` concluded about the rest."""
        resolver, now = self.resolver, self.resolver.symbols
        for callee, sites in earlier.resolver.callers.items():
            kept = [site for site in sites if resolver.units.get(site[0].scan.path) is site[0]]
            resolver.callers[now[callee.id][1] if callee.id in now else callee] = kept
        for method, bases in earlier.resolver.overridden.items():
            if method.id in now:
                resolver.overridden[now[method.id][1]] = [now[base.id] for _, base in bases if base.id in now]
        self._resolve_calls([unit])
        known = {symbol.id: symbol for symbol in record.symbols}
        symbols = tuple(
            declared(unit.scan, d)._replace(
                implicit=known[d.id].implicit, escapes=known[d.id].escapes, aliases=known[d.id].aliases
            )
            for d in _in_order(unit)
        )
        return self._link(unit, symbols, [edge for edge in record.edges if edge.kind in ("extends", "overrides")])

    def _resolve_calls(self, units: list[Unit]) -> None:
        """What a parameter holds depends on the function's callers, so sites that used one are tried again."""
        resolver = self.resolver
        again: list[tuple[Unit, int]] = []
        for unit in units:
            self.resolved[unit] = [NOTHING] * len(unit.scan.calls)
            again += [(unit, n) for n, site in enumerate(unit.scan.calls) if site.kind == CALL or not site.name]
        for number_of_round in range(_ROUNDS):
            if number_of_round:
                resolver.next_round()
            fresh: list[tuple[Def, Unit, Site]] = []
            for unit, number in again:
                site, before = unit.scan.calls[number], self.resolved[unit][number]
                after = self.resolved[unit][number] = self.calls.resolve(unit, site)
                if after.targets and (site.args or site.keywords):
                    known = {target.symbol for target in before.targets}
                    fresh += [(t.symbol, unit, site) for t in after.targets if t.symbol and t.symbol not in known]
            if not fresh or number_of_round == _ROUNDS - 1:
                break
            for callee, unit, site in fresh:
                resolver.callers[callee].append((unit, site, self._shift(unit, site, callee)))
            again = [(unit, number) for unit, number in again if self.resolved[unit][number].provisional]
        # Operators and the like are many, and their operands tell little, so each is tried once.
        matters = cache(lambda name: not resolver.definers.keys().isdisjoint(resolver.operator_names(name)))
        for unit in units:
            for number, site in enumerate(unit.scan.calls):
                if site.kind != CALL and site.name and matters(site.name):
                    self.resolved[unit][number] = self.calls.resolve(unit, site)

    def _shift(self, unit: Unit, site: Site, callee: Def) -> int:
        """1 where the receiver is passed as the first argument: `Base.method(self, x)`."""
        if callee.kind != "method" or callee.flags & {"staticmethod", "classmethod"} or site.name != callee.name:
            return 0
        receiver = site.expr[1] if site.kind == CALL and site.member and site.expr else None
        if receiver is None or receiver[0] not in (facts.NAME, facts.ATTR) or not receiver[2].lstrip("_")[:1].isupper():
            return 0
        return int(any(value[0] == SYMBOL for value in self.resolver.value(unit, receiver)))

    def _collect_aliases(self) -> None:
        for unit in self.resolver.units.values():
            scan = unit.scan
            renamed = [((facts.IMPORT, i.module, i.member), i.local) for i in scan.imports if i.member and i.local]
            renamed += [((facts.NAME, facts.MODULE, name, facts.END - 1), alias) for name, alias in scan.renames]
            for expr, alias in renamed:
                for value in self.resolver.denote(unit, expr) if alias not in (expr[2], "default") else ():
                    if value[0] in (SYMBOL, HOLDER) and value[2].name != alias:
                        self.aliases[value[2]].add(alias)

    def _link(self, unit: Unit, symbols: tuple[Symbol, ...], hierarchy: Iterable[Edge]) -> Linked:
        scan = unit.scan
        ids = [definition.id for definition in scan.defs] + [scan.path]  # so that NOWHERE gives the file
        lines: dict[tuple[str, str, str, str, str, bool], set[int]] = defaultdict(set)
        open_sites: list[OpenSite] = []
        outcomes: Counter[SiteClass] = Counter()
        uses = [(site, self.uses.resolve(unit, site)) for site in scan.uses]
        for site, found in [*zip(scan.calls, self.resolved.pop(unit), strict=True), *uses]:
            if found is NOTHING:
                continue
            owner, line = ids[site.owner], scan.line(site.position)
            for target in found.targets:
                if target.id and (target.kind == "calls" or target.id != owner):
                    lines[owner, target.id, target.kind, target.confidence, target.via, target.direct].add(line)
            if site.kind == CALL:
                outcomes[found.outcome] += 1
            if found.openness:
                name = self._spelling(unit, site)
                open_sites.append(OpenSite(owner, name, line, Openness(found.openness), site.member, found.reason))
        for site in scan.uses:
            for pattern, within in self.reflection.reach(unit, site) if site.kind == LOOKUP else ():
                reason = "a computed lookup" + (f" of `{pattern}`" if pattern != "*" else "") + " could reach it"
                reason = f"code that is run from a string could use `{pattern}`" if site.note == "code" else reason
                place = ids[site.owner], pattern, scan.line(site.position)
                open_sites.append(OpenSite(*place, Openness.REFLECTION, True, reason, within))
        for extra in self.resolver.extra_edges(unit):
            lines[extra.source, extra.target, extra.kind, "inferred", extra.via, False].add(extra.line)
        for entry in scan.imports:
            for other in self.resolver.imported_units(unit, entry.module, entry.member):
                if other is not unit:
                    lines[scan.path, other.scan.path, "imports", "inferred", "import", False].add(
                        scan.line(entry.start)
                    )
        edges = [
            Edge(source, target, EdgeKind(kind), Confidence(sure), Via(via), " ".join(map(str, sorted(at))), direct)
            for (source, target, kind, sure, via, direct), at in lines.items()
        ]
        edges += [
            Edge(self._container(unit, d) or ids[d.parent], d.id, EdgeKind.CONTAINS, Confidence.EXTRACTED, Via.PARSER)
            for d in _in_order(unit)
        ]
        edges += hierarchy
        return Linked(
            symbols,
            tuple(sorted(edges)),
            tuple(sorted(open_sites, key=lambda site: (site.line, site))),
            outcomes,
        )

    def _container(self, unit: Unit, symbol: Def) -> str:
        """A method that is written apart from its type still belongs to it, where they share a file."""
        holder = self.resolver.holder(unit, symbol)
        return holder[1].id if holder and holder[0] is unit and holder[1].parent != symbol.index else ""

    def _spelling(self, unit: Unit, site: Site) -> str:
        """The name under which an open site counts: for an import that was renamed, the original."""
        if site.member or not site.name:
            return site.name
        original = next((entry.member for entry in unit.scan.imports if entry.local == site.name), "")
        return original if original not in ("", "default") else site.name

    @cached_property
    def _loose_generators(self) -> set[Def]:
        """Generators whose result some caller keeps or hands on, without iterating over it there and then."""
        return {
            target.symbol
            for unit, resolved in self.resolved.items()
            for site, found in zip(unit.scan.calls, resolved, strict=True)
            for target in found.targets
            if target.symbol and target.symbol.yields and site.note not in ("consumed", "for")
        }

    def _resumed(self, symbol: Def) -> str:
        unseen = symbol.role == "accessor" or self.resolver.overridden.get(symbol)  # its callers are not in our list
        loose = symbol.yields and (unseen or symbol in self._loose_generators)
        return reasons.GENERATOR if loose else ""

    def _symbol(self, unit: Unit, d: Def) -> Symbol:
        assert self.dispatch
        return declared(unit.scan, d)._replace(
            implicit=d.implicit
            or self.dispatch.implicit.get(d)
            or self.resolver.entry_points.get(d)
            or self._resumed(d),
            escapes=d.escapes or self.resolver.handed_over(unit, d) or self.reflection.by_string(d),
            aliases=" ".join(sorted(self.aliases.get(d, ()))),
        )


def _in_order(unit: Unit) -> list[Def]:
    return sorted((d for d in unit.scan.defs if d.id), key=lambda d: (d.start, d.index))


def declared(scan: Scan, d: Def) -> Symbol:
    """What the symbol's own file says of it."""
    return Symbol(
        id=d.id,
        kind=NodeKind(d.kind),
        name=d.name,
        qualname=d.qualname,
        start_line=scan.line(d.start),
        end_line=scan.line(d.end),
        signature=d.signature,
        doc=d.doc,
        public=d.public and not scan.test,
        test=d.test,
        role=Role(d.role),
        signature_hash=d.signature_hash,
        body_hash=d.body_hash,
    )
