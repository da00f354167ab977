"""Set or delete one value in JSON or JSONC, and keep every other character."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

from .jsonc_tree import Node, parse
from .text import Unfit, append, line_number, newline

Keys = Sequence[str | int]
_BLANK = " \t\r\n"
_ENDS_A_LINE = re.compile(r"[ \t]*[\r\n]")


def _trail(text: str, keys: Keys) -> list[Node]:
    """The values along `keys` from the top, as far as they exist."""
    top = parse(text)
    trail = [top] if top else []
    for depth, key in enumerate(keys if top else ()):
        node, name = trail[-1], f"`{'.'.join(map(str, keys[:depth]))}`" if depth else "Its top level"
        if not isinstance(node.value, dict if isinstance(key, str) else list):
            wanted = "an object" if isinstance(key, str) else "a list"
            raise Unfit(f"{name} (line {line_number(text, node.start)}) is not {wanted}. Make it one, or delete it.")
        found = [child for child in node.children if child.key == key]
        if len(found) > 1:
            raise Unfit(f"It has the key `{key}` twice (line {line_number(text, found[1].start)}). Merge the two.")
        if not found:
            break
        trail += found
    return trail


def get(text: str, keys: Keys) -> Any:
    trail = _trail(text, keys)
    return trail[-1].value if len(trail) > len(keys) else None


def put(text: str, keys: Keys, value: Any) -> str:
    """Missing parents are made. An index just past the end of a list appends."""
    trail = _trail(text, keys)
    if len(trail) > len(keys):
        return text[: trail[-1].start] + json.dumps(value, ensure_ascii=False) + text[trail[-1].end :]
    for key in reversed(keys[len(trail) :]):
        value = {key: value} if isinstance(key, str) else [value]
    if not trail:
        return append(text, _spread(value, "  "))
    key = keys[len(trail) - 1]
    return _insert(text, trail[0], trail[-1], f"{json.dumps(key)}: " if isinstance(key, str) else "", value)


def _spread(value: Any, step: str) -> str:
    """On several lines, though a list of strings stays on one."""
    if isinstance(value, dict) and value:
        ends, items = "{}", [f"{json.dumps(key)}: {_spread(item, step)}" for key, item in value.items()]
    elif isinstance(value, list) and any(isinstance(item, dict) for item in value):
        ends, items = "[]", [_spread(item, step) for item in value]
    else:
        return json.dumps(value, ensure_ascii=False)
    return ends[0] + ("\n" + ",\n".join(items)).replace("\n", "\n" + step) + "\n" + ends[1]


def _indent(text: str, at: int) -> str:
    line = text[max(text.rfind("\n", 0, at), text.rfind("\r", 0, at)) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]


def _breaks(text: str) -> bool:
    return "\n" in text or "\r" in text


def _insert(text: str, top: Node, parent: Node, label: str, value: Any) -> str:
    last, closer = parent.children[-1] if parent.children else None, parent.end - 1
    at = len(text[:closer].rstrip(_BLANK))
    shape = parent if last else top
    if shape.children and not _breaks(text[shape.start : shape.end]):
        new = " " * bool(last) + label + json.dumps(value, ensure_ascii=False)
    else:
        step = (_indent(text, top.children[0].key_start) if top.children else "") or "  "
        indent = _indent(text, last.key_start) if last else _indent(text, parent.start) + step
        new = f"\n{label}{_spread(value, step)}".replace("\n", newline(text) + indent)
        if blanks := _ENDS_A_LINE.match(text, at):
            at = blanks.end() - 1
        elif not last:
            new += newline(text) + _indent(text, parent.start)
    if last and last.comma is None:
        return text[: last.end] + "," + text[last.end : at] + new + text[at:]
    return text[:at] + new + "," * bool(last) + text[at:]


def delete(text: str, keys: Keys) -> str:
    """Parents go too, if that leaves them without a value or a comment."""
    if not keys:
        return text if text.strip(_BLANK + "{}") else ""
    *_, parent, node = _trail(text, keys)
    start, rest = len(text[: node.key_start].rstrip(_BLANK)), text[node.end :]
    if node.comma is not None:
        rest = text[node.end : node.comma].lstrip(" \t") + text[node.comma + 1 :]
    if line_break := re.search(r"[\r\n]", text[start : node.key_start]):
        # What follows on its line must not move up, where a comment could swallow it.
        start = start + line_break.start() if _ENDS_A_LINE.match(rest) else node.key_start
    before = text[:start]
    if node.comma is None and len(parent.children) > 1 and (comma := parent.children[-2].comma) is not None:
        before = before[:comma] + before[comma + 1 :]
    text = before + rest
    emptied = _trail(text, keys[:-1])[-1]
    return text if text[emptied.start + 1 : emptied.end - 1].strip(_BLANK) else delete(text, keys[:-1])
