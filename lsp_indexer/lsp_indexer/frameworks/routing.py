"""Which routes a URL can lead to."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from . import holes
from .holes import HOLE, ID
from .paths import ANY
from .records import Entry

_ORIGIN = re.compile(rf"([a-z{HOLE}]+:)?//([^/]*)")
_OURS = re.compile(rf"(localhost|testserver|test|127\.0\.0\.1|0\.0\.0\.0|\[::1\])?(:.*)?|[{HOLE}{ID}].*")
_PARAMETER = re.compile(r"\{[^{}]*\}")


class Fit(IntEnum):
    """How well a URL fits, from the best to the worst."""

    WHOLE = 0
    END = 1  # it is the end of the route's path, so its client may add the start
    LOOSE = 2  # if a hole holds several segments
    LONGER = 3  # the route's path is its end, so a proxy may cut the start off
    NONE = 4


class Matches(NamedTuple):
    fit: Fit
    entries: tuple[Entry, ...] = ()


class Url(NamedTuple):
    segments: tuple[str, ...]
    has_base: bool  # something that is not known comes before them
    is_foreign: bool  # it names a host that is not this machine
    has_slash: bool  # at its end

    @property
    def is_unknown(self) -> bool:
        return (self.has_base or HOLE in "".join(self.segments)) and not any(s.strip(HOLE + ID) for s in self.segments)


def parsed(text: str) -> Url:
    text = _PARAMETER.sub(ID, re.split("[?#]", text)[0])
    origin = _ORIGIN.match(text)
    path = text[origin.end() :] if origin else text
    has_base = not path.startswith("/") and (not origin or origin[2].endswith(HOLE))
    segments = tuple(one for one in path.lstrip(HOLE).split("/") if one not in ("", ".", ".."))
    return Url(segments, has_base, bool(origin and not _OURS.fullmatch(origin[2])), path.endswith("/"))


@dataclass
class _Node:
    words: dict[str, _Node] = field(default_factory=dict)
    parameters: dict[str, _Node] = field(default_factory=dict)  # by their segments, without the names
    entries: list[Entry] = field(default_factory=list)


class _Hit(NamedTuple):
    entry: Entry
    words: int  # of the URL's, that the route spells
    rests: int  # parameters that take all the rest
    guesses: int  # holes that had to be a word of the route's


@cache
def _shape(segment: str) -> re.Pattern[str]:
    return re.compile(".+".join(map(re.escape, _PARAMETER.split(segment))))


class Router:
    def __init__(self, entries: Iterable[Entry]) -> None:
        self._root = _Node()
        self._starts = [self._root]  # the nodes to which only words lead
        for entry in entries:
            node, is_start = self._root, True
            for segment in filter(None, entry.path.split("/")):
                key = re.sub(r"\{(?:\w*|\?(?=\*))([*?]?)\}", r"{\1}", segment)
                table, is_start = (node.parameters, False) if "{" in key else (node.words, is_start)
                if key not in table:
                    table[key] = _Node()
                    self._starts += [table[key]] * is_start
                node = table[key]
            node.entries.append(entry)

    def match(self, url: Url, method: str) -> Matches:
        ends = [(self._root, url.segments[start:]) for start in range(1, len(url.segments))]
        anywhere = [(node, url.segments) for node in self._starts]
        first = anywhere if url.has_base else anywhere[:1]
        weak = Matches(Fit.NONE)
        for fit, starts in ((Fit.WHOLE, first), (Fit.END, anywhere[1:]), (Fit.LOOSE, first), (Fit.LONGER, ends)):
            hits = [
                hit
                for node, segments in starts
                for hit in self._walk(node, segments, is_loose=fit is Fit.LOOSE)
                if _allows(hit.entry.method, method) and (hit.words or (node is self._root and fit is not Fit.LONGER))
            ]
            found = Matches(fit, _best(hits, url))
            if any(not hit.rests and not hit.guesses for hit in hits) or (hits and fit is Fit.LOOSE):
                is_better = not weak.entries or fit is not Fit.LONGER
                return found._replace(entries=tuple(dict.fromkeys(found.entries + weak.entries))) if is_better else weak
            if hits and not weak.entries:
                weak = found
                if not url.has_base and not any(map(holes.has_holes, url.segments)) and any(h.words for h in hits):
                    break
        return weak

    def _walk(self, start: _Node, segments: tuple[str, ...], *, is_loose: bool) -> Iterator[_Hit]:
        pending, seen = [(start, 0, 0, 0, 0)], set[tuple[int, ...]]()
        while pending:
            node, at, words, rests, guesses = state = pending.pop()
            if (key := (id(node), *state[1:4])) in seen:
                continue
            seen.add(key)
            if at == len(segments):
                yield from (_Hit(entry, words, rests, guesses) for entry in node.entries)
            for shape, child in node.parameters.items():
                if "*" in shape:
                    pending += [(child, end, words, rests + 1, guesses) for end in range(at, len(segments) + 1)]
                elif shape == "{?}":
                    pending.append((child, at, words, rests, guesses))
            if at == len(segments):
                continue
            segment = segments[at]
            is_known = not holes.has_holes(segment)
            for shape, child in node.parameters.items():
                if "*" not in shape and (not is_known or _shape(shape).fullmatch(segment)):
                    pending.append((child, at + 1, words + bool(is_known and shape.strip("{?}")), rests, guesses))
            if is_known:
                pending += [(node.words[segment], at + 1, words + 1, rests, guesses)] if segment in node.words else []
            elif ID not in segment:
                is_spelt, may_be = bool(segment.strip(HOLE)), holes.expression(segment).fullmatch
                fitting = (child for word, child in node.words.items() if may_be(word))
                pending += [(child, at + 1, words + is_spelt, rests, guesses + (not is_spelt)) for child in fitting]
            if is_loose and segment == HOLE:
                pending.append((node, at + 1, words, rests, guesses))
                pending += [(c, at, words, rests, guesses) for c in (*node.words.values(), *node.parameters.values())]


def _allows(route: str, asked: str) -> bool:
    return ANY in (route, asked) or route == asked or (route, asked) == ("GET", "HEAD")


def _best(hits: list[_Hit], url: Url) -> tuple[Entry, ...]:
    """A route that spells more of the URL wins over one that takes it as parameters."""

    def rank(hit: _Hit) -> tuple[int, int]:
        return -hit.words, hit.rests

    best = min(map(rank, hits), default=None)
    found = list(dict.fromkeys(hit.entry for hit in hits if rank(hit) == best))
    exact = {entry.path for entry in found if entry.path.endswith("/") == url.has_slash}
    return tuple(e for e in found if e.path in exact or exact.isdisjoint((e.path + "/", e.path.removesuffix("/"))))
