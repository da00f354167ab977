"""Read GraphML format 1, and refuse with a clear error whatever is not that."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any, BinaryIO
from xml.parsers import expat

from .errors import IndexerError
from .model import (
    EXTERNAL,
    FORMAT,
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
)
from .xmltext import restore

_REBUILD = "Rebuild it with `lsp-indexer index --precise`, or restore a good copy."


def read(stream: BinaryIO, label: str) -> Graph:
    """Parse a whole graph. `label` names the file in errors."""
    reader = _Reader(label)
    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartDoctypeDeclHandler = reader.doctype
    parser.StartElementHandler = reader.start
    parser.EndElementHandler = reader.end
    parser.CharacterDataHandler = reader.text.append
    try:
        parser.ParseFile(stream)
        return reader.graph()
    except expat.ExpatError as error:
        raise IndexerError("damaged_graph", f"{label} is truncated or is not XML ({error}).", _REBUILD) from None
    except (KeyError, ValueError, TypeError, LookupError) as error:
        reader.check_format()
        message = f"{label} is damaged: an attribute is missing or malformed ({error})."
        raise IndexerError("damaged_graph", message, _REBUILD) from None


def _pick(record: Any, data: dict[str, Any]) -> dict[str, Any]:
    return {name: data[name] for name in record._fields if name in data}


class _Reader:
    def __init__(self, label: str) -> None:
        self.label = label
        self.text: list[str] = []
        self.keys: dict[str, tuple[str, str]] = {}
        self.key = ("", "")
        self.meta: dict[str, Any] = {}
        self.data: dict[str, Any] = self.meta
        self.strings: dict[str, str] = {}
        self.files: dict[str, dict[str, Any]] = {}
        self.symbols: dict[str, list[Symbol]] = defaultdict(list)
        self.home: dict[str, str] = {}
        self.edges: list[Edge] = []

    def doctype(self, *_: object) -> None:
        message = f"{self.label} has a DOCTYPE, which no lsp-indexer graph has and which is unsafe to expand."
        raise IndexerError("damaged_graph", message, _REBUILD)

    def shared(self, text: str) -> str:
        text = restore(text)
        return self.strings.setdefault(text, text)

    def start(self, tag: str, attrs: dict[str, str]) -> None:
        if tag == "data":
            self.key = self.keys[attrs["key"]]
            self.text.clear()
        elif tag == "edge":
            self.data = {"source": self.shared(attrs["source"]), "target": self.shared(attrs["target"])}
        elif tag == "node":
            self.data = {"id": self.shared(attrs["id"])}
        elif tag == "key":
            self.keys[attrs["id"]] = (attrs.get("attr.name", ""), attrs.get("attr.type", "string"))

    def end(self, tag: str) -> None:
        data = self.data
        if tag == "data":
            name, type_name = self.key
            text = "".join(self.text)
            if type_name == "string":
                data[name] = self.shared(text)
            elif type_name == "boolean":
                data[name] = text.lower() in ("true", "1")
            else:
                data[name] = int(text) if type_name in ("int", "long") else text
            return
        if tag == "edge":
            data |= {
                "kind": EdgeKind(data["kind"]),
                "confidence": Confidence(data["confidence"]),
                "via": Via(data["via"]),
            }
            edge = Edge(**_pick(Edge, data))
            if edge.lines and not edge.lines.replace(" ", "").isdecimal():
                raise ValueError(f"lines of an edge from {edge.source}")
            self.edges.append(edge)
        elif tag == "node" and data["kind"] == NodeKind.FILE:
            self.files[data["id"]] = data
            self.home[data["id"]] = data["id"]
        elif tag == "node" and data["kind"] != NodeKind.EXTERNAL:
            data.setdefault("qualname", data["id"].removeprefix(data["file"] + "::"))
            data |= {"kind": NodeKind(data["kind"]), "role": Role(data.get("role", ""))}
            data["entry"] = EntryKind(data.get("entry", ""))
            self.symbols[data["file"]].append(Symbol(**_pick(Symbol, data)))
            self.home[data["id"]] = data["file"]
        self.data = self.meta

    def check_format(self) -> None:
        found = str(self.meta.get("format", ""))
        if not found.isdecimal():
            message = f"{self.label} was not written by lsp-indexer: it has no `format` attribute."
            raise IndexerError("foreign_graph", message, "Name a graph that `lsp-indexer index` wrote.")
        if int(found) > FORMAT:
            message = f"{self.label} has format {found}, and this lsp-indexer reads up to format {FORMAT}."
            raise IndexerError("newer_format", message, "Upgrade lsp-indexer.")

    def graph(self) -> Graph:
        self.check_format()
        edges: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.edges:
            if edge.target not in self.home and not edge.target.startswith(EXTERNAL):
                raise KeyError(edge.target)
            edges[self.home[edge.source]].append(edge)
        files: dict[str, FileRecord] = {}
        for path, data in self.files.items():
            data["coverage"] = Coverage(data["coverage"])
            sites = (OpenSite(*row) for row in json.loads(data.get("open_sites") or "[]"))
            data["open_sites"] = tuple(site._replace(kind=Openness(site.kind)) for site in sites)
            data |= {"path": path, "symbols": tuple(self.symbols.pop(path, ())), "edges": tuple(edges[path])}
            files[path] = FileRecord(**_pick(FileRecord, data))
        if self.symbols:
            raise KeyError(next(iter(self.symbols)))
        return Graph({name: str(value) for name, value in self.meta.items() if name != "format"}, files)
