"""Turn a server's outlines and call hierarchy into records, for a language with no grammar."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from itertools import accumulate

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import (
    Confidence,
    Coverage,
    Edge,
    EdgeKind,
    FileRecord,
    NodeKind,
    Role,
    Via,
    external_id,
    language_group,
)
from lsp_indexer_servers.positions import byte_column, column_of, line_of
from lsp_indexer_servers.questions import Call, Entry, Location, Outline, spelling_of

from ..project.discovery import Tree
from ..project.source_text import words
from ..scan.facts import NOWHERE, Def, Scan
from ..scan.reader import name_symbols
from ..scan.walker import squeezed
from .linker import declared

# By LSP's SymbolKind. Modules and namespaces only lend their names.
_KINDS = {**dict.fromkeys((5, 23, 19), NodeKind.CLASS), 11: NodeKind.INTERFACE, 10: NodeKind.TYPE}
_KINDS |= (
    dict.fromkeys((6, 9), NodeKind.METHOD)
    | dict.fromkeys((12, 25), NodeKind.FUNCTION)
    | dict.fromkeys((13, 14), NodeKind.VARIABLE)
)
_CONSTRUCTOR = 9
_COMMENT = re.compile(rb"\s*(?:/[/*]+!?|\*(?!\w)|--+|#+ |;;+|%+)(.*)")
_TOKEN = re.compile(rb""""(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\])'|//.*|[\w$\x80-\xff]+|[(){}]""")
_TEST_FILE = re.compile(r"(^|/)(tests?|spec)/|(^|/)test_|[._-](test|spec)s?\.\w+$|[a-z]Tests?\.\w+$")


class _File:
    def __init__(self, scan: Scan) -> None:
        self.scan = replace(scan, defs=[])
        self.lines = scan.text.split(b"\n")
        self._starts = [0, *accumulate(len(line) + 1 for line in self.lines)]
        self.edges: dict[tuple[str, str, EdgeKind, Confidence, Via], set[int]] = defaultdict(set)

    def offset(self, position: int) -> int:
        if (row := line_of(position)) >= len(self.lines):
            return len(self.scan.text)
        return self._starts[row] + min(byte_column(self.lines[row], column_of(position)), len(self.lines[row]))

    def doc(self, entry: Entry) -> str:
        found: list[str] = []
        if re.search(
            rb"[{;]",
            self.scan.text[self._starts[min(line_of(entry.start), len(self.lines))] : self.offset(entry.start)],
        ):
            return ""  # the comment is on what comes before it in the line
        for row in range(min(line_of(entry.start), len(self.lines)) - 1, -1, -1):
            if not (comment := _COMMENT.fullmatch(self.lines[row].rstrip().removesuffix(b"/"))):
                break
            found.append(comment[1].decode("utf-8", "replace").strip(" *"))
        return "\n".join(reversed(found)).strip()

    def define(self, entry: Entry) -> Def | None:
        """Entries come in source order, the outer first."""
        defs, text, kind = self.scan.defs, self.scan.text, _KINDS[entry.kind]
        parent = self.innermost(entry.start, entry.end)
        if kind is NodeKind.VARIABLE and (parent is not None or not entry.spelling):
            return None
        start, end = self.offset(entry.start), self.offset(entry.end)
        opening = re.compile(rb"\{|$" if b"{" not in text[start:end][:1000] else rb"\{", re.MULTILINE)
        header = min(match.start() if (match := opening.search(text, self.offset(entry.name_at))) else end, end)
        parent_index = NOWHERE if parent is None else parent.index
        places = entry.start, entry.end, [entry.name_at], start, max(start, header), end
        symbol = Def(len(defs), kind, entry.spelling, parent_index, *places)
        in_parent = parent is not None and entry.container in ("", parent.name)
        symbol.qualname = f"{parent.qualname}.{entry.spelling}" if parent and in_parent else entry.qualname
        symbol.signature, symbol.doc = squeezed(text, start, header), self.doc(entry)
        symbol.public = not re.search(r"^static\b|\bprivate\b", symbol.signature) and entry.spelling[:1] != "_"
        if entry.kind == _CONSTRUCTOR and not symbol.name.startswith("~"):
            symbol.role = Role.CONSTRUCTOR
        if symbol.name in ("main", "Main"):
            symbol.implicit = reasons.coded(reasons.ENTRY, "where a program starts")
        defs.append(symbol)
        return symbol

    def line_spelling(self, call: Call) -> int | None:
        """The line of the callee's name. In the whole expression, which jdtls gives, it is outside brackets."""
        start, name = self.offset(call.start), spelling_of(call.name).encode()
        depth, found = 0, None
        for token in _TOKEN.finditer(self.scan.text, start, self.offset(call.end)):
            depth += (token[0] in b"({") - (token[0] in b")}")
            found = token.start() if token[0] == name and not depth else found
        return None if found is None else self.scan.line(call.start) + self.scan.text.count(b"\n", start, found)

    def innermost(self, start: int, end: int) -> Def | None:
        return next((d for d in reversed(self.scan.defs) if d.start <= start and end <= d.end), None)


