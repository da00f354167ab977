"""What each harness is given, and in which of its files."""

from __future__ import annotations

import json
import os
from collections.abc import Iterable, Sequence
from functools import partial
from pathlib import Path

from .. import playbook
from . import block, hook_entry, read_list
from .edits import Part, PendingEdits
from .harnesses import NAME, Harness, locate
from .server_entry import ServerEntry

_POINTER = "`lsp-indexer agent playbook` prints the whole guide."
_SKILL_USE = (
    "Ask this project's call graph. Use it to find code, to list callers or callees, to trace a bug, "
    "before changing a signature or deleting code, and to review a change or choose the tests to run."
)


def _prose(path: Path, owner: str, body: str, front_matter: str) -> Part:
    ours = {"owner": owner, "front_matter": front_matter}
    return Part(path, partial(block.add, body=body, **ours), partial(block.remove, **ours))


def servers(harness: Harness, root: Path, is_global: bool) -> list[Part]:
    files = [locate(root, name) for name in (harness.global_server if is_global else harness.server)]
    entries = [ServerEntry(harness, root, file, is_global) for file in files]
    return [Part(entry.file, entry.add, entry.remove, is_global) for entry in entries]


def guidance(harness: Harness, root: Path, hidden: Iterable[str] = ()) -> list[Part]:
    """`hidden` has the user's files that some harness would no longer read by itself."""
    leads = (f"This project's own rules are in `{name}`. Read that file now, and follow it." for name in hidden)
    body = "\n\n".join([*leads, playbook.brief().strip(), _POINTER])
    return [_prose(root / name, harness.name, body, harness.front_matter) for name in harness.guidance]


def skill(harness: Harness, path: Path) -> Part:
    return _prose(path, harness.name, playbook.text(), f"name: {NAME}\ndescription: {json.dumps(_SKILL_USE)}")


def extras(harness: Harness, root: Path, hooks: bool = True) -> list[Part]:
    found = [skill(harness, root / harness.skill)] if harness.skill else []
    if harness.hooks and hooks:
        found.append(Part(root / harness.hooks, hook_entry.add, hook_entry.remove))
    if harness.read_list:
        add, remove = (partial(edit, file=harness.guidance[0]) for edit in (read_list.add, read_list.remove))
        found.append(Part(root / harness.read_list, add, remove))
    return found


def every(harness: Harness, root: Path) -> list[Part]:
    """All places where it may have been set up."""
    in_files = [*servers(harness, root, False), *servers(harness, root, True)]
    return [*in_files, *guidance(harness, root), *extras(harness, root)]


def chosen(edits: PendingEdits, options: Sequence[Part], new: str = "") -> Part:
    """The file that the harness reads already: a new one beside it could hide it."""

    def in_use(path: Path) -> bool:
        return edits.exists(path) or (path.stem == NAME and os.path.isdir(path.parent) and any(path.parent.glob("*")))

    fallback = next((part for part in options if new and part.path == edits.root / new), options[0])
    return next((part for part in options if in_use(part.path)), fallback)
