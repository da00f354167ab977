"""Turn each request into edges to the entry points that it can set off, or else into an open site."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cache
from typing import NamedTuple

from lsp_indexer_graph.model import Confidence, EdgeKind, EntryKind, Openness, OpenSite, Via

from ..link.findings import Target
from . import holes
from .holes import HOLE, LABEL, LABEL_END
from .paths import ANY
from .records import Ask, Certainty, Entry, Request, Surface
from .routing import Fit, Matches, Router, parsed

_MOST = 40  # entry points that one request gets edges to. With more it is a gap for all of its kind
_LABELLED = re.compile(f"{LABEL}([^{LABEL_END}]*){LABEL_END}([^?#]*)")
_UNKNOWN = Matches(Fit.LOOSE)


class _Asked(NamedTuple):
    ask: Ask
    matches: Matches


class Triggers:
    def __init__(self, entries: Iterable[Entry], into: Surface) -> None:
        self._entries: dict[EntryKind, list[Entry]] = defaultdict(list)
        for entry in entries:
            self._entries[entry.symbol.entry].append(entry)
        self._into = into
        self._router = cache(self._router_for)
        self._match = cache(self._matches)
        self._test_files = {entry.file for found in self._entries.values() for entry in found if entry.in_tests}

    def add(self, request: Request) -> None:
        found = [_Asked(ask, self._for(request, ask)) for ask in request.written]
        is_plain = all(len(one.matches.entries) == 1 and one.matches.fit is Fit.WHOLE for one in found)
        if request.passed and not is_plain:
            found = [_Asked(ask, self._for(request, ask)) for ask in request.passed]
        for ask, matches in found:
            self._add(request, ask, matches)

    def _for(self, request: Request, ask: Ask) -> Matches:
        """A test is likeliest to ask for what its own file declares, and only a test can ask for what a test does."""
        file = ask.source.file
        scopes = [*[file] * (file in self._test_files), "", *["*"] * request.in_tests]
        found = [self._match(request.kind, scope, ask.text, ask.method) for scope in scopes]
        best = min(found, key=lambda matches: matches.fit)
        is_foreign = request.kind is EntryKind.ROUTE and not request.in_tests and parsed(ask.text).is_foreign
        if is_foreign:
            is_alike = best.fit is Fit.WHOLE and all("{" not in entry.path[:2] for entry in best.entries)
            return Matches(Fit.LONGER, best.entries) if is_alike and best.entries else Matches(Fit.NONE)
        return best

    def _within(self, kind: EntryKind, scope: str) -> list[Entry]:
        """Those of one file; with "" those outside tests, and with `*` those inside."""
        entries = self._entries.get(kind, ())
        return [e for e in entries if e.file == scope or (scope in "*" and e.in_tests == bool(scope))]

    def _router_for(self, kind: EntryKind, scope: str) -> Router:
        return Router(entry for entry in self._within(kind, scope) if entry.path)

    def _matches(self, kind: EntryKind, scope: str, text: str, method: str) -> Matches:
        if kind not in (EntryKind.ROUTE, EntryKind.PAGE):
            if not text.strip(HOLE):
                return _UNKNOWN
            fits = holes.expression(text).fullmatch
            found = tuple(entry for entry in self._within(kind, scope) if fits(entry.symbol.name))
            return Matches(Fit.WHOLE if found else Fit.NONE, found)
        if labelled := _LABELLED.search(text.partition("?")[0]):
            return self._labelled(kind, scope, labelled[1], labelled[2], method)
        url = parsed(text)
        return _UNKNOWN if url.is_unknown else self._router(kind, scope).match(url, method)

    def _labelled(self, kind: EntryKind, scope: str, label: str, rest: str, method: str) -> Matches:
        if not label.strip(HOLE):
            return _UNKNOWN
        entries, fits = self._within(kind, scope), holes.expression(label.lstrip(".")).fullmatch
        found = [e for e in entries if any(fits(one) or fnmatchcase(label, one) for one in e.symbol.aliases.split())]
        if not found:  # a namespace may be left out, or not be known to us
            fits = holes.expression(re.split("[:.]", label)[-1]).fullmatch
            found = [e for e in entries if any(fits(re.split("[:.]", one)[-1]) for one in e.symbol.aliases.split())]
        if rest.strip("/" + HOLE):
            longer = [self._router(kind, scope).match(parsed(entry.path + rest), method) for entry in found]
            found = [entry for matches in longer for entry in matches.entries]
        found = [entry for entry in found if ANY in (method, entry.method) or entry.method == method] or found
        return Matches(Fit.WHOLE if found else Fit.NONE, tuple(dict.fromkeys(found)))

    def _add(self, request: Request, ask: Ask, matches: Matches) -> None:
        fit, entries = matches
        if request.certainty is Certainty.VISIT and fit is not Fit.WHOLE:
            return
        if request.certainty is Certainty.OUTWARD:  # a route that takes any URL is no sign that this one is ours
            entries = tuple(entry for entry in entries if "*}" not in entry.path and fit <= Fit.END) or (
                entries * (fit is Fit.LONGER and "://" in ask.text)
            )
        is_link, is_wide = request.certainty is Certainty.LINK, matches == _UNKNOWN or len(entries) > _MOST
        is_sure = (
            fit <= (Fit.WHOLE if request.in_tests else Fit.END)
            and len({entry.path or entry for entry in entries} if is_link else entries) == 1
        )
        sure = Confidence.INFERRED if is_sure else Confidence.AMBIGUOUS
        for entry in () if is_wide else entries:
            kind, via = (EdgeKind.REFERENCES, Via.LINK) if is_link else (EdgeKind.CALLS, Via.TRIGGER)
            self._into.link(ask.source, Target(entry.symbol.id, kind, sure, via, not is_link))
        if is_wide:
            if request.certainty is Certainty.SURE and self._entries.get(request.kind):
                self._open(request, ask, "*", "what it asks for is not known", may_reach=True)
        elif fit >= Fit.LONGER or (LABEL not in ask.text and all("*}" in entry.path for entry in entries)):
            is_route = request.kind is EntryKind.ROUTE
            if not (is_route and not request.in_tests and parsed(ask.text).is_foreign):
                self._open(
                    request, ask, _name(ask.text, is_route=is_route), "no entry point has this name", may_reach=False
                )

    def _open(self, request: Request, ask: Ask, name: str, reason: str, *, may_reach: bool) -> None:
        name = f"{ask.method} {name}" if request.kind is EntryKind.ROUTE else name
        site = OpenSite(ask.source.owner, name, ask.source.line, Openness.TRIGGER, may_reach, reason, request.kind)
        self._into.open_sites[ask.source.file].add(site)


def _name(text: str, *, is_route: bool) -> str:
    if labelled := _LABELLED.search(text):
        return holes.shown(labelled[1])
    return holes.shown("/" + "/".join(parsed(text).segments) if is_route else text)