class _Linker:
    def __init__(self, tree: Tree, scans: Mapping[str, Scan], outlines: Mapping[str, Outline]) -> None:
        self.tree = tree
        self.files = {path: _File(scan) for path, scan in scans.items()}
        self.at: dict[tuple[str, int], list[tuple[_File, Def]]] = {}
        entries = [
            (path, entry)
            for path, outline in sorted(outlines.items())
            for entry in sorted(outline.entries, key=lambda entry: (entry.start, -entry.end))
            if entry.kind in _KINDS and entry.spelling
        ]
        # A declaration is no symbol of its own where its definition is known.
        defined = {entry.identity for _, entry in entries if not entry.declaration}
        same: dict[str, list[tuple[_File, Def]]] = defaultdict(list)
        for path, entry in entries:
            file = self.files[path]
            found = self.at[path, entry.name_at] = same[entry.identity] if entry.identity else []
            if not (entry.declaration and (entry.identity in defined or found)) and (symbol := file.define(entry)):
                found.append((file, symbol))
        for path, entry in entries:
            for _, symbol in self.at[path, entry.name_at] if entry.declaration else ():
                symbol.doc = symbol.doc or self.files[path].doc(entry)
        self.classes: dict[str, list[Def]] = defaultdict(list)
        for file in self.files.values():
            name_symbols(file.scan)
            for symbol in file.scan.defs:
                self.classes[symbol.qualname] += [symbol] * (symbol.kind is NodeKind.CLASS)

    def symbols(self, place: Location, near: _File) -> list[tuple[_File, Def]] | None:
        """None for a place outside the project. Programs can each define one name, and a file means its own."""
        path = self.tree.relative(place.path) or self.tree.relative(os.path.realpath(place.path)) or ""
        if (file := self.files.get(path)) is None:
            return None
        found = self.at.get((path, place.position))
        if found is None:
            found = [(file, d) for d in file.scan.defs if d.start == place.position]
        return [ref for ref in found if ref[0] is near] or found

    def link(self, file: _File, outline: Outline) -> None:
        for call in outline.calls:
            # jdtls adds a call of each override, at a place that it works out from the override's own file.
            if (line := file.line_spelling(call)) or file.scan.language != "java" or self._makes(call, file):
                self._call(file, call, line or file.scan.line(call.start))
        for position, place in outline.overriders:
            for _, base in self.at.get((file.scan.path, position), ()):
                for home, method in self.symbols(place, file) or ():
                    if method is not base and method.name == base.name:
                        home.edges[method.id, base.id, EdgeKind.OVERRIDES, Confidence.EXTRACTED, Via.IMPLEMENTATION] = (
                            set()
                        )

    def _makes(self, call: Call, file: _File) -> bool:
        return any(target.role == Role.CONSTRUCTOR for _, target in self.symbols(call.callee, file) or ())

    def _call(self, file: _File, call: Call, line: int) -> None:
        scan, found = file.scan, self.symbols(call.callee, file)
        own = self.at.get((scan.path, call.caller), ())
        owner = file.innermost(call.start, call.end) or next((d for home, d in own if home is file), None)
        source = owner.id if owner else scan.path
        if found is None:
            file.edges[
                source, external_id(scan.language, call.name), EdgeKind.CALLS, Confidence.EXTRACTED, Via.HIERARCHY
            ].add(line)
            return
        confidence = Confidence.EXTRACTED if len(found) == 1 else Confidence.AMBIGUOUS
        for _, target in found:
            kind = EdgeKind.REFERENCES if self._is_only_named(file, call, target) else EdgeKind.CALLS
            file.edges[source, target.id, kind, confidence, Via.HIERARCHY].add(line)
            made = self.classes.get(target.qualname.rpartition(".")[0], ()) if target.role == Role.CONSTRUCTOR else ()
            if len(made) == 1:
                file.edges[source, made[0].id, kind, Confidence.INFERRED, Via.CONSTRUCTOR].add(line)

    def _is_only_named(self, file: _File, call: Call, target: Def) -> bool:
        """clangd's hierarchy also holds variables that are read, and functions whose address is taken."""
        start, end, text = file.offset(call.start), file.offset(call.end), file.scan.text
        if language_group(file.scan.language) != "cpp" or text[start:end] != target.name.encode():
            return False
        return text[end : end + 200].lstrip()[:1] not in (b"(", b"<", b"{") and target.role != Role.CONSTRUCTOR


def link_outlines(tree: Tree, scans: Mapping[str, Scan], outlines: Mapping[str, Outline]) -> Iterator[FileRecord]:
    """A record for each file, whose coverage is still to be set."""
    linker = _Linker(tree, scans, outlines)
    for path, outline in outlines.items():
        linker.link(linker.files[path], outline)
    for path, file in linker.files.items():
        scan = file.scan
        scan.test = bool(_TEST_FILE.search(path))
        edges = [Edge(*key, " ".join(map(str, sorted(lines)))) for key, lines in file.edges.items()]
        ids = [*(symbol.id for symbol in scan.defs), path]
        edges += [Edge(ids[d.parent], d.id, EdgeKind.CONTAINS, Confidence.EXTRACTED, Via.SYMBOLS) for d in scan.defs]
        names = {*words(scan.text.decode()), *("".join(symbol.name.split()) for symbol in scan.defs)}
        yield FileRecord(
            path,
            scan.language,
            Coverage.SYNTACTIC,
            sha256=scan.sha256,
            test=scan.test,
            line_count=scan.last_line(),
            body_hash=scan.body_hash,
            mentions=" ".join(sorted(names)) if path in outlines else "*",
            symbols=tuple(declared(scan, symbol) for symbol in scan.defs),
            edges=tuple(sorted(edges)),
        )
