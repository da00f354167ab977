"""Words out of names and questions, and an estimate of tokens."""

from __future__ import annotations

import re

_PIECE = re.compile(r"[A-Z]+\d*(?![a-z])|[A-Z]?[a-z]+\d*|\d+|[^\W\x00-\x7f]+")
_TOKEN = re.compile(r"[A-Z]{1,2}(?![a-z])|[A-Z]?[a-z]{1,4}|\d{1,2}|  |[^ ]")
_STOP = frozenset(
    "a an and are as at be by do does for from how i in into is it its of on or s that the this to was what when where "
    "whether which who why with while code function method".split()
)


def split(text: str) -> list[str]:
    """At case, underscores and punctuation."""
    return [piece.lower() for piece in _PIECE.findall(text)]


def terms(query: str) -> list[str]:
    words = list(dict.fromkeys(split(query[:2000])))[:40]
    return [word for word in words if word not in _STOP] or words


def tokens(text: str) -> int:
    """On the high side of what common tokenizers give for code."""
    return len(_TOKEN.findall(text)) + len(text.encode("utf-8", "replace")) - len(text)
