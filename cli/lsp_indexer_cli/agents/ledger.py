"""What `remove` cannot tell from the files themselves.

It deletes whatever it leaves empty. So if set-up finds an empty file, table or folder, or has to reshape a value,
it notes that here. Most set-ups need no ledger, and without one `remove` still takes out all that is ours.
"""

from __future__ import annotations

import hashlib
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsp_indexer.discovery import STATE

from . import disk
from .text import Unfit

_FOLDER = "folder"


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


def _shared(one: str, other: str) -> int:
    """The length of their common start."""
    return next((n for n, (a, b) in enumerate(zip(one, other, strict=False)) if a != b), min(len(one), len(other)))


class Ledger:
    def __init__(self, base: Path) -> None:
        self._base = base
        self.path = base / STATE / "agents.json"
        self._saved: dict[str, Any] = {}
        with suppress(Unfit, ValueError, TypeError, RecursionError):  # a damaged ledger is as good as none
            if content := disk.read(disk.resolve(self.path, base)):
                self._saved = dict(json.loads(content.text))
        self._notes = dict(self._saved)

    def _key(self, path: Path) -> str:
        return Path(os.path.relpath(path, self._base)).as_posix()

    def note(self, path: Path, original: str, undone: str) -> None:
        """Only the part that differs is kept: the rest may hold secrets."""
        start = _shared(original, undone)
        tail = _shared(original[start:][::-1], undone[start:][::-1])
        self._notes[self._key(path)] = [
            _digest(undone),
            start,
            len(undone) - tail,
            original[start : len(original) - tail],
        ]

    def original(self, path: Path, undone: str) -> str | None:
        match self._notes.get(self._key(path)):
            case [digest, int(start), int(end), str(middle)] if digest == _digest(undone):
                return undone[:start] + middle + undone[end:]
        return None

    def note_folder(self, path: Path) -> None:
        self._notes[self._key(path)] = _FOLDER

    def has_folder(self, path: Path) -> bool:
        return self._notes.get(self._key(path)) == _FOLDER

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
