"""Ask git, without letting the repository's own configuration run anything."""

from __future__ import annotations

import os
import subprocess
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import NamedTuple

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_servers.process import which

_SECONDS = 120
_SAFE = ("core.fsmonitor=false", f"core.hooksPath={os.devnull}", "protocol.allow=never", "core.untrackedCache=false")
_ENV = {"GIT_OPTIONAL_LOCKS": "0", "GIT_NO_LAZY_FETCH": "1", "GIT_TERMINAL_PROMPT": "0", "GIT_ALLOW_PROTOCOL": "none"}
_INHERITED_FROM_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_PREFIX")
_NO_CHECKOUT = "Run it in a git checkout, or compare two graphs with --base-graph and --graph."


class Listing(NamedTuple):
    paths: list[str]  # tracked files, and untracked ones that are not ignored
    sparse: set[str]  # those that git does not expect to find


class Refused(IndexerError):
    """git is missing, or exited with an error."""


def run(root: Path, *arguments: str, given: bytes = b"", settings: Mapping[str, str] | None = None) -> bytes | None:
    """For a command whose failure is an answer."""
    try:
        return must(root, *arguments, given=given, settings=settings)
    except Refused:
        return None


def must(root: Path, *arguments: str, given: bytes = b"", settings: Mapping[str, str] | None = None) -> bytes:
    """Its output. Only commands that apply no filter or driver belong here."""
    if (git := which("git")) is None:
        raise Refused("git", "git is not on PATH.", f"Install it. {_NO_CHECKOUT}")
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
    if done.returncode:
        why, *cure = filter(None, map(str.strip, os.fsdecode(done.stderr).splitlines() or ["it gave no reason"]))
        message = f"`git {arguments[0]}` failed in {root}: {why.removeprefix('fatal: ').rstrip('.')}."
        raise Refused("git", message, " ".join(cure) or _NO_CHECKOUT)
    return done.stdout


def run_without_filters(root: Path, *arguments: str) -> bytes | None:
    """For a command that reads the working tree, and would otherwise pass its files through the configured filters."""
    keys = os.fsdecode(run(root, "config", "-z", "--name-only", "--get-regexp", r"^filter\.") or b"").split("\0")[:-1]
    return run(root, *arguments, settings={key: "false" if key.endswith(".required") else "" for key in keys})


def listed_files(root: Path) -> Listing | None:
    """None where git does not look after this folder."""
    if not which("git") or not any((folder / ".git").exists() for folder in (root, *root.parents)):
        return None
    if not (root / ".git").exists() and run(root, "check-ignore", "-q", ".") is not None:
        return None
    tagged = os.fsdecode(must(root, "ls-files", "-z", "-t", "--cached", "--others", "--exclude-standard")).split("\0")
    return Listing([line[2:] for line in tagged[:-1]], {line[2:] for line in tagged if line.startswith("S ")})


def ignored(root: Path, paths: Iterable[str]) -> set[str]:
    given = b"".join(os.fsencode(f"./{path}\0") for path in paths)
    listing = os.fsdecode(run(root, "check-ignore", "-z", "--stdin", given=given) or b"")
    return {path.removeprefix("./") for path in listing.split("\0")[:-1]}


def commit_of(root: Path, reference: str) -> str | None:
    found = run(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{reference}^{{commit}}")
    return found.decode().strip() if found else None
