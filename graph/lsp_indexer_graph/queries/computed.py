"""The computed lookups that could find a member."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..model import HELD, EdgeKind, NodeKind, language_group
from ..reports import GapKind, gap
from ..view import Node, Opening, View
from .common import Common
from .hops import related


class Alike(NamedTuple):
    """The lookups that differ only in where they are."""

    site: Opening  # any of them
    gaps: Common


class Lookups:
    def __init__(self, view: View) -> None:
        self._view = view
        self._places, self._patterns = cache(self._places_of), cache(self._patterns_for)
        groups: dict[Opening, list[Opening]] = defaultdict(list)
        for site in view.openings("kind = 'reflection'"):
            groups[site._replace(file="", owner="", line=0, reason="")].append(site)
        self._searched, self._bases = {site.within for site in groups}, cache(self._searched_bases)
        self._by_name: dict[str, list[Alike]] = defaultdict(list)
        self._by_place: dict[str, list[Alike]] = defaultdict(list)  # those whose names have a computed part
        for site, sites in groups.items():
            kind = GapKind.UNRESOLVED if site.within == HELD and "*" not in site.name else GapKind.REFLECTION
            alike = Alike(site, Common(gap(kind, one.file, one.line, one.reason) for one in sites))
            (self._by_place[site.within] if "*" in site.name else self._by_name[site.name]).append(alike)

    def finding(self, owner: Node, name: str) -> Iterator[Alike]:
        if self._by_place:
            yield from (alike for alike, pattern in self._patterns(owner) if not pattern or pattern.fullmatch(name))
        for alike in self._by_name.get(name, ()):
            if alike.site.within in self._places(owner) and alike.site.language_group == language_group(owner.language):
                yield alike

    def _places_of(self, owner: Node) -> dict[str, None]:
        """What a lookup can be within, and find a member of `owner`."""
        folders = owner.file.split("/")[:-1]
        below, above = self._family(owner.id) if owner.kind is not NodeKind.FILE else ([owner.id], [])
        around = ("/".join(folders[:end]) + "/" for end in range(1, len(folders) + 1))
        return dict.fromkeys((HELD, "", *around, *below, *above))

    def _family(self, cls: str) -> tuple[list[str], list[str]]:
        """The classes below it that some lookup searches, and the same of the bases of all below it."""
        below = [cls, *related(self._view, cls, EdgeKind.EXTENDS, upward=False)]
        return [one for one in below if one in self._searched], [base for one in below for base in self._bases(one)]

    def _searched_bases(self, cls: str) -> list[str]:
        return [base for base in related(self._view, cls, EdgeKind.EXTENDS, upward=True) if base in self._searched]

    def _patterns_for(self, owner: Node) -> list[tuple[Alike, re.Pattern[str] | None]]:
        found = (alike for place in self._places(owner) for alike in self._by_place.get(place, ()))
        return [(a, _pattern(a.site.name)) for a in found if a.site.language_group == language_group(owner.language)]


@cache
def _pattern(name: str) -> re.Pattern[str] | None:
    return None if name == "*" else re.compile(".*".join(map(re.escape, name.split("*"))), re.DOTALL)
