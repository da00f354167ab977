"""Where each function and class first leaves our sight. That place is the gap that an answer shows."""

from __future__ import annotations

from collections.abc import Iterator

from ..scan.facts import Def, Way
from .network import Exit, Reach, Value, Var
from .outside import Outside
from .values import (
    Definition,
)


def escaped(outside: Outside) -> dict[Def, Exit]:
    """Each function and class that has escaped, with the first place that lets it."""
    found: dict[Def, Exit] = {}
    seen: dict[Value | Def | Var, Reach] = {}
    exits = sorted(outside.network.exits.items(), key=lambda entry: (not entry[1].path, -entry[0][1], entry[1]))
    for (var, level), exit in exits:
        starts = [value for value in var.values if level is not Reach.CALLED or outside.is_callable(value)]
        for symbol in _symbols(outside, starts, max(level, Reach.LOST), seen):
            found.setdefault(symbol, exit)
    if outside.detached is not None:
        found = dict.fromkeys(outside.detachable, outside.detached) | found
    for value in outside.leaks:
        if isinstance(value, Definition) and value.reach:
            way = Way.CROWDED if value in outside.network.crowded_out else Way.INSIDE
            for symbol in _stood_for(outside, value):
                found.setdefault(symbol, outside.frames.exit_at(symbol, way))
    return found


def _stood_for(outside: Outside, value: Definition) -> list[Def]:
    return [value.symbol, *(() if value.exact else outside.program.descendants.get(value.symbol, ()))]


def _symbols(
    outside: Outside, starts: list[Value], level: Reach, seen: dict[Value | Def | Var, Reach]
) -> Iterator[Def]:
    pending: list[tuple[Value | Def | Var, Reach]] = [(value, level) for value in starts]
    while pending:
        current, reach = pending.pop()
        if seen.get(current, Reach.NONE) >= reach:
            continue
        seen[current] = reach
        if isinstance(current, Var):
            pending += [(value, reach) for value in current.values]
            continue
        if isinstance(current, Definition):
            yield from _stood_for(outside, current)
        pending += [(leak.part, leak.reach) for leak in outside.leaks.get(current, ()) if leak.needs <= reach]
