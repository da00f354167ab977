"""Write a file that the user named."""

from __future__ import annotations

import os
from contextlib import suppress
from pathlib import Path

from lsp_indexer_graph import files
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.glance import STATE


def spare_the_index(path: str | os.PathLike[str] | None, *, is_graph: bool = False) -> None:
    """Refuse to write over what an index keeps, or to put anything but a graph in a stored graph's place."""
    if path is None or not os.path.isfile(real := os.path.realpath(path)):
        return
    is_kept = STATE in Path(real).parts and real.endswith((".graphml", ".sqlite", ".bin"))
    with suppress(OSError), open(real, "rb") as stream:
        is_kept |= not is_graph and b'<key id="g_format"' in stream.read(400)
    if is_kept:
        raise IndexerError("usage", f"{os.fspath(path)} is the index itself, or a stored graph.", "Name another file.")


def write(path: str | os.PathLike[str], text: str) -> None:
    spare_the_index(path)
    try:
        files.write_bytes(Path(path), text.encode())
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}."
        raise IndexerError("disk", message, "Name a file in a writable folder.") from None
