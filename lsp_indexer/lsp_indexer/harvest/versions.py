"""Digests of our own code. What one version of it remembered, another does not take on trust."""

from __future__ import annotations

from functools import cache
from pathlib import Path

import lsp_indexer_graph
import lsp_indexer_servers

from ..languages import libraries
from ..scan.text import digest

_OWN = Path(__file__).parents[1]


def _of(*folders: Path) -> str:
    return digest(
        b"".join(
            path.read_bytes().replace(b"\r", b"")
            for f in folders
            for path in sorted([*f.rglob("*.py"), *f.rglob("*.toml")])
        )
    )


@cache
def engine_version() -> str:
    """Changes with any code that decides what a scan holds or what is asked about it."""
    steps = "project", "scan", "languages", "harvest", "pipeline"
    return _of(*(_OWN / step for step in steps), Path(lsp_indexer_servers.__file__).parent)


@cache
def product_version() -> str:
    """Changes with any code that decides what the graph holds."""
    return engine_version() + _of(
        _OWN / "flow", _OWN / "link", _OWN / "frameworks", libraries.folder(), Path(lsp_indexer_graph.__file__).parent
    )
