"""A GraphML file and the query cache that is derived from it."""

from __future__ import annotations

import os
import sqlite3
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from . import files, glance
from .model import Graph
from .view import View

if TYPE_CHECKING:
    from .graphml_writer import Span, Unchanged

CACHE_VERSION = 8  # also raise it when the writer's text for a record changes, since that text is copied
_WORTH_PATCHING = 0.75  # the share of the files that must be unchanged


def _stamp(status: os.stat_result) -> str:
    return f"{CACHE_VERSION}:{glance.identity(status)}"


class Storage:
    """Both files are replaced whole, so readers need no lock. The caller keeps writers apart."""

    def __init__(self, path: Path, cache: Path) -> None:
        self.path = path
        self.cache = cache
        self._held: tuple[str, Graph] | None = None

    def load(self) -> Graph:
        return self._load(cached=True)[1]

    def meta(self) -> dict[str, str]:
        with suppress(sqlite3.Error), closing(self.view()) as view:
            return view.meta
        return self.load().meta

    def _load(self, *, cached: bool) -> tuple[str, Graph]:
        from . import graphml_reader

        with self.path.open("rb") as stream:
            stamp = _stamp(os.fstat(stream.fileno()))
            if self._held is not None and self._held[0] == stamp:
                return self._held
            if cached and (db := self._current_cache(stamp)):
                with suppress(sqlite3.Error, KeyError, ValueError), closing(db):
                    if db.execute("PRAGMA quick_check").fetchone() == ("ok",):
                        self._held = stamp, View(db).graph()
                        return self._held
            self._held = stamp, graphml_reader.read(stream, str(self.path))
        return self._held

    def save(self, graph: Graph) -> None:
        """What has not changed since the graph was loaded or saved is copied, in the document and in the cache."""
        from . import graphml_writer

        earlier = self._held[1].files if self._held else {}
        same = {path for path, record in graph.files.items() if earlier.get(path) == record}
        with files.scratch(self.cache) as cache:
            with files.replacing(self.path) as temporary:
                with temporary.open("wb") as out, self._unchanged(same) as unchanged:
                    spans = graphml_writer.write(graph, out, unchanged)
                    out.flush()
                    os.fsync(out.fileno())
                stamp = _stamp(temporary.stat())
                try:  # built first, so that readers seldom find the two apart
                    self._build(cache, graph, stamp, same, spans)
                except (OSError, sqlite3.Error):
                    cache.unlink(missing_ok=True)
            with suppress(OSError):
                files.replace(cache, self.cache)
        self._held = stamp, graph

    @contextmanager
    def _unchanged(self, paths: set[str]) -> Iterator[Unchanged | None]:
        from .graphml_writer import Span, Unchanged

        with ExitStack() as stack:
            found = None
            with suppress(OSError, sqlite3.Error):
                stream = stack.enter_context(self.path.open("rb"))
                stamp = _stamp(os.fstat(stream.fileno()))
                if self._held and self._held[0] == stamp and (db := self._current_cache(stamp)):
                    rows = stack.enter_context(closing(db)).execute("SELECT * FROM spans")
                    found = Unchanged(stream, {row[0]: Span(*row[1:]) for row in rows if row[0] in paths})
            yield found

    def _build(self, target: Path, graph: Graph, stamp: str, same: set[str], spans: Mapping[str, Span]) -> None:
        import shutil

        from . import cache_builder

        if self._held is not None and len(same) > len(graph.files) * _WORTH_PATCHING:
            with suppress(OSError, sqlite3.Error):
                shutil.copyfile(self.cache, target)
                with closing(sqlite3.connect(target)) as db:
                    if _stamp_in(db) == self._held[0]:
                        return cache_builder.patch(db, self._held[1], graph, same, stamp, spans)
            target.unlink(missing_ok=True)
        with closing(sqlite3.connect(target)) as db:
            cache_builder.fill(db, graph, stamp, spans)

    def view(self, *, rebuild: bool = False) -> View:
        """Open the cache, first rebuilding it if it is missing, damaged or of another graph."""
        for pause in () if rebuild else (0, 0.05):
            time.sleep(pause)
            if db := self._current_cache(_stamp(self.path.stat())):
                return View(db)
        stamp, graph = self._load(cached=False)
        with suppress(OSError, sqlite3.Error):
            self.cache.parent.mkdir(parents=True, exist_ok=True)
            with files.replacing(self.cache) as temporary:
                self._build(temporary, graph, stamp, set(), {})
            if db := self._current_cache(stamp):
                return View(db)
        from . import cache_builder

        db = sqlite3.connect(":memory:")  # the disk is full or read-only
        cache_builder.fill(db, graph, stamp, {})
        return View(db)

    def beside(
        self, view: View, name: str, fill: Callable[[sqlite3.Connection, View], None], *, rebuild: bool
    ) -> sqlite3.Connection:
        """A further cache of the graph that `view` shows, which `fill` makes on first need."""
        path, stamp = self.cache.with_suffix(f".{name}.sqlite"), _stamp_in(view.db)
        if not rebuild and (db := self._current_cache(stamp, path)):
            return db
        db = sqlite3.connect(":memory:")
        db.execute("CREATE TABLE meta AS SELECT 'stamp' AS key, ? AS value", (stamp,))
        fill(db, view)
        with suppress(OSError):
            files.write_bytes(path, db.serialize())
        return db

    def _current_cache(self, stamp: str, path: Path | None = None) -> sqlite3.Connection | None:
        with suppress(sqlite3.Error), ExitStack() as cleanup:
            db = sqlite3.connect(f"{(path or self.cache).absolute().as_uri()}?mode=ro&immutable=1", uri=True)
            cleanup.callback(db.close)
            if _stamp_in(db) == stamp:
                cleanup.pop_all()
                return db
        return None


def _stamp_in(db: sqlite3.Connection) -> str:
    row = db.execute("SELECT value FROM meta WHERE key = 'stamp'").fetchone()
    return row[0] if row else ""
