"""The ways in which frameworks write a route's path, brought to one form.

In that form `{name}` is one segment, `{name?}` one or none, and `{name*}` all the rest.
"""

from __future__ import annotations

import re

from .holes import HOLE, ID

ANY = "ANY"
METHODS = "GET HEAD POST PUT PATCH DELETE OPTIONS TRACE CONNECT WEBSOCKET".split()
_UNKNOWN = "{?*}"
_ANGLED = re.compile(r"<(?:(\w+)(?:\([^>]*\))?:)?(\w+)>")
_BRACED = re.compile(r"\{(\w+)(?::((?:[^{}]|\{[^{}]*\})*)|(\.\.\.))\}")
_COLON = re.compile(r"(?<=[/.-]):(\w+)(\([^()]*\)|\{(?:[^{}]|\{[^{}]*\})*\})?([?*+]?)")
_STAR = re.compile(r"\{\*(\w*)\}|\(\.\*\)|(?<![\w?])\*(\w*)(?!\})")
_TO_THE_END = re.compile(r"path|\.[*+]\??|[({]\.[*+][)}]")
_GROUP = re.compile(r"\((?:\?P?<(\w+)>|(\?:))?((?:\\.|\[[^\]]*\]|[^()\\])*)\)([?*+]?)")


def _parameter(name: str, *, is_rest: object) -> str:
    return f"{{{name}{'*' * bool(is_rest)}}}"


def normal(path: str) -> str:
    path = re.sub(r"\{(/:\w+)\}", r"\1?", re.sub("/+", "/", f"/{path}"))
    path = _COLON.sub(
        lambda m: (
            f"{{{m[1]}?}}" if m[3] == "?" else _parameter(m[1], is_rest=m[3] or _TO_THE_END.fullmatch(m[2] or ""))
        ),
        path,
    )
    path = _ANGLED.sub(lambda m: _parameter(m[2], is_rest=m[1] == "path"), path)
    path = _BRACED.sub(lambda m: _parameter(m[1], is_rest=m[3] or _TO_THE_END.fullmatch(m[2] or "")), path)
    path = _STAR.sub(lambda m: _parameter(m[1] or m[2] or "rest", is_rest=True), path)
    return re.sub(f"[{HOLE}{ID}]+", _UNKNOWN, path)


def shown(path: str) -> str:
    return re.sub(r"(\{(?:\w+|\?))[*?]\}", r"\1}", path)


def method_of(text: str | None) -> str:
    """`post` and `POST /orders` both give POST."""
    word = (text or "").partition(" ")[0].upper()
    return word if word in METHODS else "DELETE" if word == "DEL" else ANY


def of_regex(text: str) -> str:
    names: list[str] = []

    def group(match: re.Match[str]) -> str:
        if match[2] and (match[4] or "|" not in match[3]):
            return match[3]
        is_rest = re.search(r"(?<!\\)\.[*+]|\[(?!\^)[^\]]*/", match[3])
        names.append(_parameter(match[1] or f"arg{len(names) + 1}", is_rest=is_rest))
        return f"\5{len(names) - 1}\5"

    while (simpler := _GROUP.sub(group, text, count=1)) != text:
        text = simpler
    text = re.sub(r"\.[*+]\$?$", "*", re.sub(r"^\^|(\$|\\Z)$", "", text)).replace("/?", "/")
    return re.sub(r"\x05(\d+)\x05", lambda match: names[int(match[1])], re.sub(r"\\(\W)", r"\1", text))


def of_go_pattern(text: str) -> str:
    """net/http's. One that ends with a slash also matches all below it."""
    path = text.rpartition(" ")[2]
    path = path[path.find("/") :] if not path.startswith(HOLE) else path
    return path.removesuffix("{$}") + "*" * path.endswith("/")


def of_file(text: str) -> str:
    """From the place of a file, as Next.js and TanStack Router take it."""
    segments = [one for one in text.split("/") if one and not re.fullmatch(r"\(.*\)|[@_].*|index", one)]
    path = re.sub(r"\[+(\.\.\.)?(\w+)\]+", lambda match: _parameter(match[2], is_rest=match[1]), "/".join(segments))
    return "/" + re.sub(r"\$(\w*)", lambda match: _parameter(match[1] or "rest", is_rest=not match[1]), path)


def is_below(path: str, prefix: str) -> bool:
    """Whether some URL of a route starts with the prefix."""
    ours, theirs = path.split("/"), prefix.rstrip("/").split("/")
    for segment, start in zip([*ours, *[""] * len(theirs)], theirs, strict=False):
        if "*}" in segment or "*}" in start:
            return True
        if segment != start and not (segment and "{" in segment + start):
            return False
    return True
