"""Cut a file into its outer statements, and tell the part of each that other code can depend on."""

from __future__ import annotations

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from lsp_indexer_graph.model import FUNCTIONS

from .facts import CALL, CODE, IMPLICIT, NOWHERE, PROBE, Chunk, Def, Scan, Trait
from .text import digest
from .walker import Inert, Walker

if TYPE_CHECKING:
    from .syntax import Syntax

Span = tuple[int, int]
_NAME = re.compile(rb"[\w$\x80-\xff]+")


def split(scan: Scan, root: Node, walker: Walker, language: Syntax) -> list[Chunk]:
    return _Splitter(scan, walker, language).run(root)


def spots(scan: Scan) -> dict[int, list[int]]:
    """For each chunk, the positions at which a server could be asked."""
    starts = [chunk.start for chunk in scan.chunks]
    found: dict[int, set[int]] = defaultdict(set)
    for site in (*scan.calls, *scan.uses):
        if site.kind in (IMPLICIT, CODE) or (site.kind == CALL and not site.name):
            continue
        position = scan.defs[site.owner].name_at[0] if site.kind == PROBE else site.position
        index = bisect_right(starts, position) - 1
        while scan.chunks[index].end <= position:
            index = scan.chunks[index].parent
        found[index].add(site.position)
    return {index: sorted(positions) for index, positions in found.items()}


def _without(spans: list[Span], holes: list[Span]) -> list[Span]:
    kept: list[Span] = []
    holes = sorted(holes)
    for start, end in spans:
        for hole_start, hole_end in holes:
            if hole_start < end and hole_end > start:
                kept.append((start, max(start, hole_start)))
                start = hole_end
        kept.append((start, end))
    return [(start, end) for start, end in kept if start < end]


class _Splitter:
    def __init__(self, scan: Scan, walker: Walker, language: Syntax) -> None:
        self.scan = scan
        self.walker = walker
        self.language = language
        self.exposed = sorted(walker.exposed)
        self.inert = sorted(walker.inert)
        self.functions = sorted((d for d in scan.defs if d.kind in FUNCTIONS), key=lambda d: d.start_byte)
        self.starts = [function.start_byte for function in self.functions]
        self.chunks: list[Chunk] = []
        self.seen: Counter[str] = Counter()

    def run(self, root: Node) -> list[Chunk]:
        """The first chunk is the file itself: its directives, and whatever no statement holds."""
        first = next((child.start_byte for child in root.named_children if child.type != "comment"), 0)
        header = b"\n".join(re.findall(rb"(?://go:build|/// *<|@ts-|@jsx|# *pyright:).*", self.scan.text[:first]))
        self.chunks.append(Chunk(digest(header), digest(header), NOWHERE, 0, 1 << 59, (), (), (), (), False))
        self._statements(root, 0)
        return self.chunks

    def _lists(self, node: Node) -> Iterator[Node]:
        for child in node.named_children if node.type in self.language.containers else ():
            if child.type in self.language.statement_lists:
                yield child
            else:
                yield from self._lists(child)

    def _statements(self, listing: Node, parent: int) -> None:
        start = None
        for node in listing.named_children:
            # In JavaScript a comment can declare types, and a decorator stands apart from its method.
            if node.type == "decorator" or (node.type == "comment" and self.scan.language == "javascript"):
                start = start or node
            elif node.type != "comment" and not _is_docstring(node):
                self._statement(start or node, node, parent)
                start = None

    def _statement(self, first: Node, node: Node, parent: int) -> None:
        lists = list(self._lists(node))
        spans = _without([(first.start_byte, node.end_byte)], [(inner.start_byte, inner.end_byte) for inner in lists])
        names = tuple(sorted({name for span in spans for _, name in self._exposed(*span)}))
        visible, effects, has_body = self._visible(spans)
        outer = self.chunks[parent].key.encode() if parent else b""
        key = digest(outer + self._text(spans))
        self.seen[key] += 1
        lines = (line.rstrip() for line in self._text(visible, b"").split(b"\n"))
        self.chunks.append(
            Chunk(
                key=key if self.seen[key] == 1 else f"{key}{self.seen[key]}",
                shape=digest(outer + b"\n".join(filter(None, lines))),
                parent=parent,
                start=self.walker.start(first),
                end=self.walker.end(node),
                names=names,
                spans=tuple(offset for span in spans for offset in span),
                visible=tuple(offset for span in visible for offset in span),
                effects=effects,
                has_body=has_body,
            )
        )
        index = len(self.chunks) - 1
        for inner in lists:
            self._statements(inner, index)

    def _exposed(self, start: int, end: int) -> list[tuple[int, str]]:
        return self.exposed[bisect_left(self.exposed, (start,)) : bisect_left(self.exposed, (end,))]

    def _text(self, spans: list[Span], between: bytes = b"\0") -> bytes:
        return between.join([self.scan.text[start:end] for start, end in spans])

    def _visible(self, spans: list[Span]) -> tuple[list[Span], tuple[str, ...], bool]:
        holes: list[Span] = []
        inert: list[Inert] = []
        reached = 0
        for start, end in spans:
            for function in self.functions[bisect_left(self.starts, start) : bisect_left(self.starts, end)]:
                if function.start_byte < reached or function.header_byte == function.end_byte:
                    continue
                reached = function.end_byte
                body = function.header_byte, function.end_byte
                if self._is_sealed(function):
                    holes.append(body)
                else:
                    inert += self.inert[bisect_left(self.inert, body[:1]) : bisect_left(self.inert, body[1:])]
        while True:
            visible = _without(spans, holes + [statement[:2] for statement in inert])
            used = set(_NAME.findall(self._text(visible))) if any(statement.names for statement in inert) else set()
            still = [statement for statement in inert if used.isdisjoint(statement.names)]
            if len(still) == len(inert):
                return visible, tuple(sorted({s.effect for s in inert if s.effect})), reached > 0
            inert = still

    def _is_sealed(self, function: Def) -> bool:
        """Whether no type outside the function is inferred from its body."""
        declared = (
            Trait.TYPED in function.traits or Trait.CALLBACK in function.traits or not self.language.infers_results
        )
        return declared and not self._exposed(function.header_byte, function.end_byte)


def _is_docstring(node: Node) -> bool:
    return node.type == "expression_statement" and node.named_child_count == 1 and node.children[0].type == "string"
