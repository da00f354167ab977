"""What is asked of a server about one file, and what comes back."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Document(NamedTuple):
    path: str  # absolute
    language_id: str
    text: Callable[[], str]
    altered: bool  # the text differs from the file on disk, so it must be sent


class Gate(NamedTuple):
    """An imported name. If it resolves to nothing or to its own import, nothing reached through it can resolve."""

    position: int
    import_start: int
    import_end: int


class Spot(NamedTuple):
    """A name whose definition is wanted."""

    start: int
    end: int
    call: bool
    gate: Gate | None = None


class Question(NamedTuple):
    document: Document
    spots: list[Spot]
    canary: int | None  # a definition's own name: a healthy server always answers there


class Location(NamedTuple):
    path: str
    position: int


class Reply(NamedTuple):
    """`found` maps each spot's start to the request that answered it and the places that it named."""

    found: dict[int, tuple[str, list[Location]]]
    blind: bool = False  # the server is healthy, yet knows nothing of this file
    failure: str = ""
