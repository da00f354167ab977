"""Load what is known of each language's libraries."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import msgspec

from lsp_indexer_servers.config import shipped_dir

from ..flow.models import ModelFile, Models


def folder() -> Path:
    return shipped_dir() / "libraries"


@cache
def models_of(group: str) -> Models:
    paths = sorted((folder() / group).glob("*.toml"))
    return Models(msgspec.toml.decode(path.read_bytes(), type=ModelFile) for path in paths)
