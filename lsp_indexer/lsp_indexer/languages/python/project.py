"""The Python projects in a tree: where each one's imports start, and which environment it has."""

from __future__ import annotations

import json
import posixpath
import re
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Environment

from ...project.environments import Surroundings, active
from ..base import Project, Workspace, ancestors, from_root, within
from . import environment
from .environment import Choice
from .managers import setting

if TYPE_CHECKING:
    from ...scan.facts import Scan

_MARKERS = ("pyproject.toml", "setup.py", "setup.cfg")
_NEVER_IMPORTED = re.compile(r"(^|/)(test_[^/]*|conftest|setup|noxfile|manage|conf|__main__)\.py$")
_CONSOLE_SCRIPTS = re.compile(r"(?:console|gui)_scripts\W+((?:[\w.-]+ *= *[\w.]+:\w+[\s\"',]*)+)")
_INSTALLED = re.compile(r".*/(?:(?:site|dist)-packages|stdlib|stubs/[^/]+|[lL]ib/python[\d.]+t?|Lib)/(.+)")


def _strings(value: Any) -> list[str]:
    return (
        [value]
        if isinstance(value, str)
        else [v for v in value if isinstance(v, str)]
        if isinstance(value, list)
        else []
    )


class PythonProject(Project):
    @cached_property
    def folders(self) -> set[str]:
        return {folder for path in self.files for folder in ancestors(path)}

    @cached_property
    def homes(self) -> dict[str, list[str]]:
        """Each project's folder, and its files."""
        marked = {
            posixpath.dirname(p) for p in (*self.tree.manifests, *self.files) if posixpath.basename(p) in _MARKERS
        }
        marked = {folder for folder in marked if within(folder, "__init__.py") not in self.tree.sources} | {""}
        homes: dict[str, list[str]] = defaultdict(list)
        for path in self.files:
            homes[next(folder for folder in ancestors(path) if folder in marked)].append(path)
        return dict(sorted(homes.items()))

    @cached_property
    def home_of(self) -> dict[str, str]:
        return {path: home for home, files in self.homes.items() for path in files}

    def pyproject(self, home: str) -> dict[str, Any]:
        return self.tree.manifest_toml(within(home, "pyproject.toml"))

    def scripts(self, home: str) -> dict[str, str]:
        """The commands that installing it makes, each with its `module:name`."""
        tables = (
            setting(self.pyproject(home), key)
            for key in ("project/scripts", "project/gui-scripts", "tool/poetry/scripts")
        )
        found = {name: text for table in tables if isinstance(table, dict) for name, text in table.items()}
        setup = self.tree.head(path) if (path := within(home, "setup.py")) in self.tree.sources else ""
        for listed in _CONSOLE_SCRIPTS.findall(self.tree.manifest_text(within(home, "setup.cfg")) + "\n" + setup):
            found |= dict(re.findall(r"([\w.-]+) *= *([\w.]+:\w+)", listed))
        return {name: text for name, text in found.items() if isinstance(text, str)}

    @cached_property
    def roots(self) -> dict[str, list[str]]:
        """For each project, the folders in which its own imports start."""
        return {home: self._roots(home) for home in self.homes}

    def _roots(self, home: str) -> list[str]:
        tool = self.pyproject(home).get("tool")
        named = [
            folder
            for key in (
                "setuptools/packages/find/where",
                "setuptools/package-dir/",
                "pytest/ini_options/pythonpath",
                "pytest/pythonpath",
                "pyright/extraPaths",
                "maturin/python-source",
                "ty/environment/root",
                "ty/environment/extra-paths",
            )
            for folder in _strings(setting(tool, key))
        ]
        named += map(posixpath.dirname, _strings(setting(tool, "hatch/build/targets/wheel/packages")))
        poetry = setting(tool, "poetry/packages")
        named += [
            folder
            for entry in (poetry if isinstance(poetry, list) else ())
            for folder in _strings(setting(entry, "from"))
        ]
        for name in ("pytest.ini", "tox.ini", "setup.cfg"):
            named += " ".join(
                re.findall(r"(?m)^pythonpath *= *(.*)", self.tree.manifest_text(within(home, name)))
            ).split()
        named += _strings(self.tree.manifest_json(within(home, "pyrightconfig.json")).get("extraPaths"))
        named += [name for name in ("src", "lib") if within(home, f"{name}/__init__.py") not in self.tree.sources]
        given = [*self.settings.python_paths, *(posixpath.join(home, name) for name in named)]
        folders = [
            posixpath.normpath(folder).removeprefix(".")
            if posixpath.normpath(folder) == "."
            else posixpath.normpath(folder)
            for folder in given
        ]
        return [
            folder for folder in dict.fromkeys([*folders, home, *self._package_parents(home)]) if folder in self.folders
        ]

    def _package_parents(self, home: str) -> list[str]:
        """Folders that hold a top-level package, if nothing else has its name and none of theirs hides a library."""
        parents: dict[str, set[str]] = defaultdict(set)
        for path in self.homes[home]:
            if path.endswith("/__init__.py") and not any(
                within(f, "__init__.py") in self.tree.sources for f in ancestors(path)[1:]
            ):
                folder, _, name = posixpath.dirname(path).rpartition("/")
                parents[name].add(folder)
        taken = sys.stdlib_module_names | self.installed[home]
        unique = sorted({min(folders) for folders in parents.values() if len(folders) == 1})
        return [
            f
            for f in unique
            if f and not re.search(r"(^|/)(tests?|docs?)(/|$)", f) and taken.isdisjoint(self._top_names(f))
        ]

    def _top_names(self, folder: str) -> set[str]:
        return {re.split(r"[/.]", path[len(folder) + 1 :])[0] for path in self.files if path.startswith(folder + "/")}

    @cached_property
    def installed(self) -> dict[str, set[str]]:
        """For each project, the top-level names in its environment."""
        return {
            home: {name.partition(".")[0] for name in environment.installed(self.venv(home))} for home in self.homes
        }

    @cached_property
    def _surroundings(self) -> Surroundings:
        return self.settings.surroundings or Surroundings(self.tree.root, active())

    @cached_property
    def _choices(self) -> dict[str, Choice]:
        """For each project. One that has no environment takes that of the nearest folder around it."""
        checkout, fallback = self._surroundings
        if self.settings.venv:
            if not environment.site_packages(named := checkout / self.settings.venv):
                message = f"The `venv` setting names {named}, which has no site-packages."
                raise IndexerError("config", message, "Create that environment, or correct the setting.")
            return dict.fromkeys(self.homes, Choice(named, "the `venv` setting names it"))
        own, rest = cache(lambda folder: environment.own(checkout / folder)), environment.otherwise(checkout, fallback)
        return {home: next(filter(None, map(own, ancestors(within(home, "_")))), rest) for home in self.homes}

    def venv(self, home: str) -> Path | None:
        return self._choices[home].path

    def environments(self) -> list[Environment]:
        """Each once, under the outermost project that uses it."""
        first = {choice: home for home, choice in reversed(self._choices.items())}
        rows = (
            Environment(project=home or ".", path=path and str(path), why=why) for (path, why), home in first.items()
        )
        return sorted(rows, key=lambda row: row["project"])

    def _libraries(self, venv: Path | None) -> list[Path]:
        return environment.library_paths(venv, self._surroundings.checkout)

    def search_path(self, homes: list[str]) -> list[str]:
        """These projects' roots, then those of the other projects, nearest first."""
        others = sorted(
            self.homes, key=lambda other: -len(posixpath.commonprefix([other + "/", homes[0] + "/"]).split("/"))
        )
        return list(dict.fromkeys(root for home in (*homes, *others) for root in self.roots[home]))

    def _modules(self, home: str) -> set[str]:
        """The files of a project as import paths. Two projects that share one cannot share a server."""
        return {
            path[len(root) + bool(root) :].removesuffix("/__init__.py").removesuffix(".py")
            for root in self.roots[home]
            for path in self.homes[home]
            if (not root or path.startswith(root + "/")) and not _NEVER_IMPORTED.search(path)
        }

    def workspaces(self) -> list[Workspace]:
        groups: list[tuple[Path | None, set[str], list[str]]] = []
        for home in self.homes:
            venv, modules = self.venv(home), self._modules(home)
            group = next((g for g in groups if g[0] == venv and g[1].isdisjoint(modules)), None)
            if group is None:
                groups.append(group := (venv, set(), []))
            group[1].update(modules)
            group[2].append(home)
        return [self._workspace(venv, homes) for venv, _, homes in groups]

    def _workspace(self, venv: Path | None, homes: list[str]) -> Workspace:
        root, search = self.tree.root, self.search_path(homes)
        values = {
            "source_roots": [str(root / folder) for folder in search],
            "library_paths": [str(path) for path in self._libraries(venv)],
        }
        files = [path for home in homes for path in self.homes[home]]
        return Workspace("pyright", root, files, json.dumps(search), self.files, setup=lambda scratch: (values, {}))

    def dependencies(self) -> list[str]:
        venvs = dict.fromkeys(self.venv(home) for home in self.homes)
        return [sys.version.split()[0], *(name for venv in venvs for name in environment.installed(venv))]

    def sought(self, scans: Iterable[Scan]) -> Iterator[str]:
        indexed = {re.sub(r"\.pyi?$", "", path) for path in self.files}
        absolute: set[tuple[str, str]] = set()
        found: set[str] = set()
        for scan in scans:
            for entry in scan.imports:
                dotted = entry.module.lstrip(".")
                path, dots = within(dotted.replace(".", "/"), entry.member.strip("*")), len(entry.module) - len(dotted)
                if dots:
                    found.update(within(folder, path) for folder in ancestors(scan.path)[dots - 1 : dots])
                elif path.partition("/")[0] not in sys.stdlib_module_names:
                    absolute.add((self.home_of[scan.path], path))
        roots = {home: self.search_path([home]) for home in {home for home, _ in absolute}}
        linked = {home: self._libraries(self.venv(home))[1:] for home in roots}
        for home, path in absolute:
            top = path.partition("/")[0]
            having = [root for root in roots[home] if within(root, top) in self.folders or within(root, top) in indexed]
            found.update(within(root, path) for root in having or self.roots[home])
            for folder in (folder for folder in linked[home] if not having and any(folder.glob(f"{top}*"))):
                yield from from_root(folder / top, self.tree.root)
        yield from (path for path in found if indexed.isdisjoint((path, *ancestors(path))))

    def foreign_module(self, path: str) -> str:
        installed = _INSTALLED.match(path)
        inner = installed[1] if installed else self.tree.relative(path) or posixpath.basename(path)
        return re.sub(r"-stubs|(/__init__)?\.pyi?$", "", inner).replace("/", ".")

    def source_of(self, path: str) -> str:
        return path[:-1] if path.endswith(".pyi") and path[:-1] in self.tree.sources else path
