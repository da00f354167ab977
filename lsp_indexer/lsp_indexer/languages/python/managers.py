"""Where each package manager keeps a project's environment. Only files are read; no manager is run."""

from __future__ import annotations

import base64
import hashlib
import os
import sys
import tomllib
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from platformdirs import PlatformDirs

from ...project.source_text import decode


def setting(table: Any, path: str) -> Any:
    for key in path.split("/"):
        table = table.get(key) if isinstance(table, dict) else None
    return table


def _text(file: Path) -> str:
    with suppress(OSError):
        return decode(file.read_bytes(), "").strip() if file.is_file() else ""
    return ""


def _configured(file: Path, key: str) -> str:
    with suppress(tomllib.TOMLDecodeError, RecursionError):
        return value if isinstance(value := setting(tomllib.loads(_text(file)), key), str) else ""
    return ""


def _first(*paths: str | Path | None) -> Path:
    return Path(os.path.expanduser(os.path.expandvars(next(filter(None, paths)))))


def _digest(path: str) -> str:
    """Poetry and Hatch tell projects of one name apart by this."""
    return base64.urlsafe_b64encode(hashlib.sha256(os.fsencode(path)).digest()).decode()[:8]


def _newest_first(folders: Iterable[Path]) -> list[Path]:
    return sorted(filter(Path.is_dir, folders), key=os.path.getmtime, reverse=True)


def _uv(project: Path) -> Iterator[Path]:
    if (named := os.environ.get("UV_PROJECT_ENVIRONMENT")) and (project / "uv.lock").is_file():
        yield project / named


def _in_the_project(project: Path) -> Iterator[Path]:
    yield from (project / name for name in (".venv", "venv", "env", ".env"))


def _pdm(project: Path) -> Iterator[Path]:
    if interpreter := _text(project / ".pdm-python"):
        yield from (folder for folder in (project / interpreter).parents[1:2] if (folder / "pyvenv.cfg").is_file())
    yield from _newest_first(project.glob("__pypackages__/*"))


def _poetry(project: Path) -> Iterator[Path]:
    own = PlatformDirs("pypoetry", appauthor=False, roaming=True)
    files = project / "poetry.toml", _first(os.environ.get("POETRY_CONFIG_DIR"), own.user_config_path) / "config.toml"
    cache = _first(
        os.environ.get("POETRY_CACHE_DIR"), *(_configured(file, "cache-dir") for file in files), own.user_cache_path
    )
    named = os.environ.get("POETRY_VIRTUALENVS_PATH"), *(_configured(file, "virtualenvs/path") for file in files)
    home = project / str(_first(*named, cache / "virtualenvs")).replace("{cache-dir}", str(cache))
    for folder in (found := _newest_first(home.glob(f"*-{_digest(os.path.normcase(project))}-py*"))):
        name, _, version = folder.name.rpartition("-py")
        yield from [folder] * (_configured(home / "envs.toml", f"{name}/minor") == version)  # by `poetry env use`
    yield from found


def _hatch(project: Path) -> Iterator[Path]:
    for file, table in (("hatch.toml", ""), ("pyproject.toml", "tool/hatch/")):
        yield from [project / named] if (named := _configured(project / file, f"{table}envs/default/path")) else ()
    own = PlatformDirs("hatch", appauthor=False)
    config = _first(os.environ.get("HATCH_CONFIG"), own.user_config_path / "config.toml")
    data = _first(os.environ.get("HATCH_DATA_DIR"), _configured(config, "dirs/data"), own.user_data_path)
    home = project / _first(_configured(config, "dirs/env/virtual"), data / "env" / "virtual")
    digest = _digest(str(project).casefold() if sys.platform in ("win32", "darwin") else str(project))
    # The default one has the project's name.
    yield from sorted(home.glob(f"*/{digest}/*"), key=lambda one: (one.name != one.parents[1].name, one.name))


def _pipenv(project: Path) -> Iterator[Path]:
    """And virtualenvwrapper. Both write a project's path into its environment."""
    data = _first(os.environ.get("XDG_DATA_HOME"), "~/.local/share")
    for home in filter(None, (os.environ.get("WORKON_HOME"), data / "virtualenvs", "~/.virtualenvs")):
        if named := _text(project / ".venv"):
            yield (project if "/" in named else _first(home)) / named
        marks = _first(home).glob("*/.project")
        yield from _newest_first(mark.parent for mark in marks if os.path.realpath(_text(mark) or mark) == str(project))


def _pixi(project: Path) -> Iterator[Path]:
    yield from sorted(project.glob(".pixi/envs/*"), key=lambda one: (one.name != "default", one.name))


def _conda(project: Path) -> Iterator[Path]:
    if not (text := _text(project / "environment.yml") or _text(project / "environment.yaml")):
        return
    import yaml

    with suppress(yaml.YAMLError, RecursionError):
        table = yaml.safe_load(text)
        known = map(Path, _text(_first("~/.conda/environments.txt")).splitlines())
        yield from (one for one in known if one.name == setting(table, "name") and not (one / "condabin").exists())
        yield from [project / prefix] if isinstance(prefix := setting(table, "prefix"), str) else ()


def _pyenv(project: Path) -> Iterator[Path]:
    versions = _first(os.environ.get("PYENV_ROOT"), "~/.pyenv") / "versions"
    named = (versions / name for name in _text(project / ".python-version").split()[:1])
    yield from (folder for folder in named if (folder / "pyvenv.cfg").is_file())


_FINDERS: dict[str, Callable[[Path], Iterator[Path]]] = {
    "UV_PROJECT_ENVIRONMENT names it": _uv,
    "it is in the project": _in_the_project,
    "PDM uses it": _pdm,
    "Poetry made it for the project": _poetry,
    "Hatch made it for the project": _hatch,
    "Pipenv or virtualenvwrapper made it for the project": _pipenv,
    "pixi made it for the project": _pixi,
    "environment.yml names it": _conda,
    ".python-version names it": _pyenv,
}


def candidates(project: Path) -> Iterator[tuple[Path, str]]:
    """The places where its environment may be, the likeliest first, each with the reason."""
    for why, find in _FINDERS.items():
        with suppress(OSError, ValueError):
            yield from ((folder, why) for folder in find(project))
