"""Put the text of each line into an answer, so that its reader need not open the file."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

from lsp_indexer_graph.drift import Drift
from lsp_indexer_graph.reports import Answer, Gap
from lsp_indexer_graph.view import View

from ..project.discovery import read_file
from ..project.source_text import decode

T = TypeVar("T")
_LONGEST = 160  # characters of a line
_MOST_LINES = 5  # of one entry


class Lines:
    def __init__(self, text_of: Callable[[str], str]) -> None:
        self.of = cache(lambda path: text.replace("\r\n", "\n").split("\n") if (text := text_of(path)) else [])

    @classmethod
    def on_disk(cls, root: Path | None, view: View, drift: Drift | None) -> Lines:
        """Only of the files that are as they were indexed. Those have all been found in the tree."""
        stale = set(drift.paths if drift else ())

        def text_of(path: str) -> str:
            with suppress(OSError):
                if root and drift and path not in stale and view.count("files", "path = ?", path):
                    return decode(read_file(str(root / path)), view.file(path).language)
            return ""

        return cls(text_of)

    def at(self, path: str | None, line: int | None) -> str | None:
        return next(iter(self.of(path)[line - 1 : line]), None) if path and line and line > 0 else None

    def quote(self, path: str | None, line: int | None) -> str:
        text = (self.at(path, line) or "").strip()
        return text if len(text) <= _LONGEST else f"{text[:_LONGEST]}..."


def quoted(answer: Answer[T], lines: Lines) -> Answer[T]:
    def with_text(gap: Gap) -> Gap:
        return {**gap, "text": text} if (text := lines.quote(gap["file"], gap["line"])) else gap

    def add_texts(holder: Any, path: str | None) -> None:
        if any(texts := [lines.quote(path, line) for line in holder["lines"][:_MOST_LINES]]):
            holder["texts"] = texts

    result: Any = answer.result
    lists: dict[str, list[Any]] = defaultdict(list, {key: one for key, one in result.items() if isinstance(one, list)})
    for entry in (*lists["callers"], *lists["refs"]):
        add_texts(entry, entry["file"])
    for entry in lists["callees"]:
        add_texts(entry, result["symbol"]["file"])
    for entry in (entry for entry in (*lists["symbols"], *lists["tests"]) if "step" in entry):
        add_texts(entry["step"], entry["file"])
    for node, step in zip(lists["path"], lists["steps"], strict=False):
        add_texts(step, node["file"])
    return replace(answer, gaps=list(map(with_text, answer.gaps)))
