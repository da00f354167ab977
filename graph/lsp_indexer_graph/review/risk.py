"""A score from several factors, none of which can make it high alone."""

from __future__ import annotations

from bisect import bisect_right

from ..reports import Gap
from .reports import Factor, Level, Scored

LEVELS: tuple[Level, ...] = ("low", "medium", "high")
_FROM_POINTS = (4, 7)


def score(
    *,
    affected: int,
    public: int,
    reshaped: int,
    untested: int,
    changed: int,
    broken: int,
    possibly: int,
    gaps: list[Gap],
    unknown: list[str],
) -> Scored:
    """`reshaped` counts the public symbols that were removed or got another signature."""
    hidden = len({tuple(entry.values()) for entry in gaps})
    factors = [
        Factor(name="blast radius", points=bisect_right((3, 20, 100), affected), most=3, detail=f"{affected} affected"),
        Factor(
            name="public API",
            points=bool(public) + bool(reshaped),
            most=2,
            detail=f"{public} public, {reshaped} removed or with a new signature",
        ),
        Factor(
            name="missing tests",
            points=bool(untested) + (2 * untested > changed),
            most=2,
            detail=f"{untested} of {changed} untested",
        ),
        Factor(name="gaps", points=bisect_right((1, 20), hidden), most=2, detail=f"{hidden} could hide a caller"),
        Factor(
            name="broken callers",
            points=3 if broken else min(possibly, 1),
            most=3,
            detail=f"{broken} left behind" + f", and possibly {possibly} more" * bool(possibly),
        ),
    ]
    points = sum(factor["points"] for factor in factors)
    level = "unknown" if unknown else LEVELS[max(bisect_right(_FROM_POINTS, points), bool(broken or possibly))]
    return Scored(
        risk=level, risk_score=points, risk_factors=factors, risk_unknown_because=list(dict.fromkeys(unknown))
    )
