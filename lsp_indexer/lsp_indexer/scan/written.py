"""Walk an expression as it is written."""

from __future__ import annotations

from collections.abc import Iterator

from . import terms
from .facts import Scan
from .terms import Expr


def within(scan: Scan, *exprs: Expr) -> Iterator[Expr]:
    """The terms, the items of the collections among them and the arguments of the calls, at any depth."""
    pending = list(exprs)
    for term in pending:
        yield term
        match term:
            case terms.Items(inner) | terms.Either(inner) | terms.Index(_, inner):
                pending += inner
            case terms.Table(entries) | terms.Made(entries=entries):
                pending += [entry.value for entry in entries]
            case terms.Object(scope):
                pending += [binding.expr for bound in scan.scopes[scope].bindings.values() for binding in bound]
            case terms.Result(number):
                site = scan.calls[number]
                pending += [*site.args, *(value for _, value in site.keywords)]
            case terms.Spread(value) | terms.Typed(value=value) | terms.Awaited(value):
                pending.append(value)
