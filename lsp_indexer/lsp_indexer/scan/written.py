"""Walk an expression as it is written."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from . import scopes, terms
from .facts import Scan
from .terms import Expr


def within(scan: Scan, *exprs: Expr, calls: bool = True, names: bool = False) -> Iterator[Expr]:
    """The terms and the items of the collections among them, at any depth.

    With `calls`, also the arguments of the calls. With `names`, also what the names are bound to in this file.
    """
    pending = list(dict.fromkeys(exprs))
    seen = set(pending)
    for term in pending:
        yield term
        fresh = [inner for inner in dict.fromkeys(_parts(scan, term, calls, names)) if inner not in seen]
        seen.update(fresh)
        pending += fresh


def _parts(scan: Scan, term: Expr, calls: bool, names: bool) -> Iterable[Expr]:
    match term:
        case terms.Items(inner) | terms.Either(inner) | terms.Index(_, inner):
            return inner
        case terms.Table(entries) | terms.Made(entries=entries):
            return [entry.value for entry in entries]
        case terms.Object(scope):
            return [binding.expr for bound in scan.scopes[scope].bindings.values() for binding in bound]
        case terms.Result(number) if calls:
            return [*scan.calls[number].args, *(value for _, value in scan.calls[number].keywords)]
        case terms.Name(scope, name, position) if names:
            return [binding.expr for binding in scopes.find(scan.scopes, scope, name, position)[1]]
        case terms.Spread(value) | terms.Typed(value=value) | terms.Awaited(value):
            return [value]
    return ()
