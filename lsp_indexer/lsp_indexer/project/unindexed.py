"""The code and settings that a server reads though they are not indexed: ignored, excluded, or outside the root.

A place is a path from the root. It stands for the folder of that name, and for the files of that name with any ending.
"""

from __future__ import annotations

import hashlib
import os
import posixpath
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import cache, cached_property
from itertools import islice

from lsp_indexer_graph.drift import Drift, unindexed_in
from lsp_indexer_graph.model import language_group
from lsp_indexer_graph.view import View

from . import file_types
from .discovery import NEVER_SOURCE, Tree, printable
from .environments import is_environment
from .freshness import Hashes, drift

Digests = dict[str, str]  # by place; "" where there is nothing
_MOST_FILES = 20_000  # that are looked at in one place
_UNIMPORTED = {"go": ".go", "typescript": ".d.ts"}  # these count by lying beside a source


class Unindexed:
    def __init__(self, tree: Tree, hashes: Hashes) -> None:
        self._tree, self._hashes = tree, hashes
        self._listing = cache(self._listed)

    def places(self, sought: Iterable[str]) -> set[str]:
        """For the paths that imports and settings name. What is not indexed counts from its topmost folder."""

        def place(path: str) -> str:
            if path.startswith("../") or path.endswith(".json") or "node_modules/" in path:
                return path
            parts = path.split("/")
            starts = ("/".join(parts[:end]) for end in range(1, len(parts) + 1))
            return next((start for start in starts if start not in self._folders), "")

        return {printable(one) for one in map(place, set(sought)) if one not in ("", ".", "..")}

    def digests(self, group: str, places: Iterable[str]) -> Digests:
        found = {place: self._digest(group, place) for place in places}
        for folder in self._homes[group] if (ending := _UNIMPORTED.get(group)) else ():
            beside = (posixpath.join(folder, name) for names in self._listing(folder).values() for name in names)
            loose = (path for path in beside if path.endswith(str(ending)) and path not in self._tree.sources)
            found |= {printable(path): self._digest(group, path) for path in loose}
        return dict(sorted(found.items()))

    def changed(self, stored: Mapping[str, Digests]) -> dict[str, list[str]]:
        """By language, the places that are not as they were."""
        now = {group: self.digests(group, places) for group, places in stored.items()}
        found = {g: [place for place, digest in now[g].items() if digest != stored[g].get(place, "")] for g in now}
        return {group: places for group, places in found.items() if places}

    @cached_property
    def _homes(self) -> dict[str, set[str]]:
        found: dict[str, set[str]] = defaultdict(set)
        for path, language in self._tree.sources.items():
            found[language_group(language)].add(path.rpartition("/")[0])
        return found

    @cached_property
    def _folders(self) -> set[str]:
        homes = (home.split("/") for homes in self._homes.values() for home in homes)
        return {"/".join(parts[:end]) for parts in homes for end in range(len(parts) + 1)}

    def _listed(self, folder: str) -> dict[str, list[str]]:
        """Its names, by what comes before their first dot."""
        found: dict[str, list[str]] = {}
        with suppress(OSError, ValueError):
            for name in sorted(os.listdir(self._tree.absolute(folder))):
                found.setdefault(name.partition(".")[0], []).append(name)
        return found

    def _digest(self, group: str, place: str) -> str:
        folder, _, name = place.rpartition("/")
        names = [
            one for one in self._listing(folder).get(name.partition(".")[0], ()) if f"{one}.".startswith(f"{name}.")
        ]
        paths = (path for one in names for path in self._below(posixpath.join(folder, one)))
        lines = []
        for path in islice(paths, _MOST_FILES):
            language = language_group(file_types.language_of(path, file_types.GRAMMARS) or "")
            is_config = path == place and path.endswith(".json")
            if (is_config or group in (language, file_types.manifest_of(path))) and path not in self._tree.status:
                with suppress(OSError):
                    if stat.S_ISREG((status := os.stat(self._tree.absolute(path))).st_mode):
                        lines.append(f"{path} {self._hashes.of_other(self._tree, path, status)}")
        return hashlib.sha256(os.fsencode("\n".join(lines))).hexdigest()[:16] if lines else ""

    def _below(self, path: str) -> Iterator[str]:
        yield path
        for current, inner, names in os.walk(start := self._tree.absolute(path)):
            inner[:] = [] if is_environment(current) else sorted(set(inner) - NEVER_SOURCE)
            yield from (f"{path}{current[len(start) :]}/{name}".replace(os.sep, "/") for name in sorted(names))


def changed_places(tree: Tree, hashes: Hashes, meta: Mapping[str, str]) -> list[str]:
    return sorted({place for found in Unindexed(tree, hashes).changed(unindexed_in(meta)).values() for place in found})


def drift_of(tree: Tree, hashes: Hashes, view: View) -> Drift:
    return drift(tree, hashes.of(tree), view.inputs(), changed_places(tree, hashes, view.meta))
