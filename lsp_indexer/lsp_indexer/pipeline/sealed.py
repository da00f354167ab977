"""A cache file that counts as missing if it is damaged, or if other code wrote it."""

from __future__ import annotations

import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from lsp_indexer_graph import files


class Sealed(NamedTuple):
    path: Path
    version: str  # of whatever its content depends on

    def read(self) -> memoryview | None:
        with suppress(OSError), self.path.open("rb") as stream:
            if stream.read(len(self.version)) == self.version.encode():
                checksum, data = stream.read(12), stream.read()
                return memoryview(data) if checksum == _checksum(data) else None
        return None

    def write(self, data: bytes) -> None:
        with suppress(OSError), files.replacing(self.path) as temporary, temporary.open("wb") as out:
            out.writelines((self.version.encode(), _checksum(data), data))


def _checksum(data: bytes) -> bytes:
    return b"%012x" % zlib.crc32(data)
