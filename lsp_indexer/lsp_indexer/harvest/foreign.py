"""Give a place in a library a name that is the same on every machine."""

from __future__ import annotations

import os
import re

from tree_sitter import Node, Parser

from lsp_indexer_graph.model import external_id
from lsp_indexer_servers.positions import byte_column, column_of, line_of
from lsp_indexer_servers.questions import Location

from ..languages.base import Language, Project

_MAX_BYTES = 20 << 20
_NAMED = re.compile(
    r".*(_definition|_declaration|_signature|_spec|_elem|_declarator|^type_alias|^internal_module|^class)$"
)


class ForeignNames:
    def __init__(self, group: str, language: Language, project: Project) -> None:
        self._group = group
        self._language = language
        self._project = project
        self._names: dict[Location, str] = {}
        self._parsed: dict[str, tuple[Node, list[bytes]]] = {}

    def id_of(self, place: Location) -> str:
        if place not in self._names:
            parts = [self._project.foreign_module(place.path), *self._qualified(place)]
            name = ".".join(filter(None, parts)).encode("utf-8", "replace").decode()
            self._names[place] = external_id(self._group, re.sub(r"^(\w+)Constructor\.", r"\1.", name) or "unknown")
        return self._names[place]

    def _qualified(self, place: Location) -> list[str]:
        if place.path not in self._parsed:
            try:
                with open(place.path if os.path.isfile(place.path) else os.devnull, "rb") as stream:
                    text = stream.read(_MAX_BYTES).removeprefix(b"\xef\xbb\xbf")
            except OSError:
                text = b""
            self._parsed[place.path] = (
                Parser(self._language.grammar(place.path)).parse(text).root_node,
                text.split(b"\n"),
            )
        root, lines = self._parsed[place.path]
        row = line_of(place.position)
        if row >= len(lines) or place.position == 0:
            return []
        column = byte_column(lines[row], column_of(place.position))
        node = root.descendant_for_point_range((row, column), (row, column + 1))
        names = [node] if node is not None and node.type.endswith("identifier") else []
        while node is not None:
            name = node.child_by_field_name("name") if _NAMED.match(node.type) else None
            if name is not None and name not in names:
                names.append(name)
            if (receiver := node.child_by_field_name("receiver")) is not None:
                names += _first(receiver, "type_identifier")
            node = node.parent
        return [(name.text or b"").decode("utf-8", "replace") for name in reversed(names)]


def _first(node: Node, kind: str) -> list[Node]:
    if node.type == kind:
        return [node]
    return next(filter(None, (_first(child, kind) for child in node.named_children)), [])
