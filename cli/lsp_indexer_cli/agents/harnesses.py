"""The coding agents that can be set up, as `harnesses.toml` describes them."""

from __future__ import annotations

import difflib
import os
import sys
import tomllib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from importlib import resources
from pathlib import Path

from lsp_indexer import IndexerError

NAME = "lsp-indexer"
THIS_ROOT = "{root}"


@dataclass(frozen=True)
class Harness:
    """Where a field lists files, the first that exists is used, and failing that the first is created."""

    name: str
    title: str
    signs: Sequence[str]  # any of these shows that it is in use
    server: Sequence[str] = ()  # the project's file of MCP servers
    global_server: Sequence[str] = ()  # the user's
    tables: Sequence[str] = ("mcpServers",)  # where that file has them: the first that exists, or else the last
    entry: Mapping[str, str] = field(default_factory=dict)  # what an entry needs besides its command
    command_is_list: bool = False  # `command` holds the arguments too
    root: str = ""  # the value of --root, if it may start the server outside the project
    guidance: Sequence[str] = ()  # the file that it reads on every turn
    new_guidance: str = ""  # the one to create, if not the first
    reads_only_one: bool = False  # so a new guidance file hides those that follow it
    front_matter: str = ""  # of a new guidance file
    skill: str = ""
    hooks: str = ""
    read_list: str = ""  # a YAML file whose `read` must name the guidance file


def every() -> list[Harness]:
    text = resources.files("lsp_indexer_cli.agents").joinpath("harnesses.toml").read_text(encoding="utf-8")
    return [Harness(name, **fields) for name, fields in tomllib.loads(text).items()]


def named(names: Sequence[str]) -> list[Harness]:
    known = {harness.name: harness for harness in every()}
    for name in names:
        if name not in known:
            near = difflib.get_close_matches(name.lower(), known, cutoff=0.5)
            hint = "Did you mean one of the candidates?" if near else "Name one of the candidates."
            raise IndexerError("usage", f"There is no harness {name!r}.", hint, near or list(known))
    return [harness for harness in known.values() if harness.name in names]


def locate(root: Path, pattern: str) -> Path:
    """A path in the project, unless it starts with one of the user's folders."""
    home = Path.home()
    xdg = Path(os.environ.get("XDG_CONFIG_HOME") or home / ".config")
    config = Path(os.environ.get("APPDATA") or home / "AppData/Roaming") if sys.platform == "win32" else xdg
    folders = {
        "~": home,
        "{xdg}": xdg,
        "{config}": config,
        "{apps}": home / "Library/Application Support" if sys.platform == "darwin" else config,
        "{codex}": Path(os.environ.get("CODEX_HOME") or home / ".codex"),
    }
    first, _, rest = pattern.partition("/")
    return folders[first].absolute() / rest if first in folders else root / pattern
