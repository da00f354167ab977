"""Which library a value goes to, where the solver knows the callee only as something that a library made."""

from __future__ import annotations

from functools import cache

from lsp_indexer_graph.model import NodeKind

from ..flow.names import Library, Slot, Unit
from ..flow.network import Exit
from ..flow.program import Program
from ..scan.facts import Def, Site, Way
from ..scan.terms import Expr, Named
from .reasons import STEPS, before

_BY_CALLS = (Way.DECORATED, Way.LIBRARY, Way.UNKNOWN_CALLEE)


class Origins:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._homes = {scope: unit for unit in program.units.values() for scope in unit.scan.scopes}
        self._calls = cache(self._calls_of)

    def _calls_of(self, unit: Unit) -> dict[int, Site]:
        return {site.position: site for site in unit.scan.calls}

    def how(self, exit: Exit) -> str:
        unit = self._program.units.get(exit.path)
        site = self._calls(unit).get(exit.position) if unit and not exit.detail and exit.way in _BY_CALLS else None
        library = self._start_of(unit, site.expr) if unit and site else exit.detail
        way = Way.LIBRARY if library and exit.way is Way.UNKNOWN_CALLEE else exit.way
        return f"{way}: {library}" if library else way

    def _start_of(self, unit: Unit, expr: Expr) -> str:
        """Go back along a chain such as `queue.every().day.do`, and through variables that are assigned once."""
        for _ in range(STEPS):
            match self._program.denote(unit, expr) if isinstance(expr, Named) else ():
                case [Library(name)]:  # the standard library's containers hold the project's own values
                    return "" if self._program.is_standard(name) else name
                case [Slot(scope, name)] if len(bindings := scope.bindings.get(name, ())) == 1:
                    unit, expr = self._homes[scope], bindings[0].expr
                case [Def(kind=NodeKind.VARIABLE, results=[value]) as variable]:
                    unit, expr = self._program.home[variable], value
                case _ if (expr := before(unit, expr)) is None:
                    break
        return ""
