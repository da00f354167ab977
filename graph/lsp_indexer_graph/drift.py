"""How the files on disk differ from the ones that were indexed."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Drift(NamedTuple):
    modified: list[str]
    added: list[str]
    removed: list[str]
    names_in: Callable[[str], frozenset[str] | None]  # the names in a file as it is now; None if it could be any

    @property
    def paths(self) -> list[str]:
        return [*self.modified, *self.added, *self.removed]


def stale_count(drift: Drift | None) -> int | None:
    return None if drift is None else len(drift.paths)
