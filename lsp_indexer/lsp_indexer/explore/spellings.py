"""Every place in the project's files at which a name is spelt, and what the syntax says that it is there."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from enum import Enum, auto
from typing import NamedTuple

from tree_sitter import Node, Parser

from lsp_indexer_graph.model import language_group
from lsp_indexer_servers.positions import pack

from .. import languages
from ..pipeline.scan_workers import Order, scan
from ..project.discovery import NEVER_SOURCE, STATE, Tree
from ..project.file_types import CORE
from ..project.source_text import decode
from ..scan.facts import Collected, Scan

_PROSE = re.compile(r"(?i).*\.(md|mdx|rst|adoc|txt|po|pot|svg|lock|sum|css|map)|(.*/)?[^./]*|.*-lock\.\w+")
_MOST_BYTES = 1 << 20  # of a file that is not source
_STRINGS = ("string", "template_string", "interpreted_string_literal", "raw_string_literal", "regex", "jsx_text")
_IN_STRINGS = ("interpolation", "template_substitution")
_PROPERTIES = ("property_identifier", "private_property_identifier", "field_identifier")
_IMPORTS = ("import_statement", "export_statement", "import_spec")


class Form(Enum):
    NAME = auto()  # standing alone
    MEMBER = auto()  # after a dot
    PROPERTY = auto()  # a key, or the name of a member where it is declared
    KEYWORD = auto()  # of an argument
    SHORTHAND = auto()  # a key and a variable at once
    STRING = auto()
    PROSE = auto()
    MODULE = auto()  # part of the path of one
    UNPARSED = auto()


class Spelling(NamedTuple):
    file: str
    line: int
    column: int  # in characters, from 1
    text: str
    form: Form
    position: int = 0  # as a scan has it
    node: Node | None = None


class Spelt(NamedTuple):
    path: str
    scan: Scan | None
    places: list[Spelling]


def spellings(tree: Tree, name: str) -> Iterator[Spelt]:
    pattern = re.compile(rf"(?<![\w$]){re.escape(name)}(?![\w$])")
    for path, text in texts(tree, tree.listed):
        if name in text and pattern.search(text):
            found = scanned(tree, path)
            yield Spelt(path, found, list(_in_code(found, pattern) if found else _in_text(tree, path, text, pattern)))


def texts(tree: Tree, paths: Iterable[str]) -> Iterator[tuple[str, str]]:
    for path in paths:
        if not NEVER_SOURCE.isdisjoint(path.split("/")) or path.startswith(STATE):
            continue
        language, text = tree.sources.get(path, ""), ""
        with suppress(OSError):
            if path in tree.status or (tree.root / path).is_file():
                text = decode(tree.read(path) if language else tree.read(path, _MOST_BYTES), language)
        if "\0" not in text:
            yield path, text


def scanned(tree: Tree, path: str) -> Scan | None:
    """If the scan has the file's own lines, and all of its code."""
    if (language := tree.sources.get(path, "")) not in CORE:
        return None
    found = scan(Order(tree.absolute(path), path, language, "", Collected()))
    return None if found.skipped or found.flaw or found.suffix or found.git_lines else found


def _in_text(tree: Tree, path: str, text: str, pattern: re.Pattern[str]) -> Iterator[Spelling]:
    form = Form.PROSE if _PROSE.fullmatch(path) and path not in tree.status else Form.UNPARSED
    for number, line in enumerate(text.split("\n"), 1):
        for found in pattern.finditer(line):
            yield Spelling(path, number, found.start() + 1, line.removesuffix("\r"), _doctest(line) or form)


def _doctest(line: str) -> Form | None:
    return Form.UNPARSED if line.lstrip().startswith(">>> ") else None


def _in_code(file: Scan, pattern: re.Pattern[str]) -> Iterator[Spelling]:
    root = Parser(languages.load(language_group(file.language)).grammar(file.path)).parse(file.text).root_node
    for row, line in enumerate(file.text.decode().split("\n")):
        for found in pattern.finditer(line):
            before = line[: found.start()]
            start = len(before.encode())
            node = root.descendant_for_point_range((row, start), (row, start + 1))
            form = _form(node, found[0]) if node else Form.UNPARSED
            form = (_doctest(line) if form is Form.PROSE else None) or form
            position = pack(row, len(before.encode("utf-16-le")) // 2)
            yield Spelling(file.path, row + 1, found.start() + 1, line.removesuffix("\r"), form, position, node)


def string_around(node: Node | None) -> Node | None:
    for _ in range(3):
        if node is None or node.type in _IN_STRINGS:
            return None
        if node.type in _STRINGS and node.is_named:
            return node
        node = node.parent
    return None


def _form(node: Node, name: str) -> Form:
    parent = node.parent or node
    if string := string_around(node):
        holder = string.parent or string
        if holder.type == "expression_statement":
            return Form.PROSE
        is_loaded = holder.parent is not None and (holder.parent.text or b"").startswith((b"require(", b"import("))
        return Form.MODULE if is_loaded or holder.type in _IMPORTS else Form.STRING
    if node.type == "comment":
        return Form.UNPARSED if re.match(rb"//(go:|export )|# *type:", node.text or b"") else Form.PROSE
    if node.type == "package_identifier" or node.text != name.encode() or not node.is_named or _names_module(node):
        return Form.MODULE
    if (earlier := node.prev_sibling) is not None and earlier.type in (".", "?.", "optional_chain"):
        return Form.MEMBER
    if node.type.startswith("shorthand_property"):
        return Form.SHORTHAND
    if parent.type == "keyword_argument" and earlier is None:
        return Form.KEYWORD
    is_key = parent.type == "literal_element" and (later := parent.next_sibling) is not None and later.type == ":"
    return Form.PROPERTY if is_key or node.type in _PROPERTIES else Form.NAME


def _names_module(node: Node) -> bool:
    """In Python's `import a.b` and `from a.b import c`."""
    path = node.parent
    if path is None or path.type != "dotted_name" or (holder := path.parent) is None:
        return False
    statement = holder.parent if holder.type == "aliased_import" else holder
    is_whole = statement is not None and statement.type in ("import_statement", "relative_import")
    return is_whole or holder.child_by_field_name("module_name") == path
