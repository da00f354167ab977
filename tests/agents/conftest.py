import json
import os
import shutil
import sys
from pathlib import Path

import pytest

from lsp_indexer_cli.main import run


@pytest.fixture(autouse=True)
def home(monkeypatch, tmp_path):
    """An empty home folder. Only the cache, with its installed servers, stays the user's."""
    monkeypatch.setenv("XDG_CACHE_HOME", os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache"))
    (tmp_path / "home").mkdir()
    for name in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(name, str(tmp_path / "home"))
    for name in ("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "APPDATA", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    assert shutil.which("lsp-indexer")
    return tmp_path / "home"


@pytest.fixture
def cli(root, capsys):
    """Run a command in this process, and return its result."""

    def call(*words, code=0):
        assert run([*map(str, words), "--root", str(root), "--json"]) == code
        answer = json.loads(capsys.readouterr().out)
        return answer.get("result") or answer["error"]

    return call


@pytest.fixture
def everything(tmp_path):
    """Each file and folder of the project and the home folder, with its mode and bytes."""
    return lambda: {
        path.relative_to(tmp_path).as_posix(): (path.lstat().st_mode, path.read_bytes() if path.is_file() else None)
        for path in tmp_path.rglob("*")
    }
