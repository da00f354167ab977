"""Ask one server about one file: call hierarchy first where that is cheaper, then `definition` for the rest."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator
from typing import Any

from lsprotocol import types as lsp

from . import uris
from .client import Client
from .errors import ServerFault
from .positions import from_lsp, to_lsp
from .questions import Location, Prerequisite, Question, Reply

_CALLABLE = (lsp.SymbolKind.Function, lsp.SymbolKind.Method, lsp.SymbolKind.Constructor)


class Harvester:
    """A broken server says "nothing" in the same words as a healthy one, so empty answers are checked."""

    def __init__(self, client: Client, canaries: list[Question]) -> None:
        self.client = client
        self._canaries = canaries
        self._known: dict[str, Any] | None = None  # a request that this server has answered

    async def ask(self, question: Question) -> Reply:
        try:
            return await self._ask(question)
        except (KeyError, TypeError, AttributeError) as error:
            self.client.log(f"malformed answer about {question.document.path}: {error!r}")
            raise self.client.fail(ServerFault("gave a malformed answer")) from None

    async def _ask(self, question: Question) -> Reply:
        unmet = await self._unmet(question)
        found: dict[int, tuple[str, list[Location]]] = {
            s.start: ("", []) for s in question.spots if s.prerequisite in unmet
        }
        if self.client.launch.config.hierarchy and self.client.capabilities.get("callHierarchyProvider"):
            found |= {start: ("hierarchy", places) for start, places in (await self._hierarchy(question)).items()}
        rest = [spot.start for spot in question.spots if spot.start not in found]
        for start, places in zip(rest, await self._definitions(question, rest), strict=True):
            found[start] = "definition", places
        if all(places for _, places in found.values()):
            return Reply(found)
        blind = False
        if question.canary is not None and not any(places for _, places in found.values()):
            blind = not (await self._definitions(question, [question.canary]))[0]
        await self._check_health(question)
        return Reply(found, blind)

    async def _unmet(self, question: Question) -> set[Prerequisite]:
        prerequisites = list(dict.fromkeys(spot.prerequisite for spot in question.spots if spot.prerequisite))
        answers = await self._definitions(
            question, [prerequisite.position for prerequisite in prerequisites], remember=False
        )
        path = question.document.path
        return {
            prerequisite
            for prerequisite, places in zip(prerequisites, answers, strict=True)
            if all(
                place.path == path and prerequisite.import_start <= place.position < prerequisite.import_end
                for place in places
            )
        }

    async def _check_health(self, question: Question) -> None:
        if self._known is not None:
            if not locations(await self.client.request(lsp.TEXT_DOCUMENT_DEFINITION, self._known)):
                raise self.client.fail(ServerFault("turned to empty answers"))
            return
        tried = [other for other in (question, *self._canaries) if other.canary is not None]
        for other in tried:
            self.client.show(other.document.path, other.document.language_id, other.document.text())
            if other.canary is not None and (await self._definitions(other, [other.canary]))[0]:
                return
        if tried:
            raise self.client.fail(ServerFault("gave only empty answers"))

    async def _definitions(
        self, question: Question, starts: list[int], *, remember: bool = True
    ) -> list[list[Location]]:
        document = {"uri": uris.to_uri(question.document.path)}
        requests = [{"textDocument": document, "position": to_lsp(start)} for start in starts]
        replies = await self.client.request_all(lsp.TEXT_DOCUMENT_DEFINITION, requests)
        answers = [locations(reply) for reply in replies]
        if self._known is None and remember:
            self._known = next((request for request, places in zip(requests, answers, strict=True) if places), None)
        return answers

    async def _hierarchy(self, question: Question) -> dict[int, list[Location]]:
        """A range is matched to a site by its end. One that matches none is not a call."""
        calls = {spot.end: spot.start for spot in question.spots if spot.call}
        if not calls:
            return {}
        client, ends = self.client, sorted(calls)
        document = {"uri": uris.to_uri(question.document.path)}
        symbols = await client.request(lsp.TEXT_DOCUMENT_DOCUMENT_SYMBOL, {"textDocument": document})
        requests = [
            {"textDocument": document, "position": name}
            for name, start, end in _callables(symbols)
            if bisect_left(ends, start) < bisect_left(ends, end + 1)
        ]
        prepared = await client.request_all(lsp.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY, requests)
        items = [{"item": item} for reply in prepared for item in listed(reply)[:1]]
        found: dict[int, list[Location]] = {}
        for reply in await client.request_all(lsp.CALL_HIERARCHY_OUTGOING_CALLS, items):
            for call in listed(reply):
                place = Location(uris.to_path(call["to"]["uri"]), from_lsp(call["to"]["selectionRange"]["start"]))
                for span in call["fromRanges"]:
                    start = calls.get(from_lsp(span["end"]))
                    if start is not None and place not in found.setdefault(start, []):
                        found[start].append(place)
        return found


def listed(reply: Any) -> list[Any]:
    return reply if isinstance(reply, list) else [reply] if isinstance(reply, dict) else []


def locations(reply: Any) -> list[Location]:
    return [
        Location(
            uris.to_path(entry.get("uri") or entry["targetUri"]),
            from_lsp((entry.get("range") or entry["targetSelectionRange"])["start"]),
        )
        for entry in listed(reply)
    ]


def _callables(symbols: Any) -> Iterator[tuple[dict[str, int], int, int]]:
    """The outermost functions, whose hierarchy includes the calls of those nested in them."""
    for symbol in listed(symbols):
        span = symbol.get("range") or symbol["location"]["range"]
        if symbol["kind"] in _CALLABLE:
            yield symbol.get("selectionRange", span)["start"], from_lsp(span["start"]), from_lsp(span["end"])
        else:
            yield from _callables(symbol.get("children"))
