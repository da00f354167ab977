"""Cut a reply to a size. What is cut has a total, a gap that says so, and a cursor that goes on."""

from __future__ import annotations

import heapq
import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from lsp_indexer import IndexerError

BYTES_PER_TOKEN = 3.3  # of this JSON; docs/mcp.md has the measurement
_WRAPPERS = ("targets", "files", "sources")  # without a total, these hold one report for each thing asked about
_WHOLE = ("command", "id", "file")  # cut short, these would still look usable
# Against other lists, what a byte of these costs when a reply is shared out.
_PRICES = {"broken_callers": 0.2, "changed": 0.5, "untested": 0.5, "tests": 3, "gaps": 3}
_CURSOR = re.compile(r"([\w.]+):(\d{1,9})/(\d{1,9})")
_Reply = dict[str, Any]


class Cursor(NamedTuple):
    part: str
    offset: int
    total: int

    def __str__(self) -> str:
        return f"{self.part}:{self.offset}/{self.total}"

    @classmethod
    def read(cls, text: str) -> Cursor:
        if not (match := _CURSOR.fullmatch(text)):
            raise IndexerError("usage", "That is no cursor.", "Call again with one entry of `next`, as it is.")
        return cls(match[1], int(match[2]), int(match[3]))


@dataclass
class _Part:
    """A list in the reply, or a table, or a text by its lines."""

    name: str
    holder: _Reply
    key: str
    entries: list[Any]
    total: int
    offset: int = 0

    def put(self, entries: list[Any]) -> None:
        kind = type(self.holder[self.key])
        self.holder[self.key] = "".join(entries) if kind is str else kind(entries)


def dumps(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":")).encode("utf-8", "backslashreplace").decode()


def size(value: Any) -> int:
    return len(dumps(value).encode())


def fit(reply: _Reply, tokens: int, cursor: Cursor | None = None, limit: int = 0) -> _Reply:
    """With `cursor`, `reply` must be uncapped, and `limit` caps the one list that the page then holds."""
    budget, parts = int(tokens * BYTES_PER_TOKEN), list(_parts(reply))
    if cursor is None and sum(len(part.entries) for part in parts) < budget // 2:
        whole = reply | _onward(parts, {part.name: len(part.entries) for part in parts})
        if size(whole) <= budget:
            return whole
    _drop_gaps_of_caps(reply, parts)
    kinds = list({gap["kind"]: _shortened(gap, 100) for gap in reversed(reply.get("gaps", ()))}.values())[::-1]
    paged = parts if cursor is None else [_turn_to(cursor, parts, limit)]
    for part in parts:
        part.put([])
    shortened = size(reply) > budget // 3 and _shorten_texts(reply, budget // 20)
    room = budget - size(reply) - size(kinds) - 250 - sum(50 + 3 * len(part.name) for part in paged if part.total)
    taken, inner = _share(paged, max(room, 200), alone=cursor is not None)
    if cursor is not None and paged[0].entries and not taken[cursor.part]:
        hint = "Call again with a larger `max_tokens`, or run the command of this tool's name."
        hint += " `lsp-indexer tests` prints just the commands." * cursor.part.endswith("commands")
        raise IndexerError("too_large", f"The next entry of `{paged[0].key}` alone is too large for a reply.", hint)
    for part in parts:
        part.put(taken.get(part.name, []))
        if len(taken.get(part.name, ())) < part.total and part.key != "text":
            part.holder.setdefault(f"{part.key}_total", part.total)
    if "gaps" in reply:
        present = {gap["kind"] for gap in reply["gaps"]}
        reply["gaps"] += [gap for gap in kinds if gap["kind"] not in present]
        if reason := _what_was_cut(paged, taken, shortened or inner, paging=cursor is not None):
            reply["gaps"].insert(0, {"kind": "truncated", "file": None, "line": None, "reason": reason})
            reply |= {"complete": False, "gaps_total": reply["gaps_total"] + 1}
    return reply | _onward(paged, {name: len(entries) for name, entries in taken.items()})


def _parts(reply: _Reply) -> Iterator[_Part]:
    def within(holder: _Reply, prefix: str) -> Iterator[_Part]:
        for key, value in holder.items():
            total = holder.get(f"{key}_total")
            if isinstance(value, list) and key in _WRAPPERS and total is None:
                for number, inner in enumerate(value):
                    yield from within(inner, f"{prefix}{key}.{number}." if len(value) > 1 else prefix)
            elif isinstance(value, list):
                yield _Part(prefix + key, holder, key, value, total or len(value))
            elif key == "text" or key == "left_out":
                entries = re.findall(r"[^\n]{1,500}\n?|\n", value) if isinstance(value, str) else list(value.items())
                yield _Part(prefix + key, holder, key, entries, len(entries))
            elif key == "drift" and value:
                yield from within(value, "drift.")

    yield from within(reply.get("result") or reply["error"], "")
    if "gaps" in reply:
        yield _Part("gaps", reply, "gaps", reply["gaps"], reply["gaps_total"])


