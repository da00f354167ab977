"""Ask a server for all the symbols and calls of a workspace, where no parser lists the sites.

Calls are asked for only once every file has been read, since a server may know only the files that it has seen.
"""

from __future__ import annotations

import asyncio
import re
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from lsprotocol import types as lsp

from . import uris
from .client import Client, Refusal
from .errors import ServerFault
from .harvest import locations
from .positions import byte_column, column_of, from_lsp, line_of, pack, to_lsp, width
from .protocol import listed
from .questions import Call, Document, Entry, Location, Outline, spelling_of

_KIND = lsp.SymbolKind
_CALLABLE = (_KIND.Function, _KIND.Method, _KIND.Constructor, _KIND.Operator)
_MACRO = (_KIND.String, _KIND.Null)  # as clangd shows one that declares things
_CALLING = (*_CALLABLE, _KIND.Variable, _KIND.Constant, _KIND.Property, _KIND.Field)


class CensusJob(NamedTuple):
    documents: list[Document]
    done: Callable[[dict[str, Outline]], None]  # by path
    step: Callable[[], None]  # a file has been read
    notify: Callable[[str], None]


class Census:
    def __init__(self, client: Client, documents: list[Document], step: Callable[[], None]) -> None:
        self.client = client
        self.config = client.launch.config
        self.documents = documents
        self.step = step
        self.in_flight: list[str] = []
        self.outlines: dict[str, Outline] = {}
        self._lines: dict[str, list[str]] = {}
        self._items: dict[Location, tuple[Entry, Any]] = {}
        self._hierarchy = bool(client.capabilities.get("callHierarchyProvider") not in (None, False))

    async def take(self, at_once: int) -> dict[str, Outline]:
        try:
            for document in () if self.config.close_files else self.documents:
                self._show(document)
            await self.client.until_ready()
            queue = iter(self.documents)
            for outcome in await asyncio.gather(*(self._read(queue) for _ in range(at_once)), return_exceptions=True):
                if outcome is not None:
                    raise outcome
            if not any(o.entries for o in self.outlines.values()) and sum("(" in d.text() for d in self.documents) > 1:
                raise self.client.fail(ServerFault("gave only empty answers"))
            await self.client.until_ready()
            for path in list(self.client.opened) if any(entry.identity for entry, _ in self._items.values()) else ():
                await self.client.until_diagnosed(path, sure=False)  # clangd answers from an index that lags
            self._items = dict(sorted(self._items.items()))  # not in the order in which the answers came
            if self._hierarchy and not await self._outgoing():
                await self._incoming()
            await self._overrides()
        except (KeyError, TypeError, AttributeError, IndexError) as error:
            self.client.log(f"malformed answer: {error!r}")
            raise self.client.fail(ServerFault("gave a malformed answer")) from None
        return {path: outline._replace(hierarchy=self._hierarchy) for path, outline in self.outlines.items()}

    def _show(self, document: Document) -> None:
        if self.config.open_files or document.altered:
            self.client.show(document.path, document.language_id, document.text())

    async def _read(self, documents: Iterator[Document]) -> None:
        for document in documents:
            self.in_flight.append(path := document.path)
            self._show(document)
            reply = await self.client.request(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, {"textDocument": _named(path)})
            lines = self._lines[path] = document.text().split("\n")
            entries = list(_entries(reply, lines, ""))
            asked = [n for n, entry in enumerate(entries) if entry.kind in _CALLING and self._hierarchy]
            requests = [{"textDocument": _named(path), "position": to_lsp(entries[n].name_at)} for n in asked]
            prepared = await self.client.request_all(lsp.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, requests)
            for number, items in zip(asked, prepared, strict=True):
                for item in listed(items)[:1]:
                    entry = entries[number] = _identified(entries[number], item, lines)
                    self._items[Location(path, entry.name_at)] = entry, item
            failure = f"{self.config.name} refused it ({reply.message[:100]})" if isinstance(reply, Refusal) else ""
            self.outlines[path] = Outline(entries, [], [], failure)
            await self._put_away(path)
            self.in_flight.remove(path)
            self.step()

    async def _put_away(self, path: str) -> None:
        if self.config.close_files:
            await self.client.until_diagnosed(path, sure=True)
            self.client.close(path)

    async def _outgoing(self) -> bool:
        """False if the server lacks the request, as clangd does before version 20."""
        asked = [(place, item) for place, (entry, item) in self._items.items() if not entry.declaration]
        requests = [{"item": item} for _, item in asked]
        first = await self.client.request_all(lsp.CALL_HIERARCHY_OUTGOING_CALLS, requests[:1])
        if first and isinstance(first[0], Refusal) and first[0].code == lsp.ErrorCodes.MethodNotFound:
            return False
        replies = await self.client.request_all(lsp.CALL_HIERARCHY_OUTGOING_CALLS, requests)
        for (caller, _), reply in zip(asked, replies, strict=True):
            for call in listed(reply):
                self._add(caller, call["fromRanges"], _place(call["to"]), call["to"])
        return True

    async def _incoming(self) -> None:
        callables = ((place, *found) for place, found in self._items.items() if found[0].kind in _CALLABLE)
        asked = list({entry.identity or place: (place, item) for place, entry, item in callables}.values())
        replies = await self.client.request_all(lsp.CALL_HIERARCHY_INCOMING_CALLS, [{"item": i} for _, i in asked])
        known = {Location(path, entry.name_at) for path, outline in self.outlines.items() for entry in outline.entries}
        for (callee, item), reply in zip(asked, replies, strict=True):
            for call in listed(reply):
                caller, spans = _place(call["from"]), call["fromRanges"]
                if caller not in known:
                    caller = self._writer(caller, spans, spelling_of(item["name"]))
                self._add(caller, spans, callee, item)

    def _writer(self, caller: Location, spans: list[Any], name: str) -> Location:
        """A function that a macro declares is placed in the macro's file, and its calls in the file that has them."""

        def spells(path: str) -> int:
            lines, starts = self._lines[path], (span["start"] for span in spans)
            return sum(s["line"] < len(lines) and lines[s["line"]].startswith(name, s["character"]) for s in starts)

        if caller.path in self._lines and spells(caller.path):
            return caller
        fitting = [path for path in self._lines if spells(path)]
        return Location(fitting[0] if len(fitting) == 1 else "", 0)

    def _add(self, caller: Location, spans: list[Any], callee: Location, item: Any) -> None:
        if (outline := self.outlines.get(caller.path)) is not None:
            for span in spans:
                start, end = from_lsp(span["start"]), from_lsp(span["end"])
                outline.calls.append(Call(caller.position, start, end, callee, item["name"]))

    async def _overrides(self) -> None:
        """Only a method that shares its name with one of another class can have any."""
        if not self.client.capabilities.get("implementationProvider"):
            return
        methods = {path: [e for e in o.entries if e.kind == _KIND.Method] for path, o in self.outlines.items()}
        distinct = {e.identity or (path, e.name_at): e.spelling for path, found in methods.items() for e in found}
        shared, seen = Counter(distinct.values()), set[str]()
        for document in sorted(self.documents, key=lambda d: -sum(e.declaration for e in methods[d.path])):
            asked = [e for e in methods[document.path] if shared[e.spelling] > 1 and e.identity not in seen]
            seen.update(entry.identity for entry in asked if entry.identity)
            if asked:
                self.in_flight[:] = [document.path]
                self._show(document)
                requests = [{"textDocument": _named(document.path), "position": to_lsp(e.name_at)} for e in asked]
                replies = await self.client.request_all(lsp.TEXT_DOCUMENT_IMPLEMENTATION, requests)
                pairs = [(e.name_at, at) for e, reply in zip(asked, replies, strict=True) for at in locations(reply)]
                self.outlines[document.path].overriders.extend(pairs)
                await self._put_away(document.path)
        self.in_flight.clear()


