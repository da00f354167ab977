"""Write a file that the user named."""

from __future__ import annotations

import os
from pathlib import Path

from lsp_indexer_graph import files
from lsp_indexer_graph.errors import IndexerError


def write(path: str | os.PathLike[str], text: str) -> None:
    try:
        files.write_bytes(Path(path), text.encode())
    except OSError as error:
        message = f"Cannot write {path}: {error.strerror}."
        raise IndexerError("disk", message, "Name a file in a writable folder.") from None
