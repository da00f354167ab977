"""The two sides of a change, and what can be had of them beyond their graphs."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from enum import Enum, auto
from typing import NamedTuple, Protocol

from ..tracing.record import RecordFile
from ..view import View
from .policy import Excuse

Source = Callable[[str], str | None]  # the text of a file, if it is to be had


class Sameness(Enum):
    """What an edited symbol's two texts differ in."""

    LAYOUT = auto()  # and comments
    HINTS = auto()  # and types that the language ignores at run time
    NAMES = auto()  # and more names imported from modules that it had imported


class Error(NamedTuple):
    """One of a server's diagnostics."""

    line: int
    last_line: int
    code: str
    message: str
    is_of_call: bool = False  # the arguments do not bind, whatever their types


class Checker(Protocol):
    failures: list[str]

    def errors(self, side: View, source: Source, paths: Mapping[str, str]) -> dict[str, list[Error]]:
        """`paths` maps each file's path in the head to its path in `side`. A file that was not checked is left out."""
        ...


class Sides(NamedTuple):
    base: View
    head: View
    label: str
    stale: int | None = None  # how far the project's index is behind the files
    problems: tuple[str, ...] = ()  # why a side is not what it should be
    other_files: tuple[str, ...] = ()  # changed files that are not source, and that tests may read
    source: Source = lambda _: None
    base_source: Source = lambda _: None
    sameness: Callable[[str], Mapping[str, Sameness]] = lambda _: {}  # by the ids in one file that both sides have
    checker: Checker | None = None
    excuses: Sequence[Excuse] = ()
    record: RecordFile | None = None
