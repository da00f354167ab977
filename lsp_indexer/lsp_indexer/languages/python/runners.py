"""Which runner takes a Python project's tests, and what its settings say."""

from __future__ import annotations

import configparser
import posixpath
import re
import shlex
import tomllib
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cached_property
from itertools import pairwise
from typing import Any

from lsp_indexer_graph.model import NodeKind
from lsp_indexer_graph.suites import Runner, Suite

from ...scan.facts import Collected, Scan
from ..base import ancestors, within
from .managers import setting
from .project import PythonProject

_FILES = ("pytest.toml", ".pytest.toml", "pytest.ini", ".pytest.ini", "pyproject.toml", "tox.ini", "setup.cfg")
_MANAGERS = {"uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv", "pixi.lock": "pixi"}
_NOT_SEARCHED = ("*.egg", ".*", "_darcs", "build", "CVS", "dist", "node_modules", "venv", "{arch}")
_PLUGINS = re.compile(r"(?ms)^pytest_plugins\b[^=]*=\s*([\[(].*?[\])]|[^\n]*)")


class Pytest:
    """The settings that pytest takes when it is started in `folder`."""

    def __init__(self, folder: str, table: dict[str, Any] | None) -> None:
        self.folder, self.is_given, self._table = folder, table is not None, table or {}

    def words(self, key: str, *default: str) -> list[str]:
        if not isinstance(value := self._table.get(key, list(default)), list):
            with suppress(ValueError):
                return shlex.split(str(value))
        return list(map(str, value)) if isinstance(value, list) else str(value).split()

    def names(self, key: str, default: str) -> tuple[str, ...]:
        """A word with no wildcard is a prefix."""
        return tuple(word if re.search(r"[*?\[]", word) else f"{word}*" for word in self.words(key, default))

    def options(self, name: str) -> list[str]:
        words = self.words("addopts")
        joined = [
            word.removeprefix(name).removeprefix("=") for word in words if re.match(rf"{name}(=|(?<=^-.).)", word)
        ]
        return joined + [value for word, value in pairwise(words) if word == name]

    def is_test_file(self, path: str) -> bool:
        return any(_fits(path, glob) for glob in self.words("python_files", "test_*.py", "*_test.py"))

    def finds(self, path: str) -> bool:
        """Whether a run with no arguments collects it."""
        inner = path[len(self.folder) :].lstrip("/")

        def is_under(globs: list[str]) -> bool:
            places = (inner, *(folder or "." for folder in ancestors(inner)))
            return any(fnmatchcase(place, posixpath.normpath(glob)) for glob in globs for place in places)

        skipped = any(
            _fits(f, glob) for f in ancestors(inner)[:-1] for glob in self.words("norecursedirs", *_NOT_SEARCHED)
        )
        is_searched = is_under(self.words("testpaths", ".")) and not is_under(self.options("--ignore"))
        return is_searched and not skipped and self.is_test_file(path)


def _fits(path: str, glob: str) -> bool:
    return fnmatchcase(f"/{path}", f"*/{glob}") if "/" in glob else fnmatchcase(posixpath.basename(path), glob)


def _section(name: str, text: str) -> dict[str, Any] | None:
    """A file that does not parse stops pytest too, so it is taken to set nothing."""
    with suppress(tomllib.TOMLDecodeError, configparser.Error):
        if name.endswith(".toml"):
            table = setting(tomllib.loads(text), "tool/pytest" if name == "pyproject.toml" else "pytest")
            table = table.get("ini_options", table) if isinstance(table, dict) else None
            return table if isinstance(table, dict) else None
        parser = configparser.ConfigParser(interpolation=None, strict=False)
        parser.read_string(text)
        section = "tool:pytest" if name == "setup.cfg" else "pytest"
        return dict(parser[section]) if section in parser else None
    return None


