"""From a file's bytes to the text that the parser and the server both read."""

from __future__ import annotations

import hashlib
import re
from typing import NamedTuple

from lsp_indexer_graph.causes import Cause

from ..project.source_text import decode

MAX_LINE_BYTES = 200_000
MAX_DEPTH = 1500

_CONFLICT = re.compile(r"^(?:(?:<{7}|\|{7}|>{7})(?: [^\r\n]*)?|={7})(?=\r?$)", re.MULTILINE)
_LONE_CR = re.compile(r"\r(?!\n)")


class Unreadable(Exception):
    """Why a file is skipped."""


class Text(NamedTuple):
    data: bytes
    git_lines: list[int] | None
    flaw: str


def _is_text(sample: str) -> bool:
    """Any code has some ASCII, and binary data that is read as UTF-16 has almost none."""
    is_damaged = sample.count("\0") > max(4, len(sample) // 500) or sample.count("\ufffd") > max(16, len(sample) // 4)
    return not is_damaged and len(sample.encode("ascii", "ignore")) >= len(sample) // 100


def normalise(raw: bytes, language: str) -> Text:
    """UTF-8 in which only LF ends a line, since parsers and servers disagree about every other line end."""
    text = decode(raw, language)
    if not _is_text(text[:8192]):
        raise Unreadable(Cause.NOT_TEXT)
    git_lines = None
    if _LONE_CR.search(text):
        git_lines = [1]
        for line_end in re.findall(r"\r\n|\r|\n", text):
            git_lines.append(git_lines[-1] + (line_end != "\r"))
        text = _LONE_CR.sub("\n", text)
    for character in "\u2028\u2029\0\x1a":
        text = text.replace(character, " ")
    flaw = ""
    if re.search(r"^<{7} ", text, re.MULTILINE) and re.search(r"^>{7} ", text, re.MULTILINE):
        text, flaw = _CONFLICT.sub("", text), Cause.CONFLICT_MARKERS
    data = text.encode()
    if len(data) > MAX_LINE_BYTES and max(map(len, data.split(b"\n"))) > MAX_LINE_BYTES:
        raise Unreadable(Cause.LINE_TOO_LONG.detailed(f"over {MAX_LINE_BYTES:,} bytes, as in minified code"))
    if (
        language == "javascript"
        and len(data) > 20_000
        and any(len(line) > 10_000 and line.count(b"function") + line.count(b"=>") > 20 for line in data.split(b"\n"))
    ):
        raise Unreadable(Cause.MINIFIED)
    return Text(data, git_lines, flaw)


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=6).hexdigest()
