"""The user's own folders."""

from __future__ import annotations

import os
from pathlib import Path

import platformdirs


def cache_dir() -> Path:
    return Path(os.environ.get("LSP_INDEXER_CACHE") or platformdirs.user_cache_dir("lsp-indexer")).absolute()


def config_dir() -> Path:
    return Path(os.environ.get("LSP_INDEXER_CONFIG") or platformdirs.user_config_dir("lsp-indexer")).absolute()
