"""One look at a project's query cache, for a process that must end within milliseconds. It imports nothing of ours."""

from __future__ import annotations

import os
import sqlite3

STATE, GRAPH, CACHE = ".lsp-indexer", "graph.graphml", "queries.sqlite"


def identity(status: os.stat_result) -> str:
    """Changes when a file is replaced or edited, and survives a rename."""
    return f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}"


def indexed_as(file: str, symbols: int) -> str | None:
    """A file's path in the nearest index around it, if it has that many symbols and the cache is that index's."""
    root = path = os.path.realpath(file)
    while not os.path.isfile(os.path.join(root, STATE, GRAPH)):
        if root == (root := os.path.dirname(root)):
            return None
    name, cache = os.path.relpath(path, root).replace(os.sep, "/"), os.path.join(root, STATE, CACHE)
    if os.path.realpath(cache) != cache or not os.path.isfile(cache):
        return None
    db = sqlite3.connect(cache)
    try:
        (stamp,) = db.execute("SELECT value FROM meta WHERE key = 'stamp'").fetchone()
        if not stamp.endswith(identity(os.stat(os.path.join(root, STATE, GRAPH)))):
            return None
        query = "SELECT count(*) FROM nodes WHERE file = ? AND kind NOT IN ('file', 'field')"
        return name if db.execute(query, (name,)).fetchone()[0] >= symbols else None
    finally:
        db.close()