def _drop_gaps_of_caps(reply: _Reply, parts: list[_Part]) -> None:
    """They count the entries that the report had, and no longer those that the reply has."""
    if "gaps" in reply:
        kept = [gap for gap in reply["gaps"] if not (gap["kind"] == "truncated" and gap["file"] is None)]
        reply |= {"gaps": kept, "gaps_total": reply["gaps_total"] - len(reply["gaps"]) + len(kept)}
        reply["complete"] = reply["gaps_total"] == 0
        parts[-1].entries, parts[-1].total = kept, reply["gaps_total"]


def _turn_to(cursor: Cursor, parts: list[_Part], limit: int) -> _Part:
    part = next((part for part in parts if part.name == cursor.part), None)
    # The number of gaps depends on the limit, so only the first page of those is sure to follow on.
    if part is None or (part.total != cursor.total and (part.name != "gaps" or cursor.offset)):
        message = "The answer has changed since that cursor was given, or it is of another question."
        raise IndexerError("usage", message, "Call again without `cursor`.")
    part.offset, part.entries = cursor.offset, part.entries[cursor.offset :][: limit or None]
    return part


def _share(parts: list[_Part], room: int, *, alone: bool) -> tuple[dict[str, list[Any]], bool]:
    """The list that has had least gets the next entry. Also returns whether an entry was shortened."""
    taken: dict[str, list[Any]] = {part.name: [] for part in parts}
    turns = [(0.0, number) for number, part in enumerate(parts) if part.entries]
    largest, shortened = room if alone else room // 4, False
    while turns:
        used, number = heapq.heappop(turns)
        part = parts[number]
        entry = original = part.entries[len(taken[part.name])]
        for length in (1000, 200, 40):
            entry = _shortened(original, length) if size(entry) >= largest and part.key != "text" else entry
        if (cost := size(entry) + 1) <= room:
            room, shortened = room - cost, shortened or entry != original
            taken[part.name].append(entry)
            if len(taken[part.name]) < len(part.entries):
                heapq.heappush(turns, (used + cost * _PRICES.get(part.name, 1), number))
    return taken, shortened


def _shortened(value: Any, length: int) -> Any:
    if isinstance(value, str):
        return value if len(value) <= length else value[:length] + "…"
    if isinstance(value, list):
        return [_shortened(entry, length) for entry in value[: length // 10]]
    if not isinstance(value, dict):
        return value
    value = {key: v for key, v in value.items() if key != "argv"}  # `command` says the same
    short = {key: v if key in _WHOLE else _shortened(v, length) for key, v in value.items()}
    cut = {key: len(v) for key, v in value.items() if isinstance(v, list) and len(short[key]) < len(v)}
    return {f"{key}_total": total for key, total in cut.items()} | short


def _shorten_texts(value: Any, length: int) -> bool:
    """In place, since the parts hold on to their tables."""
    found = False
    for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
        if isinstance(inner, dict | list):
            found |= _shorten_texts(inner, length)
        elif isinstance(inner, str) and len(inner) > length and (key not in _WHOLE or len(inner) > 10 * length):
            value[key], found = _shortened(inner, length), True
    return found


def _what_was_cut(parts: list[_Part], taken: dict[str, list[Any]], shortened: bool, *, paging: bool) -> str:
    cut = [part.name for part in parts if len(taken[part.name]) < part.total and (paging or part.name != "gaps")]
    reasons = [f"this reply holds only part of {', '.join(cut)}; `next` goes on"] if cut else []
    reasons += ["`lsp-indexer tests` prints the commands"] * ("commands" in cut)
    if paging:
        (part,) = parts
        reasons = [f"this page holds {part.name} {part.offset + 1} to {part.offset + len(taken[part.name])} alone"]
    return "; ".join(reasons + ["long values are shortened; a larger `max_tokens` shows more"] * shortened)


def _onward(parts: list[_Part], shown: dict[str, int]) -> _Reply:
    cursors = []
    for part in parts:
        if (end := part.offset + shown[part.name]) < part.total:
            restart = part.name == "gaps" and len(parts) > 1
            cursors.append(str(Cursor(part.name, 0 if restart else end, part.total)))
    return {"next": cursors} if cursors else {}
