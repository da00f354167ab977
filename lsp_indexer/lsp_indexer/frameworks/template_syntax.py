"""The names in a template: Django's, Jinja's or Go's."""

from __future__ import annotations

import re
from bisect import bisect_left
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple


class Spelt(Enum):
    MEMBER = auto()
    STRING = auto()  # a quoted word, which a filter may take for a member
    TAG = auto()  # or a filter, a test or a global function
    TEMPLATE = auto()  # another one, which this one includes or extends
    DEFINED = auto()  # a name by which others can include a part of this one
    ROUTE = auto()  # a route's label


class Word(NamedTuple):
    kind: Spelt
    text: str
    line: int


_OPENING = re.compile(r"\{[{%#]")
_CLOSING = {"{{": "}}", "{%": "%}", "{#": "#}"}
_LITERAL_BLOCK = re.compile(r"[-+\s]*(comment|verbatim|raw)\b")
_TOKEN = re.compile(
    r"""(?P<quote>["'`])(?P<text>.*?)(?P=quote)|(?P<mark>[.|]\s*|\bis\s+(?:not\s+)?|\bby\s+)?(?P<word>[^\W\d]\w*)"""
)
_GO = re.compile(r"\{\{-?\s*(\.[A-Z }]|\$\w*[. ]|(range|end|define|template|with|block|if|else)\b)")
_LOADING = frozenset(("extends", "include", "import", "from", "template", "block"))


def is_go(text: str) -> bool:
    return _GO.search(text) is not None


def _actions(text: str) -> Iterator[tuple[int, int]]:
    """Where the code between each pair of braces starts and ends."""
    at, unclosed = 0, set[str]()
    while opening := _OPENING.search(text, at):
        at = opening.end()
        end = -1 if opening[0] in unclosed else text.find(_CLOSING[opening[0]], at)
        if end < 0:
            unclosed.add(opening[0])
        elif opening[0] == "{#":
            at = at if "\n" in text[at:end] else end  # Django's comments end with their line
        elif opening[0] == "{%" and (block := _LITERAL_BLOCK.match(text, at)) and block[1] not in unclosed:
            at = max(end, closing := text.find(f"end{block[1]}", end))
            unclosed.update([block[1]] * (closing < 0))
        else:
            yield from [(at, end)] * (not text[at:end].lstrip("- ").startswith("/*"))
            at = end


def words(text: str) -> Iterator[Word]:
    breaks = [match.start() for match in re.finditer("\n", text)]
    for start, end in _actions(text):
        first = last = ""
        for token in _TOKEN.finditer(text, start, end):
            line, mark = bisect_left(breaks, token.start()) + 1, (token["mark"] or "").strip()
            if token["word"]:
                yield Word(Spelt.MEMBER if mark in (".", "by") else Spelt.TAG, token["word"], line)
                first, last = first or token["word"], token["word"] * (not mark)
                continue
            if last in ("url", "url_for"):
                yield Word(Spelt.ROUTE, token["text"], line)
            elif first in _LOADING or first == "define":
                yield Word(Spelt.DEFINED if first in ("define", "block") else Spelt.TEMPLATE, token["text"], line)
            elif re.fullmatch(r"[\w./-]+\.html?", token["text"]):
                yield Word(Spelt.TEMPLATE, token["text"], line)
            elif re.fullmatch(r"[\w.]+", token["text"]):
                yield from (Word(Spelt.STRING, part, line) for part in token["text"].split("."))
            last = ""
