"""Row-level reads of one version of the graph, through the query cache."""

from __future__ import annotations

import json
import sqlite3
from collections import defaultdict
from collections.abc import Container, Iterator
from functools import cache, cached_property
from sys import intern
from typing import TYPE_CHECKING, Any, NamedTuple

from .model import (
    Confidence,
    Coverage,
    Edge,
    EdgeKind,
    EntryKind,
    FileRecord,
    Graph,
    NodeKind,
    Openness,
    OpenSite,
    Role,
    Symbol,
    Via,
    language_group,
)

if TYPE_CHECKING:
    from .shapes import Definition, Shapes


class Node(NamedTuple):
    """A file, a symbol or an external; the last has an empty `file`."""

    file: str
    language: str
    id: str
    kind: NodeKind
    name: str
    qualname: str
    start_line: int
    end_line: int
    signature: str
    doc: str
    public: bool
    test: bool
    role: Role
    implicit: str
    escapes: str
    aliases: str
    signature_hash: str
    body_hash: str
    held: bool
    entry: EntryKind
    handler: str
    kept: str

    @classmethod
    def of_new_file(cls, path: str, language: str) -> Node:
        """Stands for a file that the graph does not have yet."""
        blank = cls._make(("",) * len(cls._fields))._replace(public=False, test=False, held=False)
        named = blank._replace(file=path, id=path, name=path, qualname=path, language=language, kind=NodeKind.FILE)
        return named._replace(start_line=1, end_line=1, role=Role.NONE, entry=EntryKind.NONE)


class Opening(NamedTuple):
    """An open site, with the file that holds it."""

    file: str
    language_group: str
    owner: str
    name: str
    line: int
    kind: Openness
    member: bool
    reason: str
    within: str


# From stored text to a member, many times faster than by calling the enum.
_node_kind, _role, _openness = cache(NodeKind), cache(Role), cache(Openness)
_edge_kind, _confidence, _via = cache(EdgeKind), cache(Confidence), cache(Via)
_entry_kind = cache(EntryKind)
_Row = tuple[Any, ...]
_Edges = dict[tuple[str, EdgeKind], tuple[Edge, ...]]


def _node(row: _Row) -> Node:
    return Node._make(
        (
            *row[:3],
            _node_kind(row[3]),
            *row[4:10],
            bool(row[10]),
            bool(row[11]),
            _role(row[12]),
            *row[13:18],
            bool(row[18]),
            _entry_kind(row[19]),
            *row[20:],
        )
    )


def _edge(row: _Row) -> Edge:
    source, target, kind, confidence, via, lines, direct, _ = row
    return Edge._make((source, target, _edge_kind(kind), _confidence(confidence), _via(via), lines, bool(direct)))


def _opening(row: _Row) -> Opening:
    return Opening._make((*row[:5], _openness(row[5]), bool(row[6]), *row[7:]))


def _file(row: _Row) -> FileRecord:
    fields: list[Any] = [*row[:2], Coverage(row[2]), *row[3:6], bool(row[6]), *row[7:]]
    return FileRecord(*fields)


