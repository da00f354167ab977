"""Go's packages, method sets and platform twins."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING

from lsp_indexer_graph.model import EXTERNAL

from ...link.resolver import Resolver
from ...link.values import ANYTHING, FOREIGN, MAPPING, PACKAGE, SYMBOL, Ref, Unit, Value, Values, joined
from ...scan.facts import NOWHERE, Def, Expr
from ..base import within
from . import constraints
from .scanner import TYPES, package_name

if TYPE_CHECKING:
    from .project import GoProject

Package = tuple[str, str]  # its folder and its name
_FUNCTIONS = frozenset(
    "append cap clear close complex copy delete imag len make max min new panic print println real recover".split()
)
# Methods of the standard library's interfaces, which it calls on values that reach it as `any` or by embedding.
_STANDARD_METHODS = frozenset(
    "Error String GoString Format Unwrap Is As Timeout Temporary Read Write Close Seek ReadAt WriteAt ReadFrom "
    "WriteTo ReadByte UnreadByte ReadRune UnreadRune WriteByte WriteString Flush Len Less Swap Push Pop ServeHTTP "
    "RoundTrip WriteHeader Header Hijack Scan Value Set IsBoolFlag Lock Unlock Deadline Done Err Sum Reset Size "
    "BlockSize Open Stat ReadDir ReadFile Name Mode ModTime IsDir Sys Type Info Accept Addr Network LocalAddr "
    "RemoteAddr SetDeadline SetReadDeadline SetWriteDeadline Enabled Handle WithAttrs WithGroup LogValue Visit "
    "Bounds At ColorModel RGBA Convert GobEncode GobDecode IsZero Public Sign Int63 Uint64 Seed".split()
)


class GoResolver(Resolver):
    builtins = "builtin."
    open_types = frozenset({"any"})

    def __init__(self, units: dict[str, Unit], project: GoProject) -> None:
        super().__init__(units)
        self.project = project
        self._files: dict[Package, list[Unit]] = defaultdict(list)
        self._names: dict[Package, dict[str, list[Ref]]] = defaultdict(lambda: defaultdict(list))
        self._methods: dict[tuple[Package, str], dict[str, list[Ref]]] = defaultdict(lambda: defaultdict(list))
        self._importable: dict[str, Package] = {}
        for unit in units.values():
            package = self._package(unit)
            self._files[package].append(unit)
            if not unit.scan.test and (package[0] not in self._importable or package[1] != "main"):
                self._importable[package[0]] = package
            for symbol in unit.scan.defs:
                if receiver := symbol.noted("receiver"):
                    self._methods[package, receiver][symbol.name].append((unit, symbol))
                elif symbol.id and symbol.parent == NOWHERE and symbol.name not in ("init", "_"):
                    self._names[package][symbol.name].append((unit, symbol))

    def _package(self, unit: Unit) -> Package:
        return posixpath.dirname(unit.scan.path), unit.scan.package

    def module(self, unit: Unit, name: str) -> Values:
        found = self._locate(name, self.project.module_of(unit.scan.path))
        return ((PACKAGE, found),) if found else ((FOREIGN, name),)

    def _locate(self, path: str, own: str | None = None) -> Package | None:
        modules = sorted(self.project.modules.items(), key=lambda pair: (-len(pair[1]), pair[0] != own))
        folders = [within(f, path[len(name) + 1 :]) for f, name in modules if (path + "/").startswith(name + "/")]
        return next((self._importable[folder] for folder in folders if folder in self._importable), None)

    def module_units(self, module: Package) -> list[Unit]:
        return [unit for unit in self._files[module] if not unit.scan.test]

    def module_member(self, module: Package, name: str) -> Values:
        return joined([self.symbol(*ref) for ref in self._names[module].get(name, ())]) or ANYTHING

    def free_name(self, unit: Unit, name: str) -> Values:
        if refs := self._names[self._package(unit)].get(name):
            return joined([self.symbol(*ref) for ref in refs if self._built_together(unit, ref[0])]) or ANYTHING
        for entry in unit.scan.imports:
            (module,) = self.module(unit, entry.module)
            if entry.local == "." and module[0] == PACKAGE and name in self._names[module[1]]:
                return self.member((module,), name)
            if not entry.local and name == (module[1][1] if module[0] == PACKAGE else package_name(entry.module)):
                return (module,)
        return ((FOREIGN, self.builtins + name),) if name in TYPES or name in _FUNCTIONS else ANYTHING

    def builtin(self, unit: Unit, name: str) -> str:
        return self.builtins + name if name in _FUNCTIONS and name not in self._names[self._package(unit)] else ""

    def is_standard(self, name: str) -> bool:
        return "/" not in name or "." not in name.partition("/")[0]

    def from_foreign(self, name: str) -> list[Ref]:
        path = self.package_of(name)
        if self.is_standard(name) or (package := self._locate(path)) is None:
            return []
        qualname = name[len(path) + 1 :]
        return [(unit, d) for unit in self._files[package] for d in unit.scan.defs if d.id and d.qualname == qualname]

    def element(self, value: Value) -> Values:
        return value[1] if value[0] == MAPPING else super().element(value)

    def base_values(self, unit: Unit, expr: Expr) -> Values:
        """An embedded alias embeds what it stands for."""
        values = self.denote(unit, expr)
        aliased = [v for v in values if v[0] == SYMBOL and v[2].members == NOWHERE and v[2].returns]
        return joined([self.denote(v[1], v[2].returns) if v in aliased else (v,) for v in values])

    def _declared_on(self, unit: Unit, cls: Def) -> dict[str, list[Ref]]:
        return self._methods.get((self._package(unit), cls.name), {}) if cls.parent == NOWHERE else {}

    def member_names(self, unit: Unit, cls: Def) -> Iterator[str]:
        yield from super().member_names(unit, cls)
        yield from self._declared_on(unit, cls)

    def own_methods(self, unit: Unit, cls: Def, name: str) -> list[Ref]:
        return self._declared_on(unit, cls).get(name) or super().own_methods(unit, cls, name)

    def own_member(self, unit: Unit, cls: Def, name: str) -> Values | None:
        refs = self._declared_on(unit, cls).get(name)
        return tuple((SYMBOL, *ref) for ref in refs) if refs else super().own_member(unit, cls, name)

    def inherited(self, order: list[Ref], name: str) -> Values | None:
        return next((found for ref in order if (found := self.own_member(*ref, name)) is not None), None)

    def holder(self, unit: Unit, symbol: Def) -> Ref | None:
        refs = self._names[self._package(unit)].get(symbol.noted("receiver"), ())
        return next((ref for ref in refs if ref[0] is unit), None) or super().holder(unit, symbol)

    @cached_property
    def _aliases(self) -> set[str]:
        return {d.name for _, d in self.symbols.values() if d.kind == "type" and d.members == NOWHERE}

    def satisfies(self, method: Ref, declared: Ref) -> bool:
        if not method[1].name[:1].isupper() and self._package(method[0]) != self._package(declared[0]):
            return False
        (*ours, generic), (*theirs, other_generic) = method[1].noted("shape"), declared[1].noted("shape")
        if list(map(len, ours)) != list(map(len, theirs)):
            return False
        differing = [
            a + " " + b for x, y in zip(ours, theirs, strict=True) for a, b in zip(x, y, strict=True) if a != b
        ]
        return (
            generic or other_generic or all(self._aliases.intersection(re.findall(r"\w+", pair)) for pair in differing)
        )

    @cached_property
    def _called_in_libraries(self) -> set[str]:
        """Methods that the project calls on a library's types, any of which may be an interface."""
        targets = {t for unit in self.units.values() for answer in unit.answers.values() for t in answer[1:]}
        names = (target.rpartition("/")[2].split(".") for target in targets if target.startswith(EXTERNAL))
        return {parts[-1] for parts in names if len(parts) > 2}

    def library_calls(self, unit: Unit, method: Def, foreign: tuple[str, ...]) -> str:
        name = method.name
        if not method.noted("receiver") or not name[:1].isupper():
            return ""
        known = (
            name in _STANDARD_METHODS or name.startswith(("Marshal", "Unmarshal")) or name in self._called_in_libraries
        )
        if known or name in self._library_interfaces(self._package(unit)):
            return "a library's interface has a method of this name, so the library may call it"
        return ""

    def _library_interfaces(self, package: Package) -> frozenset[str]:
        """The methods of the interfaces in the libraries that this package imports."""
        if package not in self._interface_methods:
            paths = {(u, i.module) for u in self._files[package] for i in u.scan.imports if not self._locate(i.module)}
            found = (self.project.interface_methods(unit.scan.path, path) for unit, path in paths)
            self._interface_methods[package] = frozenset().union(*found)
        return self._interface_methods[package]

    @cached_property
    def _interface_methods(self) -> dict[Package, frozenset[str]]:
        return {}

    def _built_together(self, *units: Unit) -> bool:
        expressions = [constraints.constraint(unit.scan.path, unit.scan.extra.get("build", "")) for unit in units]
        joint = " && ".join(dict.fromkeys(filter(None, expressions)))
        return len(set(filter(None, expressions))) < 2 or bool(constraints.first_build(joint, constraints.host(())))

    def twins(self, caller: Unit, unit: Unit, symbol: Def) -> list[Ref]:
        package, receiver = self._package(unit), symbol.noted("receiver")
        table = self._methods[package, receiver] if receiver else self._names[package]
        refs = table.get(symbol.name, ()) if symbol.parent == NOWHERE else ()
        return [ref for ref in refs if ref[0] is not unit and self._built_together(caller, ref[0])]
