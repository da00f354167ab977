"""Scan one file: decode it, parse it, walk it, and give its symbols their ids and hashes."""

from __future__ import annotations

import hashlib
import os
import re
import sys
import time
from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from tree_sitter import Node, Parser, Tree

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import FUNCTIONS, NodeKind

from ..project.file_types import BYSTANDERS, GRAMMARS
from ..project.source_text import decode, words
from . import chunks, comments, scopes
from .facts import CALL, NOWHERE, USE, Collected, Def, Scan, Trait
from .terms import Defined, Name
from .text import MAX_DEPTH, Unreadable, digest, normalise

if TYPE_CHECKING:
    from .syntax import Syntax

_PARSE_SECONDS = 20
_DOC_CHARS = 1000
# Of a file's own lines: comments, and the keywords that are left where its symbols were cut out.
_NO_CODE = re.compile(
    rb"\s*(?://(?!go:)|#[ #]|/?\*[ */]|/?\*$).*|(?:[\s;,()]|export|default|declare|const|let|var|type)*"
)


def allow_deep_recursion() -> None:
    sys.setrecursionlimit(max(sys.getrecursionlimit(), 12 * MAX_DEPTH))


def scan_file(path: str, name: str, language: Syntax | None, raw: bytes, collected: Collected | None = None) -> Scan:
    """Never raises on account of the file: one that cannot be read gives a scan that says why."""
    allow_deep_recursion()
    sha256 = hashlib.sha256(raw).hexdigest()
    try:
        return _scan(Scan(path, name, sha256, collected or Collected()), language, raw)
    except Unreadable as unreadable:
        reason = str(unreadable)
    except (LookupError, ValueError, TypeError, RecursionError) as error:  # a tree that broken syntax left misshapen
        if os.environ.get("LSP_INDEXER_DEBUG"):
            raise
        reason = Cause.MISSHAPEN.detailed(type(error).__name__)
    found = "" if reason == Cause.NOT_TEXT else " ".join(sorted(words(decode(raw, name))))
    return Scan(path, name, sha256, skipped=reason, mentions=found if len(found) < 1 << 18 else "*")


def _scan(scan: Scan, language: Syntax | None, raw: bytes) -> Scan:
    if scan.language in BYSTANDERS.values():
        raise Unreadable(Cause.LANGUAGE_NOT_READ)
    scan.text, scan.git_lines, scan.flaw = normalise(raw, scan.language)
    if language is None:  # only its server will read it
        scan.altered = scan.text != raw
        return scan
    language.extract(scan)
    if is_script := "." not in scan.path.rpartition("/")[2]:  # servers go by the ending
        scan.suffix = ".script." + next(ending for ending, name in GRAMMARS.items() if name == scan.language)
    parser = Parser(language.grammar(scan.path + scan.suffix))
    tree = _parse(parser, scan.text)
    if tree.root_node.has_error and (plainer := language.simplified(scan.text)) != scan.text:
        tree = _parse(parser, plainer)
    walker = language.walker(scan)
    walker.run(tree.root_node)
    walker.finish()
    if tree.root_node.has_error and not scan.flaw:
        scan.flaw = Cause.SYNTAX_ERROR.detailed(f"line {scan.line(walker.start(_first_error(tree.root_node)))}")
    scan.altered = scan.text != raw or scan.sent is not None or is_script
    scan.chokes_hierarchy = language.chokes_hierarchy(tree)
    scan.doc = scan.doc[:_DOC_CHARS]
    _sort_out_names(scan)
    _drop_fields_of_methods(scan)
    name_symbols(scan)
    comments.mark_kept(scan)
    scan.chunks = chunks.split(scan, tree.root_node, walker, language)
    scan.spots = chunks.spots(scan)
    return scan


def _sort_out_names(scan: Scan) -> None:
    """Only now is every scope complete."""
    scan.uses = [site for site in scan.uses if site.kind != USE or not scopes.is_local(scan, site.expr)]
    for site in scan.calls:
        if site.kind == CALL and isinstance(name := site.expr, Name):
            if scopes.is_local(scan, site.expr):
                scan.local_calls.add(site.position)
            elif scopes.find(scan.scopes, name.scope, name.name, name.position)[0] == NOWHERE:
                scan.free_calls.add(site.position)


