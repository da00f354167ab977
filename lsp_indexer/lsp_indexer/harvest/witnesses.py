"""The second witness: the calls into the project that a server reports where the scan has no site."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Collection
from functools import cached_property

from lsp_indexer_graph.model import Role, Via
from lsp_indexer_servers.positions import width
from lsp_indexer_servers.questions import ReportedCall, Span

from ..flow.names import VARIABLE, SiteAnswer
from ..link.witnessed import Text
from ..scan.facts import CALL, Scan
from .answers import AnswerReader

ByChunk = dict[int, dict[int, SiteAnswer]]  # for each chunk that a server's hierarchy was asked about
_ARGUMENTS = re.compile(r"\s*(\?\.)?(<.*?>)?\s*(?=[(`])")  # up to where they start
_ASSIGNMENT = re.compile(r"(\.[\w$]+)?\s*=(?![=>])")


def own_parts(scan: Scan, chunks: Collection[int]) -> list[Span]:
    """The text of these chunks, without that of the chunks inside them."""
    starts = {index: scan.chunks[index].start for index in chunks}
    parts: list[Span] = []
    for inner in scan.chunks:
        if inner.parent in starts:
            parts.append(Span(starts[inner.parent], inner.start))
            starts[inner.parent] = inner.end
    return parts + [Span(start, scan.chunks[index].end) for index, start in starts.items()]


def unlisted(scan: Scan, chunks: Collection[int], calls: list[ReportedCall], reader: AnswerReader) -> ByChunk:
    found: dict[int, dict[int, set[str]]] = {index: {} for index in chunks}
    ledger = _Ledger(scan)
    for call in calls:
        if (home := reader.home(call.callee.path)) is None or ledger.accounts_for(call):
            continue
        symbol = reader.symbol(call.callee)
        if home.scan is scan and call.callee.position == call.span.start:  # a static block is said to call itself
            continue
        if ledger.is_assigned(call.span) and not (symbol and symbol.role is Role.ACCESSOR):
            continue
        if (index := ledger.chunk_at(call.span.end - 1)) in found:
            found[index].setdefault(call.span.end, set()).add(symbol.id if symbol else VARIABLE)
    return {
        index: {end: (Via.HIERARCHY.value, *sorted(targets)) for end, targets in by_end.items()}
        for index, by_end in found.items()
    }


class _Ledger:
    def __init__(self, scan: Scan) -> None:
        self._scan = scan
        self._text = Text(scan)

    @cached_property
    def _name_ends(self) -> set[int]:
        return {site.position + width(site.name) for site in (*self._scan.calls, *self._scan.uses) if site.name}

    @cached_property
    def _nameless_calls(self) -> set[int]:
        return {site.position for site in self._scan.calls if site.kind is CALL and not site.name}

    @cached_property
    def _positions(self) -> list[int]:
        return sorted(site.position for site in (*self._scan.calls, *self._scan.uses))

    def accounts_for(self, call: ReportedCall) -> bool:
        start, end = call.span
        if end in self._name_ends:
            return True
        spelt, after = self._text.around(end)
        if opening := _ARGUMENTS.match(after):  # a call with no name has its site at its arguments
            return end + width(opening[0]) in self._nameless_calls or self._holds_a_site(start, end, spelt)
        if call.callee.position == 0:  # TypeScript takes each `module.exports` for a call of the file
            return True
        return start in self._nameless_calls or self._holds_a_site(start, end, spelt)

    def _holds_a_site(self, start: int, end: int, spelt: str) -> bool:
        """A callee such as `a[key]` ends in no name, so its site is further in."""
        return not spelt and bisect_left(self._positions, start) < bisect_left(self._positions, end)

    def is_assigned(self, span: Span) -> bool:
        """TypeScript takes the left side of `module.exports.f = f` for a call, and its qualifier too."""
        return _ASSIGNMENT.match(self._text.around(span.end)[1]) is not None

    def chunk_at(self, position: int) -> int:
        index = bisect_left(self._scan.chunks, position + 1, key=lambda chunk: chunk.start) - 1
        while self._scan.chunks[index].end <= position:
            index = self._scan.chunks[index].parent
        return index
