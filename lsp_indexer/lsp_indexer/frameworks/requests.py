"""Find the places that ask for an entry point by its name or URL, and work out what they ask for."""

from __future__ import annotations

import ast
import posixpath
import re
from collections.abc import Iterator

from lsp_indexer_graph.model import Confidence, EdgeKind, EntryKind, Via
from lsp_indexer_graph.takers import Line

from ..flow.constraints import Constraints
from ..flow.declarations import Argument, Trigger, Wording
from ..flow.network import EMPTY
from ..flow.traces import Call, Hit, Trace
from ..flow.values import Box, Definition, Instance, Made, Method, Record
from ..link.findings import FEW, Target
from ..scan import terms
from ..scan.facts import CALL, Note, Site
from ..scan.terms import Expr
from . import paths
from .choices import origin
from .entries import Entries
from .holes import HOLE, LABEL
from .records import Ask, Certainty, Request, Source, Surface, source_at
from .running import symbol_of
from .wording import Row, Wordings

_VERBS = frozenset(name for m in paths.METHODS[:7] for name in (m, m.lower(), f"${m.lower()}", m.title()))
_CLIENT = re.compile(r"(?i).*(client|agent|api|request)")
_URL = re.compile(f"({HOLE}|https?://[^/]*)?/[^ ]*|{LABEL}.*")
_GENERATED = re.compile(rb"(?i)auto-?generated|@generated|generated (by|using|with)")
_FOLLOWING = ("follow", "follow_redirects", "allow_redirects")
_NAME = ast.Name("given")


