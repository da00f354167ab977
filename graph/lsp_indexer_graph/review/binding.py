"""Bind a call's arguments to a definition's parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from ..shapes import Call, Parameter, Passed

_SPREADS = (Passed.OTHER_POSITIONS, Passed.OTHER_NAMES)


class Fault(Enum):
    TOO_MANY = auto()
    UNKNOWN_KEYWORD = auto()
    GIVEN_TWICE = auto()
    MISSING = auto()
    MISSING_KEY = auto()


class Misfit(NamedTuple):
    fault: Fault
    place: int | str  # a position or a name, by which the same misfit is known on both sides of a change
    why: str
    is_sure: bool = True  # a spread argument may mend it otherwise


def in_order(parameters: Sequence[Parameter]) -> list[Parameter]:
    return [one for one in parameters if one.passed in (Passed.EITHER, Passed.BY_POSITION)]


def by_name(parameters: Sequence[Parameter]) -> dict[str, Parameter]:
    return {one.name: one for one in parameters if one.passed in (Passed.EITHER, Passed.BY_NAME)}


def takes(parameters: Sequence[Parameter], others: Passed) -> bool:
    return any(one.passed is others for one in parameters)


def misfits(call: Call, parameters: Sequence[Parameter]) -> Iterator[Misfit]:
    ordered, named = in_order(parameters), by_name(parameters)
    if call.positional > len(ordered) and not takes(parameters, Passed.OTHER_POSITIONS):
        yield Misfit(Fault.TOO_MANY, "", f"takes {len(ordered)} by position, and is given {call.positional}")
    for keyword in (one for one in call.keywords if one not in _SPREADS):
        if keyword not in named and not takes(parameters, Passed.OTHER_NAMES):
            yield Misfit(Fault.UNKNOWN_KEYWORD, keyword, f"takes no keyword `{keyword}`")
        elif named.get(keyword) in ordered[: call.positional]:
            yield Misfit(Fault.GIVEN_TWICE, keyword, f"is given `{keyword}` twice")
    given = max(call.positional, len(call.keys))
    for place, one in (*enumerate(ordered), *((p.name, p) for p in parameters if p.passed is Passed.BY_NAME)):
        is_given = (isinstance(place, int) and place < given) or (one.name in call.keywords and one.name in named)
        if not (is_given or one.optional):
            may_be_spread = call.spreads if isinstance(place, int) else Passed.OTHER_NAMES in call.keywords
            what = f"`{one.name}`" if one.name else "another argument"
            yield Misfit(Fault.MISSING, place, f"needs {what}", not may_be_spread)
    for one, keys in zip(ordered, call.keys, strict=False):
        for key in (key for key in one.keys if keys is not None and key not in keys):
            yield Misfit(Fault.MISSING_KEY, key, f"needs the property `{key}`", "*" not in (keys or ()))


def shifted(call: Call, before: Sequence[Parameter], after: Sequence[Parameter]) -> tuple[Parameter, Parameter] | None:
    """The first parameter whose argument now goes to another, though it is still there; and that other."""
    names = {one.name for one in after if one.name not in ("", "_") and one.passed not in _SPREADS}
    pairs = zip(in_order(before)[: call.positional], in_order(after), strict=False)
    return next(((old, new) for old, new in pairs if old.name != new.name and old.name in names), None)


def narrowed(before: Sequence[Parameter], after: Sequence[Parameter], *, names: bool) -> str:
    """Why some call that fitted would not any more, or "". With `names`, calls may pass keywords."""
    old, new = in_order(before), in_order(after)
    fewest = Call("", (), 0, "", sum(not one.optional for one in old))
    fewest = fewest._replace(keywords=[p.name for p in before if p.passed is Passed.BY_NAME and not p.optional])
    calls = [fewest, fewest._replace(positional=max(len(old), len(new) * takes(before, Passed.OTHER_POSITIONS)))]
    if names:
        calls.append(Call("", (), 0, "", len([p for p in old if p.passed is Passed.BY_POSITION]), [*by_name(before)]))
    return next((misfit.why for call in calls for misfit in misfits(call, after)), "")


def is_disjoint(before: Sequence[Parameter], after: Sequence[Parameter]) -> bool:
    """Whether no call that fitted does any more."""
    if takes(before, Passed.OTHER_POSITIONS) or takes(before, Passed.OTHER_NAMES):
        return False
    fewest = [sum(not one.optional for one in in_order(side)) for side in (before, after)]
    needs_more = any(p.passed is Passed.BY_NAME and not p.optional and p.name not in by_name(before) for p in after)
    takes_fewer = len(in_order(after)) < fewest[0] and not takes(after, Passed.OTHER_POSITIONS)
    return needs_more or takes_fewer or fewest[1] > len(before)
