"""The Python environment around a run, and what an index remembers of those that it used."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from lsp_indexer_graph import files
from lsp_indexer_graph.reports import Environment


class Surroundings(NamedTuple):
    """Tools find a project's environment by its path, so a scratch copy must go by its original's."""

    checkout: Path
    venv: Path | None  # for a project that has none of its own


def is_environment(folder: str | Path) -> bool:
    return any(os.path.exists(os.path.join(folder, mark)) for mark in ("pyvenv.cfg", "conda-meta/history"))


def active() -> Path | None:
    """Conda's `base` is active in every shell, and pre-commit's in every hook. They are no project's."""
    named = (Path(folder).absolute() for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if (folder := os.environ.get(name)))
    is_base = os.environ.get("CONDA_DEFAULT_ENV") == "base"
    for folder in filter(Path.is_dir, named):
        is_condas = (folder / "condabin").is_dir() or (is_base and not (folder / "pyvenv.cfg").exists())
        if not is_condas and not folder.name.startswith("py_env-"):
            return folder
    return None


class Memory:
    """It lies beside the graph, which holds no path of this machine."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def _read(self) -> dict[str, Any]:
        with suppress(OSError, ValueError, TypeError):
            return dict(json.loads(self._path.read_bytes()))
        return {}

    def fallback(self, *, afresh: bool) -> Path | None:
        """What is active around a hook or an agent is often another program's, so only `index` chooses `afresh`."""
        known = self._read().get("fallback")
        last = Path(known) if isinstance(known, str) and os.path.isdir(known) else None
        return (active() or last) if afresh else last or (None if known == "" else active())

    def chosen(self) -> list[Environment]:
        with suppress(TypeError, KeyError):
            rows = self._read()["chosen"]
            return [Environment(project=str(row["project"]), path=row["path"], why=str(row["why"])) for row in rows]
        return []

    def keep(self, fallback: Path | None, chosen: Sequence[Environment], *, is_precise: bool) -> None:
        """That there was none is remembered only from a run that needed one."""
        table = {"fallback": str(fallback or "") or ("" if is_precise else None), "chosen": list(chosen)}
        if table != self._read() and (chosen or self._path.exists()):
            with suppress(OSError):
                files.write_bytes(self._path, json.dumps(table).encode())
