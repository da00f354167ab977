"""Python's imports and built-in names."""

from __future__ import annotations

import builtins
import posixpath
import sys
from collections.abc import Iterable

from ...flow.models import Catalogue
from ...flow.names import NOT_KNOWN, Library, Meanings, Module, Unit, matching
from ...flow.program import Program
from ...scan.facts import MODULE
from ...scan.terms import Expr, Imported
from ..base import ancestors, within
from .runners import TestedProject

_BUILTINS = frozenset(vars(builtins)) - {"_", "__name__", "__doc__", "__package__", "__spec__"} | {
    "exit",
    "quit",
    "help",
}
_OWN_TEXTS = ("__name__", "__doc__", "__file__", "__package__")


def _module(path: str) -> str:
    return posixpath.splitext(path)[0].removesuffix("__init__").rstrip("/")


class Modules(Program):
    """A module is its path without the extension: `pkg/mod` for both `pkg/mod.py` and `pkg/mod/__init__.py`."""

    def __init__(self, units: dict[str, Unit], catalogue: Catalogue, project: TestedProject) -> None:
        super().__init__(units, catalogue)
        self.project = project
        self._search = {home: project.search_path([home]) for home in project.homes}
        self._found: dict[tuple[str, str, str], Meanings] = {}

    def module_units(self, module: str) -> list[Unit]:
        names = (within(module, "__init__.py"), f"{module}.py", within(module, "__init__.pyi"), f"{module}.pyi", module)
        return next(([self.units[name]] for name in names if name in self.units), [])

    def module(self, unit: Unit, name: str) -> Meanings:
        path = unit.scan.path
        key = self.project.home_of.get(path, ""), path.rpartition("/")[0], name
        if key not in self._found:
            self._found[key] = self._locate(key[0], ancestors(path), name)
        return self._found[key]

    def _locate(self, home: str, around: list[str], name: str) -> Meanings:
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
            return (Module(found),)
        return NOT_KNOWN if dots else (Library(name),)

    def module_of(self, unit: Unit) -> Meanings:
        return (Module(_module(unit.scan.path)),)

    def module_name(self, unit: Unit) -> str:
        folders = ancestors(unit.scan.path)
        top = next((folder for folder in folders if within(folder, "__init__.py") not in self.units), "")
        return _module(unit.scan.path)[len(top) :].lstrip("/").replace("/", ".")

    def module_member(self, module: str, name: str) -> Meanings:
        return self._offered(module, name, set()) or NOT_KNOWN

    def _offered(self, module: str, name: str, seen: set[str]) -> Meanings:
        seen.add(module)
        inner = within(module, name)
        submodule = (Module(inner),) if self.module_units(inner) or inner in self.project.folders else ()
        for unit in self.module_units(module):
            bindings = unit.scan.scopes[MODULE].bindings.get(name, ())
            if submodule and all(isinstance(b.expr, Imported) and self._is_own(unit, b.expr, module) for b in bindings):
                return submodule
            if found := self.in_scope(unit, MODULE, name) or self._starred(unit, name, seen):
                return found
        return submodule

    def _is_own(self, unit: Unit, imported: Imported, module: str) -> bool:
        return self.module(unit, imported.module) == (Module(module),)

    def _stars(self, unit: Unit) -> list[str]:
        return [m.key for star in reversed(unit.scan.stars) for m in self.module(unit, star) if isinstance(m, Module)]

    def _starred(self, unit: Unit, name: str, seen: set[str]) -> Meanings:
        for module in self._stars(unit):
            for other in self.module_units(module) if module not in seen else ():
                listed = other.scan.extra.get("all")
                if (name in listed if listed else not name.startswith("_")) and (
                    found := self._offered(module, name, seen)
                ):
                    return found
        return ()

    def exported_names(self, module: str) -> Iterable[str]:
        """What it defines; and what it imports, where it is a package or lists that in `__all__`."""
        names: set[str] = set()
        modules = [module]
        for current in modules:
            for unit in self.module_units(current):
                scan, is_package = unit.scan, "__init__." in unit.scan.path
                names.update(scan.extra.get("all", ()))
                for name, bindings in scan.scopes[MODULE].bindings.items():
                    given = bindings[-1].expr
                    if not isinstance(given, Imported) or (is_package and given.member):
                        names.add(name)
                modules += [other for other in self._stars(unit) if other not in modules]
        return names

    def modules_matching(self, unit: Unit, pattern: str) -> Meanings:
        if not pattern.strip("*."):
            return tuple(Module(_module(other.scan.path)) for other in self.never_imported)
        dotted = {"." + _module(path).replace("/", "."): _module(path) for path in self.units}
        ending = pattern.lstrip(".")
        return tuple(Module(dotted[name]) for name in matching(dotted, ending if ending[0] == "*" else f"*.{ending}"))

    def imported_units(self, unit: Unit, module: str, member: str) -> list[Unit]:
        modules = [meaning.key for meaning in self.module(unit, module) if isinstance(meaning, Module)]
        return [found for m in modules for path in (m, within(m, member)) for found in self.module_units(path)]

    def free_name(self, unit: Unit, name: str) -> Meanings:
        if found := self._starred(unit, name, set()):
            return found
        if name in _BUILTINS or name in _OWN_TEXTS:
            return (Library(f"builtins.{name}"),)
        libraries = [m for star in unit.scan.stars for m in self.module(unit, star) if isinstance(m, Library)]
        return (*self.member(tuple(libraries), name), None)

    def builtin(self, unit: Unit, name: str) -> str:
        return f"builtins.{name}" if name in _BUILTINS and not unit.scan.stars else ""

    def is_built_in(self, unit: Unit, expr: Expr) -> bool:
        meanings = self.denote(unit, expr) if not unit.scan.stars else ()
        names = [meaning.name if isinstance(meaning, Library) else "" for meaning in meanings]
        return bool(names) and all(self.is_standard(name) and name.count(".") <= 1 for name in names)

    def is_missing(self, unit: Unit, name: str) -> bool:
        installed = self.project.installed[self.project.home_of[unit.scan.path]]
        return not self.is_standard(name) and name.partition(".")[0] not in installed

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] in sys.stdlib_module_names
