"""Set harnesses up, undo that, and tell which are in use."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from lsp_indexer import IndexerError
from lsp_indexer.api.reports import AgentAction, AgentFile, HarnessReport
from lsp_indexer.exports.writing import write

from . import block, harnesses, parts
from .edits import Part, PendingEdits
from .harnesses import NAME, Harness
from .text import Unfit

_FALLBACK = "agents-md"
_INIT = "init"
_MAP = "INDEX.md"


def set_up(root: Path, chosen: Sequence[Harness], *, hooks: bool, with_global: bool, dry_run: bool) -> list[AgentFile]:
    if root == Path.home().resolve() and not with_global:
        message = "The root is your home folder, where a harness's files are its global ones."
        raise IndexerError("usage", message, "Run this in a project, or pass --global.")
    edits = PendingEdits(root)
    in_use = {*(one.name for one in chosen), *(found["name"] for found in survey(root) if found["detected"])}
    for harness in chosen:
        _add_server(edits, harness, with_global)
        _add_guidance(edits, harness, in_use)
        for part in parts.extras(harness, root, hooks):
            edits.add(part)
    return edits.finish(dry_run)


def _add_server(edits: PendingEdits, harness: Harness, with_global: bool) -> None:
    is_global = bool(harness.global_server) and (with_global or not harness.server)
    if options := parts.servers(harness, edits.root, is_global):
        part = next(filter(edits.holds, options), None) or parts.chosen(edits, options)
        if with_global or not is_global:
            edits.add(part)
        elif not (edits.holds(part) and _is_current(edits, part)):
            message = f"It is global. Run `lsp-indexer agent setup {harness.name} --global`, or merge this into it:"
            edits.skip(part.path, message, part.add(""))


def _is_current(edits: PendingEdits, part: Part) -> bool:
    text = edits.peek(part.path, part.is_global)
    with suppress(Unfit):
        return part.add(text) == text
    return False


def _hidden_by(edits: PendingEdits, path: Path) -> list[tuple[Harness, str]]:
    """The user's rules that harnesses would read, but for a file at `path` that holds only ours."""

    def is_users(name: str) -> bool:
        return os.path.isfile(edits.root / name) and _is_sign(edits, edits.root / name)

    name = edits.shown(path)
    readers = (one for one in harnesses.every() if one.reads_only_one and name in one.guidance)
    firsts = ((one, next(filter(is_users, one.guidance), name)) for one in readers)
    return [(one, first) for one, first in firsts if one.guidance.index(first) > one.guidance.index(name)]


def _add_guidance(edits: PendingEdits, harness: Harness, in_use: set[str]) -> None:
    if options := parts.guidance(harness, edits.root):
        path = parts.chosen(edits, options, harness.new_guidance).path
        hidden = _hidden_by(edits, path)
        for reader, name in (pair for pair in hidden if pair[0].name in in_use and not edits.exists(path)):
            message = f"It would hide {name} from {reader.title}. Make it a link to {name}, and run this again."
            return edits.skip(path, message)
        options = parts.guidance(harness, edits.root, dict.fromkeys(name for _, name in hidden))
        target = next(part for part in options if part.path == path)
        if not edits.add(target):
            return
        for part in options:  # the harness has come to read another file
            if os.path.realpath(part.path) != os.path.realpath(target.path) and edits.holds(part):
                edits.remove(part)


def remove(root: Path, chosen: Sequence[Harness], *, with_global: bool, dry_run: bool) -> list[AgentFile]:
    edits = PendingEdits(root)
    for harness in chosen:
        for part in parts.every(harness, root):
            if part.is_global and not with_global:
                if edits.holds(part):
                    edits.skip(part.path, f"It is global. Run `lsp-indexer agent remove {harness.name} --global`.")
            elif _mentions_us(part.path):
                edits.remove(part)
    return [file for file in edits.finish(dry_run) if file["action"] != AgentAction.UNCHANGED]


def _mentions_us(path: Path) -> bool:
    """A file that does not is no concern of `remove`, however damaged."""
    if not os.path.isfile(path):
        return False
    with suppress(OSError):
        data = path.read_bytes()
        text = data.decode(json.detect_encoding(data), "replace")
        return NAME in text or "lsp_indexer" in text
    return True


def survey(root: Path) -> list[HarnessReport]:
    edits = PendingEdits(root)
    return [
        HarnessReport(
            name=harness.name,
            title=harness.title,
            detected=any(_is_sign(edits, harnesses.locate(root, sign)) for sign in harness.signs),
            files=list(dict.fromkeys(edits.shown(p.path) for p in parts.every(harness, root) if edits.holds(p))),
        )
        for harness in harnesses.every()
    ]


def _is_sign(edits: PendingEdits, path: Path) -> bool:
    """A file that set-up made for one harness is no sign of another."""
    with suppress(Unfit):
        return os.path.exists(path) and not block.is_all(edits.peek(path))
    return True


def detect(root: Path) -> list[Harness]:
    names = [found["name"] for found in survey(root) if found["detected"] or found["files"]]
    guided = any(harness.guidance for harness in harnesses.named(names))
    return harnesses.named(names if guided else [*names, _FALLBACK])


def redraw_map(path: Path, text: str) -> None:
    """Write a map to any file. In one that `init` wrote, only the block changes, so that it stays `init`'s."""
    old = PendingEdits(path.absolute().parent).peek(path.absolute(), is_global=True)
    with suppress(Unfit):
        text = block.add(old, _INIT, text) if block.remove(old, _INIT) != old else text
    write(path, text)


def write_map(root: Path, text: str) -> list[AgentFile]:
    edits, path = PendingEdits(root), root / _MAP
    if os.path.lexists(path) and block.MARK not in edits.peek(path):
        edits.skip(path, "`init` did not write it. `lsp-indexer map -o FILE` writes the code map to any file.")
    else:
        edits.add(Part(path, lambda old: block.add(old, _INIT, text), lambda old: block.remove(old, _INIT)))
    return edits.finish(dry_run=False)
