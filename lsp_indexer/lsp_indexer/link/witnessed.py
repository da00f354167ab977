"""Link the calls that a server reports where the scan has no site.

Such a call is an edge if the text bears it out. Otherwise it is an open site, so that no answer that lacks it is
complete.
"""

from __future__ import annotations

import re
from collections.abc import Iterator
from functools import cached_property

from lsp_indexer_graph.model import FUNCTIONS, Confidence, EdgeKind, NodeKind, Openness, Role, Via
from lsp_indexer_servers.positions import byte_column, column_of, line_of

from ..flow.names import Names, Unit
from ..scan.facts import IMPLICIT, NOWHERE, Def, Scan, Site
from ..scan.terms import Attr
from .findings import Resolution, SiteClass, Target

_REASON = "the server reports it where the parser found no call"
_WORD = re.compile(r"[\w$#]+")


class Text:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan

    @cached_property
    def _lines(self) -> list[bytes]:
        return self._scan.text.split(b"\n")

    def around(self, position: int) -> tuple[str, str]:
        """The word that ends at a position, and the rest of the line."""
        line = b"".join(self._lines[line_of(position) : line_of(position) + 1])
        column = byte_column(line, column_of(position))
        before, after = (part.decode("utf-8", "replace") for part in (line[:column], line[column:]))
        word = _WORD.match(before[::-1])
        return word[0][::-1] if word else "", after


def witnessed_calls(names: Names, unit: Unit) -> Iterator[tuple[Site, Resolution]]:
    """Each comes with a site that stands in for the missing one, and that the ledger does not count."""
    scan, text = unit.scan, Text(unit.scan)
    for end, (_, *targets) in (call for by_end in unit.witnessed.values() for call in by_end.items()):
        spelt, after = text.around(end)
        is_call = len(targets) == 1 and after.lstrip().startswith("(")
        for symbol in map(names.symbols.get, targets):
            name = symbol.name if symbol else spelt
            is_member = symbol is not None and symbol.kind in (NodeKind.METHOD, NodeKind.FIELD)
            site = Site(IMPLICIT, name, end, _owner(scan, end), Attr(None, name, end) if is_member else None)
            yield site, _resolution(names, symbol, is_spelt_out=is_call and name == spelt)


def _resolution(names: Names, symbol: Def | None, *, is_spelt_out: bool) -> Resolution:
    targets: list[Target] = []
    if symbol and is_spelt_out and symbol.kind in FUNCTIONS and symbol.role is not Role.ACCESSOR:
        return Resolution(SiteClass.INTERNAL, [Target(symbol.id, EdgeKind.CALLS, Confidence.EXTRACTED, Via.HIERARCHY)])
    if symbol and symbol.parent != NOWHERE and names.home[symbol].scan.defs[symbol.parent].kind in FUNCTIONS:
        # No open site counts against a local function, so only an edge can show this caller.
        targets.append(Target(symbol.id, EdgeKind.CALLS, Confidence.INFERRED, Via.HIERARCHY))
    return Resolution(SiteClass.UNRESOLVED, targets, Openness.UNRESOLVED, _REASON)


def _owner(scan: Scan, end: int) -> int:
    """A variable owns its initialiser only where no function or class is around it."""
    around = [d for d in scan.defs if d.id and d.start < end <= d.end and d.kind is not NodeKind.FIELD]
    bodies = [d for d in around if d.kind is not NodeKind.VARIABLE]
    return max(bodies or around, key=lambda d: (d.start, -d.end)).index if around else NOWHERE
