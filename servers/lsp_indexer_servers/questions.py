"""What is asked of a server about one file, and what comes back."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection
from typing import NamedTuple

from .positions import width


class Document(NamedTuple):
    path: str  # absolute
    language_id: str
    text: Callable[[], str]
    altered: bool  # the text differs from the file on disk, so it must be sent


class Prerequisite(NamedTuple):
    """An imported name. If it resolves to nothing or to its own import, nothing reached through it can resolve."""

    position: int
    import_start: int
    import_end: int


class Spot(NamedTuple):
    """A name whose definition is wanted."""

    start: int
    name: str
    call: bool
    prerequisite: Prerequisite | None = None

    @property
    def end(self) -> int:
        return self.start + width(self.name)


class Span(NamedTuple):
    start: int
    end: int


class Location(NamedTuple):
    path: str
    position: int


class Question(NamedTuple):
    document: Document
    spots: list[Spot]
    canary: int | None  # a definition's own name: a healthy server always answers there
    parts: list[Span] | None  # where every call that the server knows of is wanted; None to ask only `definition`
    are_all: Callable[[Collection[Location]], bool]  # whether these callees of one name can be all its definitions


class ReportedCall(NamedTuple):
    """One range of a server's call hierarchy."""

    span: Span
    callee: Location
    name: str


class Reply(NamedTuple):
    """`found` maps each spot's start to the request that answered it and the places that it named."""

    found: dict[int, tuple[str, list[Location]]]
    blind: bool = False  # the server is healthy, yet knows nothing of this file
    failure: str = ""
    reported: list[ReportedCall] | None = None  # None if the server is not asked for its hierarchy


class Entry(NamedTuple):
    """One symbol of a file's outline."""

    name: str  # as the server writes it, such as `Box<T>::area` or `area(int)`
    kind: int
    container: str
    start: int
    end: int
    name_at: int
    identity: str = ""  # shared by a declaration and its definition, if the server says so
    declaration: bool = False

    @property
    def spelling(self) -> str:
        return spelling_of(self.name)

    @property
    def qualname(self) -> str:
        return ".".join([*_names(self.container), *_names(self.name)])


def spelling_of(written: str) -> str:
    return "".join(_names(written.partition(" : ")[0])[-1:])  # jdtls adds the type of the result


def _names(written: str) -> list[str]:
    """Without parameters and type arguments."""
    head, operator, symbol = written.partition("operator") if re.search(r"\boperator\b", written) else (written, "", "")
    head = re.sub(r"^\(\*?(\w+)\)", r"\1", head)
    while (plainer := re.sub(r"(?<=\w) ?<[^<>]*>|\([^()]*\)", "", head)) != head:
        head = plainer
    names = [*re.split(r"::|[.:]", head), "".join((operator + symbol).split())]
    return [name.strip() for name in names if name.strip()]


class Call(NamedTuple):
    caller: int  # the name of the function that the server says it is in
    start: int
    end: int
    callee: Location
    name: str


class Outline(NamedTuple):
    entries: list[Entry]
    calls: list[Call]
    overriders: list[tuple[int, Location]]  # a method's name here, and one that overrides it
    failure: str = ""
    hierarchy: bool = True  # the server has call hierarchy