class TestedProject(PythonProject):
    @cached_property
    def _configured(self) -> dict[str, Pytest]:
        found: dict[str, Pytest] = {}
        for name in _FILES:
            for path in (path for path in self.tree.manifests if posixpath.basename(path) == name):
                text, folder = self.tree.manifest_text(path), posixpath.dirname(path)
                table = _section(name, text) if "pytest" in text else None
                if table is not None or "pytest" in name:
                    found.setdefault(folder, Pytest(folder, table or {}))
        return found

    def pytest_for(self, path: str) -> Pytest:
        nearest = next((self._configured[f] for f in ancestors(path) if f in self._configured), None)
        return nearest or Pytest(self.home_of[path], None)

    def collected(self, path: str) -> Collected:
        if not (pytest := self.pytest_for(path)).is_given:
            return Collected()
        return Collected(pytest.is_test_file(path), pytest.names("python_functions", "test"))

    def suite(self, scan: Scan) -> Suite | None:
        may_inherit = any(symbol.kind is NodeKind.CLASS and symbol.bases for symbol in scan.defs)
        path, pytest = scan.path, self.pytest_for(scan.path)
        may_make = bool(scan.calls or scan.stars) and pytest.is_test_file(path)
        if not (scan.has_tests or may_inherit or may_make):
            return None
        needs_pytest = any(entry.module.partition(".")[0] == "pytest" for entry in scan.imports) or any(
            symbol.test and not (symbol.kind is NodeKind.METHOD and scan.defs[symbol.holder].bases)
            for symbol in scan.defs
        )
        has_conftest = any(within(folder, "conftest.py") in self.tree.sources for folder in ancestors(path))
        site = next((f for f in ancestors(path) if within(f, "manage.py") in self._django_scripts), None)
        is_for_django = pytest.words("DJANGO_SETTINGS_MODULE") or pytest.options("--ds") or has_conftest
        if site is not None and not is_for_django and not needs_pytest:
            start = self._start(site, "python", "manage.py", "test")
            return Suite(Runner.DJANGO, site, start=start, is_by_name=not _fits(path, "test*.py"))
        if needs_pytest or pytest.is_given or has_conftest or self._names_pytest(path) or not self._is_unittest(scan):
            if pytest.folder not in self._suites:
                self._suites[pytest.folder] = self._pytest_suite(pytest)
            return self._suites[pytest.folder]._replace(is_by_name=not pytest.finds(path))
        return Suite(Runner.UNITTEST, pytest.folder, start=self._start(pytest.folder, "python", "-m", "unittest"))

    @cached_property
    def _suites(self) -> dict[str, Suite]:
        return {}

    @cached_property
    def _django_scripts(self) -> set[str]:
        return {path for path in self.files if _fits(path, "manage.py") and "django" in self.tree.head(path).lower()}

    def _is_unittest(self, scan: Scan) -> bool:
        """A file that only inherits its tests may get them from a class that pytest alone collects."""
        is_imported = any(entry.module.partition(".")[0] == "unittest" for entry in scan.imports)
        return is_imported or (scan.has_tests and not any(_fits(d.name, "Test*") for d in scan.defs))

    def _names_pytest(self, path: str) -> bool:
        home = self.home_of[path]
        texts = (self.tree.manifest_text(within(home, name)) for name in _FILES)
        return any("pytest" in text for text in texts)

    def _pytest_suite(self, pytest: Pytest) -> Suite:
        folder = pytest.folder
        inside = [path for path in self.files if folder in ancestors(path)]
        # Only `python -m pytest` lets tests import from the folder in which they are started.
        importable = {self._import_root(p) for p in inside if _fits(p, "conftest.py")}
        importable = importable or {self._import_root(p) for p in inside if pytest.is_test_file(p)}
        is_bare = folder in importable or pytest.words("pythonpath") or within(folder, "src") in self.folders
        plugins = pytest.options("-p")
        for path in (path for path in inside if _fits(path, "conftest.py")):
            plugins += re.findall(r"""["']([\w.]+)["']""", " ".join(_PLUGINS.findall(self.tree.text(path))))
        registered = setting(self.pyproject(folder), "project/entry-points/pytest11")
        plugins += [
            str(text).partition(":")[0] for text in (registered.values() if isinstance(registered, dict) else ())
        ]
        roots = {folder, *self.roots.get(folder, ()), *importable}
        files = (
            within(r, p.replace(".", "/") + end) for p in plugins for r in roots for end in (".py", "/__init__.py")
        )
        return Suite(
            Runner.PYTEST,
            folder,
            start=self._start(folder, *("python", "-m") * (not is_bare), "pytest"),
            loads=tuple(sorted({path for path in files if path in self.tree.sources})),
            classes=pytest.names("python_classes", "Test"),
            has_unlisted=any(
                word.startswith(("--doctest-modules", "--doctest-glob")) for word in pytest.words("addopts")
            ),
        )

    def _import_root(self, path: str) -> str:
        return next((f for f in ancestors(path) if within(f, "__init__.py") not in self.tree.sources), "")

    def _start(self, folder: str, *words: str) -> tuple[str, ...]:
        for place in ancestors(within(folder, "_")):
            for lock, manager in _MANAGERS.items():
                if within(place, lock) in self.tree.locks:
                    return manager, "run", *words
        return words
