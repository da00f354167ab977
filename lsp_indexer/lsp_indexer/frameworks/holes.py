"""Strings of which parts are not known. A control character stands for each such part."""

from __future__ import annotations

import re

HOLE = "\0"  # any text
ID = "\1"  # a number or an id, so neither a slash nor a word of some route
OPAQUE = "\2"  # a whole value that is not known, and that need not be a string
LABEL, LABEL_END = "\3", "\4"  # around the label of a route, they stand for its URL

_HOLES = re.compile(f"[{HOLE}{ID}{OPAQUE}]+")


def has_holes(text: str) -> bool:
    return _HOLES.search(text) is not None


def shown(text: str) -> str:
    return _HOLES.sub("*", text).replace(LABEL, "").replace(LABEL_END, "")


def expression(text: str) -> re.Pattern[str]:
    """It matches whatever the text may be."""
    return re.compile(".*".join(map(re.escape, _HOLES.split(text))), re.DOTALL)
