"""Follow each entry point up through whatever holds it, and put its path and its name together on the way down."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from types import MappingProxyType
from typing import NamedTuple

from lsp_indexer_graph.model import EntryKind

from ..flow.declarations import Part, Wording
from ..flow.network import Value
from ..flow.selecting import class_of
from ..flow.traces import Call
from ..flow.values import Definition, LibraryObject, Made, Unknown
from ..scan.written import within
from .choices import Choices, Narrowing, Place
from .holes import HOLE, has_holes
from .wording import Row, Wordings

_MOST_WAYS = 200  # to one router. With more, its prefix counts as unknown


class Step(NamedTuple):
    value: Value
    prefix: str  # of all that it holds
    link: Call | None  # where it was put into the step before


class Way(NamedTuple):
    """From the top down to one value."""

    steps: tuple[Step, ...] = ()
    path: str = ""
    method: str | None = None
    name: str = ""
    label: str | None = None  # of the last step; `labels` has those before it
    labels: str = ""
    trims: bool = False
    spared: tuple[tuple[str, str], ...] = ()  # a whole path, and what it is in fact
    choices: Choices = MappingProxyType({})

    @property
    def whole_path(self) -> str:
        path = dict(self.spared).get(self.path.rstrip("/"), self.path)
        return path.rstrip("/") or "/" if self.trims else path


class _Link(NamedTuple):
    parent: Value
    at: Call
    is_held: bool = False  # the parent names the child, and not the other way round
    has_prefix: bool = True


def _joined(*paths: str | None) -> str:
    return re.sub("/+", "/", "/" + "".join(path or "" for path in paths))


class Mounts:
    def __init__(self, wordings: Wordings, narrowing: Narrowing) -> None:
        self._wordings = wordings
        self._narrowing = narrowing
        self._program = wordings.program
        self._pool = wordings.solution.pool
        declared = wordings.solution.frames.declared
        self.parts = {p.value: p for p in declared.parts if p.value and (p.only is None or p.only.values)}
        self._amendments: dict[Value, list[Part]] = defaultdict(list)
        self._links: dict[Value, list[_Link]] = defaultdict(list)
        self.children: dict[Value, set[Value]] = defaultdict(set)
        self._ways: dict[Value, list[Way]] = {}
        self._below = cache(self._all_below)
        for amendment in declared.amendments:
            for value in amendment.within.values:
                self._amendments[value].append(amendment)
        for value, part in self.parts.items():
            for one in (part, *self._amendments.get(value, ())):
                self._link(value, one, is_own=one is part)

    def _link(self, value: Value, part: Part, *, is_own: bool) -> None:
        parents = part.within.values if is_own else ()
        known = [one for one in parents if isinstance(one, Made) or not isinstance(one, Unknown)]
        for parent in map(self._vertex, known or [one for one in parents if isinstance(one, LibraryObject)][:1]):
            self._links[value].append(_Link(parent, part.at))
            self.children[parent].add(value)
        for held, has_prefix in ((part.holds, True), (part.mounts, False)):
            wanted = [one for one in held.values if isinstance(one, Made) or (class_of(one) and not part.kind)]
            wanted += self._wrapped(part) if held.values and not wanted else ()
            for child in map(self._vertex, wanted):
                self._links[child].append(_Link(value, part.at, True, has_prefix))
                self.children[value].add(child)

    def _wrapped(self, part: Part) -> set[Value]:
        """The routers that are written inside other calls, as `api` is in `mount("/api", logged(api))`."""
        if (unit := self._program.units.get(part.at.path)) is None or part.at.site is None:
            return set()
        known, written = self._wordings.solution.files[unit].known, within(unit.scan, *part.at.site.args, names=True)
        found = {value for term in written for value in known(term).values if value in self.parts}
        return {value for value in found if not self.parts[value].kind} - part.within.values - {part.value}

    def _vertex(self, value: Value) -> Value:
        return self._pool.definition(cls, True) if (cls := class_of(value)) else value

    def _all_below(self, value: Value) -> frozenset[Value]:
        found = list(self.children.get(value, ()))
        seen = set(found)
        for current in found:
            found += self.children.get(current, set()) - seen
            seen.update(self.children.get(current, ()))
        return frozenset(seen)

    def is_mount(self, part: Part) -> bool:
        """Whether what looks like a route only leads on to others, which may be a library's."""
        below = self._below(part.value) if part.value in self.children else ()
        has_routes = any(value in self.parts and self.parts[value].kind for value in below)
        return has_routes or any(isinstance(value, Made) for value in part.holds.values)

    def ways(self, value: Value) -> list[Way]:
        return self._ways_to(value, frozenset())

    def _ways_to(self, value: Value, below: frozenset[Value]) -> list[Way]:
        if value in self._ways:
            return self._ways[value]
        links = [link for link in self._links.get(value, ()) if not self._is_shortcut(link, value)]
        above = [
            (link, way)
            for link in links
            if link.parent not in below and link.parent is not value
            for way in self._above(link, value, below | {value})
        ]
        if len(above) > _MOST_WAYS or (not links and self._may_be_anywhere(value)):
            above = [(None, Way(path=HOLE))]
        ways = [
            self._extended(way, value, link, row)
            for link, way in above or [(None, Way())]
            for row in self._rows(value)
            if link is None or link.is_held or self._narrowing.allows(row.choices, link.parent)
        ]
        if value not in self._below(value):  # in a cycle, the ways depend on where it was entered
            self._ways[value] = ways
        return ways

    def _above(self, link: _Link, child: Value, below: frozenset[Value]) -> Iterator[Way]:
        parents = [link.parent]
        if isinstance(link.parent, Definition):  # the classes below it inherit what it holds
            heirs = (self._pool.definition(d, True) for d in self._program.descendants.get(link.parent.symbol, ()))
            parents = [one for one in (link.parent, *heirs) if one in self._links] or parents
        for way in (way for parent in parents for way in self._ways_to(parent, below)):
            if not link.is_held or self._narrowing.allows(way.choices, child):
                yield way if link.has_prefix else way._replace(path=way.steps[-2].prefix if way.steps[1:] else "")

    def _is_shortcut(self, link: _Link, child: Value) -> bool:
        """A variable that is bound again, to a list that wraps its old value, seems to hold both."""
        siblings = self.children[link.parent] if link.is_held else ()
        return len(self._links[child]) > 1 and any(
            child in self._below(other) and other not in self._below(child) for other in siblings if other is not child
        )

    def _may_be_anywhere(self, value: Value) -> bool:
        """A router that is only known by its declared type, or a class that nothing is seen to mount."""
        return isinstance(value, Definition | LibraryObject) and not isinstance(value, Made)

    def _rows(self, value: Value) -> list[Row]:
        """Its path, method, name and label. What an amendment gives replaces its own."""
        if (part := self.parts.get(value)) is None:
            return [Row((None,) * 4, {})]
        rows = self._of(part)
        amended = [row for one in self._amendments.get(value, ()) for row in self._of(one)]
        for place in range(4):
            if given := {text for row in amended if (text := row.texts[place]) is not None}:
                rows = [Row((*r.texts[:place], t, *r.texts[place + 1 :]), r.choices) for r in rows for t in given]
        return rows

    def _of(self, part: Part) -> list[Row]:
        """A setting that has a default is taken to keep it."""
        rows = self._wordings.rows(part.path, part.method, part.name, part.label)
        known = {_picked(row) for row in rows if not has_holes(row.texts[0] or "")}
        return [row for row in rows if not has_holes(row.texts[0] or "") or _picked(row) not in known]

    def _texts(self, wording: Wording | None) -> list[str]:
        return [text for row in self._wordings.rows(wording) if (text := row.texts[0])] if wording else []

    def _extended(self, way: Way, value: Value, link: _Link | None, row: Row) -> Way:
        own, method, name, label = row.texts
        part, path = self.parts.get(value), _joined(way.path, own)
        spares = self._texts(part.spares) if part else []
        spared = tuple((_joined(path, "/", one).rstrip("/"), _joined(way.path, "/", one)) for one in spares)
        return Way(
            (*way.steps, Step(value, path, link and link.at)),
            path,
            method if method is not None else way.method,
            " ".join(filter(None, (way.name, name))),
            label,
            way.labels + (way.label or ""),
            way.trims or bool(part and self._texts(part.trim)),
            way.spared + spared,
            row.choices,
        )

    def entries(self) -> Iterator[tuple[Part, Way]]:
        for value, part in self.parts.items():
            if part.kind is not EntryKind.NONE:
                yield from ((part, way) for way in self.ways(value))


def _picked(row: Row) -> frozenset[Place]:
    return frozenset(choice.picked for choice in row.choices.values() if choice.among)
