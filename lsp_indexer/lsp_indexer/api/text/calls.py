"""Callers, callees, uses, impact and paths."""

from __future__ import annotations

from collections.abc import Iterator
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


def notes(result: dict[str, Any]) -> Iterator[str]:
    for note in result["notes"]:
        about = note["target"] + (f" -> {note['to']}" if note["to"] else "") + " (gone)" * note["orphaned"]
        yield f"  Note {note['id']} on {about}: {' '.join(note['note'].split())}"


def callers(result: dict[str, Any]) -> Iterator[str]:
    yield f"{heading(result['symbol'])} has {count(result['callers_total'], 'known caller')}"
    yield from table((_sites(c, c["lines"]), name(c), _label(c)) for c in result["callers"])
    if result["symbol"]["kind"] == NodeKind.FIELD:
        yield "It is a field: `refs` and `context` list its reads and writes."


def refs(result: dict[str, Any]) -> Iterator[str]:
    yield f"{heading(result['symbol'])} has {count(result['refs_total'], 'known use')}"
    yield from table((_sites(r, r["lines"]), name(r), verb(r), _label(r)) for r in result["refs"])


def callees(result: dict[str, Any]) -> Iterator[str]:
    yield f"{heading(result['symbol'])} has {count(result['callees_total'], 'known callee')}"
    yield from table(
        (f"line {_lines(c['lines'])}", name(c), place(c["file"], c["line"]) or "(library)", _label(c))
        for c in result["callees"]
    )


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
    yield f"{subject} affects {count(result['symbols_total'], 'known symbol')}, by depth"
    yield from reached([entry for entry in result["symbols"] if entry["id"] not in tests])
    if tests:
        yield f"{count(result['tests_total'], 'test')} among them"
        yield from reached(result["tests"])
    yield from notes(result)


def path(result: dict[str, Any]) -> Iterator[str]:
    ends = f"from {heading(result['source'])} to {heading(result['target'])}"
    yield f"{count(len(result['steps']), 'step')} {ends}" if result["found"] else f"No known path {ends}"
    yield from table(
        (_sites(node, step["lines"]), name(node), f"{verb(step)} {short(step['target'])}", _label(step))
        for node, step in zip(result["path"], result["steps"], strict=False)
    )
