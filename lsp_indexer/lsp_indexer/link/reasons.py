"""Why a call has no known target."""

from __future__ import annotations

from lsp_indexer_graph.causes import Cause

from ..flow.names import Library, Unit
from ..flow.program import Program
from ..scan import scopes
from ..scan.facts import NOWHERE, Site
from ..scan.terms import Attr, Awaited, Defined, Element, Expr, Imported, Index, Name, Named, Part, Result, Typed

STEPS = 100


def before(unit: Unit, expr: Expr) -> Expr:
    match expr:
        case Attr(base) | Index(base) | Element(base) | Part(base) | Awaited(base) | Typed(base):
            return base
        case Result(site):
            return unit.scan.calls[site].expr
    return None


def why_unresolved(program: Program, unit: Unit, site: Site) -> str:
    """Go back along the receiver to the name that it all started from."""
    expr, answered = site.expr, False
    for _ in range(STEPS):
        if isinstance(expr, Named):
            answered = answered or len(unit.answers.get(expr.position, ())) > 1
        if not isinstance(expr, Name):
            if (expr := before(unit, expr)) is None:
                break
            continue
        scope, bindings = scopes.find(unit.scan.scopes, expr.scope, expr.name, expr.position)
        given = bindings[-1].expr if bindings else None
        if isinstance(given, Defined):
            given = next(iter(unit.scan.defs[given.index].results), None)
        if scope != NOWHERE and not isinstance(given, Imported):
            expr = given
            continue
        for meaning in () if answered else program.denote(unit, expr):
            if isinstance(meaning, Library) and program.is_missing(unit, meaning.name):
                return Cause.MISSING_IMPORT.detailed(program.package_of(meaning.name))
            if meaning is None and isinstance(given, Imported):
                return Cause.MISSING_IMPORT.detailed(program.written(given.module))
            if meaning is None and expr.name not in program.names:
                return Cause.UNDEFINED_NAME.detailed(expr.name)
        break
    return Cause.UNTYPED_RECEIVER.value if site.member else Cause.UNDEFINED_NAME.detailed(site.name)
