"""Which bindings a name can mean at a position."""

from __future__ import annotations

from .facts import END, MODULE, NOWHERE, Binding, Scan, Scope
from .terms import Defined, Expr, Imported, Name

MANY = 32  # bindings of one name. Beyond that, any of them can apply anywhere, so that cost stays linear


def reaching(bindings: list[Binding], position: int) -> list[Binding]:
    """Those that run before `position` and are not surely replaced, and those that a loop carries back to it."""
    found: list[Binding] = []
    replaced_at = -1
    for binding in reversed(bindings):
        if binding.position <= position and (replaced_at < 0 or not binding.until):
            found.append(binding)
            if position < binding.until:
                replaced_at = binding.position
    found.reverse()
    later = (binding for binding in bindings if binding.loops and binding.position > position)
    return found + [binding for binding in later if any(replaced_at < start <= position for start in binding.loops)]


def find(scopes: list[Scope], index: int, name: str, position: int) -> tuple[int, list[Binding]]:
    """The scope that binds a name, or NOWHERE, and the bindings that can apply."""
    in_step = True
    while index != NOWHERE:
        scope = scopes[index]
        bindings = scope.bindings.get(name)
        if bindings is not None and scope.ordered and bindings[0].position > position:
            bindings = None
        if bindings is not None and (in_step or not scope.of_class):
            if (len(bindings) == 1 and not scope.of_class) or len(bindings) > MANY:
                return index, bindings
            if in_step:
                found = reaching(bindings, position)
            elif index == MODULE:
                found = reaching(bindings, END - 1)
            else:
                found = reaching(bindings, position)
                found += [binding for binding in bindings if binding.position > position and binding not in found]
            if found or not scope.of_class:
                return index, found or bindings
        in_step = in_step and scope.inline
        index = scope.parent
    return NOWHERE, []


def is_local(scan: Scan, expr: Expr) -> bool:
    """A bare name that is a parameter or a local variable. A server could say no more about it than that."""
    if not isinstance(expr, Name):
        return False
    scope, bindings = find(scan.scopes, expr.scope, expr.name, expr.position)
    return scope not in (NOWHERE, MODULE) and not any(isinstance(b.expr, Defined | Imported) for b in bindings[:MANY])
