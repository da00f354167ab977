"""A file's audience: the files whose answers can depend on what it declares, since they import it at some remove."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property

Files = int  # a set, with one bit for each file
EVERYONE: Files = -1


class Audiences:
    """`imported` gives the files that one takes declarations from, or None if they may be any.

    What an `ambient` file declares is seen with no import, so an audience that holds one is everyone.
    """

    def __init__(
        self, paths: Sequence[str], imported: Callable[[str], Iterable[str] | None], ambient: Callable[[str], bool]
    ) -> None:
        self._paths, self._imported, self._ambient = paths, imported, ambient
        self._numbers = {path: number for number, path in enumerate(paths)}
        self._known: dict[str, Files] = {}

    def only(self, path: str) -> Files:
        return 1 << self._numbers[path] if path in self._numbers else 0

    def holds(self, files: Files, path: str) -> bool:
        return bool(files >> self._numbers[path] & 1)

    def listed(self, files: Files) -> Iterator[str]:
        return (path for number, path in enumerate(self._paths) if files >> number & 1)

    def of(self, path: str) -> Files:
        """With the file itself."""
        if path not in self._known:
            self._known[path] = EVERYONE if self._ambient(path) else self._reached([path, *self._importers[None]])
        return self._known[path]

    def _reached(self, waiting: list[str]) -> Files:
        found: Files = 0
        while waiting and found != EVERYONE:
            path = waiting.pop()
            if path in self._known:
                found |= self._known[path]
            elif not self.holds(found, path):
                found |= EVERYONE if self._ambient(path) else self.only(path)
                waiting += self._importers[path]
        return found

    @cached_property
    def _importers(self) -> dict[str | None, list[str]]:
        """Under None are those that may import any file."""
        found: dict[str | None, list[str]] = {path: [] for path in (None, *self._paths)}
        for path in self._paths:
            imported = self._imported(path)
            for other in [None] if imported is None else found.keys() & imported:
                found[other].append(path)
        return found
