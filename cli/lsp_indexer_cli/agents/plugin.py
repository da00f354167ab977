"""A Claude Code plugin with the server, skill and hook of `agent setup claude-code`. It is its own marketplace."""

from __future__ import annotations

import json
import os
from importlib import metadata
from pathlib import Path

from lsp_indexer import IndexerError
from lsp_indexer.api.reports import AgentFile

from . import harnesses, hook_entry, parts
from .edits import PendingEdits
from .harnesses import NAME

HARNESS = "claude-code"
_MANIFEST = ".claude-plugin/plugin.json"


def write(folder: Path) -> list[AgentFile]:
    edits = PendingEdits(Path(os.path.realpath(folder)))
    taken = os.path.isfile(folder) or (os.path.isdir(folder) and any(e.name != ".git" for e in folder.glob("*")))
    if taken and f'"name": "{NAME}"' not in edits.peek(edits.root / _MANIFEST):
        raise IndexerError("usage", f"{folder} holds something other than this plugin.", "Name a new or empty folder.")
    [harness] = harnesses.named([HARNESS])
    package = metadata.metadata(NAME)
    about, author = {"name": NAME, "description": package["Summary"]}, {"name": NAME}
    manifest = {**about, "version": package["Version"], "author": author}
    marketplace = {**about, "owner": author, "plugins": [{**about, "source": "./"}]}
    skill = parts.skill(harness, edits.root / "skills" / NAME / "SKILL.md")
    edits.put(edits.root / _MANIFEST, json.dumps(manifest, indent=2) + "\n")
    edits.put(edits.root / ".claude-plugin/marketplace.json", json.dumps(marketplace, indent=2) + "\n")
    edits.put(edits.root / ".mcp.json", parts.servers(harness, edits.root, False)[0].add(""))
    edits.put(edits.root / "hooks/hooks.json", hook_entry.add(""))
    edits.put(skill.path, skill.add(""))
    return edits.finish(dry_run=False)
