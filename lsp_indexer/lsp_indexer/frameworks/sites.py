"""Tables of a program's sites, for going from a value back to where it is written."""

from __future__ import annotations

from collections import defaultdict
from functools import cached_property
from typing import NamedTuple

from ..flow.names import Unit
from ..flow.solver import Solution
from ..flow.traces import Hit
from ..scan.facts import CALL, STORE, Def, Mix, Scope, Site
from ..scan.terms import Defined, Expr, Object, Result
from .choices import Place

_LOOPS = frozenset(("forEach", "map", "flatMap"))


class Located(NamedTuple):
    unit: Unit
    site: Site


class Sites:
    def __init__(self, solution: Solution) -> None:
        self._solution = solution

    @cached_property
    def callers(self) -> dict[Def, tuple[Place, ...]]:
        """The written calls of each function."""
        found: dict[Def, list[Place]] = defaultdict(list)
        for unit, file in self._solution.files.items():
            for number, (site, call) in enumerate(zip(unit.scan.calls, file.calls, strict=True)):
                hits = (event for event in call.trace.events if isinstance(event, Hit)) if site.kind is CALL else ()
                for symbol in {s for hit in hits for s in self.run_by(hit)}:
                    found[symbol].append(Place(unit, Result(number)))
        return {symbol: tuple(places) for symbol, places in found.items()}

    def run_by(self, hit: Hit) -> list[Def]:
        return [hit.symbol, *(() if hit.exact else self._solution.overrides.overriders(hit.symbol))]

    @cached_property
    def loops(self) -> dict[Def, Expr]:
        """The functions that are called with each item of a collection, and that collection."""
        return {
            unit.scan.defs[site.args[0].index]: site.receiver
            for unit in self._solution.files
            for site in unit.scan.calls
            if site.name in _LOOPS and site.member and site.args and isinstance(site.args[0], Defined)
        }

    @cached_property
    def stores(self) -> dict[str, list[Located]]:
        found: dict[str, list[Located]] = defaultdict(list)
        for unit in self._solution.files:
            for site in unit.scan.uses:
                if site.kind is STORE and site.args:
                    found[site.name].append(Located(unit, site))
        return found

    @cached_property
    def spreads(self) -> dict[Scope, list[Expr]]:
        """What each object literal takes over."""
        found: dict[Scope, list[Expr]] = defaultdict(list)
        for unit in self._solution.files:
            for effect in unit.scan.effects:
                if isinstance(effect, Mix) and isinstance(effect.target, Object):
                    found[unit.scan.scopes[effect.target.scope]].append(effect.source)
        return found

    @cached_property
    def homes(self) -> dict[Scope, Unit]:
        return {scope: unit for unit in self._solution.files for scope in unit.scan.scopes}
