"""Turn a ranking into an answer that says how sure it is and what to read."""

from __future__ import annotations

import shlex

from ..drift import Drift, stale_count
from ..reports import Answer, answer, capped
from ..view import View
from .ranking import FIELDS, Ranked, is_named
from .reports import Hit, Read, Search
from .scope import Filters, described, unread

MODES = {
    "hybrid": tuple(FIELDS),
    "symbol": ("name", "container"),
    "signature": ("signature",),
    "text": (),
    "vector": (),
}
_LINES_TO_READ = 60
_FUSION_OFFSET = 10
_VECTOR_WEIGHT = 0.3  # they know a symbol's name and doc, and not its body


def vector_weight(query: str) -> float:
    """Embeddings help with sentences, and only blur a name."""
    return 0.0 if len(query.split()) < 2 else _VECTOR_WEIGHT


def fused(lexical: list[Ranked], similar: list[Ranked], weight: float) -> list[Ranked]:
    """By reciprocal rank."""
    merged: dict[str, Ranked] = {}
    for ranking, share in ((lexical, 1.0), (similar, weight)):
        for place, entry in enumerate(ranking):
            points, known = share * _FUSION_OFFSET / (_FUSION_OFFSET + place), merged.get(entry.node.id)
            merged[entry.node.id] = (
                known._replace(score=known.score + points, matched_in=[*known.matched_in, "meaning"])
                if known
                else entry._replace(score=points)
            )
    return sorted(merged.values(), key=lambda entry: (-entry.score, entry.node.id))


def hit(entry: Ranked) -> Hit:
    node = entry.node
    lines = [node.start_line, max(node.start_line, min(node.end_line, node.start_line + _LINES_TO_READ - 1))]
    return Hit(**described(node), matched_in=entry.matched_in, score=round(entry.score, 3), lines=lines)


def report(
    view: View,
    drift: Drift | None,
    query: str,
    mode: str,
    fusion: str,
    ranked: list[Ranked],
    filters: Filters,
    limit: int,
) -> Answer[Search]:
    best = ranked[0] if ranked else None
    lead = best.score / ranked[1].score if best and ranked[1:] and ranked[1].score else 2
    if best is None:
        confidence = "none"
    elif is_named(best.node, query) or (best.coverage > 0.75 and lead > 1.1):
        confidence = "high"
    else:
        confidence = "medium" if best.coverage > 0.5 else "low"
    result = Search(
        query=query,
        mode=mode,
        fusion=fusion,
        confidence=confidence,
        hits=(hits := [hit(entry) for entry in capped(ranked, limit)]),
        hits_total=len(ranked),
        recommended_reads=reads(hits[: 1 if confidence == "high" else 3]),
        try_next=advice(query, mode, filters) if confidence in ("low", "none") else [],
    )
    return answer(result, unread(view, drift, filters), stale_count(drift), limit)


def reads(hits: list[Hit]) -> list[Read]:
    return [Read(file=entry["file"] or "", start_line=entry["lines"][0], end_line=entry["lines"][1]) for entry in hits]


def advice(query: str, mode: str, filters: Filters) -> list[str]:
    longest = max(query.split(), key=len, default="")
    steps = ["drop --path, --language, --kind or --public-only"] if any(filters) else []
    if mode != "hybrid" and longest:
        steps.append(f"search -- {shlex.quote(query[:100])}")
    if mode != "text" and longest:
        steps.append(f"search --mode text -- {shlex.quote(longest[:100])}")
    return [*steps, "map --max-tokens 2000, to learn the project's own words"]
