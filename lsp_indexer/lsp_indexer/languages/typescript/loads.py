"""The modules that may be loaded with no import that we can resolve: by a path in a string, an alias or a build."""

from __future__ import annotations

import posixpath
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from ...flow.names import Unit, matching
from ...flow.program import Naming
from ...scan.facts import PathString
from .program import TypeScriptProgram
from .project import joined

# What these name is for a tool to build or to check, and they name nearly everything.
_SETTINGS = re.compile(r"(\.config|(^|/)\.\w+rc)\.[^/]*$")
_ENDING = re.compile(r"(/index)?(\.[cm]?[jt]sx?|\.vue)?$")
_ALIAS = re.compile(r"^([~@#$][\w-]*/|[~@#$])")
_BUILD = re.compile(r"\.\.?/(.*/)?(dist|build|lib|out|esm|cjs|umd)(/[^.]*|/.*\.[cm]?js)?")


class Loads(TypeScriptProgram):
    def modules_named(self, unit: Unit) -> Iterator[Naming]:
        scan = unit.scan
        for path in scan.paths if not _SETTINGS.search(scan.path) else ():
            for other in self._at(unit, path):  # a package's users call its entry anyway
                yield Naming(path.position, other, escapes=other.scan.path not in self.project.entries)
        for entry in (entry for entry in scan.imports if not self.imported_units(unit, entry.module, "")):
            if _BUILD.fullmatch(entry.module):
                yield from (Naming(entry.start, other) for other in self._built_into(unit, entry.module))
            elif not (self.is_standard(entry.module) or self.project.is_dependency(scan.path, entry.module)):
                is_unnamed = entry.member in ("", "default")  # otherwise its calls are open under its own name
                others = self._by_ending.get(_ALIAS.sub("", _ENDING.sub("", entry.module)), ())
                yield from (Naming(entry.start, other, is_unnamed) for other in others if other is not unit)

    def _built_into(self, unit: Unit, build: str) -> list[Unit]:
        package = self.project.package_of(joined(posixpath.dirname(unit.scan.path), f"{build}/_"))
        return [other for other in self._unimported.values() if other is not unit and self._package(other) == package]

    @cached_property
    def _by_ending(self) -> dict[str, list[Unit]]:
        """By what an import would be, if some tool's settings made a root of any folder."""
        found: dict[str, list[Unit]] = defaultdict(list)
        for path, unit in self.units.items():
            parts = _ENDING.sub("", path).split("/")
            for start in range(len(parts)):
                found["/".join(parts[start:])].append(unit)
        return found

    def _package(self, unit: Unit) -> str:
        return self.project.package_of(unit.scan.path)

    def _at(self, unit: Unit, path: PathString) -> set[Unit]:
        """Unless it is sure to be one file's path, only what no import accounts for."""
        text = re.sub(r"\{[^{}]*\}|\*[*/]*\*", "*", path.text).rstrip("/")
        folders = posixpath.dirname(unit.scan.path), self._package(unit)
        patterns = [text] if text.startswith("*") else [joined(one, text) for one in folders[: 2 - path.is_anchored]]
        exact = (self.project.file(one) for one in patterns if path.is_sure and "*" not in one)
        found = {self.units[one] for one in exact if one and one in self.units}
        return found.union(self._unimported[one] for pattern in patterns for one in self._below(pattern)) - {unit}

    def _below(self, pattern: str) -> list[str]:
        """The files of that name, with any ending, and those in the folder of that name."""
        stem, paths = re.sub(r"\.([cm]?[jt]sx?|\*)$", "", pattern), self._sorted
        start = stem.partition("*")[0]
        near = paths[bisect_left(paths, start) : bisect_left(paths, start + "\U0010ffff")] if stem.strip("*/.") else []
        endings = (".*", "/*") if stem == pattern else (".*",)
        return [
            path for one in {stem, stem.removeprefix("*/")} for end in endings for path in matching(near, one + end)
        ]

    @cached_property
    def _unimported(self) -> dict[str, Unit]:
        return {unit.scan.path: unit for unit in self.never_imported if not _SETTINGS.search(unit.scan.path)}

    @cached_property
    def _sorted(self) -> list[str]:
        return sorted(self._unimported)
