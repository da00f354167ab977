"""What leads are made of."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Iterable
from enum import StrEnum


class Why(StrEnum):
    """What leads from a symbol towards a test, in the words of the report."""

    CALLS = "calls"
    IMPORTS = "imports: the code runs, or is stored, when a module loads"
    DISPATCH = "dispatch"
    FIXTURES = "fixtures"
    VALUES = "uses as a value"
    INHERITANCE = "inheritance"
    IMPLICIT = "implicit calls"
    PROGRAMS = "programs that tests start"
    RUNNER_FILE = "a file that a test runner may load for every test"
    UNRESOLVED = "unresolved sites with the same name"
    LOOKUPS = "computed lookups"
    FRAMEWORKS = "what a framework runs by itself"
    BROWSERS = "tests that drive a browser"
    REDIRECTS = "tests that follow a redirect"
    SIZE = "more code than is worth following"
    UNREAD = "files that were not precisely read"


class Hub:
    """Leads that many symbols share. Going through it keeps their number linear."""

    def __init__(self, leads: Callable[[], Iterable[Lead]]) -> None:
        self.leads = leads


Place = str | Hub  # a node's id, or a hub
Lead = tuple[Place, Why]  # what is reached, and by what
EVERYTHING = Hub(tuple)  # stands for the whole suite


class Hubs:
    """There is one for each key."""

    def __init__(self) -> None:
        self._hubs: dict[Hashable, Hub] = {}

    def of(self, key: Hashable, leads: Callable[[], Iterable[Lead]]) -> Hub:
        if key not in self._hubs:
            self._hubs[key] = Hub(leads)
        return self._hubs[key]

    def to_all(self, key: Hashable, places: Callable[[], Iterable[Place]]) -> Hub:
        return self.of(key, lambda: ((place, Why.CALLS) for place in places()))
