"""Nodes and edges as rows: JSON, JSON Lines, and CSV for Neo4j's importer."""

from __future__ import annotations

import csv
import json
from collections.abc import Iterable
from io import StringIO
from typing import Any

from ..model import FORMAT, Edge, FileRecord, NodeKind
from ..view import Node
from .part import Part

_FILE_FIELDS = (*FileRecord._fields[2:6], *FileRecord._fields[7:12])
_CSV_TYPES = {"id": ":ID", "public": ":boolean", "test": ":boolean", "held": ":boolean"} | dict.fromkeys(
    ("start_line", "end_line", *FileRecord._fields[7:12]), ":int"
)
_FORMULA = tuple("=+-@\t\r'")


def _node(part: Part, node: Node) -> dict[str, Any]:
    row = {"id": node.id} | node._asdict() | {"public": bool(node.public), "test": bool(node.test)}
    if node.kind == NodeKind.FILE:
        row |= {name: getattr(part.view.files[node.id], name) for name in _FILE_FIELDS}
    return row


def _edge(edge: Edge) -> dict[str, Any]:
    return edge._asdict() | {"lines": [int(line) for line in edge.lines.split()]}


def as_json(part: Part) -> str:
    nodes = [_node(part, node) for node in part.nodes.values()]
    edges = [_edge(edge) for edge in part.edges]
    document = {"format": FORMAT, "cut": part.cut or None, "meta": part.view.meta, "nodes": nodes, "edges": edges}
    return json.dumps(document) + "\n"


def symbols(part: Part) -> list[Node]:
    return [node for node in part.nodes.values() if node.kind not in (NodeKind.FILE, NodeKind.EXTERNAL)]


def as_jsonl(part: Part) -> str:
    def line(node: Node) -> str:
        record = part.view.files[node.file]
        extra = {"file_sha256": record.sha256, "coverage": record.coverage, "cut": part.cut or None}
        return json.dumps(_node(part, node) | extra) + "\n"

    return "".join(map(line, symbols(part)))


def as_csv(part: Part) -> tuple[str, str]:
    """The nodes file and the relationships file."""
    columns = ["id", *(name for name in Node._fields if name != "id"), *_FILE_FIELDS]
    rows = [(_node(part, node), node.kind.capitalize()) for node in part.nodes.values()]
    if part.cut:
        rows.insert(0, ({"id": "export::cut", "kind": "cut", "reason": part.cut}, "Cut"))
    nodes = _table(
        [*(name + _CSV_TYPES.get(name, "") for name in columns), ":LABEL"],
        ([*(row.get(name, "") for name in columns), label] for row, label in rows),
    )
    relationships = _table(
        [":START_ID", ":END_ID", ":TYPE", "confidence", "via", "lines:int[]", "direct:boolean"],
        ([*e[:2], e.kind.upper(), e.confidence, e.via, ";".join(e.lines.split()), e.direct] for e in part.edges),
    )
    return nodes, relationships


def _table(header: list[str], rows: Iterable[list[Any]]) -> str:
    out = StringIO()
    csv.writer(out).writerows([header, *([_cell(value) for value in row] for row in rows)])
    return out.getvalue()


def _cell(value: object) -> str:
    """A spreadsheet must not run a name as a formula. A leading `'` is doubled, so that removing one undoes this."""
    text = str(value).lower() if isinstance(value, bool) else str(value)
    return "'" + text if text.startswith(_FORMULA) else text
