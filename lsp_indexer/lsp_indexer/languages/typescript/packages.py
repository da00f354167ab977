"""What a `package.json` says about the files beside it: their libraries, and which of them are programs."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property

from lsp_indexer_graph.model import EntryKind

from ...flow.names import Unit, definitions
from ...flow.program import Start
from ...scan.facts import Def
from .loads import Loads


class Packages(Loads):
    def dependencies(self) -> Iterable[str]:
        return (name for folder in self.project.package_folders for name in self.project.needs(folder))

    def uses(self, unit: Unit, library: str) -> bool:
        return library in self._used[self.project.package_of(unit.scan.path)]

    @cached_property
    def _used(self) -> dict[str, set[str]]:
        """A file such as `next.config.js` tells of its library too."""
        found: dict[str, set[str]] = defaultdict(set, {f: self.project.needs(f) for f in self.project.package_folders})
        for path, unit in self.units.items():
            names, (tool, is_config, _) = (
                found[self.project.package_of(path)],
                path.rpartition("/")[2].partition(".config."),
            )
            names.update([tool] * bool(is_config), (entry.module.partition("/")[0] for entry in unit.scan.imports))
        return found

    def path_in_package(self, unit: Unit) -> str:
        return unit.scan.path[len(self.project.package_of(unit.scan.path)) :].lstrip("/")

    def starts(self) -> Iterator[Start]:
        for folder in sorted(self.project.package_folders):
            commands = self.project.commands(folder)
            yield from (
                Start(EntryKind.COMMAND, name, self.units[p], None) for name, p in commands.items() if p in self.units
            )
            for path in self.project.programs(folder).difference(commands.values()).intersection(self.units):
                yield Start(EntryKind.MAIN, path, self.units[path], None)

    def kept(self) -> Iterator[tuple[Def, str]]:
        for unit in self.never_imported:
            for symbol in definitions(self.module_member(unit, "default")):
                yield symbol, "it is the default export of a file that nothing imports, so a framework may load it"
