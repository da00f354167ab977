"""Each file's content hash, and how the tree differs from a graph. Times only ever save a read."""

from __future__ import annotations

import hashlib
import json
import os
import time
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path

from lsp_indexer_graph import files
from lsp_indexer_graph.drift import Drift

from .discovery import Tree
from .source_text import MAX_FILE_BYTES, decode, words

# A file can change twice within one tick of the file system's clock, so a newer time proves nothing.
SETTLED_NS = 2_000_000_000
_NO_INPUT = "-"
_OTHER = "/"  # starts the key of a file that is not indexed


class Hashes:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._known: dict[str, str] = {}
        with suppress(OSError, ValueError, TypeError, AttributeError):
            self._known = {key: value for key, value in json.loads(path.read_bytes()).items() if isinstance(value, str)}

    def of(self, tree: Tree) -> dict[str, str]:
        """Of every source, manifest and template; "" for one that cannot be read."""
        self._known = {key: entry for key, entry in self._known.items() if key in tree.status or key.startswith(_OTHER)}
        hashes = {path: self._hash(tree, path, path, status) for path, status in tree.status.items()}
        return {path: digest for path, digest in hashes.items() if digest != _NO_INPUT}

    def of_other(self, tree: Tree, path: str, status: os.stat_result) -> str:
        """Of a file that is not indexed."""
        return self._hash(tree, path, _OTHER + path, status)

    def _hash(self, tree: Tree, path: str, key: str, status: os.stat_result) -> str:
        stamp = f"{status.st_ino}:{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns} "
        if (entry := self._known.get(key, "")).startswith(stamp):
            return entry[len(stamp) :]
        is_settled = max(status.st_mtime_ns, status.st_ctime_ns) < time.time_ns() - SETTLED_NS
        digest = _read(tree, path)
        self._known[key] = stamp + digest if is_settled else ""
        return digest

    def save(self) -> None:
        with suppress(OSError):
            files.write_bytes(self._path, json.dumps(self._known).encode())


def _read(tree: Tree, path: str) -> str:
    if not tree.counts(path):
        return _NO_INPUT
    try:
        with open(tree.absolute(path), "rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


def drift(tree: Tree, now: dict[str, str], indexed: dict[str, str], unindexed: Sequence[str]) -> Drift:
    """`unindexed` has the places that changed. Names are read only from paths that discovery found."""

    @cache
    def names_in(path: str) -> frozenset[str] | None:
        if (
            path in tree.manifests
            or path in unindexed
            or (path in tree.status and tree.status[path].st_size > MAX_FILE_BYTES)
        ):
            return None
        try:
            return words(decode(tree.read(path), tree.sources.get(path, ""))) if path in tree.status else frozenset()
        except OSError:
            return None

    return Drift(
        modified=sorted([*unindexed, *(path for path, digest in now.items() if indexed.get(path, digest) != digest)]),
        added=sorted(now.keys() - indexed.keys()),
        removed=sorted(indexed.keys() - now.keys()),
        names_in=names_in,
    )
