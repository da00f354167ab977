"""Fill the SQLite query cache from a graph. It holds nothing that the GraphML lacks."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count

from .errors import IndexerError
from .graphml_writer import Span
from .model import (
    Confidence,
    Coverage,
    EdgeKind,
    EntryKind,
    FileRecord,
    Graph,
    NodeKind,
    Openness,
    Role,
    Via,
    external_parts,
    language_group,
)

_TABLES = """
CREATE TABLE meta (key TEXT PRIMARY KEY, value TEXT);
CREATE TABLE files (path TEXT PRIMARY KEY, language, coverage, reason, server, sha256, test, line_count,
    sites_internal, sites_external, sites_dynamic, sites_unresolved);
CREATE TABLE nodes (file TEXT, language, id TEXT, kind, name TEXT, qualname, start_line, end_line, signature, doc,
    public, test, role, implicit, escapes, aliases, signature_hash, body_hash, held, entry, handler, kept);
-- `origin` numbers the sources, so that a walk can tell from the index alone which edges it need not read.
CREATE TABLE edges (source TEXT, target TEXT, kind, confidence, via, lines, direct, origin);
CREATE TABLE open_sites (file TEXT, language_group, owner, name TEXT, line, kind, member, reason, within);
CREATE TABLE facts (path TEXT PRIMARY KEY, doc, body_hash, mentions, facts, shapes);
CREATE TABLE spans (path TEXT, nodes_start, nodes_end, edges_start, edges_end);
CREATE TABLE mentions (name TEXT, file TEXT);
"""
_INDEXES = """
CREATE INDEX nodes_id ON nodes (id);
CREATE INDEX nodes_name ON nodes (name);
CREATE INDEX nodes_file ON nodes (file);
CREATE INDEX nodes_entry ON nodes (entry) WHERE entry != '';
CREATE INDEX edges_source ON edges (source, kind);
CREATE INDEX edges_target ON edges (target, kind, origin);
CREATE INDEX open_name ON open_sites (name);
CREATE INDEX open_file ON open_sites (file);
CREATE INDEX open_reflection ON open_sites (language_group) WHERE kind = 'reflection';
CREATE INDEX open_trigger ON open_sites (within) WHERE kind = 'trigger';
CREATE INDEX mentions_name ON mentions (name);
"""
_INSERT_NODE = f"INSERT INTO nodes VALUES ({', '.join('?' * 22)})"
_BLANK = (0, 0, "", "", 0, 0, "", "", "", "", "", "", 0, "", "", "")

for _kind in (NodeKind, EntryKind, Role, EdgeKind, Confidence, Via, Coverage, Openness):
    sqlite3.register_adapter(_kind, str)  # SQLite would take them anyway, but after a slow search for an adapter


def fill(db: sqlite3.Connection, graph: Graph, stamp: str, spans: Mapping[str, Span]) -> None:
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;" + _TABLES)
    _insert(db, graph.files.values())
    _finish(db, graph, stamp, spans)
    db.executescript(_INDEXES)


def patch(
    db: sqlite3.Connection, old: Graph, new: Graph, same: set[str], stamp: str, spans: Mapping[str, Span]
) -> None:
    """Turn a cache of `old` into a cache of `new`, and leave alone the files that are the `same`."""
    db.executescript("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;")
    for path, record in old.files.items():
        if path not in same:
            db.execute("DELETE FROM edges WHERE source IN (SELECT id FROM nodes WHERE file = ?)", (path,))
            db.execute("DELETE FROM files WHERE path = ?", (path,))
            db.execute("DELETE FROM facts WHERE path = ?", (path,))
            db.execute("DELETE FROM nodes WHERE file = ?", (path,))
            db.execute("DELETE FROM open_sites WHERE file = ?", (path,))
            db.executemany(
                "DELETE FROM mentions WHERE name = ? AND file = ?", [(n, path) for n in record.mentions.split()]
            )
    _insert(db, [record for path, record in new.files.items() if path not in same])
    db.execute("DELETE FROM nodes WHERE file = ''")
    db.executescript("DELETE FROM meta; DELETE FROM spans")
    _finish(db, new, stamp, spans)


def _insert(db: sqlite3.Connection, records: Iterable[FileRecord]) -> None:
    numbers = count(db.execute("SELECT coalesce(max(rowid), 0) + 1 FROM edges").fetchone()[0])  # above every origin
    origins = defaultdict[str, int](numbers.__next__)
    for record in records:
        path, language = record.path, record.language
        try:
            db.execute(f"INSERT INTO files VALUES ({', '.join('?' * 12)})", record[:12])
            db.execute("INSERT INTO facts VALUES (?, ?, ?, ?, ?, ?)", (path, *record[12:17]))
            name = path.rpartition("/")[2]
            own = (
                path,
                NodeKind.FILE,
                name,
                path,
                1,
                record.line_count,
                "",
                record.doc,
                0,
                record.test,
                *_BLANK[6:11],
                record.body_hash,
                *_BLANK[12:],
            )
            db.executemany(_INSERT_NODE, [(path, language, *row) for row in (own, *record.symbols)])
            edges = [(*edge, origins[edge.source]) for edge in record.edges]
            db.executemany("INSERT INTO edges VALUES (?, ?, ?, ?, ?, ?, ?, ?)", edges)
            db.executemany(
                "INSERT INTO open_sites VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [(path, language_group(language), *site) for site in record.open_sites],
            )
            db.executemany("INSERT INTO mentions VALUES (?, ?)", [(name, path) for name in record.mentions.split()])
        except (UnicodeEncodeError, OverflowError, sqlite3.ProgrammingError) as error:
            message = f"The graph's record of {path!a} holds a value that no index has ({error})."
            raise IndexerError("damaged_graph", message, "Rebuild it with `lsp-indexer index --full`.") from None


def _finish(db: sqlite3.Connection, graph: Graph, stamp: str, spans: Mapping[str, Span]) -> None:
    parts = ((node_id, *external_parts(node_id)) for node_id in graph.externals())
    rows = [("", language, node_id, NodeKind.EXTERNAL, name, qual, *_BLANK) for node_id, language, qual, name in parts]
    db.executemany(_INSERT_NODE, rows)
    db.executemany("INSERT INTO spans VALUES (?, ?, ?, ?, ?)", ((path, *span) for path, span in spans.items()))
    db.executemany("INSERT INTO meta VALUES (?, ?)", [("stamp", stamp), ("graph", json.dumps(graph.meta))])
    db.commit()
