"""A SCIP index. It needs only two of protobuf's wire types, so no protobuf library is used."""

from __future__ import annotations

import re
from collections import defaultdict
from typing import NamedTuple, Protocol

from ..model import Confidence, Edge, EdgeKind, NodeKind, Via, language_group
from ..view import Node
from .part import Part

_KINDS = {
    NodeKind.CLASS: 7,
    NodeKind.FIELD: 15,
    NodeKind.FILE: 16,
    NodeKind.FUNCTION: 17,
    NodeKind.INTERFACE: 21,
    NodeKind.METHOD: 26,
    NodeKind.TYPE: 54,
    NodeKind.VARIABLE: 61,
}
_DEFINITION, _IMPORT, _TEST = 1, 2, 32
_ROLES = {Via.IMPORT: _IMPORT, Via.WRITE: 4, Via.READ: 8}
_SUFFIXES = {
    NodeKind.FUNCTION: "().",
    NodeKind.METHOD: "().",
    NodeKind.VARIABLE: ".",
    NodeKind.FIELD: ".",
    NodeKind.ENTRY: ":",
}
_UTF8, _UTF16_COLUMNS = 1, 2


class Range(NamedTuple):
    """From 0, with columns in UTF-16 units."""

    row: int
    start: int
    end: int


class Columns(Protocol):
    """The graph has only lines."""

    def of_definition(self, node: Node) -> Range | None: ...

    def of_uses(self, path: str, line: int, target: Node) -> list[Range]: ...


def _varint(number: int) -> bytes:
    out = bytearray()
    while number > 0x7F:
        out.append(number & 0x7F | 0x80)
        number >>= 7
    return bytes([*out, number])


def _field(number: int, value: int | str | bytes) -> bytes:
    if not value:
        return b""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    data = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(data)) + data


def _range(number: int, *positions: int) -> bytes:
    return _field(number, b"".join(_varint(max(position, 0)) for position in positions))


def _name(text: str) -> str:
    return text if re.fullmatch(r"[A-Za-z0-9_+$-]+", text) else "`" + text.replace("`", "``") + "`"


def _symbols(part: Part) -> dict[str, str]:
    """Each node's SCIP symbol. Its descriptors are taken from its id, so no two nodes share one."""
    owners = {edge.target: edge.source for edge in part.edges if edge.kind == EdgeKind.CONTAINS}

    def descriptors(node: Node) -> str:
        if not node.file:
            return f"{_name(node.qualname)}."
        if node.kind == NodeKind.FILE:
            return "".join(f"{_name(piece)}/" for piece in node.id.split("/"))
        owner = part.nodes[owners.get(node.id, node.file)]
        if owner.kind == NodeKind.FILE or not node.id.startswith(owner.id + "."):
            owner = part.nodes[node.file]
        own = node.id.removeprefix(owner.id + ("::" if owner.kind == NodeKind.FILE else "."))
        return descriptors(owner) + _name(own) + _SUFFIXES.get(node.kind, "#")

    def package(node: Node) -> str:
        return f"{language_group(node.language) or '.'} {'.' if node.file else 'external'}"

    return {node.id: f"lsp-indexer {package(node)} . {descriptors(node)}" for node in part.nodes.values()}


def as_scip(part: Part, root_uri: str, version: str, columns: Columns | None) -> bytes:
    names = _symbols(part)
    by_file: dict[str, list[Node]] = defaultdict(list)
    leaving: dict[str, list[Edge]] = defaultdict(list)
    for node in part.nodes.values():
        by_file[node.file].append(node)
    for edge in part.edges:
        leaving[edge.source].append(edge)

    def information(node: Node) -> bytes:
        message = _field(1, names[node.id]) + _field(3, node.doc)
        for edge in leaving[node.id]:
            if edge.kind in (EdgeKind.EXTENDS, EdgeKind.OVERRIDES):
                message += _field(
                    4, _field(1, names[edge.target]) + _field(2, edge.kind == EdgeKind.OVERRIDES) + _field(3, 1)
                )
        signature = _field(4, node.language) + _field(5, node.signature) if node.signature else b""
        return message + _field(5, _KINDS.get(node.kind, 0)) + _field(6, node.name) + _field(7, signature)

    def document(path: str, nodes: list[Node]) -> bytes:
        roles: dict[tuple[Range, str], int] = defaultdict(int)
        extents: dict[tuple[Range, str], bytes] = {}
        for node in nodes:
            for edge in leaving[node.id]:
                role = _IMPORT if edge.kind == EdgeKind.IMPORTS else _ROLES.get(edge.via, 0)
                for line in map(int, edge.lines.split()) if edge.confidence != Confidence.AMBIGUOUS else ():
                    found = columns.of_uses(path, line, part.nodes[edge.target]) if columns else [Range(line - 1, 0, 0)]
                    for place in found:
                        roles[place, names[edge.target]] |= role
            named = columns.of_definition(node) if columns else None
            key = named or Range(node.start_line - 1, 0, 0), names[node.id]
            roles[key] |= _DEFINITION | _TEST * node.test
            extents[key] = _range(7, node.start_line - 1, 0, node.end_line, 0)
        parts = [_field(1, path)]
        for key, role in sorted(roles.items()):
            parts.append(_field(2, _range(1, *key[0]) + _field(2, key[1]) + _field(3, role) + extents.get(key, b"")))
        parts += (_field(3, information(node)) for node in nodes)
        return b"".join([*parts, _field(4, nodes[0].language), _field(6, _UTF16_COLUMNS)])

    tool = _field(1, "lsp-indexer") + _field(2, version) + _field(3, part.cut)
    externals = [_field(3, information(node)) for node in by_file.pop("", ())]
    documents = [_field(2, document(path, nodes)) for path, nodes in by_file.items()]
    return b"".join([_field(1, _field(2, tool) + _field(3, root_uri) + _field(4, _UTF8)), *documents, *externals])
