"""The files that a sparse checkout leaves out."""

from __future__ import annotations

import os
import posixpath
from collections import Counter, defaultdict
from functools import cache
from itertools import accumulate, filterfalse
from pathlib import Path


class Absent:
    def __init__(self, root: Path, unexpected: set[str]) -> None:
        """git does not expect to find the `unexpected` files, though some may be there."""
        self._has_folder = cache(lambda folder: os.path.isdir(root / folder))
        self.paths = {path for path in unexpected if self._top(path) or not os.path.lexists(root / path)}
        self._tops = set(filter(None, map(self._top, self.paths)))
        # By language group, how many sources lie under each topmost folder that is missing.
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)

    def __contains__(self, path: str) -> bool:
        """Whether it is left out, or would be."""
        return path in self.paths or (bool(self._tops) and self._top(path) in self._tops)

    def _top(self, path: str) -> str:
        return next(filterfalse(self._has_folder, accumulate(path.split("/")[:-1], posixpath.join)), "")

    def count(self, path: str, group: str) -> None:
        self.counts[group][self._top(path) or path] += 1
