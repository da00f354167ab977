"""Ask a server which calls some parts of one file make: `documentSymbol`, then `outgoingCalls` for each function."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from lsprotocol import types as lsp

from . import uris
from .client import Client
from .positions import from_lsp, to_lsp
from .protocol import listed
from .questions import Location, ReportedCall, Span

_FUNCTIONS = (lsp.SymbolKind.Function, lsp.SymbolKind.Method, lsp.SymbolKind.Constructor)
_WHOLE_FILE = Span(0, 1 << 60)


class _Symbol(NamedTuple):
    name_at: int
    span: Span


class _Caller(NamedTuple):
    item: dict[str, Any]
    spans: list[Span]  # of the symbols that led to it


async def reported_calls(client: Client, path: str, parts: list[Span]) -> list[ReportedCall]:
    """A call counts only inside the symbol that was asked about, so what one part gets never depends on the others."""
    callers = await _callers(client, path, parts)
    replies = await client.request_all(lsp.CALL_HIERARCHY_OUTGOING_CALLS, [{"item": c.item} for c in callers])
    found: dict[ReportedCall, None] = {}
    for caller, reply in zip(callers, replies, strict=True):
        for call in listed(reply):
            callee = call["to"]
            place = Location(uris.to_path(callee["uri"]), from_lsp(callee["selectionRange"]["start"]))
            for span in map(_span, call["fromRanges"]):
                if any(around.start < span.end <= around.end for around in caller.spans):
                    found[ReportedCall(span, place, callee["name"])] = None
    return list(found)


async def _callers(client: Client, path: str, parts: list[Span]) -> list[_Caller]:
    config, uri, touches = client.launch.config, uris.to_uri(path), _Parts(parts).touch
    outline = await client.request(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, {"textDocument": {"uri": uri}})
    symbols = [symbol for symbol in _symbols(outline, nested=config.nested_hierarchy) if touches(symbol.span)]
    requests = [{"textDocument": {"uri": uri}, "position": to_lsp(symbol.name_at)} for symbol in symbols]
    prepared = await client.request_all(lsp.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, requests)
    callers: dict[int, _Caller] = {}
    for symbol, reply in zip(symbols, prepared, strict=True):
        for item in listed(reply)[:1]:
            if uris.to_path(item["uri"]) == path:
                callers.setdefault(from_lsp(item["selectionRange"]["start"]), _Caller(item, [])).spans.append(
                    symbol.span
                )
    if not config.file_hierarchy:
        return list(callers.values())
    start = {"start": to_lsp(0), "end": to_lsp(0)}  # no position prepares the file's own item
    file = {"name": path, "kind": lsp.SymbolKind.Module.value, "uri": uri, "range": start, "selectionRange": start}
    return [*callers.values(), _Caller(file, [_WHOLE_FILE])]


class _Parts:
    def __init__(self, parts: list[Span]) -> None:
        self._parts = sorted(parts)
        self._reaches = list(accumulate((part.end for part in self._parts), max))

    def touch(self, span: Span) -> bool:
        first = bisect_right(self._reaches, span.start)
        return first < len(self._parts) and self._parts[first].start < span.end


def _symbols(outline: Any, *, nested: bool) -> Iterator[_Symbol]:
    """The outermost functions; with `nested` every symbol, since a variable or a property may be a function too."""
    for entry in listed(outline):
        span = _span(entry.get("range") or entry["location"]["range"])
        is_function = entry["kind"] in _FUNCTIONS
        if is_function or nested:
            yield _Symbol(_span(entry["selectionRange"]).start if "selectionRange" in entry else span.start, span)
        if nested or not is_function:
            yield from _symbols(entry.get("children"), nested=nested)


def _span(written: dict[str, Any]) -> Span:
    return Span(from_lsp(written["start"]), from_lsp(written["end"]))
