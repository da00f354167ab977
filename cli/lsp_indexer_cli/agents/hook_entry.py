"""Our hook in Claude Code's settings."""

from __future__ import annotations

import re
import shlex
from typing import Any, NamedTuple

from . import jsonc, launch
from .text import Unfit

_EVENT = ("hooks", "PreToolUse")
_OURS = re.compile(r"(.*lsp.indexer.*) agent hook\b(.*)", re.DOTALL)
_SECONDS = 5


class _Hook(NamedTuple):
    group: int  # its index among the event's matchers
    place: int  # its index in that group
    command: re.Match[str]  # what stands before and after `agent hook`


def _find(text: str) -> _Hook | None:
    jsonc.get(text, [*_EVENT, 0])  # refuses what is not a list
    for group, entry in enumerate(jsonc.get(text, _EVENT) or ()):
        hooks: Any = entry.get("hooks") if isinstance(entry, dict) else None
        for place, hook in enumerate(hooks if isinstance(hooks, list) else ()):
            if isinstance(hook, dict) and (ours := _OURS.fullmatch(str(hook.get("command")))):
                return _Hook(group, place, ours)
    return None


def add(text: str) -> str:
    if (found := _find(text)) is None:
        # Exit code 2 would block the tool call, and a teammate may have no lsp-indexer at all.
        command = f"{shlex.join(launch.command(absolute=False))} agent hook 2>/dev/null || true"
        entry = {"matcher": "Read|Bash", "hooks": [{"type": "command", "command": command, "timeout": _SECONDS}]}
        return jsonc.put(text, [*_EVENT, len(jsonc.get(text, _EVENT) or ())], entry)
    group, place, ours = found
    try:
        words = shlex.split(ours[1])
    except ValueError:
        raise Unfit("The command of its lsp-indexer hook has an unpaired quote. Delete that hook.") from None
    if (mended := launch.mended(words, absolute=False)) == words:
        return text
    return jsonc.put(text, [*_EVENT, group, "hooks", place, "command"], f"{shlex.join(mended)} agent hook{ours[2]}")


def remove(text: str) -> str:
    while found := _find(text):
        group, place, _ = found
        alone = len(jsonc.get(text, [*_EVENT, group, "hooks"])) == 1
        text = jsonc.delete(text, [*_EVENT, group] if alone else [*_EVENT, group, "hooks", place])
    return text
