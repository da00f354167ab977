"""A file's bytes as text, and the words in it."""

from __future__ import annotations

import io
import json
import re
import tokenize
from contextlib import suppress

MAX_FILE_BYTES = 5 << 20
_WORD = re.compile(r"[\w$#]+")


def decode(raw: bytes, language: str) -> str:
    if language == "python":
        head = io.BytesIO(raw[:1000].decode("ascii", "replace").encode())
        with suppress(SyntaxError, LookupError, UnicodeError):  # Python would refuse the file, but its names count
            if (declared := tokenize.detect_encoding(head.readline)[0]) != "utf-8":
                return raw.decode(declared, "replace").encode("utf-8", "replace").decode()
    return raw.decode(json.detect_encoding(raw), "replace")


def words(text: str) -> frozenset[str]:
    """Everything in a text that could be a name."""
    found = set(_WORD.findall(text))
    return frozenset(found | {part for word in found if "#" in word for part in _split_private(word)})


def _split_private(word: str) -> list[str]:
    parts = [part for part in word.split("#") if part]
    return [*parts, *(f"#{part}" for part in parts)]