def _drop_fields_of_methods(scan: Scan) -> None:
    """A name that is a method or a property of a class is no field of it too, however it is declared or assigned."""
    for scope in scan.scopes:
        for name in [name for name in scope.fields if name in scope.bindings]:
            bound = (scan.defs[b.expr.index] for b in scope.bindings[name] if isinstance(b.expr, Defined))
            if method := next((d for d in bound if d.kind in FUNCTIONS and d.qualname), None):
                field = scan.defs[scope.fields.pop(name)]
                method.name_at += field.name_at
                field.qualname = ""


def _parse(parser: Parser, text: bytes) -> Tree:
    """Feed the text in pieces, so that a parse which recovers from errors without end can be starved."""
    deadline = time.process_time() + _PARSE_SECONDS
    text += b"" if text.endswith(b"\n") else b" "
    late = False

    def read(offset: int, _: object) -> bytes:
        nonlocal late
        late = late or time.process_time() > deadline
        end = offset + 4096
        while end < len(text) and text[end] & 0xC0 == 0x80:
            end += 1
        return b"" if late else text[offset:end]

    tree = parser.parse(read)
    if late:
        raise Unreadable(Cause.TOO_SLOW.detailed(f"over {_PARSE_SECONDS} s"))
    return tree


def _first_error(node: Node) -> Node:
    while not node.is_error and (child := next((c for c in node.children if c.has_error), None)):
        node = child
    return node


def name_symbols(scan: Scan) -> None:
    def standing(index: int) -> int:
        while index != NOWHERE and Trait.MERGED in scan.defs[index].traits:
            index = scan.defs[index].noted("into")
        return index

    for sites in (scan.calls, scan.uses):
        for site in sites:
            if site.owner != NOWHERE and not scan.defs[site.owner].qualname:
                site.owner = standing(site.owner)
    seen: Counter[str] = Counter()
    taken: set[str] = set()
    children: dict[int, list[Def]] = defaultdict(list)
    symbols = sorted((d for d in scan.defs if d.qualname), key=lambda d: (d.kind is NodeKind.FIELD, d.start, d.index))
    for symbol in symbols:
        while not symbol.id or symbol.id in taken:
            seen[symbol.qualname] += 1
            symbol.id = f"{scan.path}::{symbol.qualname}" + (f"#{n}" if (n := seen[symbol.qualname]) > 1 else "")
        taken.add(symbol.id)
        symbol.parent = standing(symbol.parent)
        symbol.doc = symbol.doc[:_DOC_CHARS]
        children[symbol.parent] += [symbol] * (symbol.kind is not NodeKind.FIELD)  # its text is its owner's too
    for symbol in symbols:
        header = scan.text[symbol.start_byte : symbol.header_byte].replace(symbol.name.encode(), b"")
        symbol.signature_hash = digest(b"".join(header.split()).replace(b",)", b")"))
        symbol.body_hash = own_hash(scan.text, symbol.header_byte, symbol.end_byte, children[symbol.index])
    scan.body_hash = own_hash(scan.text, 0, len(scan.text), children[NOWHERE], _NO_CODE)


def own_hash(text: bytes, start: int, end: int, children: list[Def], idle: re.Pattern[bytes] | None = None) -> str:
    """Of the text that no inner symbol holds, whatever its blank lines, line ends and overall indentation."""
    pieces = [b" " * (start - text.rfind(b"\n", 0, start) - 1)] if text[start : start + 1] != b"{" else []
    for child in children:
        if start <= child.start_byte and child.end_byte <= end:
            pieces.append(text[start : child.start_byte])
            start = child.end_byte
    lines = [line for line in map(bytes.rstrip, b"".join([*pieces, text[start:end]]).split(b"\n")) if line]
    lines = [line for line in lines if not idle.fullmatch(line)] if idle else lines
    margin = min((len(line) - len(line.lstrip()) for line in lines), default=0)
    return digest(b"\n".join([line[margin:] for line in lines]))
