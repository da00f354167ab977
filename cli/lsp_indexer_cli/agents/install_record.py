"""What set-up records about its work: the little that `remove` cannot tell from the files themselves.

`remove` deletes whatever it leaves empty. So if set-up finds an empty file, table or folder, or has to reshape a
value, it notes that here. Most set-ups need no record, and without one `remove` still takes out all that is ours.
"""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from lsp_indexer.project.discovery import STATE

from . import disk
from .text import Unfit


class _Found(StrEnum):
    EMPTY_FOLDER = "folder"


class _Splice(NamedTuple):
    """Turns the text that `remove` leaves into the original. It is stored as a list, in this order."""

    digest: str  # of the text that it applies to
    start: int
    end: int
    middle: str


def _note(stored: object) -> _Splice | _Found | None:
    match stored:
        case [str(digest), int(start), int(end), str(middle)]:
            return _Splice(digest, start, end, middle)
        case _Found.EMPTY_FOLDER:
            return _Found.EMPTY_FOLDER
    return None


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _shared(one: str, other: str) -> int:
    """The length of their common start."""
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


class InstallRecord:
    def __init__(self, base: Path) -> None:
        self._base = base
        self.path = base / STATE / "agents.json"
        self._saved: dict[str, _Splice | _Found] = {}
        with suppress(Unfit, ValueError, TypeError, RecursionError):  # a damaged record is as good as none
            if content := disk.read(disk.resolve(self.path, base)):
                stored = dict(json.loads(content.text))
                self._saved = {key: note for key, value in stored.items() if (note := _note(value))}
        self._notes = dict(self._saved)

    def _key(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._base)).as_posix()

    def note(self, path: Path, original: str, undone: str) -> None:
        """Only the part that differs is kept: the rest may hold secrets."""
        start = _shared(original, undone)
        tail = _shared(original[start:][::-1], undone[start:][::-1])
        middle = original[start : len(original) - tail]
        self._notes[self._key(path)] = _Splice(_digest(undone), start, len(undone) - tail, middle)

    def original(self, path: Path, undone: str) -> str | None:
        match self._notes.get(self._key(path)):
            case _Splice(digest, start, end, middle) if digest == _digest(undone):
                return undone[:start] + middle + undone[end:]
        return None

    def note_folder(self, path: Path) -> None:
        self._notes[self._key(path)] = _Found.EMPTY_FOLDER

    def has_folder(self, path: Path) -> bool:
        return self._notes.get(self._key(path)) is _Found.EMPTY_FOLDER

    def forget(self, path: Path) -> None:
        self._notes.pop(self._key(path), None)

    def save(self) -> None:
        if self._notes == self._saved:
            return
        path = disk.resolve(self.path, self._base)
        ignore = disk.resolve(self.path.with_name(".gitignore"), self._base)
        disk.write(path, disk.Content(json.dumps(self._notes)) if self._notes else None)
        if self._notes and not ignore.exists():
            disk.write(ignore, disk.Content("*\n"))
        elif os.listdir(path.parent) == [ignore.name]:
            disk.write(ignore, None)
            with suppress(OSError):
                path.parent.rmdir()
