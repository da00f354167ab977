"""Scan the files that changed, and take the rest from the last run."""

from __future__ import annotations

import io
import marshal
import os
import pickle
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import language_group

from ..harvest.versions import engine_version
from ..progress import Progress
from ..scan import facts, terms
from ..scan.facts import Scan
from ..scan.reader import allow_deep_recursion
from . import scan_workers
from .scan_workers import Order
from .sealed import Sealed
from .survey import Survey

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
        self._store = Sealed(store, engine_version())
        self._scans: dict[str, Scan] = {}
        self._stored: Stored | None = None
        self._unsaved = False

    def hash_of(self, path: str, default: str) -> str:
        """Of the text that was really scanned."""
        return self._scans[path].sha256 if path in self._scans else default

    def scan(self, survey: Survey, progress: Progress, *, full: bool) -> dict[str, Scan]:
        tree = survey.tree
        if full:
            self._scans, self._stored = {}, {}
        elif self._stored is None:
            self._stored = self.read()
        wanted = [
            Order(
                tree.absolute(p), p, language, survey.hashes[p], survey.projects[language_group(language)].collected(p)
            )
            for p, language in tree.sources.items()
        ]
        scans = {order.path: scan for order in wanted if (scan := self._known(order))}
        orders = [order for order in wanted if order.path not in scans]
        total = Counter(order.language for order in orders)
        done: Counter[str] = Counter()
        for order in orders:
            (self._stored or {}).pop(order.path, None)
        for scan in self._fresh(orders, sum(tree.status[order.path].st_size for order in orders)):
            scans[scan.path] = scan
            done[scan.language] += 1
            progress.step(scan.language, "scan", done[scan.language], total[scan.language])
        self._unsaved |= bool(orders)
        self._scans = {path: scans[path] for path in tree.sources}
        return self._scans

    def _fresh(self, orders: list[Order], size: int) -> Iterator[Scan]:
        assert self._stored is not None
        left = {order.path: order for order in orders}
        workers = min(os.cpu_count() or 1, _MAX_WORKERS, size // _BYTES_PER_WORKER)
        for data in scan_workers.in_parallel(orders, workers) if workers > 1 else ():
            scan = _OnlyFacts(io.BytesIO(data)).load()
            self._stored[scan.path] = scan.sha256, data
            del left[scan.path]
            yield scan
        yield from (scan_workers.scan(order) for order in left.values())

    def _known(self, order: Order) -> Scan | None:
        scan, stored = self._scans.get(order.path), (self._stored or {}).get(order.path)
        if scan is None or scan.sha256 != order.sha256:
            scan = None
            with suppress(pickle.UnpicklingError, EOFError, TypeError, AttributeError):
                scan = _OnlyFacts(io.BytesIO(stored[1])).load() if stored and stored[0] == order.sha256 else None
        return scan if scan and (scan.skipped or scan.collected == order.collected) else None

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
        with suppress(ValueError, EOFError, TypeError):
            return dict(marshal.loads(self._store.read() or b""))
        return {}

    def write(self, stored: Stored) -> None:
        self._store.write(marshal.dumps(stored))