class View:
    def __init__(self, db: sqlite3.Connection) -> None:
        self.db = db
        self.is_kept = False  # it will answer many questions, so remembering more pays
        self._nodes: dict[str, Node] = {}
        self._into: _Edges = {}
        self._out_of: _Edges = {}
        self._kept_into, self._kept_out_of = cache(self.into), cache(self.out_of)
        self._shapes: dict[str, Shapes] = {}
        self._sources: dict[int, str] = {}  # by the `origin` of edges

    def close(self) -> None:
        self.db.close()

    @cached_property
    def meta(self) -> dict[str, str]:
        return json.loads(self.db.execute("SELECT value FROM meta WHERE key = 'graph'").fetchone()[0])

    @cached_property
    def files(self) -> dict[str, FileRecord]:
        """Every file's state and counts, without its symbols and edges."""
        return {row[0]: _file(row) for row in self.db.execute("SELECT * FROM files ORDER BY path")}

    def graph(self) -> Graph:
        """The whole graph, several times faster than from its XML."""
        symbols: dict[str, list[Symbol]] = defaultdict(list)
        edges: dict[str, list[Edge]] = defaultdict(list)
        open_sites: dict[str, list[OpenSite]] = defaultdict(list)
        home: dict[str, str] = {}
        for node in map(_node, self.db.execute("SELECT * FROM nodes WHERE file != '' ORDER BY rowid")):
            home[node.id] = node.file
            if node.kind != NodeKind.FILE:
                symbols[node.file].append(Symbol._make(node[2:]))
        for edge in self.edges():
            edges[home[edge.source]].append(edge)
        for site in map(_opening, self.db.execute("SELECT * FROM open_sites ORDER BY rowid")):
            open_sites[site.file].append(OpenSite._make(site[2:]))
        files = {
            row[0]: _file((*row, *(tuple(table[row[0]]) for table in (symbols, edges, open_sites))))
            for row in self.db.execute("SELECT * FROM files JOIN facts USING (path) ORDER BY path")
        }
        return Graph(self.meta, files)

    def edges(self) -> Iterator[Edge]:
        return map(_edge, self.db.execute("SELECT * FROM edges ORDER BY rowid"))

    def hashes(self) -> dict[str, str]:
        return dict(self.db.execute("SELECT path, sha256 FROM files"))

    def inputs(self) -> dict[str, str]:
        """The hash of each source, template and manifest that was indexed."""
        return self.hashes() | self.manifests()

    def manifests(self) -> dict[str, str]:
        return json.loads(self.meta.get("manifests") or "{}")

    @cached_property
    def unread(self) -> dict[str, dict[str, int]]:
        """For each language whose files are no nodes, how many each folder has."""
        return json.loads(self.meta.get("unread") or "{}")

    @cached_property
    def absent(self) -> dict[str, dict[str, int]]:
        """For each language group, how many sources a sparse checkout leaves out, by folder."""
        return json.loads(self.meta.get("absent") or "{}")

    @cached_property
    def followed(self) -> list[str]:
        """The language groups in which each symbol says whether it escapes. In others, any use as a value may."""
        return self.meta.get("followed", "").split()

    @property
    def has_fields(self) -> bool:
        """A graph that was written before values were followed has no fields, whatever its code declares."""
        return "followed" in self.meta

    @cached_property
    def has_shapes(self) -> bool:
        """False for a graph from a release that stored none, and for one that was cut down."""
        return self.has_fields and "cut" not in self.meta

    def shapes(self, path: str) -> Shapes:
        from .shapes import decode

        if path not in self._shapes:
            row = self.db.execute("SELECT shapes FROM facts WHERE path = ?", (path,)).fetchone()
            self._shapes[path] = decode(path, row[0] if row else "")
        return self._shapes[path]

    def definition(self, node: Node) -> Definition | None:
        return self.shapes(node.file).definitions.get(node.id)

    @cached_property
    def frameworks(self) -> list[str]:
        return json.loads(self.meta.get("frameworks") or "[]")

    @cached_property
    def applications(self) -> set[str]:
        """The language groups that serve requests or run tasks, and so are taken to be no other project's library."""
        query = """SELECT DISTINCT files.language FROM nodes JOIN files ON path = file
            WHERE entry != '' AND entry IN ('route', 'page', 'rpc', 'task') AND NOT files.test"""
        return {language_group(language) for (language,) in self.db.execute(query)}

    @cached_property
    def triggers(self) -> list[Opening]:
        """The places that set off an entry point, and do not tell which."""
        return self.openings("kind = 'trigger'")

    def file(self, path: str) -> FileRecord:
        return _file(self.db.execute("SELECT * FROM files WHERE path = ?", (path,)).fetchone())

    def nodes(self, where: str = "1", *values: object) -> list[Node]:
        """`where` is our own SQL. Users' text goes in `values`."""
        rows = self.db.execute(f"SELECT * FROM nodes WHERE {where} ORDER BY file, start_line, id", values)
        return list(map(_node, rows))

    def find(self, node_id: str) -> Node | None:
        if node_id not in self._nodes:
            row = self.db.execute("SELECT * FROM nodes WHERE id = ?", (node_id,)).fetchone()
            if row is None:
                return None
            self._nodes[node_id] = _node(row)
        return self._nodes[node_id]

    def node(self, node_id: str) -> Node:
        node = self.find(node_id)
        if node is None:
            raise sqlite3.DatabaseError(f"the cache lacks the node {node_id}")
        return node

    def into(self, node_id: str, *kinds: EdgeKind) -> list[Edge]:
        return self._edges(self._into, "target", node_id, kinds)

    def out_of(self, node_id: str, *kinds: EdgeKind) -> list[Edge]:
        return self._edges(self._out_of, "source", node_id, kinds)

    def _edges(self, memo: _Edges, end: str, node_id: str, kinds: tuple[EdgeKind, ...]) -> list[Edge]:
        found: list[Edge] = []
        for kind in kinds:
            if (edges := memo.get(key := (node_id, kind))) is None:
                rows = self.db.execute(f"SELECT * FROM edges WHERE {end} = ? AND kind = ?", key).fetchall()
                edges = memo[key] = tuple(map(_edge, sorted(rows)))
            found += edges
        return sorted(found) if kinds[1:] else found

    def overrides(self, node_id: str) -> bool:
        return bool(self._kept_out_of(node_id, EdgeKind.OVERRIDES))

    def into_from_new(self, node_id: str, known: Container[str], kinds: tuple[EdgeKind, ...]) -> list[Edge]:
        """For a walk, which has met most of the sources already and will not come back."""
        if self.is_kept:
            return [edge for edge in self._kept_into(node_id, *kinds) if edge.source not in known]
        query = f"SELECT origin, rowid FROM edges WHERE target = ? AND kind IN ({', '.join('?' * len(kinds))})"
        source = self._sources.get
        fresh = [row for origin, row in self.db.execute(query, (node_id, *kinds)) if source(origin, "") not in known]
        return [edge for edge in self._edges_in(fresh) if edge.source not in known]

    def _edges_in(self, rows: list[int]) -> list[Edge]:
        query = "SELECT edges.* FROM json_each(?) JOIN edges ON edges.rowid = value"
        found = sorted(self.db.execute(query, (str(rows),))) if rows else []
        self._sources.update((row[-1], row[0]) for row in found)
        return list(map(_edge, found))

    def plain_callers(self, node_id: str, unusual: tuple[Via, ...]) -> tuple[list[str], list[Edge]]:
        """The sources of its calls; and in their place the whole edge, where its `via` is one of these."""
        query = "SELECT source, via, rowid FROM edges WHERE target = ? AND kind = 'calls'"
        rows = sorted(self.db.execute(query, (node_id,)))
        others = [row for _, via, row in rows if via in unusual]
        return [intern(source) for source, via, _ in rows if via not in unusual], self._edges_in(others)

    def parent(self, node_id: str) -> Node | None:
        holders = self.into(node_id, EdgeKind.CONTAINS)
        return self.node(holders[0].source) if holders else None

    def owner_at(self, path: str, line: int) -> Node | None:
        """The innermost symbol that owns the code on a line, else its file. Fields and Python's variables own none."""
        around = [
            node
            for node in self.nodes("file = ? AND kind != 'file' AND ? BETWEEN start_line AND end_line", path, line)
            if node.kind not in (NodeKind.FIELD, NodeKind.ENTRY)
            and (node.kind, node.language) != (NodeKind.VARIABLE, "python")
        ]
        return max(around, key=lambda n: (n.start_line, -n.end_line, len(n.id)), default=None) or self.find(path)

    def openings(self, where: str, *values: object) -> list[Opening]:
        return list(map(_opening, sorted(self.db.execute(f"SELECT * FROM open_sites WHERE {where}", values))))

    def mentioning(self, name: str) -> list[str]:
        """The files that were not wholly read and may hold this name."""
        return sorted(row[0] for row in self.db.execute("SELECT file FROM mentions WHERE name IN (?, '*')", (name,)))

    def ids_in(self, path: str) -> list[str]:
        return sorted(row[0] for row in self.db.execute("SELECT id FROM nodes WHERE file = ?", (path,)))

    def count(self, table: str, where: str = "1", *values: object) -> int:
        return self.db.execute(f"SELECT count(*) FROM {table} WHERE {where}", values).fetchone()[0]
