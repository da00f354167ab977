"""Edits to files, gathered in memory, and then shown or made."""

from __future__ import annotations

import difflib
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from lsp_indexer.api.reports import AgentAction, AgentFile

from . import block, disk
from .disk import Content
from .install_record import InstallRecord
from .text import Unfit, lines


@dataclass(frozen=True)
class Part:
    """One thing that set-up puts in one file."""

    path: Path
    add: Callable[[str], str]
    remove: Callable[[str], str]
    is_global: bool = False


@dataclass
class _File:
    before: Content | None
    after: Content | None
    record: InstallRecord

    @property
    def text(self) -> str:
        return self.after.text if self.after else ""

    def set(self, text: str | None) -> None:
        self.after = None if text is None else (self.before or Content(""))._replace(text=text)


class PendingEdits:
    def __init__(self, root: Path) -> None:
        self.root = root
        self._files: dict[Path, _File] = {}  # by real path, so that two names for one file share their edits
        self._records: dict[Path, InstallRecord] = {}
        self._skipped: dict[Path, AgentFile] = {}

    def _open(self, part: Part) -> tuple[Path, _File]:
        path = disk.resolve(part.path, None if part.is_global else self.root)
        if path not in self._files:
            content, base = disk.read(path), path.parent if part.is_global else self.root
            self._files[path] = _File(content, content, self._records.setdefault(base, InstallRecord(base)))
        return path, self._files[path]

    def exists(self, path: Path) -> bool:
        """Once the edits so far are made."""
        file = self._files.get(disk.resolve(path, None))
        return file.after is not None if file else os.path.isfile(path)

    def peek(self, path: Path, is_global: bool = False) -> str:
        """Its text on disk; "" if it has none that could be edited."""
        with suppress(Unfit):
            if content := disk.read(disk.resolve(path, None if is_global else self.root)):
                return content.text
        return ""

    def holds(self, part: Part) -> bool:
        text = self.peek(part.path, part.is_global)
        with suppress(Unfit):
            return part.remove(text) != text
        return False

    def add(self, part: Part) -> bool:
        """Whether its file could take it."""
        with self._or_fail(part.path):
            path, file = self._open(part)
            old, new = file.text, part.add(file.text)
            if part.add(new) != new:
                raise Unfit("An addition to it would not be found again. Close any quote or code fence that is open.")
            if file.after is not None and block.MARK not in old and part.remove(old) == old:
                file.record.forget(path)
                if (undone := part.remove(new)) != old or not old:
                    file.record.note(path, old, undone)
            file.set(new)
        return part.path not in self._skipped

    def remove(self, part: Part) -> None:
        with self._or_fail(part.path):
            path, file = self._open(part)
            if (undone := part.remove(file.text)) != file.text:
                original = file.record.original(path, undone)
                file.set((undone or None) if original is None else original)
                if block.MARK not in undone:
                    file.record.forget(path)

    def put(self, path: Path, text: str) -> None:
        """A file that is ours alone."""
        with self._or_fail(path):
            self._open(Part(path, str, str))[1].set(text)

    def skip(self, path: Path, message: str, snippet: str | None = None) -> None:
        self._skipped[path] = self._report(path, AgentAction.SKIPPED, message, snippet)

    @contextmanager
    def _or_fail(self, path: Path) -> Iterator[None]:
        try:
            yield
        except Unfit as error:
            self._skipped[path] = self._report(path, AgentAction.FAILED, str(error))

    def _report(
        self, path: Path, action: AgentAction, message: str | None = None, snippet: str | None = None
    ) -> AgentFile:
        return AgentFile(path=self.shown(path), action=action, message=message, snippet=snippet, diff=None)

    def shown(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix() if path.is_relative_to(self.root) else str(path)

    def finish(self, dry_run: bool) -> list[AgentFile]:
        if not dry_run:
            self._write()
        skipped = {disk.resolve(path, None) for path in self._skipped}
        reports: list[AgentFile] = []
        for path, file in self._files.items():
            if file.before == file.after:
                reports += [self._report(path, AgentAction.UNCHANGED)] * (
                    file.before is not None and path not in skipped
                )
                continue
            action = (
                AgentAction.CREATED
                if file.before is None
                else AgentAction.DELETED
                if file.after is None
                else AgentAction.UPDATED
            )
            reports.append(self._report(path, action))
            reports[-1]["diff"] = _diff(self.shown(path), file) if dry_run else None
        return [*reports, *self._skipped.values()]

    def _folders(self, path: Path) -> Iterator[Path]:
        """Those around it that set-up could have made."""
        for folder in path.parents:
            if folder in (self.root, Path.home().resolve()):
                return
            yield folder

    def _write(self) -> None:
        changed = {path: file for path, file in self._files.items() if file.before != file.after}
        for path, file in changed.items():
            nearest = next(filter(os.path.isdir, self._folders(path)), None)
            with suppress(OSError):  # one that cannot be listed will fail below
                if nearest and not os.listdir(nearest):
                    file.record.note_folder(nearest)
        for path, file in changed.items():
            wanted, file.after = file.after, file.before
            with self._or_fail(path):
                disk.write(path, wanted)
                file.after = wanted
        around = {folder: f.record for path, f in changed.items() if f.after is None for folder in self._folders(path)}
        kept = {folder for folder, record in around.items() if record.has_folder(folder)}
        for folder in kept:
            around[folder].forget(folder)
        for record in self._records.values():
            with self._or_fail(record.path):
                record.save()
        for folder in sorted(around.keys() - kept, reverse=True):
            with suppress(OSError):  # something else is in it
                folder.rmdir()


def _diff(name: str, file: _File) -> str:
    sides = (file.before, file.after)
    # The first line has its byte order mark, or the diff would not apply.
    before, after = ([line[0] for line in lines(side.encode().decode())] if side else [] for side in sides)
    old, new = (name if side else "/dev/null" for side in sides)
    rows = difflib.unified_diff(before, after, old, new)
    return "".join(row if row.endswith("\n") else f"{row}\n\\ No newline at end of file\n" for row in rows)
