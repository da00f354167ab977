"""How the files on disk differ from the ones that were indexed."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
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


def unindexed_in(meta: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """For each language, a digest of each place that is read and not indexed."""
    return json.loads(meta.get("unindexed") or "{}")
