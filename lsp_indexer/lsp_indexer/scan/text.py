"""From a file's bytes to the text that the parser and the server both read."""

from __future__ import annotations

import codecs
import hashlib
import re
from typing import NamedTuple

MAX_FILE_BYTES = 5 << 20
MAX_LINE_BYTES = 200_000
MAX_DEPTH = 1500

_CODING = re.compile(rb"(?:[ \t\f]*(?:#[^\r\n]*)?\r?\n)?[ \t\f]*#[^\r\n]*?coding[:=][ \t]*([-\w.]+)")
_MARKS = ((codecs.BOM_UTF32_LE, "utf-32"), (codecs.BOM_UTF16_LE, "utf-16"), (codecs.BOM_UTF16_BE, "utf-16"))
_CONFLICT = re.compile(r"^(?:(?:<{7}|\|{7}|>{7})(?: [^\r\n]*)?|={7})(?=\r?$)", re.MULTILINE)
_WORD = re.compile(r"[\w$#]+")
_LONE_CR = re.compile(r"\r(?!\n)")


class Unreadable(Exception):
    """Why a file is skipped."""


class Text(NamedTuple):
    data: bytes
    git_lines: list[int] | None
    flaw: str


def decode(raw: bytes, language: str) -> str:
    encoding = next((name for mark, name in _MARKS if raw.startswith(mark)), "utf-8-sig")
    if language == "python" and (declared := _CODING.match(raw[:1000])):
        try:
            return raw.decode(declared[1].decode(), "replace").encode("utf-8", "replace").decode()
        except (LookupError, UnicodeError):
            pass  # Python would refuse the file; its names are most likely ASCII all the same
    return raw.decode(encoding, "replace")


def normalise(raw: bytes, language: str) -> Text:
    """UTF-8 in which only LF ends a line, since parsers and servers disagree about every other line end."""
    text = decode(raw, language)
    sample = text[:8192]
    if sample.count("\0") > max(4, len(sample) // 500) or sample.count("\ufffd") > max(16, len(sample) // 4):
        raise Unreadable("not text")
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
        text, flaw = _CONFLICT.sub("", text), "conflict markers"
    data = text.encode()
    if len(data) > MAX_LINE_BYTES and max(map(len, data.split(b"\n"))) > MAX_LINE_BYTES:
        raise Unreadable(f"a line is too long: over {MAX_LINE_BYTES:,} bytes, as in minified code")
    if (
        language == "javascript"
        and len(data) > 20_000
        and any(len(line) > 10_000 and line.count(b"function") + line.count(b"=>") > 20 for line in data.split(b"\n"))
    ):
        raise Unreadable("minified")
    return Text(data, git_lines, flaw)


def words(text: str) -> frozenset[str]:
    """Everything in a text that could be a name."""
    found = set(_WORD.findall(text))
    return frozenset(found | {part for word in found if "#" in word for part in _split_private(word)})


def _split_private(word: str) -> list[str]:
    parts = [part for part in word.split("#") if part]
    return [*parts, *(f"#{part}" for part in parts)]


def digest(data: bytes) -> str:
    return hashlib.blake2b(data, digest_size=6).hexdigest()
