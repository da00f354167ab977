"""Scan the files that changed, and take the rest from the last run."""

from __future__ import annotations

import io
import marshal
import pickle
import zlib
from collections import Counter
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import lsp_indexer_servers
from lsp_indexer_graph import files
from lsp_indexer_graph.model import family

from .. import languages
from ..discovery import Tree
from ..progress import Progress
from ..scan import facts
from ..scan.facts import Scan
from ..scan.reader import scan_file
from ..scan.text import MAX_FILE_BYTES, digest


@cache
def engine_version() -> str:
    """Changes with any code that decides what a scan holds or what is asked about it."""
    own, servers = Path(__file__).parents[1], Path(lsp_indexer_servers.__file__).parent
    paths = [
        p for folder in (own / "scan", own / "languages", own / "build", servers) for p in sorted(folder.rglob("*.py"))
    ]
    return digest(b"".join(path.read_bytes().replace(b"\r", b"") for path in paths))


class _OnlyFacts(pickle.Unpickler):
    """The file lies in the repository, so it may name no class but our own plain records."""

    def find_class(self, module: str, name: str) -> Any:
        if module != facts.__name__ or name not in ("Scan", "Def", "Scope", "Site", "Binding", "Import", "Chunk"):
            raise pickle.UnpicklingError(f"{module}.{name}")
        return getattr(facts, name)


class Scanner:
    def __init__(self, store: Path) -> None:
        self._store = store
        self._scans: dict[str, Scan] = {}
        self._stored: dict[str, tuple[str, bytes]] | None = None  # path -> its hash, and its scan as bytes

    def read(self) -> dict[str, tuple[str, bytes]]:
        with suppress(OSError, ValueError, EOFError, TypeError):
            data = self._store.read_bytes()
            if data[:24] == _seal(data[24:]):
                return dict(marshal.loads(data[24:]))
        return {}

    def scan(self, tree: Tree, hashes: dict[str, str], progress: Progress, *, full: bool) -> dict[str, Scan]:
        if full:
            self._scans, self._stored = {}, {}
        elif self._stored is None:
            self._stored = self.read()
        scans = {path: self._known(path, hashes[path]) for path in tree.sources}
        total = Counter(tree.sources[path] for path, scan in scans.items() if scan is None)
        done: Counter[str] = Counter()
        self._scans = {}
        for path, language in tree.sources.items():
            if (scan := scans[path]) is None:
                scan = _scan(tree, path, hashes[path])
                done[language] += 1
                progress.step(language, "scan", done[language], total[language])
            self._scans[path] = scan
        return self._scans

    def _known(self, path: str, sha256: str) -> Scan | None:
        if (scan := self._scans.get(path)) is not None and scan.sha256 == sha256:
            return scan
        stored = (self._stored or {}).get(path)
        if stored is not None and stored[0] == sha256:
            with suppress(pickle.UnpicklingError, EOFError, TypeError, AttributeError):
                return _OnlyFacts(io.BytesIO(stored[1])).load()
        return None

    def save(self) -> None:
        old = self._stored or {}
        self._stored = {
            path: old[path] if old.get(path, ("",))[0] == scan.sha256 else (scan.sha256, pickle.dumps(scan, 5))
            for path, scan in self._scans.items()
            if scan.sha256
        }
        if self._stored != old:
            self.write(self._stored)

    def write(self, stored: dict[str, tuple[str, bytes]]) -> None:
        data = marshal.dumps(stored)
        with suppress(OSError):
            files.write_bytes(self._store, _seal(data) + data)


def _seal(data: bytes) -> bytes:
    return f"{engine_version()}{zlib.crc32(data):012x}".encode()


def _scan(tree: Tree, path: str, sha256: str) -> Scan:
    language = tree.sources[path]
    try:
        raw = tree.read(path)
    except OSError as error:
        why = "its name is not UTF-8" if "\\x" in path else error.strerror
        return Scan(path, language, sha256, skipped=f"cannot be read: {why}", mentions="*")
    if len(raw) > MAX_FILE_BYTES:
        is_text = raw.count(b"\0", 0, 8192) < 16
        reason = f"too large: over {MAX_FILE_BYTES >> 20} MB" if is_text else "not text"
        return Scan(path, language, sha256, skipped=reason, mentions="*" * is_text)
    return scan_file(path, language, languages.load(family(language)), raw)
