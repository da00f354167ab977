"""Any text into XML and back. What XML 1.0 forbids is written as U+241B and four hex digits."""

from __future__ import annotations

import re

_MARK = "\u241b"
_ENTITIES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}
_IN_CONTENT = re.compile("[&<>\x00-\x1f\ud800-\udfff\ufffe\uffff\u241b]")
_ESCAPED = re.compile(_MARK + "([0-9A-F]{4})")


def _replace(match: re.Match[str]) -> str:
    return _ENTITIES.get(match[0]) or f"{_MARK}{ord(match[0]):04X}"


def content(text: str) -> str:
    return _IN_CONTENT.sub(_replace, text)


def attribute(text: str) -> str:
    return content(text).replace('"', "&quot;")


def restore(text: str) -> str:
    """Undo the escape, in text that an XML parser has already read."""
    return _ESCAPED.sub(lambda match: chr(int(match[1], 16)), text) if _MARK in text else text
