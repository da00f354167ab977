"""Scan the files that changed, and take the rest from the last run."""

from __future__ import annotations

import io
import marshal
import os
import pickle
import zlib
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsp_indexer_graph import files
from lsp_indexer_graph.causes import Cause

from ..harvest.versions import engine_version
from ..progress import Progress
from ..project.discovery import Tree
from ..scan import facts, terms
from ..scan.facts import Scan
from ..scan.reader import allow_deep_recursion
from . import scan_workers

_BYTES_PER_WORKER = 400_000  # less is scanned before a process would have started
_MAX_WORKERS = 8
Stored = dict[str, tuple[str, bytes]]  # path -> the file's hash, and its scan, pickled


_RECORDS = {
    (cls.__module__, cls.__name__): cls
    for cls in (*vars(facts).values(), *vars(terms).values(), Cause)
    if isinstance(cls, type) and cls.__module__.startswith("lsp_indexer")
}


class _OnlyFacts(pickle.Unpickler):
    """The cache lies in the repository, so it may name no class but our own plain records."""

    def find_class(self, module: str, name: str) -> Any:
        if (module, name) in _RECORDS:
            return _RECORDS[module, name]
        raise pickle.UnpicklingError(f"{module}.{name}")


class Scanner:
    def __init__(self, store: Path) -> None:
        allow_deep_recursion()
        self._store = store
        self._scans: dict[str, Scan] = {}
        self._stored: Stored | None = None
        self._unsaved = False

    def hash_of(self, path: str, default: str) -> str:
        """Of the text that was really scanned."""
        return self._scans[path].sha256 if path in self._scans else default

    def scan(self, tree: Tree, hashes: dict[str, str], progress: Progress, *, full: bool) -> dict[str, Scan]:
        if full:
            self._scans, self._stored = {}, {}
        elif self._stored is None:
            self._stored = self.read()
        scans = {path: scan for path in tree.sources if (scan := self._known(path, hashes[path]))}
        orders = [(tree.absolute(p), p, language, hashes[p]) for p, language in tree.sources.items() if p not in scans]
        total = Counter(order[2] for order in orders)
        done: Counter[str] = Counter()
        for scan in self._fresh(orders, sum(tree.status[order[1]].st_size for order in orders)):
            scans[scan.path] = scan
            done[scan.language] += 1
            progress.step(scan.language, "scan", done[scan.language], total[scan.language])
        self._unsaved |= bool(orders)
        self._scans = {path: scans[path] for path in tree.sources}
        return self._scans

    def _fresh(self, orders: list[scan_workers.Order], size: int) -> Iterator[Scan]:
        assert self._stored is not None
        left = {order[1]: order for order in orders}
        workers = min(os.cpu_count() or 1, _MAX_WORKERS, size // _BYTES_PER_WORKER)
        for data in scan_workers.in_parallel(orders, workers) if workers > 1 else ():
            scan = _OnlyFacts(io.BytesIO(data)).load()
            self._stored[scan.path] = scan.sha256, data
            del left[scan.path]
            yield scan
        yield from (scan_workers.scan(*order) for order in left.values())

    def _known(self, path: str, sha256: str) -> Scan | None:
        if (scan := self._scans.get(path)) is not None and scan.sha256 == sha256:
            return scan
        stored = (self._stored or {}).get(path)
        if stored is not None and stored[0] == sha256:
            with suppress(pickle.UnpicklingError, EOFError, TypeError, AttributeError):
                return _OnlyFacts(io.BytesIO(stored[1])).load()
        return None

    def save(self, *, keep: bool) -> None:
        if self._unsaved:
            old = self._stored or {}
            self._stored = {
                path: old[path] if old.get(path, ("",))[0] == scan.sha256 else (scan.sha256, pickle.dumps(scan, 5))
                for path, scan in self._scans.items()
                if scan.sha256
            }
            self.write(self._stored)
            self._unsaved = False
        if not keep:
            self._stored = {}

    def read(self) -> Stored:
        with suppress(OSError, ValueError, EOFError, TypeError):
            data = memoryview(self._store.read_bytes())
            if data[:24] == _seal(data[24:]):
                return dict(marshal.loads(data[24:]))
        return {}

    def write(self, stored: Stored) -> None:
        data = marshal.dumps(stored)
        with suppress(OSError), files.replacing(self._store) as temporary, temporary.open("wb") as out:
            out.writelines((_seal(data), data))


def _seal(data: bytes | memoryview) -> bytes:
    return f"{engine_version()}{zlib.crc32(data):012x}".encode()
