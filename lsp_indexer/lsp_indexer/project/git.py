"""Ask git, without letting the repository's own configuration run anything."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_servers.process import which

_SECONDS = 120
_SAFE = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "protocol.allow=never", "core.untrackedCache=false")
_ENV = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "none"}
_INHERITED_FROM_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX")


def run(root: Path, *arguments: str, given: bytes = b"", settings: Mapping[str, str] | None = None) -> bytes | None:
    """Its output, or None if git is missing or refuses. Only commands that apply no filter or driver belong here."""
    if (git := which("git")) is None:
        return None
    command = [git, "--no-pager", *(word for setting in _SAFE for word in ("-c", setting)), *arguments]
    env = {key: value for key, value in os.environ.items() if key not in _INHERITED_FROM_HOOKS} | _ENV
    for key, value in (settings or {}).items():
        number = int(env.get("GIT_CONFIG_COUNT", "0"))
        env |= {
            f"GIT_CONFIG_KEY_{number}": key,
            f"GIT_CONFIG_VALUE_{number}": value,
            "GIT_CONFIG_COUNT": str(number + 1),
        }
    try:
        done = subprocess.run(command, cwd=root, env=env, input=given, capture_output=True, timeout=_SECONDS)
    except subprocess.TimeoutExpired:
        message = f"`git {arguments[0]}` did not end within {_SECONDS} s."
        raise IndexerError("git", message, "Check that `git status` works here.") from None
    return done.stdout if done.returncode == 0 else None


def run_without_filters(root: Path, *arguments: str) -> bytes | None:
    """For a command that reads the working tree, and would otherwise pass its files through the configured filters."""
    keys = os.fsdecode(run(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.") or b"").split("\0")[:-1]
    return run(root, *arguments, settings={key: "false" if key.endswith(".required") else "" for key in keys})


def listed_files(root: Path) -> list[str] | None:
    """Tracked files, and untracked ones that are not ignored. None where git does not look after this folder."""
    if not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return None
    if not (root / ".git").exists() and run(root, "check-ignore", "-q", ".") is not None:
        return None
    listing = run(root, "ls-files", "-z", "--cached", "--others", "--exclude-standard")
    return None if listing is None else os.fsdecode(listing).split("\0")[:-1]


def ignored(root: Path, paths: Iterable[str]) -> set[str]:
    given = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    listing = os.fsdecode(run(root, "check-ignore", "-z", "--stdin", given=given) or b"")
    return {path.removeprefix("./") for path in listing.split("\0")[:-1]}


def commit_of(root: Path, reference: str) -> str | None:
    found = run(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{reference}^{{commit}}")
    return found.decode().strip() if found else None
