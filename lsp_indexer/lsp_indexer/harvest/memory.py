"""What the graph remembers of a server's answers, so that a later run need not ask again.

Answers are kept per chunk, by the order of its sites, and name their targets by id. So they hold wherever
the chunk and its targets move.
"""

from __future__ import annotations

import json
from typing import NamedTuple

from ..link.values import SiteAnswer, Unit


class Asked(NamedTuple):
    """Who answered for a file, and under what conditions."""

    server: str = ""
    version: str = ""
    environment: str = ""
    blind: bool = False


class Memory(NamedTuple):
    asked: Asked
    shapes: dict[str, list[str]]  # by declared name; under "" those of statements that declare nothing
    answers: dict[str, dict[int, SiteAnswer]]  # by chunk key, then by the number of the site within the chunk


def encode(unit: Unit, asked: Asked, shapes: dict[str, list[str]]) -> str:
    table: dict[SiteAnswer, int] = {}
    chunks: dict[str, list[int]] = {}
    for index, positions in sorted(unit.scan.spots.items()) if unit.answers else ():
        answered = [(number, unit.answers[at]) for number, at in enumerate(positions) if at in unit.answers]
        if answered:
            pairs = [(number, table.setdefault(answer, len(table))) for number, answer in answered]
            chunks[unit.scan.chunks[index].key] = [value for pair in pairs for value in pair]
    return json.dumps([asked, shapes, list(table), chunks], separators=(",", ":"))


def decode(text: str) -> Memory | None:
    """None for anything that this version did not write: that only costs asking again."""
    try:
        asked, shapes, table, chunks = json.loads(text)
        answers = [tuple(map(str, answer)) for answer in table]
        by_chunk = {key: {n: answers[a] for n, a in zip(f[::2], f[1::2], strict=True)} for key, f in chunks.items()}
        return Memory(Asked(*asked), {name: list(found) for name, found in shapes.items()}, by_chunk)
    except (ValueError, TypeError, LookupError, AttributeError):
        return None