class Requests:
    def __init__(self, wordings: Wordings, entries: Entries, surface: Surface) -> None:
        self._wordings = wordings
        self._solution = wordings.solution
        self._entries = entries
        self._surface = surface
        declared = self._solution.frames.declared
        self._clients = {part.value: part for part in declared.parts}
        self._ruled = {one.at.site for one in (*declared.triggers, *declared.parts, *declared.covers)}

    def add_all(self) -> None:
        shapes = (trigger for file in self._solution.files.values() for trigger in self._by_shape(file))
        guessed = [request for trigger in shapes if self._looks_like_one(trigger) for request in self._read(trigger)]
        # A generated client's functions each spell their route. The code that they share only passes that on.
        files = {request.written[0].source.file for request in guessed}
        clients = tuple(posixpath.dirname(path) + "/" for path in files if self._is_generated(path))
        for trigger in self._solution.frames.declared.triggers:
            if trigger.name is None:
                self._fire(trigger)
            elif not (trigger.at.path.startswith(clients) and self._is_generated(trigger.at.path)):
                self._surface.requests += self._read(trigger)
        self._surface.requests += guessed
        scans = (unit.scan for unit in self._solution.files if unit.scan.test and self._surface.entries)
        self._surface.followers += [Line(s.path, s.line(c.position)) for s in scans for c in s.calls if _follows(c)]

    def _is_generated(self, path: str) -> bool:
        scan = self._solution.program.units[path].scan
        return ".gen." in path or "/core/" in path or _GENERATED.search(scan.text, 0, 600) is not None

    def _source(self, call: Call) -> Source | None:
        unit = self._solution.program.units.get(call.path)
        return source_at(unit.scan, call.site.owner, call.position) if unit and call.site else None

    def _fire(self, trigger: Trigger) -> None:
        below = self._entries.below
        found = {entry for v in trigger.through.values for entry in below.get((trigger.kind, symbol_of(v) or v), ())}
        is_sure = len(found) == 1 or (trigger.kind is EntryKind.EVENT and len(trigger.through.values) == 1)
        sure = Confidence.INFERRED if is_sure else Confidence.AMBIGUOUS
        for entry in found if (source := self._source(trigger.at)) else ():
            assert source is not None
            self._surface.link(source, Target(entry, EdgeKind.CALLS, sure, Via.TRIGGER, True))

    def _read(self, trigger: Trigger) -> list[Request]:
        if (source := self._source(trigger.at)) is None:
            return []
        wordings, in_tests = self._wordings, self._solution.program.units[source.file].scan.test
        clients = (self._clients.get(value) for value in trigger.through.values)
        bases = {row.texts[0] or "" for part in clients if part for row in wordings.rows(part.path)} or {""}

        def asks(rows: list[Row]) -> tuple[Ask, ...]:
            if not trigger.is_link and all(row.texts[0] is None for row in rows):
                rows = [row._replace(texts=(HOLE, row.texts[1])) for row in rows]
            found = {
                Ask(self._origin(row) or source, _below(base, text), paths.method_of(row.texts[1]))
                for row in rows
                for base in bases
                if (text := row.texts[0]) is not None
            }
            return tuple(sorted(found))

        written = asks(wordings.rows(trigger.name, trigger.method, asks_callers=False))
        passed = asks(wordings.rows(trigger.name, trigger.method)) if wordings.met_parameter else ()
        is_outward = trigger.is_outward and not in_tests
        certainty = Certainty.LINK if trigger.is_link else Certainty.OUTWARD if is_outward else Certainty.SURE
        certainty = Certainty.VISIT if trigger.is_visit else certainty
        return [Request(trigger.kind, written, passed, certainty, in_tests)] if written else []

    def _origin(self, row: Row) -> Source | None:
        choice = origin(row.choices)
        return (
            source_at(choice.picked.unit.scan, choice.caller.owner, choice.caller.position)
            if choice and choice.caller
            else None
        )

    # Clients that have no rule

    def _looks_like_one(self, trigger: Trigger) -> bool:
        rows = self._wordings.rows(trigger.name, asks_callers=False) if trigger.is_outward else ()
        return not trigger.is_outward or any(_URL.fullmatch(row.texts[0] or "") for row in rows)

    def _by_shape(self, file: Constraints) -> Iterator[Trigger]:
        """`client.get("/orders")`, `client.get({url: "/orders"})`, and any `{url: "/orders", method: "GET"}`."""
        scan = file.scan

        def trigger(site: Site, url: Expr, method: Expr, *, is_sure: bool = False) -> Trigger:
            name, verb = (Wording(_NAME, {"given": Argument(EMPTY, (t,))}, file.unit) for t in (url, method))
            call = Call(scan.path, site.position, Trace(), site=site)
            return Trigger(call, EntryKind.ROUTE, name, verb, is_outward=not is_sure)

        def member(literal: Expr, *names: str) -> Expr:
            bindings = scan.scopes[literal.scope].bindings if isinstance(literal, terms.Object) else {}
            return next((bindings[name][-1].expr for name in names if name in bindings), None)

        taken = {arg for site in scan.calls if site in self._ruled for arg in site.args}
        for site, call in zip(scan.calls, file.calls, strict=True):
            if site.name == "assertRedirects" and site.args[1:]:  # Django's, which fetches the target
                yield trigger(site, site.args[1], terms.exact("GET"), is_sure=True)
            if site.kind is not CALL or not site.member or site.name not in _VERBS or site in self._ruled:
                continue
            first, verb = next(iter(site.args), None), terms.exact(site.name.lstrip("$"))
            if url := member(first, "url"):
                taken.add(first)
                yield trigger(site, url, verb)
            elif first and self._may_request(call):
                is_client = isinstance(site.receiver, terms.Named) and _CLIENT.fullmatch(site.receiver.name)
                yield trigger(site, first, verb, is_sure=bool(is_client) and scan.test)
        for site in scan.uses:
            is_option = site.note is Note.KEY and site.name == "method" and site.expr not in taken
            if is_option and (url := member(site.expr, "url", "path")) and not member(site.expr, "handler"):
                yield trigger(site, url, member(site.expr, "method"))

    def _may_request(self, call: Call) -> bool:
        """It is no lookup in a table, no call of the project's own, and no declaration of a route."""
        is_own = any(isinstance(value, Box | Record | Instance | Made) for value in call.through.values)
        has_handler = any(isinstance(value, Definition | Method) for var in call.args[1:] for value in var.values)
        is_followed = any(isinstance(event, Hit) for event in call.trace.events)
        return not (is_own or has_handler or is_followed or len(call.through.values) > FEW)


def _follows(call: Site) -> bool:
    given = (value for name, value in call.keywords if name in _FOLLOWING)
    return any(not isinstance(value, terms.Truth) or value.value for value in given)


def _below(base: str, url: str) -> str:
    return f"{base.rstrip('/')}/{url.lstrip('/')}" if base and "://" not in url and url[:1] != LABEL else url
