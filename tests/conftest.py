from functools import cache

import pytest
import typer.main
from hypothesis import settings

from lsp_indexer_cli import main

BUILD_ONCE = cache(typer.main.get_command)
APPLICATION = cache(main.application)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=150, database=None)
settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: not item.get_closest_marker("long"))


@pytest.fixture(autouse=True)
def _apart_from_the_user(monkeypatch, tmp_path_factory):
    """Installed servers are shared through the user's cache. Nothing else of the user's reaches a test."""
    monkeypatch.setenv("LSP_INDEXER_CONFIG", str(tmp_path_factory.mktemp("config")))
    monkeypatch.setenv("LSP_INDEXER_DEBUG", "1")
    for name in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def _commands_built_once(monkeypatch):
    """typer would spend most of each call on rebuilding them."""
    monkeypatch.setattr(typer.main, "get_command", BUILD_ONCE)
    monkeypatch.setattr(main, "application", APPLICATION)


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"
