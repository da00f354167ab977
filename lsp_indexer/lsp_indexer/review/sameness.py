"""Tell the symbols whose code is the same in two texts of a file, but for its comments, layout or types."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections import defaultdict
from typing import NamedTuple

from tree_sitter import Node, Parser

from lsp_indexer_graph.model import NodeKind, language_group
from lsp_indexer_graph.review.sides import Sameness

from .. import languages
from ..project.file_types import CORE
from ..scan.facts import Import, Scan
from ..scan.reader import scan_file
from ..scan.syntax import Erasable, Syntax

_DIRECTIVES = (b"//go:", b"//export", b"// +build", b"#!", b"/// <", b"// #", b"/*\n#")
_OF_TYPES = ("typing", "collections.abc")
_WHOLE = ("string_content", "string_fragment")  # the grammar gives only their escapes as children
_ORDERED = ("tuple", "subscript", "expression_list", "pattern_list", "tuple_pattern", "array")  # a last comma matters


class _Token(NamedTuple):
    start: int
    text: bytes
    is_hint: bool


def sameness(path: str, language: str, before: str, after: str) -> dict[str, Sameness]:
    if (group := language_group(language)) not in CORE:
        return {}
    syntax = languages.load(group)
    old, new = (scan_file(path, language, syntax, text.encode()) for text in (before, after))
    if any(scan.skipped or scan.flaw or scan.suffix for scan in (old, new)):
        return {}
    (earlier, old_words), (later, new_words) = _tokens(old, syntax), _tokens(new, syntax)
    found: dict[str, Sameness] = {}
    for key in {path, *(d.id for d in new.defs if d.id)}:
        ours, theirs = earlier.get(key, ()), later.get(key, ())
        if [token[1:] for token in ours] == [token[1:] for token in theirs]:
            found[key] = Sameness.LAYOUT
        elif [one.text for one in ours if not one.is_hint] == [one.text for one in theirs if not one.is_hint]:
            found[key] = Sameness.HINTS
    words, loaded = old_words | new_words, {one.module for one in old.imports}
    if not _imports_alike(old.imports, new.imports, words):
        bound = {one.local for one in old.imports}
        rest = [one for one in new.imports if one.module not in loaded or not one.local or one.local in bound]
        if found.pop(path, None) is Sameness.LAYOUT and _imports_alike(old.imports, rest, words):
            found[path] = Sameness.NAMES
    return found


def _imports_alike(before: list[Import], after: list[Import], words: set[bytes]) -> bool:
    """A name that only one side imports counts with the code that uses it. With no such code it is there for effect."""

    def for_effect(side: list[Import]) -> set[tuple[str, str]]:
        unused = (one for one in side if (one.local or one.module.rpartition("/")[2]).encode() not in words)
        return {(one.module, one.member) for one in unused if not one.module.startswith(_OF_TYPES)}

    old, new = ({one.local: (one.module, one.member) for one in side if one.local} for side in (before, after))
    return for_effect(before) == for_effect(after) and all(old[name] == new[name] for name in old.keys() & new.keys())


def _tokens(scan: Scan, syntax: Syntax) -> tuple[dict[str, list[_Token]], set[bytes]]:
    """By the symbol that holds each; a field's are its owner's too. And every word outside the imports."""
    tokens: list[_Token] = []

    def visit(node: Node, is_hint: bool) -> None:
        why, is_leaf = syntax.erasable(node), not node.child_count or node.type in _WHOLE
        is_hint |= why is Erasable.HINT
        if why in (Erasable.PROSE, Erasable.IMPORT):
            return
        if is_leaf and (text := _spelling(node)):
            tokens.append(_Token(node.start_byte, text, is_hint))
        for child in () if is_leaf else node.children:
            visit(child, is_hint)
        if node.type == "block" and scan.language == "python":  # where the indentation ends
            tokens.append(_Token(node.end_byte - 1, b"\n", is_hint))

    visit(Parser(syntax.grammar(scan.path)).parse(scan.text).root_node, False)
    tokens.sort(key=lambda token: token.start)
    starts, owners = [token.start for token in tokens], [scan.path] * len(tokens)
    found: dict[str, list[_Token]] = defaultdict(list)
    for symbol in sorted((d for d in scan.defs if d.id), key=lambda d: (d.start_byte, -d.end_byte)):
        first, last = bisect_right(starts, symbol.start_byte - 1), bisect_right(starts, symbol.end_byte - 1)
        if symbol.kind is NodeKind.FIELD:
            found[symbol.id] = tokens[first:last]
        else:
            owners[first:last] = [symbol.id] * (last - first)
    for owner, token in zip(owners, tokens, strict=True):
        found[owner].append(token)
    return found, set(re.findall(rb"[\w$]+", b" ".join(token.text for token in tokens)))


def _spelling(leaf: Node) -> bytes:
    """Empty for what a formatter may add or take away."""
    text = leaf.text or b""
    if leaf.type == "comment":
        return text * text.startswith(_DIRECTIVES)
    if leaf.type == ",":
        is_last = leaf.next_sibling is not None and leaf.next_sibling.type in (")", "]", "}")
        return text * (not is_last or (leaf.parent is not None and leaf.parent.type in _ORDERED))
    if leaf.is_named and leaf.type not in ("string_start", "string_end"):
        return text
    return text.strip().replace(b"'", b'"').strip(b";")