def _named(path: str) -> dict[str, str]:
    return {"uri": uris.to_uri(path)}


def _place(item: Any) -> Location:
    return Location(uris.to_path(item["uri"]), from_lsp(item["selectionRange"]["start"]))


def _identified(entry: Entry, item: Any, lines: list[str]) -> Entry:
    """clangd gives a declaration and its definition one string. Of those, only a definition ends in a brace."""
    if not isinstance(identity := item.get("data"), str) or line_of(entry.end) >= len(lines):
        return entry
    line = lines[line_of(entry.end)].encode()
    has_body = line[: byte_column(line, column_of(entry.end))].endswith(b"}")
    return entry._replace(identity=f"{identity} {entry.spelling}", declaration=entry.kind in _CALLABLE and not has_body)


def _entries(symbols: Any, lines: list[str], container: str) -> Iterator[Entry]:
    """From either form of the answer. The flat one gives no place for the name, so that is found in the text."""
    for symbol in listed(symbols):
        span = symbol.get("range") or symbol["location"]["range"]
        start, end, name = from_lsp(span["start"]), from_lsp(span["end"]), str(symbol["name"])
        entry = Entry(name, symbol["kind"], symbol.get("containerName") or container, start, end, start)
        if "selectionRange" in symbol:
            yield entry._replace(name_at=from_lsp(symbol["selectionRange"]["start"]))
        else:
            yield entry._replace(name_at=_find(entry, lines))
        inner = container if entry.kind in _MACRO else f"{container}::{name}".removeprefix("::")
        yield from _entries(symbol.get("children"), lines, inner)


def _find(entry: Entry, lines: list[str]) -> int:
    word = re.compile(rf"(?<![\w@]){re.escape(entry.spelling)}(?!\w)")
    for row in range(line_of(entry.start), min(line_of(entry.end) + 1, len(lines))):
        for match in word.finditer(lines[row]):
            if (position := pack(row, width(lines[row][: match.start()]))) >= entry.start:
                return position
    return entry.start
