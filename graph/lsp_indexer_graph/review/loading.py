"""The leads that need no call: from a file to the tests that load it, and from a program to those that start it."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, partial

from .. import reasons
from ..model import TEMPLATES, EdgeKind, language_group
from ..takers import ANY_MODULE, Takers, followers_in, takers_in
from ..view import Node, View
from .cases import Cases
from .hubs import EVERYTHING, Hub, Hubs, Lead, Place, Why
from .outsiders import Outsiders

_LOADED_BY_PLACE = ("conftest.py", "__init__.py")


def _packages_around(path: str) -> list[str]:
    return [f"{path[: found.start()]}/__init__.py" for found in re.finditer("/", path)]


class Loading:
    def __init__(self, view: View, cases: Cases, hubs: Hubs) -> None:
        self.view, self.cases, self._hubs = view, cases, hubs
        self.outsiders = Outsiders(view, cases, hubs)

    def from_file(self, file: Node) -> Iterator[Lead]:
        yield from ((edge.source, Why.IMPORTS) for edge in self.view.into(file.id, EdgeKind.IMPORTS, EdgeKind.CALLS))
        yield from ((place, Why.IMPORTS) for place in self._direct_takers(file))
        yield from ((place, Why.IMPORTS) for place in self._taking(file.id, language_group(file.language), whole=False))
        for package in _packages_around(file.id) if file.language == "python" else ():  # a library may walk it
            yield (
                self._hubs.to_all((Why.IMPORTS, "takers", package), partial(self._taking, package, "python")),
                Why.IMPORTS,
            )
        if file.id in self._plug_ins or (file.language in TEMPLATES and not self.view.into(file.id, EdgeKind.CALLS)):
            yield EVERYTHING, Why.FRAMEWORKS
        folder = posixpath.dirname(file.id)
        if file.name in _LOADED_BY_PLACE:
            inside = self._python_folders.get(folder, ())
            yield self._hubs.to_all((Why.IMPORTS, "python", folder), lambda: inside), Why.IMPORTS
        elif file.language == "go":
            yield self._hubs.to_all((Why.IMPORTS, "go", folder), lambda: self._go_packages[folder]), Why.IMPORTS
        elif language_group(file.language) == "typescript" and file.id not in self.cases.suites:
            if re.search(r"\.config\.|setup", file.name, re.IGNORECASE):  # as by settings that we could not read
                yield from ((path, Why.RUNNER_FILE) for path in self._script_tests)
            if self._is_script(file) and not self.view.files[file.id].test:
                yield self.outsiders.browsers, Why.BROWSERS  # a page may start with it
        if file.language != "go" and file.language not in TEMPLATES and self._is_script(file):
            yield self.outsiders.programs, Why.PROGRAMS
        yield from ((path, Why.RUNNER_FILE) for path in self.by_runner.get(file.id, ()))

    def is_another_tools(self, path: str) -> bool:
        """Settings that no runner is known to load. The folders that they spell are for a build or a linter."""
        return ".config." in path and self._is_script(self.view.node(path))

    def _is_script(self, file: Node) -> bool:
        """No import or runner loads it."""
        is_loaded = file.id in self.cases.suites or file.id in self.by_runner or file.name in _LOADED_BY_PLACE
        return not is_loaded and not self.view.into(file.id, EdgeKind.IMPORTS)

    @cached_property
    def _python_folders(self) -> dict[str, list[str]]:
        """All the files below each."""
        found: dict[str, list[str]] = defaultdict(list)
        for path in (path for path, record in self.view.files.items() if record.language == "python"):
            for end in range(path.count("/") + 1):
                found["/".join(path.split("/")[:end])].append(path)
        return found

    @cached_property
    def _go_packages(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = defaultdict(list)
        for path in (path for path, record in self.view.files.items() if record.language == "go"):
            found[posixpath.dirname(path)].append(path)
        return found

    @cached_property
    def _script_tests(self) -> list[str]:
        return [path for path in self.cases.by_file if language_group(self.view.files[path].language) == "typescript"]

    @cached_property
    def by_runner(self) -> dict[str, list[str]]:
        """The test files for which a runner loads each file."""
        found: dict[str, list[str]] = defaultdict(list)
        for path, suite in self.cases.suites.items():
            for loaded in suite.loads:
                found[loaded].append(path)
        return found

    def user_at(self, file: str, line: int) -> str:
        return self.holder(file, line, (self.view.owner_at(file, line) or self.view.node(file)).id)

    @cached_property
    def takers(self) -> Takers | None:
        return takers_in(self.view.meta)

    def takers_of(self, file: Node) -> Hub:
        """A module has those that it imports among its members."""

        def places() -> Iterator[Place]:
            yield from self._direct_takers(file)
            importers = [edge.source for edge in self.view.into(file.id, EdgeKind.IMPORTS)]
            package = posixpath.dirname(file.id.removesuffix("/__init__.py"))
            for path in (*importers, posixpath.join(package, "__init__.py")):
                yield from [self.takers_of(self.view.node(path))] if path in self.view.files else ()

        return self._hubs.to_all((Why.VALUES, "takers", file.id), places)

    def _direct_takers(self, file: Node) -> Iterator[Place]:
        """Among them is the code that loads it by a computed import, or through a library."""
        group = language_group(file.language)
        yield self._hubs.to_all((Why.VALUES, ANY_MODULE, group), partial(self._taking, ANY_MODULE, group))
        yield from self._taking(file.id, group)

    def _taking(self, module: str, group: str, *, whole: bool = True) -> Iterator[Place]:
        for file, line, is_whole in (self.takers or {}).get(module, ()):
            if (
                is_whole == whole
                and file in self.view.files
                and language_group(self.view.files[file].language) == group
            ):
                yield from [self.user_at(file, line)] if line else self.view.ids_in(file)

    @cached_property
    def guards(self) -> dict[str, Node]:
        """By file, the entry point that spans its `if __name__ == "__main__":`."""
        return {node.file: node for node in self.view.nodes("entry != '' AND entry = 'main' AND end_line > start_line")}

    def runner(self, source: str, line: int) -> str:
        """What a file does only as a program, it does not do for those that import it."""
        guard = self.guards.get(source)
        return guard.id if guard and guard.start_line < line <= guard.end_line else source

    def holder(self, file: str, line: int, source: str) -> str:
        """In Python the file owns a top-level assignment, but only the variable's users get the value."""
        if source != file or not file.endswith(".py"):
            return source
        if (runner := self.runner(source, line)) != source:
            return runner
        variables = self.view.nodes("file = ? AND kind = 'variable' AND ? BETWEEN start_line AND end_line", file, line)
        return (
            variables[0].id
            if variables and self.view.into(variables[0].id, EdgeKind.REFERENCES, EdgeKind.CALLS)
            else source
        )

    @property
    def followers(self) -> Hub:
        return self._hubs.to_all(Why.REDIRECTS, lambda: (self.user_at(*line) for line in followers_in(self.view.meta)))

    def is_plainly_loaded(self, node: Node) -> bool:
        """Whether no framework or page may load its file unseen."""
        return self.takers is not None and node.language in ("python", "go") and node.language not in self._framed

    def loaders_of(self, file: Node) -> Hub | None:
        """The tests in whose run a file may be loaded, where that is known."""
        if not self.is_plainly_loaded(file):
            return None

        def places() -> Iterator[Place]:
            yield from self.cases.by_file.get(file.id, ())
            yield from [self.takers_of(file)] * (file.language == "python")
            yield from [self.outsiders.programs] * bool(self.view.count("nodes", "file = ? AND entry != ''", file.id))
            yield from (self._to_loaders(place) for place, _ in self.from_file(file))

        return self._hubs.to_all((Why.IMPORTS, "loaders", file.id), places)

    def _to_loaders(self, place: Place) -> Place:
        if place is EVERYTHING:
            return place
        if isinstance(place, Hub):
            return self._hubs.to_all(("loaders", place), lambda: (self._to_loaders(one) for one, _ in place.leads()))
        return (self.loaders_of(self.view.node(place)) if place in self.view.files else None) or place

    @cached_property
    def _plug_ins(self) -> set[str]:
        """A manifest names these for some other program to load."""
        return {
            node.file
            for node in self.view.nodes("language = 'python' AND entry = '' AND implicit GLOB ?", f"{reasons.ENTRY}:*")
        }

    @cached_property
    def _framed(self) -> set[str]:
        return self.view.applications - {"go"} | ({"python"} if "Django" in self.view.frameworks else set())
