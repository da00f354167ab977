"""The modules that may be loaded with no import that we can resolve: by a string, or through a changed `sys.path`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from ...flow.names import Library, Unit
from ...flow.program import Naming
from ...scan.facts import CODE, Note
from ...scan.terms import Imported
from .modules import Modules


class Loads(Modules):
    def modules_named(self, unit: Unit) -> Iterator[Naming]:
        """Only `exec` can come by a module's symbols with no site that spells them."""
        scan = unit.scan
        for site in scan.uses:
            if site.note is Note.STRING and isinstance(site.expr, Imported):
                for one in self._start_of(unit, site.expr):
                    yield Naming(site.position, one, escapes=False, is_whole=False)
        runs_code = any(site.kind is CODE for site in scan.uses)
        for quote in scan.quotes if runs_code or scan.test else ():
            others = self._by_ending.get(quote.text.lstrip("./"), ()) if quote.is_name else ()
            yield from (Naming(quote.position, one, runs_code) for one in others if one.scan.path.endswith(".py"))
        for entry in scan.imports:
            module = next(iter(self.module(unit, entry.module)), None)
            if isinstance(module, Library) and self.is_missing(unit, module.name):
                stem = entry.module.replace(".", "/")
                for ending in (f"{stem}.py", f"{stem}/__init__.py", f"{stem}/{entry.member}.py"):
                    yield from (Naming(entry.start, one, escapes=False) for one in self._by_ending.get(ending, ()))
        for folder in self._script_folders.keys() & scan.strings if scan.test else ():
            yield from (Naming(0, one, escapes=False) for one in self._script_folders[folder])

    def _start_of(self, unit: Unit, path: Imported) -> list[Unit]:
        """The module that a dotted path leads into."""
        parts = [*path.module.split("."), path.member]
        starts = (".".join(parts[:end]) for end in range(len(parts), 0, -1))
        return next(filter(None, (self.imported_units(unit, start, "") for start in starts)), [])

    @cached_property
    def _by_ending(self) -> dict[str, list[Unit]]:
        found: dict[str, list[Unit]] = defaultdict(list)
        for path, unit in self.units.items():
            parts = path.split("/")
            for start in range(len(parts)):
                found["/".join(parts[start:])].append(unit)
        return found

    @cached_property
    def _script_folders(self) -> dict[str, list[Unit]]:
        """By the name of its folder, each file that is in no package and that nothing imports."""
        found: dict[str, list[Unit]] = defaultdict(list)
        for unit in self.never_imported:
            if (folder := unit.scan.path.rpartition("/")[0]) and f"{folder}/__init__.py" not in self.units:
                found[folder.rpartition("/")[2]].append(unit)
        return found
