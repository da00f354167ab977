"""What git knows of the two sides of a change."""

from __future__ import annotations

import os
import re
from pathlib import Path

from lsp_indexer_graph.errors import IndexerError

from ..project import file_types, git
from ..project.discovery import STATE, Tree, printable
from ..project.file_types import GRAMMARS

EMPTY = "the empty repository"
_OF_TOOLS = re.compile(
    r"(^|/)(\.gitignore|\.editorconfig|lsp-indexer\.[^/]*)$|^\.(github|claude|cursor|codex|gemini|vscode|zed|roo|opencode)/"
    r"|^(\.mcp\.json|opencode\.jsonc?|\.aider\.conf\.yml)$"
)
_FETCH = (
    "Fetch the history: `git fetch --unshallow`, or `fetch-depth: 0` in GitHub Actions and `GIT_DEPTH: 0` in GitLab."
)


def base_commit(root: Path, reference: str | None, *, merge_base: bool) -> str:
    """HEAD, or where HEAD parted from `reference`."""
    shallow = git.must(root, "rev-parse", "--is-shallow-repository").strip() == b"true"
    head = git.commit_of(root, "HEAD")
    if reference is None:
        return head or EMPTY
    if not reference.strip("0 "):
        hint = "CI gives that for a manual run or a branch's first push. Name the main branch, such as origin/main."
        raise IndexerError("usage", "The base is empty or all zeros, which names no commit.", hint)
    found = git.commit_of(root, reference)
    if found and merge_base and head:
        found = (git.run(root, "merge-base", found, head) or b"").decode().strip()
    if not found:
        message = f"The history that leads to {reference!r} is missing" + (
            ": this clone is shallow." if shallow else "."
        )
        raise IndexerError(
            "missing_history", message, _FETCH if shallow else f"Check the name, or `git fetch` it. {_FETCH}"
        )
    return found


def contents(today: Tree, commit: str | None) -> dict[str, bytes]:
    """The sources, manifests and templates under the root in a commit, or with None in the staging area.

    What a sparse checkout lacks is left out here too, or it would look removed.
    """
    if commit == EMPTY:
        return {}
    root = today.root
    listing = git.must(root, "ls-tree", "-r", "-z", commit) if commit else git.must(root, "ls-files", "-s", "-z")
    blobs: dict[str, bytes] = {}
    table = file_types.extensions()
    for entry in listing.split(b"\0")[:-1]:
        fields, _, name = entry.partition(b"\t")
        path = printable(os.fsdecode(name))
        is_plain = fields.startswith(b"100") and not {"..", ".git", "", STATE} & set(
            path.replace("\\", "/").lower().split("/")
        )
        is_read = file_types.may_be_input(path, table)
        if is_plain and ":" not in path[:2] and is_read and path not in today.absent:
            blobs[path] = fields.split()[2 if commit else 1]
    data = git.must(root, "cat-file", "--batch", given=b"".join(blob + b"\n" for blob in blobs.values()))
    found: dict[str, bytes] = {}
    offset = 0
    for path in blobs:
        start = data.index(b"\n", offset) + 1
        if not (size := data[offset:start].split()[-1]).isdigit():
            raise IndexerError(
                "missing_history", f"This clone lacks the earlier content of {path}.", "Clone without --filter."
            )
        found[path], offset = data[start : start + int(size)], start + int(size) + 1
    return found


def other_changes(root: Path, commit: str, *, staged: bool) -> tuple[str, ...]:
    """Changed files whose effect on the tests no edge shows: data, prose, configuration, other languages."""
    if commit == EMPTY:
        return ()
    options = [
        "--name-only",
        "-z",
        "--relative",
        "--no-ext-diff",
        "--no-textconv",
        "--no-renames",
        "--ignore-submodules=dirty",
    ]
    listing = git.run_without_filters(root, "diff", *options, *["--cached"] * staged, commit, "--") or b""
    listing += b"" if staged else git.must(root, "ls-files", "-z", "--others", "--exclude-standard")
    paths = (printable(path) for path in os.fsdecode(listing).split("\0")[:-1])
    return tuple(
        p
        for p in paths
        if not file_types.language_of(p, GRAMMARS)
        and not _OF_TOOLS.search(p)
        and "__pycache__" not in p
        and not p.endswith((".sarif", ".graphml"))
    )


def prefix(root: Path) -> str:
    """The root's path in its repository."""
    return os.fsdecode(git.run(root, "rev-parse", "--show-prefix") or b"").rstrip("\n")


def ignored_paths(root: Path) -> list[str]:
    """Files, and folders that are ignored whole."""
    listing = git.run(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory") or b""
    return [path.rstrip("/") for path in os.fsdecode(listing).split("\0")[:-1]]
