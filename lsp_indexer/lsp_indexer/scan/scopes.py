"""Which bindings a name can mean at a position."""

from __future__ import annotations

from .facts import DEF, END, IMPORT, MODULE, NAME, NOWHERE, Binding, Expr, Scan, Scope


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
    return found + [b for b in bindings if b.position > position and replaced_at < b.loop <= position]


def find(scopes: list[Scope], index: int, name: str, position: int) -> tuple[int, list[Binding]]:
    """The scope that binds a name, or NOWHERE, and the bindings that can apply."""
    in_step = True
    while index != NOWHERE:
        scope = scopes[index]
        bindings = scope.bindings.get(name)
        if bindings is not None and scope.ordered and bindings[0].position > position:
            bindings = None
        if bindings is not None and (in_step or not scope.of_class):
            if len(bindings) == 1 and not scope.of_class:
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
    if expr is None or expr[0] != NAME:
        return False
    scope, bindings = find(scan.scopes, *expr[1:])
    return scope not in (NOWHERE, MODULE) and not any(b.expr and b.expr[0] in (DEF, IMPORT) for b in bindings)
