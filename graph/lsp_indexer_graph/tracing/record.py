"""The file in which recorded runs are kept. docs/trace.md describes it."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import NamedTuple

from .. import files
from ..errors import IndexerError
from ..model import FUNCTIONS, Confidence, Edge, EdgeKind, Via
from ..view import Node, View

FORMAT = 1
_TABLES = """
CREATE TABLE manifests (path TEXT, sha256 TEXT);
CREATE TABLE symbols (number INTEGER PRIMARY KEY, id TEXT, signature_hash TEXT, body_hash TEXT, outside INTEGER);
CREATE TABLE tests (id TEXT, trusted INTEGER, entered TEXT, first TEXT);
CREATE TABLE calls (callee TEXT, caller TEXT, version TEXT, line INTEGER, PRIMARY KEY (callee, caller, version, line))
    WITHOUT ROWID;
"""


class Hashes(NamedTuple):
    signature: str = ""
    body: str = ""


class Run(NamedTuple):
    """Of one test case."""

    entered: frozenset[str]
    first: frozenset[str]  # what no earlier test of its process had entered
    is_trusted: bool  # it ran whole and passed, and nothing that it depends on has changed since


class Call(NamedTuple):
    callee: str
    caller: str
    version: str  # of the caller
    line: int  # counted from the caller's first

    @classmethod
    def of(cls, view: View, caller: Node, line: int, callee: Node) -> Call:
        return cls(callee.id, caller.id, _version(view, caller), line - caller.start_line)

    def edge(self, view: View) -> Edge | None:
        """None once the caller has changed, or the callee is gone."""
        caller = view.find(self.caller)
        if caller is None or _version(view, caller) != self.version or view.find(self.callee) is None:
            return None
        line = str(caller.start_line + self.line)
        return Edge(self.caller, self.callee, EdgeKind.CALLS, Confidence.INFERRED, Via.TRACE, line, True)


def _version(view: View, caller: Node) -> str:
    """The lines of a file or a class move with any edit."""
    return caller.signature_hash + caller.body_hash if caller.kind in FUNCTIONS else view.files[caller.file].sha256


@dataclass
class Record:
    manifests: dict[str, str] = field(default_factory=dict)
    symbols: dict[str, Hashes] = field(default_factory=dict)  # all, as they were at the last run
    outside: set[str] = field(default_factory=set)  # what ran on import, or between tests
    runs: dict[str, Run] = field(default_factory=dict)
    calls: set[Call] = field(default_factory=set)


def hashes_in(view: View) -> dict[str, Hashes]:
    rows = view.db.execute("SELECT id, signature_hash, body_hash FROM nodes WHERE file != ''")
    return {row[0]: Hashes(row[1], row[2]) for row in rows}


class RecordFile:
    def __init__(self, path: Path) -> None:
        self.path = path

    def exists(self) -> bool:
        return self.path.is_file() and not self.path.is_symlink()

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=ro&immutable=1", uri=True)) as db:
                if (found := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
                    message = f"{self.path} is in format {found}, and this version reads {FORMAT}."
                    raise IndexerError("newer_format", message, "Upgrade lsp-indexer, or delete that file.")
                yield db
        except (sqlite3.Error, ValueError, TypeError, KeyError) as error:
            message = f"The record of test runs, {self.path}, is damaged: {error}."
            raise IndexerError("damaged_record", message, "Delete it, and run `lsp-indexer trace` again.") from None

    def calls(self) -> list[Call]:
        with self._opened() as db:
            return list(map(Call._make, db.execute("SELECT * FROM calls")))

    def load(self) -> Record:
        with self._opened() as db:
            rows = db.execute("SELECT * FROM symbols").fetchall()
            ids = {row[0]: row[1] for row in rows}

            @cache  # the tests of one script share theirs
            def named(numbers: str) -> frozenset[str]:
                return frozenset(map(ids.__getitem__, json.loads(numbers)))

            return Record(
                dict(db.execute("SELECT * FROM manifests")),
                {row[1]: Hashes(row[2], row[3]) for row in rows},
                {row[1] for row in rows if row[4]},
                {row[0]: Run(named(row[2]), named(row[3]), bool(row[1])) for row in db.execute("SELECT * FROM tests")},
                set(map(Call._make, db.execute("SELECT * FROM calls"))),
            )

    def save(self, record: Record) -> None:
        numbers = {symbol: number for number, symbol in enumerate(sorted(record.symbols))}

        @cache
        def numbered(ids: frozenset[str]) -> str:
            return json.dumps(sorted(numbers[one] for one in ids if one in numbers), separators=(",", ":"))

        symbols = ((number, one, *record.symbols[one], one in record.outside) for one, number in numbers.items())
        runs = ((one, run.is_trusted, numbered(run.entered), numbered(run.first)) for one, run in record.runs.items())
        with closing(sqlite3.connect(":memory:")) as db:
            db.executescript(f"PRAGMA user_version = {FORMAT};{_TABLES}")
            db.executemany("INSERT INTO manifests VALUES (?, ?)", sorted(record.manifests.items()))
            db.executemany("INSERT INTO symbols VALUES (?, ?, ?, ?, ?)", symbols)
            db.executemany("INSERT INTO tests VALUES (?, ?, ?, ?)", sorted(runs))
            db.executemany("INSERT INTO calls VALUES (?, ?, ?, ?)", sorted(record.calls))
            db.commit()
            files.write_bytes(self.path, db.serialize())
