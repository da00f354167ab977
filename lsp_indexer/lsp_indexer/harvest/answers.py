"""Turn the places that a server names into ids, which stay true when lines move."""

from __future__ import annotations

import os
from collections import Counter
from collections.abc import Collection

from lsp_indexer_graph.model import NodeKind, Role
from lsp_indexer_servers.questions import Location

from ..flow.names import VARIABLE, Unit
from ..languages.base import Project
from ..scan import scopes
from ..scan.facts import CALL, NOWHERE, PROBE, Def, Site, Trait
from ..scan.terms import Defined, Name
from .foreign import ForeignNames


class AnswerReader:
    def __init__(self, units: dict[str, Unit], project: Project, foreign: ForeignNames) -> None:
        self._units = units
        self._project = project
        self._foreign = foreign
        self._homes: dict[str, Unit | None] = {
            project.tree.absolute(path + unit.scan.suffix): unit
            for path, unit in units.items()
            if unit.scan.suffix and path not in project.unasked
        }
        self._starts: dict[Unit, dict[int, Def]] = {}
        self._qualnames: dict[Unit, Counter[str]] = {}

    def home(self, path: str) -> Unit | None:
        if path not in self._homes:
            relative = self._project.tree.relative
            self._homes[path] = self._units.get(relative(path) or "") or self._units.get(
                relative(os.path.realpath(path)) or ""
            )
        return self._homes[path]

    def symbol(self, place: Location) -> Def | None:
        home = self.home(place.path)
        found = self._symbol_at(home, place.position) if home else None
        return self._in_source(home, found)[1] if home and found else None

    def are_all(self, places: Collection[Location]) -> bool:
        """Whether `definition` could add nothing to these callees of one name. Several are a library's overloads."""
        return not any(map(self._has_namesake if len(places) == 1 else self._is_own, places))

    def _is_own(self, place: Location) -> bool:
        return self.home(place.path) is not None

    def _has_namesake(self, place: Location) -> bool:
        if (home := self.home(place.path)) is None or (symbol := self._symbol_at(home, place.position)) is None:
            return False
        if home not in self._qualnames:
            self._qualnames[home] = Counter(d.qualname for d in home.scan.defs if d.id)
        return self._qualnames[home][symbol.qualname] > 1

    def targets(self, unit: Unit, site: Site, places: list[Location]) -> list[str]:
        """Servers also name what a variable's type came from. Only what the site itself names is kept."""
        own: list[tuple[Unit, Def]] = []
        foreign: list[Location] = []
        variable = False
        for place in places:
            if (home := self.home(place.path)) is None:
                foreign.append(place)
            elif (symbol := self._symbol_at(home, place.position)) is not None:
                own.append(self._in_source(home, symbol))
            elif place.position and not any(i.start <= place.position < i.end for i in home.scan.imports):
                variable = True
        if len(own) == len(places) == 1 and own[0][1].name == site.name and site.kind != PROBE:
            return [own[0][1].id]
        own = list(dict.fromkeys(own))
        if site.kind == PROBE:
            own = [ref for ref in own if ref != (unit, unit.scan.defs[site.owner])]
        stubs = [place for place in foreign if place.path.endswith(".pyi")]
        libraries = sorted({self._foreign.id_of(place) for place in stubs or foreign})
        spelled = [name for name in libraries if name.replace("::", ".").endswith("." + site.name)]
        named = [ref for ref in own if ref[1].name == site.name]
        if not named and (variable or spelled or not own):
            return [VARIABLE] if variable and site.kind != PROBE else spelled or libraries[:1]
        return sorted({symbol.id for _, symbol in self._meant(unit, site, named or own)})

    def _meant(self, unit: Unit, site: Site, refs: list[tuple[Unit, Def]]) -> list[tuple[Unit, Def]]:
        if site.kind == CALL:
            if site.name != refs[0][1].name:  # imported under another name, so tell the thing from its type's source
                refs = [
                    (home, home.scan.defs[d.holder] if d.role is Role.CONSTRUCTOR and d.holder != NOWHERE else d)
                    for home, d in refs
                ]
                refs = next(
                    filter(
                        None, ([r for r in refs if r[1].kind == kind] for kind in (NodeKind.VARIABLE, NodeKind.CLASS))
                    ),
                    refs,
                )
            refs = [ref for ref in refs if ref[1].kind not in (NodeKind.INTERFACE, NodeKind.TYPE)] or refs
        if len(refs) > 1 and isinstance(name := site.expr, Name):
            bindings = scopes.find(unit.scan.scopes, name.scope, name.name, name.position)[1]
            if bindings and all(isinstance(b.expr, Defined) for b in bindings):
                reaching = [unit.scan.defs[b.expr.index] for b in bindings if isinstance(b.expr, Defined)]
                return [ref for ref in refs if ref[1] in reaching] or refs
        return [ref for ref in refs if not any(_replaces(other, ref) for other in refs)]

    def _symbol_at(self, unit: Unit, position: int) -> Def | None:
        if unit not in self._starts:
            symbols = [symbol for symbol in unit.scan.defs if symbol.id and Trait.CALLBACK not in symbol.traits]
            self._starts[unit] = {
                d.start: d
                for d in symbols
                if d.kind not in (NodeKind.VARIABLE, NodeKind.FIELD) or not d.name_at or d.start < d.name_at[0]
            }
            self._starts[unit] |= {at: d for d in symbols for at in d.name_at}
        return self._starts[unit].get(position)

    def _in_source(self, unit: Unit, symbol: Def) -> tuple[Unit, Def]:
        """The definition that a stub's declaration stands for."""
        source = self._units.get(self._project.source_of(unit.scan.path), unit)
        twins = (
            (d for d in source.scan.defs if d.id and d.qualname == symbol.qualname) if source is not unit else iter(())
        )
        return next(((source, twin) for twin in twins), (unit, symbol))


def _replaces(later: tuple[Unit, Def], earlier: tuple[Unit, Def]) -> bool:
    """In Python a second `def` of a name replaces the first."""
    (unit, new), (other, old) = later, earlier
    same = unit is other and unit.scan.language == "python" and new.qualname == old.qualname
    return same and new.start > old.start and Trait.CONDITIONAL not in new.traits and new.role is not Role.ACCESSOR
