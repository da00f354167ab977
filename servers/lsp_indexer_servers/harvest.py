"""Ask one server about one file: call hierarchy first, then `definition` for the rest."""

from __future__ import annotations

from collections import defaultdict
from typing import Any

from lsprotocol import types as lsp

from . import uris
from .client import Client
from .errors import ServerFault
from .hierarchy import reported_calls
from .positions import from_lsp, to_lsp
from .protocol import listed
from .questions import Location, Prerequisite, Question, Reply, ReportedCall, Span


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
        reported = await self._reported(question)
        found |= {start: ("hierarchy", places) for start, places in _settled(question, reported or []).items()}
        rest = [spot.start for spot in question.spots if spot.start not in found]
        for start, places in zip(rest, await self._definitions(question, rest), strict=True):
            found[start] = "definition", places
        if all(places for _, places in found.values()):
            return Reply(found, reported=reported)
        blind = False
        if question.canary is not None and not any(places for _, places in found.values()):
            blind = not (await self._definitions(question, [question.canary]))[0]
        await self._check_health(question)
        return Reply(found, blind, reported=reported)

    async def _reported(self, question: Question) -> list[ReportedCall] | None:
        if question.parts is None or not self.client.capabilities.get("callHierarchyProvider"):
            return None
        parts = [*question.parts, *(Span(spot.start, spot.end) for spot in question.spots if spot.call)]
        return await reported_calls(self.client, question.document.path, parts) if parts else []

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


def _settled(question: Question, reported: list[ReportedCall]) -> dict[int, list[Location]]:
    """A range is matched to a spot by its end, and settles it only by giving callees of the name that is written.

    Otherwise `definition` knows more. It names the variable that is called, where hierarchy names what that may hold,
    and it gives every definition of a name that has several.
    """
    callees: dict[int, dict[Location, str]] = defaultdict(dict)
    for call in reported:
        callees[call.span.end][call.callee] = call.name
    return {
        spot.start: list(callees[spot.end])
        for spot in question.spots
        if spot.call and set(callees[spot.end].values()) == {spot.name} and question.are_all(callees[spot.end])
    }


def locations(reply: Any) -> list[Location]:
    return [
        Location(
            uris.to_path(entry.get("uri") or entry["targetUri"]),
            from_lsp((entry.get("range") or entry["targetSelectionRange"])["start"]),
        )
        for entry in listed(reply)
    ]
