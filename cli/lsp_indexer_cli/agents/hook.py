"""Claude Code's hook: before a costly read, name the cheaper query. It advises, and never decides."""

from __future__ import annotations

import json
import os
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

from lsp_indexer.project.file_types import extensions, language_of
from lsp_indexer.project.state import State

from ..output import safe, write

_MANY_LINES, _MANY_BYTES = 300, 12_000
_SEPARATORS = "();|&\n"
_GIT_FLAGS_WITH_VALUES = ("-C", "-c", "--git-dir", "--work-tree", "--namespace")
_NO_PATCH = {
    *("--stat", "--shortstat", "--numstat", "--name-only", "--name-status"),
    *("--quiet", "--check", "--no-index", "--output", "--help"),
}
_REVIEW = (
    "A diff shows only the changed lines. `lsp-indexer review` (the `review` tool) lists the changed symbols, "
    "the callers that they break and the tests to run; it takes --staged and --base REF."
)


def main() -> None:
    try:
        if response := respond(sys.stdin.buffer.read()):
            print(response, flush=True)
    except Exception as error:  # noqa: BLE001 - whatever went wrong, the agent's tool call must go ahead
        if os.environ.get("LSP_INDEXER_DEBUG"):
            write([f"no advice: {type(error).__name__}: {error}"], sys.stderr)


def respond(event: bytes) -> str | None:
    """What to print for a PreToolUse event, if anything."""
    advice = _advice(json.loads(event))
    specific = {"hookEventName": "PreToolUse", "additionalContext": advice}
    return json.dumps({"hookSpecificOutput": specific}) if advice else None


def _advice(event: Any) -> str | None:
    match event:
        case {"tool_name": "Read", "tool_input": {"file_path": str(file), **part}}:
            return None if part.get("offset") or part.get("limit") else _about_file(Path(event.get("cwd", ""), file))
        case {"tool_name": "Bash", "tool_input": {"command": str(line)}}:
            commands = list(_commands(line))
            if any(map(_prints_diff, commands)):
                return _REVIEW
            match commands:
                case [["cat", file]]:
                    return _about_file(Path(event.get("cwd", ""), file))
    return None


def _commands(line: str) -> Iterator[list[str]]:
    words = shlex.shlex(line, posix=True, punctuation_chars=_SEPARATORS)
    words.whitespace, words.whitespace_split = " \t\r", True
    for separates, group in groupby(words, key=lambda word: bool(word) and not word.strip(_SEPARATORS)):
        if not separates:
            yield list(group)


def _prints_diff(command: list[str]) -> bool:
    words = iter(command)
    if Path(next((word for word in words if "=" not in word), "")).name != "git":
        return False
    for word in words:
        if word in _GIT_FLAGS_WITH_VALUES:
            next(words, None)
        elif not word.startswith("-"):
            return word == "diff" and not any(rest.partition("=")[0] in _NO_PATCH or rest[:1] == ">" for rest in words)
    return False


def _about_file(path: Path) -> str | None:
    if not language_of(path.name, extensions()) or not path.is_file():
        return None
    if path.stat().st_size < _MANY_BYTES and path.read_bytes().count(b"\n") < _MANY_LINES:
        return None
    path = path.resolve()
    state = next((state for state in map(State, path.parents) if state.has_graph()), None)
    if state is None:
        return None
    name = path.relative_to(state.root).as_posix()
    with closing(state.storage.view()) as view:  # a query would first compare every file with the index
        if view.symbols_in(name) < 2:
            return None
    return safe(
        f"This file is long. `lsp-indexer context {shlex.quote(name)}` (the `context` tool) lists its symbols, "
        "and `lsp-indexer source SYMBOL` (the `source` tool) prints just one of them."
    )
