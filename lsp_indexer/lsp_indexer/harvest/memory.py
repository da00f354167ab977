"""What the graph remembers of a server's answers, so that a later run need not ask again.

Answers are kept per chunk, by the order of its sites, and name their targets by id. So they hold wherever
the chunk and its targets move. A witnessed call has no site to go by, so it holds until its file is edited.
"""

from __future__ import annotations

import json
from enum import IntEnum
from typing import NamedTuple

from lsp_indexer_graph.view import View

from ..flow.names import SiteAnswer, Unit
from ..scan.facts import Scan


class Hierarchy(IntEnum):
    """Whether a server's call hierarchy was asked about a file."""

    UNUSED = 0
    ASKED = 1
    WITHHELD = 2  # from this file, for its long chains


class Asked(NamedTuple):
    """Who answered for a file, and under what conditions."""

    server: str = ""
    version: str = ""
    environment: str = ""
    blind: bool = False
    hierarchy: Hierarchy = Hierarchy.UNUSED


class Memory(NamedTuple):
    asked: Asked
    shapes: dict[str, list[str]]  # by declared name; under "" those of statements that declare nothing
    answers: dict[str, dict[int, SiteAnswer]]  # by chunk key, then by the number of the site within the chunk
    witnessed: dict[str, dict[int, SiteAnswer]]  # by the key of each chunk whose hierarchy is known, then by position


def encode(unit: Unit, asked: Asked, shapes: dict[str, list[str]]) -> str:
    table: dict[SiteAnswer, int] = {}
    chunks: dict[str, list[int]] = {}
    for index, positions in sorted(unit.scan.spots.items()) if unit.answers else ():
        answered = [(number, unit.answers[at]) for number, at in enumerate(positions) if at in unit.answers]
        if answered:
            pairs = [(number, table.setdefault(answer, len(table))) for number, answer in answered]
            chunks[unit.scan.chunks[index].key] = [value for pair in pairs for value in pair]
    witnessed = {unit.scan.chunks[index].key: sorted(unit.witnessed[index].items()) for index in sorted(unit.witnessed)}
    return json.dumps([asked, shapes, list(table), chunks, witnessed], separators=(",", ":"))


def decode(text: str) -> Memory | None:
    """None for anything that this version did not write: that only costs asking again."""
    try:
        asked, shapes, table, chunks, witnessed = json.loads(text)
        answers = [tuple(map(str, answer)) for answer in table]
        by_chunk = {key: {n: answers[a] for n, a in zip(f[::2], f[1::2], strict=True)} for key, f in chunks.items()}
        calls = {key: {int(end): tuple(map(str, answer)) for end, answer in f} for key, f in witnessed.items()}
        who = Asked(*asked)
        who = who._replace(hierarchy=Hierarchy(who.hierarchy))
        return Memory(who, {name: list(found) for name, found in shapes.items()}, by_chunk, calls)
    except (ValueError, TypeError, LookupError, AttributeError):
        return None


def answers_in(view: View, scan: Scan) -> dict[int, tuple[str, ...]]:
    """What the server said, by position."""
    row = view.db.execute("SELECT facts FROM facts WHERE path = ?", (scan.path,)).fetchone()
    known = decode(row[0]) if row else None
    return {
        positions[number]: answer[1:]
        for index, positions in scan.spots.items()
        for number, answer in (known.answers.get(scan.chunks[index].key, {}) if known else {}).items()
        if 0 <= number < len(positions)
    }
