"""The values of JSON with comments and trailing commas, and where each is in the text.

tree-sitter gives the places, with the grammar of JavaScript, since that of JSON rejects trailing commas. Once those
and the comments are blanked out, `json` decides what is valid and what it means.
"""

from __future__ import annotations

import json
import re
from collections.abc import Iterator
from functools import cached_property
from itertools import accumulate
from typing import Any

import tree_sitter
import tree_sitter_javascript

from .text import Unfit, line_number

_GRAMMAR = tree_sitter.Language(tree_sitter_javascript.language())
_NESTING = {"[": 1, "{": 1, "]": -1, "}": -1}
_DEEPEST = 100


class Node:
    """A value, with its key if it is in an object. In a list, `key` is its index and `key_start` is `start`."""

    def __init__(self, plain: str, member: tree_sitter.Node, index: int = 0, comma: int | None = None) -> None:
        name = member.child_by_field_name("key")
        self._plain, self._syntax = plain, member.child_by_field_name("value") or member
        self.key: str | int = json.loads(plain[_span(name)]) if name else index
        self.key_start, self.start, self.end = _span(member).start, _span(self._syntax).start, _span(member).stop
        self.comma = comma  # where the comma after it is

    @cached_property
    def value(self) -> Any:
        return json.loads(self._plain[self.start : self.end])

    @cached_property
    def children(self) -> list[Node]:
        inner = self._syntax.children if self._syntax.type in ("object", "array") else []
        commas = (_span(child).start for child in inner if child.type == ",")
        members = (child for child in inner if child.is_named and not child.is_extra)
        return [Node(self._plain, member, index, next(commas, None)) for index, member in enumerate(members)]


def parse(text: str) -> Node | None:
    """None for a text of only blanks and comments."""
    # One byte stands for each character, so that offsets agree. In brackets, `{}` is an object and not a block.
    source = b"[" + text.encode("ascii", "replace").replace(b"\r", b"\n") + b"\n]"
    program = tree_sitter.Parser(_GRAMMAR).parse(source).root_node
    tokens = list(_tokens(program))
    if max(accumulate(_NESTING.get(token.type, 0) for token in tokens)) > _DEEPEST + 1:
        raise _invalid(f"it has more than {_DEEPEST} levels of nesting")
    bare = _blank(text, [token for token in tokens if token.type == "comment"])
    if not bare.strip(" \t\r\n"):
        return None
    trailing = {found.start(1) for found in re.finditer(r"[^\s\[{]\s*+(,)(?=\s*+[\]}])", bare)}
    plain = _blank(bare, [token for token in tokens if token.type == "," and _span(token).start in trailing])
    try:
        json.loads(plain)
    except json.JSONDecodeError as error:
        raise _invalid(f"{error.msg.removesuffix(' at')} on line {line_number(text, error.pos)}") from None
    except (ValueError, RecursionError):
        raise _invalid("a value is too large to read") from None
    if program.has_error:
        raise _invalid("its comments cannot be told from its values")
    return Node(plain, program.children[0].children[0]).children[0]


def _invalid(cause: str) -> Unfit:
    return Unfit(f"It is not valid JSON: {cause}. Mend it, then run this again.")


def _tokens(program: tree_sitter.Node) -> Iterator[tree_sitter.Node]:
    """In order. A query would take quadratic time on brackets that are never closed."""
    pending = [program]
    while pending:
        if (syntax := pending.pop()).child_count:
            pending += reversed(syntax.children)
        else:
            yield syntax


def _span(syntax: tree_sitter.Node) -> slice:
    """Its place in the text, which lacks the opening bracket."""
    return slice(syntax.start_byte - 1, syntax.end_byte - 1)


def _blank(text: str, tokens: list[tree_sitter.Node]) -> str:
    characters = list(text)
    for token in tokens:
        characters[_span(token)] = " " * (token.end_byte - token.start_byte)
    return "".join(characters)
