"""Callers, callees, uses, impact and paths."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from lsp_indexer_graph.model import ACCESSES, NodeKind

from .layout import count, place, table

_LINES_SHOWN = 5


def short(node_id: str) -> str:
    """An id without its file, which the line shows already."""
    if node_id.startswith("external::"):
        return node_id.split("::", 2)[2]
    return node_id.partition("::")[2] or node_id


def heading(symbol: dict[str, Any]) -> str:
    if symbol["kind"] == "file":
        return symbol["id"]
    return f"{short(symbol['id'])} ({place(symbol['file'], symbol['line']) or 'library'})"


def name(symbol: dict[str, Any]) -> str:
    return "(top level)" if symbol["kind"] == "file" else short(symbol["id"])


def _lines(lines: list[int]) -> str:
    return ",".join(map(str, lines[:_LINES_SHOWN])) + ",..." * (len(lines) > _LINES_SHOWN)


def _label(hop: dict[str, Any]) -> str:
    if "dispatch" in hop:
        return f"dispatch from {short(hop['dispatch'])}"
    if hop["confidence"] == "extracted":
        return ""
    return hop["confidence"] if hop["via"] in ACCESSES else f"{hop['confidence']}: {hop['via']}"


def verb(hop: dict[str, Any]) -> str:
    return f"{hop['via']}s" if hop["via"] in ACCESSES else hop["edge"]


def _sites(entry: dict[str, Any], lines: list[int]) -> str:
    return f"{entry['file']}:{_lines(lines or [entry['line']])}"


def _quoted(hop: dict[str, Any], *tags: str) -> Iterator[str]:
    """Each line of a hop with its text, where there is source."""
    lines, texts, said = hop["lines"], hop.get("texts", []), "; ".join(filter(None, tags))
    rows = [f"  {line} {text}" for line, text in zip(lines, texts, strict=False)]
    rows += [f"  {_lines(lines[len(texts) :])}"] if lines[len(texts) :] else []
    yield (rows[0] if rows else " ") + f"  [{said}]" * bool(said)
    yield from rows[1:]


def _by_file(entries: list[dict[str, Any]], rows: Callable[[dict[str, Any]], Iterable[str]]) -> Iterator[str]:
    files: dict[str, list[str]] = {}
    for entry in entries:
        files.setdefault(entry["file"], []).extend(rows(entry))
    return (line for file, lines in files.items() for line in (file, *lines))


def notes(result: dict[str, Any]) -> Iterator[str]:
    for note in result["notes"]:
        about = note["target"] + (f" -> {note['to']}" if note["to"] else "") + " (gone)" * note["orphaned"]
        yield f"  Note {note['id']} on {about}: {' '.join(note['note'].split())}"


def callers(result: dict[str, Any]) -> Iterator[str]:
    yield f"{heading(result['symbol'])} has {count(result['callers_total'], 'known caller')}"
    yield from _by_file(result["callers"], lambda one: _quoted(one, name(one), _label(one)))
    if result["symbol"]["kind"] == NodeKind.FIELD:
        yield "It is a field: `refs` and `context` list its reads and writes."


def refs(result: dict[str, Any]) -> Iterator[str]:
    yield f"{heading(result['symbol'])} has {count(result['refs_total'], 'known use')}"
    yield from _by_file(result["refs"], lambda one: _quoted(one, f"{name(one)} {verb(one)}", _label(one)))


def callees(result: dict[str, Any]) -> Iterator[str]:
    yield f"{heading(result['symbol'])} has {count(result['callees_total'], 'known callee')}"
    said: dict[int, str] = {}
    for one in result["callees"]:
        where = place(one["file"], one["line"]) or "(library)"
        yield f"  {_lines(one['lines'])} {name(one)}  {where}  {_label(one)}".rstrip()
        for line, text in zip(one["lines"], one.get("texts", ()), strict=False):
            said[line] = text
    yield from ["On the lines"] * bool(said)
    yield from (f"  {line} {text}" for line, text in sorted(said.items()))


def reached(entries: list[dict[str, Any]]) -> Iterator[str]:
    def row(entry: dict[str, Any]) -> tuple[str, ...]:
        step = entry["step"]
        return (
            str(entry["depth"]),
            _sites(entry, step["lines"]),
            name(entry),
            f"{verb(step)} {short(step['target'])}",
            _label(step),
        )

    return table(map(row, entries))


def _step(entry: dict[str, Any]) -> Iterator[str]:
    step = entry["step"]
    return _quoted(step, f"depth {entry['depth']}: {name(entry)} {verb(step)} {short(step['target'])}", _label(step))


def entry_row(entry: dict[str, Any]) -> tuple[str, ...]:
    return entry["entry"], entry["name"], place(entry["file"], entry["line"]), short(entry["handler"] or "")


def entries(result: dict[str, Any]) -> Iterator[str]:
    yield count(result["entries_total"], "entry point")
    yield from table(map(entry_row, result["entries"]))


def impact(result: dict[str, Any]) -> Iterator[str]:
    tests, subject = {test["id"] for test in result["tests"]}, heading(result["symbol"])
    if result["entries_total"]:
        yield f"{subject} is reached from {count(result['entries_total'], 'entry point')}"
        yield from table(map(entry_row, result["entries"]))
        subject = "It"
    yield f"{subject} affects {count(result['symbols_total'], 'known symbol')}"
    yield from _by_file([entry for entry in result["symbols"] if entry["id"] not in tests], _step)
    if tests:
        yield f"{count(result['tests_total'], 'test')} among them"
        yield from _by_file(result["tests"], _step)
    yield from notes(result)


def path(result: dict[str, Any]) -> Iterator[str]:
    ends = f"from {heading(result['source'])} to {heading(result['target'])}"
    yield f"{count(len(result['steps']), 'step')} {ends}" if result["found"] else f"No known path {ends}"
    yield from table(
        (_sites(node, step["lines"]), name(node), f"{verb(step)} {short(step['target'])}", _label(step))
        for node, step in zip(result["path"], result["steps"], strict=False)
    )
