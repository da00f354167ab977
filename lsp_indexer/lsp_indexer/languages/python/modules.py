"""Python's imports and built-in names."""

from __future__ import annotations

import builtins
import sys
from typing import TYPE_CHECKING

from ...link.resolver import Resolver
from ...link.values import ANYTHING, FOREIGN, PACKAGE, UNKNOWN, Unit, Values
from ...scan.facts import IMPORT, MODULE
from ..base import ancestors, within

if TYPE_CHECKING:
    from .project import PythonProject

_BUILTINS = frozenset(vars(builtins)) - {"_"} | {"exit", "quit", "help"}


class Modules(Resolver):
    """A module is its path without the extension: `pkg/mod` for both `pkg/mod.py` and `pkg/mod/__init__.py`."""

    builtins = "builtins."

    def __init__(self, units: dict[str, Unit], project: PythonProject) -> None:
        super().__init__(units)
        self.project = project
        self._search = {home: project.search_path([home]) for home in project.homes}
        self._found: dict[tuple[str, str, str], Values] = {}

    def module_units(self, module: str) -> list[Unit]:
        names = (within(module, "__init__.py"), f"{module}.py", within(module, "__init__.pyi"), f"{module}.pyi")
        return next(([self.units[name]] for name in names if name in self.units), [])

    def module(self, unit: Unit, name: str) -> Values:
        path = unit.scan.path
        key = self.project.home_of.get(path, ""), path.rpartition("/")[0], name
        if key not in self._found:
            self._found[key] = self._locate(key[0], ancestors(path), name)
        return self._found[key]

    def _locate(self, home: str, around: list[str], name: str) -> Values:
        dots = len(name) - len(name.lstrip("."))
        inner = name[dots:].replace(".", "/")
        if dots:
            candidates = [within(folder, inner) for folder in around[dots - 1 : dots]]
        else:
            roots = self._search.get(home, [])
            if not self.is_standard(name):  # a script or a test finds what lies beside it
                beside = [folder for folder in around if within(folder, "__init__.py") not in self.units]
                roots = [*beside[:1], *roots, *beside[1:]]
            candidates = [within(root, inner) for root in roots]
            top, _, rest = inner.partition("/")
            if top == self.project.tree.root.name and "__init__.py" in self.units:
                candidates.append(rest)
        found = next((c for c in candidates if self.module_units(c)), None)
        if found is None and (dots or not self.is_standard(name)):
            found = next((c for c in candidates if c in self.project.folders), None)
        if found is not None:
            return ((PACKAGE, found),)
        return ANYTHING if dots else ((FOREIGN, name),)

    def module_member(self, module: str, name: str) -> Values:
        inner = within(module, name)
        submodule: Values = ((PACKAGE, inner),) if self.module_units(inner) or inner in self.project.folders else ()
        for unit in self.module_units(module):
            bindings = unit.scan.scopes[MODULE].bindings.get(name, ())
            if submodule and all(
                b.expr and b.expr[0] == IMPORT and self._is_own(unit, b.expr, module) for b in bindings
            ):
                return submodule
            found = self.in_scope(unit, MODULE, name)
            if found is not None or (found := self._starred(unit, name)):
                return found
        return submodule or ANYTHING

    def _is_own(self, unit: Unit, expr: tuple, module: str) -> bool:
        return self.module(unit, expr[1]) == ((PACKAGE, module),)

    def _starred(self, unit: Unit, name: str) -> Values:
        for star in reversed(unit.scan.stars):
            for value in self.module(unit, star):
                for other in self.module_units(value[1]) if value[0] == PACKAGE else ():
                    listed = other.scan.extra.get("all")
                    if name in listed if listed else not name.startswith("_"):
                        found = self.member((value,), name)
                        if any(len(v) > 1 for v in found):
                            return found
        return ()

    def imported_units(self, unit: Unit, module: str, member: str) -> list[Unit]:
        modules = [value[1] for value in self.module(unit, module) if value[0] == PACKAGE]
        return [found for m in modules for path in (m, within(m, member)) for found in self.module_units(path)]

    def free_name(self, unit: Unit, name: str) -> Values:
        if found := self._starred(unit, name):
            return found
        if name in _BUILTINS:
            return ((FOREIGN, self.builtins + name),)
        foreign = [value for star in unit.scan.stars for value in self.module(unit, star) if value[0] == FOREIGN]
        return (*self.member(tuple(foreign), name), UNKNOWN)

    def builtin(self, unit: Unit, name: str) -> str:
        return self.builtins + name if name in _BUILTINS and not unit.scan.stars else ""

    def is_missing(self, unit: Unit, name: str) -> bool:
        installed = self.project.installed[self.project.home_of[unit.scan.path]]
        return not self.is_standard(name) and name.partition(".")[0] not in installed

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] in sys.stdlib_module_names
