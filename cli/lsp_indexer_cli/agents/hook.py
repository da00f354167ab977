"""Claude Code's hook: before a costly read, name the cheaper query. It advises, and never decides.

It runs before each read and each command, so it imports nothing of weight until it has found a long file.
"""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterator
from itertools import groupby

_MANY_LINES, _MANY_BYTES = 300, 12_000
_SOME_SYMBOLS = 2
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
            print(f"no advice: {error!r}", file=sys.stderr)


def respond(event: bytes) -> str | None:
    """What to print for a PreToolUse event, if anything."""
    advice = _advice(json.loads(event))
    specific = {"hookEventName": "PreToolUse", "additionalContext": advice}
    return json.dumps({"hookSpecificOutput": specific}) if advice else None


def _advice(event: object) -> str | None:
    folder = str(event.get("cwd", "")) if isinstance(event, dict) else ""
    match event:
        case {"tool_name": "Read", "tool_input": {"file_path": str(file), **part}}:
            return None if part.get("offset") or part.get("limit") else _about_file(os.path.join(folder, file))
        case {"tool_name": "Bash", "tool_input": {"command": str(line)}} if "diff" in line or "cat" in line:
            commands = list(_commands(line))
            if any(map(_prints_diff, commands)):
                return _REVIEW
            match commands:
                case [["cat", file]]:
                    return _about_file(os.path.join(folder, file))
    return None


def _commands(line: str) -> Iterator[list[str]]:
    import shlex

    words = shlex.shlex(line, posix=True, punctuation_chars=_SEPARATORS)
    words.whitespace, words.whitespace_split = " \t\r", True
    for separates, group in groupby(words, key=lambda word: bool(word) and not word.strip(_SEPARATORS)):
        if not separates:
            yield list(group)


def _prints_diff(command: list[str]) -> bool:
    words = iter(command)
    if os.path.basename(next((word for word in words if "=" not in word), "")) != "git":
        return False
    for word in words:
        if word in _GIT_FLAGS_WITH_VALUES:
            next(words, None)
        elif not word.startswith("-"):
            return word == "diff" and not any(rest.partition("=")[0] in _NO_PATCH or rest[:1] == ">" for rest in words)
    return False


def _is_long(path: str) -> bool:
    with open(path, "rb") as stream:
        head = stream.read(_MANY_BYTES)
    return len(head) == _MANY_BYTES or head.count(b"\n") >= _MANY_LINES


def _about_file(path: str) -> str | None:
    if not os.path.isfile(path) or not _is_long(path):
        return None
    import shlex

    from lsp_indexer_graph.glance import indexed_as

    if (name := indexed_as(path, _SOME_SYMBOLS)) is None or not name.isprintable():
        return None
    return (
        f"This file is long. `lsp-indexer context {shlex.quote(name)}` (the `context` tool) lists its symbols, "
        "and `lsp-indexer source SYMBOL` (the `source` tool) prints just one of them."
    )
