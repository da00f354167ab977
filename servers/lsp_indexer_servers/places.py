"""The user's own folders."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    return Path(os.environ.get("LSP_INDEXER_CACHE") or platformdirs.user_cache_dir("lsp-indexer")).absolute()


def config_dir() -> Path:
    return Path(os.environ.get("LSP_INDEXER_CONFIG") or platformdirs.user_config_dir("lsp-indexer")).absolute()


def caches(spare: Path) -> dict[str, str]:
    """Variables that give other programs somewhere to keep their caches, if the user's own is read-only."""

    def can_make(folder: Path) -> bool:
        return os.access(next(one for one in (folder, *folder.parents) if os.path.exists(one)), os.W_OK)

    if can_make(platformdirs.user_cache_path()):
        return {}
    home = (cache_dir() if can_make(cache_dir()) else spare) / "others"
    of_go = {name: str(home / name.lower()) for name in ("GOCACHE", "GOPLSCACHE") if not os.environ.get(name)}
    return {"XDG_CACHE_HOME": str(home), **of_go}
