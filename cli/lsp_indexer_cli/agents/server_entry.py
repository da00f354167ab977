"""Our entry in a harness's file of MCP servers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import dropwhile
from pathlib import Path
from typing import Any, Protocol

from . import jsonc, launch, toml
from .harnesses import NAME, THIS_ROOT, Harness
from .text import Unfit


class _Format(Protocol):
    def get(self, text: str, keys: Sequence[str]) -> Any: ...
    def put(self, text: str, keys: Sequence[str], value: Any) -> str: ...
    def delete(self, text: str, keys: Sequence[str]) -> str: ...


@dataclass(frozen=True)
class ServerEntry:
    harness: Harness
    root: Path
    file: Path
    is_global: bool

    @property
    def _format(self) -> _Format:
        return toml if self.file.suffix == ".toml" else jsonc

    def _keys(self, text: str) -> list[str]:
        tables = [table.split(".") for table in self.harness.tables]
        holding = [table for table in tables if self._format.get(text, [*table, NAME]) is not None]
        existing = [table for table in tables if self._format.get(text, table) is not None]
        return [*(holding or existing or tables[-1:])[0], NAME]

    def add(self, text: str) -> str:
        keys = self._keys(text)
        self._format.get(text, [*keys, "command"])  # refuses an entry that is not a table
        old = self._format.get(text, keys)
        if old is None:
            return self._format.put(text, keys, self._fields({}))
        for key, value in self._fields(old).items():
            if old.get(key) != value:
                text = self._format.put(text, [*keys, key], value)
        return text

    def remove(self, text: str) -> str:
        keys = self._keys(text)
        return text if self._format.get(text, keys) is None else self._format.delete(text, keys)

    def _fields(self, old: dict[str, Any]) -> dict[str, Any]:
        words = _words(old)
        if "serve" in words:
            program, flags = words[: words.index("serve")], words[words.index("serve") + 1 :]
        else:
            program, flags = [], list(dropwhile(lambda word: not word.startswith("--"), words))
        flags += ["--format", "text"] * (not old)  # an entry that is there already keeps the user's choice
        words = [*launch.mended(program, self.is_global), "serve", *self._rooted(flags)]
        command = {"command": words} if self.harness.command_is_list else {"command": words[0], "args": words[1:]}
        return {**self.harness.entry, **command}

    def _rooted(self, flags: list[str]) -> list[str]:
        """A --root of the user's stands, unless the entry is the one that all projects share."""
        at = next((n for n, flag in enumerate(flags) if flag.partition("=")[0] == "--root"), None)
        ours = ["--root", str(self.root) if self.harness.root == THIS_ROOT else self.harness.root]
        if at is None:
            return [*ours, *flags] if self.harness.root else flags
        if self.harness.root != THIS_ROOT:
            return flags
        return [*flags[:at], *ours, *flags[at + (1 if "=" in flags[at] else 2) :]]


def _words(entry: dict[str, Any]) -> list[str]:
    command, arguments = entry.get("command", []), entry.get("args", [])
    words = [command] if isinstance(command, str) else command
    remote = any(key.lower().endswith("url") for key in entry)
    lists = isinstance(words, list) and isinstance(arguments, list)
    if remote or not lists or not all(isinstance(word, str) for word in words + arguments):
        raise Unfit(f"Its `{NAME}` entry is not a command with a list of arguments. Rename or delete that entry.")
    return words + arguments
