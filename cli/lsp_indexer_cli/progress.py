"""Progress on stderr: a bar for each language on a terminal, and plain lines elsewhere."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from lsp_indexer import Progress

from . import output

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_LINES = 10


class Lines(Progress):
    def __init__(self) -> None:
        self._last: dict[tuple[str, str], float] = {}

    def step(self, language: str, stage: str, done: int, total: int) -> None:
        now = time.monotonic()
        if done in (0, total) or now - self._last.setdefault((language, stage), now) > _SECONDS_BETWEEN_LINES:
            self._last[language, stage] = now
            self.notice(f"{language}: {stage} {done:,}/{total:,} files")

    def notice(self, message: str) -> None:
        output.write([message], sys.stderr)


class Notices(Lines):
    def step(self, language: str, stage: str, done: int, total: int) -> None:
        pass


class _Bars(Progress):
    def __init__(self, bars: rich.progress.Progress) -> None:
        self._bars = bars
        self._tasks: dict[str, rich.progress.TaskID] = {}

    def step(self, language: str, stage: str, done: int, total: int) -> None:
        if language not in self._tasks:
            self._tasks[language] = self._bars.add_task(language, stage=stage)
        if done == 0:
            self._bars.reset(self._tasks[language], stage=stage)
        self._bars.update(self._tasks[language], completed=done, total=total, stage=stage)

    def notice(self, message: str) -> None:
        self._bars.console.print(output.safe(message), markup=False, highlight=False)


@contextmanager
def reporting(quiet: bool = False) -> Iterator[Progress]:
    if quiet or not sys.stderr.isatty() or os.environ.get("CI"):
        yield Notices() if quiet else Lines()
        return
    from rich import progress as bars
    from rich.console import Console

    label = bars.TextColumn("{task.description:<11}{task.fields[stage]:<11}", markup=False)
    columns = label, bars.BarColumn(), bars.MofNCompleteColumn(), bars.TimeElapsedColumn()
    with bars.Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as shown:
        yield _Bars(shown)
