"""Harnesses, and what set-up did to their files."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from typing import Any

from lsp_indexer.api.reports import AgentAction
from lsp_indexer.api.text.layout import table


def _lines(text: str | None) -> list[str]:
    return re.split(r"\r?\n", text.removesuffix("\n")) if text else []


def files(entries: Iterable[Any]) -> Iterator[str]:
    for file in entries:
        yield f"{file['action']:<11}{file['path']}"
        yield from (f"{'':11}{line}" for line in (*_lines(file["message"]), *_lines(file["snippet"])))
        yield from _lines(file["diff"])


def changes(verb: str, result: dict[str, Any]) -> Iterator[str]:
    yield from files(result["files"])
    failed = sum(file["action"] == AgentAction.FAILED for file in result["files"])
    if result["dry_run"]:
        yield "Dry run: nothing was written."
    elif failed:
        yield f"Not finished: {failed} of these files had to be left as they were."
    elif any(
        file["action"] in (AgentAction.CREATED, AgentAction.UPDATED, AgentAction.DELETED) for file in result["files"]
    ):
        yield f"{verb} {', '.join(result['harnesses'])}. An agent that is running needs a restart."
    else:
        yield "Nothing changed."


def plugin(folder: str, result: dict[str, Any]) -> Iterator[str]:
    yield from files(result["files"])
    yield f"Load it with `claude --plugin-dir {folder}`, or run `claude plugin marketplace add {folder}`."


def harnesses(result: dict[str, Any]) -> Iterator[str]:
    rows = (
        (h["name"], h["title"], "set up" if h["files"] else "detected" if h["detected"] else "-", ", ".join(h["files"]))
        for h in result["harnesses"]
    )
    yield from table(rows, indent="")
