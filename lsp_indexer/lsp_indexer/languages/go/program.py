"""Go's packages, method sets and platform twins."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from lsp_indexer_graph.model import EXTERNAL, NodeKind

from ...flow.models import Catalogue
from ...flow.names import NOT_KNOWN, Library, Meanings, Module, Unit
from ...flow.program import IF_HELD, Program
from ...scan.facts import NOWHERE, Def
from ..base import within
from . import constraints
from .expressions import TYPES
from .project import GoProject
from .scanner import package_name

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

_LOOKED_UP = (NodeKind.FUNCTION, NodeKind.VARIABLE)


class GoProgram(Program):
    followed = checks_types = explicit_receiver = spreads_results = True
    inheritance_is_virtual = False
    text_type = "builtin.string"
    open_types = frozenset({"any", "comparable"})
    text_types = frozenset({"string"})
    template_libraries = frozenset(("text/template", "html/template", "github.com/gin-gonic/gin"))
    plain_types = TYPES - {"any", "comparable", "error", "string"}

    def __init__(self, units: dict[str, Unit], catalogue: Catalogue, project: GoProject) -> None:
        super().__init__(units, catalogue)
        self.project = project
        self._files: dict[Package, list[Unit]] = defaultdict(list)
        self._names: dict[Package, dict[str, list[Def]]] = defaultdict(lambda: defaultdict(list))
        self._methods: dict[tuple[Package, str], dict[str, list[Def]]] = defaultdict(lambda: defaultdict(list))
        self._importable: dict[str, Package] = {}
        self._interface_methods: dict[Package, frozenset[str]] = {}
        for unit in units.values():
            package = self._package(unit)
            self._files[package].append(unit)
            if not unit.scan.test and (package[0] not in self._importable or package[1] != "main"):
                self._importable[package[0]] = package
            for symbol in unit.scan.defs:
                if receiver := symbol.noted("receiver"):
                    self._methods[package, receiver][symbol.name].append(symbol)
                elif symbol.id and symbol.parent == NOWHERE and symbol.name not in ("init", "_"):
                    self._names[package][symbol.name].append(symbol)

    def _package(self, unit: Unit) -> Package:
        return posixpath.dirname(unit.scan.path), unit.scan.package

    def module(self, unit: Unit, name: str) -> Meanings:
        found = self._locate(name, self.project.module_of(unit.scan.path))
        return (Module(found),) if found else (Library(name),)

    def _locate(self, path: str, own: str | None = None) -> Package | None:
        modules = sorted(self.project.modules.items(), key=lambda pair: (-len(pair[1]), pair[0] != own))
        folders = [within(f, path[len(name) + 1 :]) for f, name in modules if (path + "/").startswith(name + "/")]
        return next((self._importable[folder] for folder in folders if folder in self._importable), None)

    def module_units(self, module: Package) -> list[Unit]:
        return [unit for unit in self._files[module] if not unit.scan.test]

    def module_member(self, module: Package, name: str) -> Meanings:
        return tuple(self._names[module].get(name, ())) or NOT_KNOWN

    def free_name(self, unit: Unit, name: str) -> Meanings:
        if own := self._names[self._package(unit)].get(name):
            return tuple(symbol for symbol in own if self._built_together(unit, self.home[symbol])) or NOT_KNOWN
        for entry in unit.scan.imports:
            (module,) = self.imported(unit, entry.module, "")
            if entry.local == "." and isinstance(module, Module) and name in self._names[module.key]:
                return self.member((module,), name)
            if not entry.local and name == (
                module.key[1] if isinstance(module, Module) else package_name(entry.module)
            ):
                return (module,)
        return (Library(f"builtin.{name}"),) if name in TYPES or name in _FUNCTIONS else NOT_KNOWN

    def builtin(self, unit: Unit, name: str) -> str:
        return f"builtin.{name}" if name in _FUNCTIONS and name not in self._names[self._package(unit)] else ""

    def is_public(self, name: str) -> bool:
        return name[:1].isupper()

    def is_standard(self, name: str) -> bool:
        return "/" not in name or "." not in name.partition("/")[0]

    def from_library(self, name: str) -> list[Def]:
        path = self.package_of(name)
        if self.is_standard(name) or (package := self._locate(path)) is None:
            return []
        qualname = name[len(path) + 1 :]
        return [d for unit in self._files[package] for d in unit.scan.defs if d.id and d.qualname == qualname]

    def _declared_on(self, cls: Def) -> dict[str, list[Def]]:
        return self._methods.get((self._package(self.home[cls]), cls.name), {}) if cls.parent == NOWHERE else {}

    def member_names(self, cls: Def) -> Iterator[str]:
        yield from super().member_names(cls)
        yield from self._declared_on(cls)

    def own(self, cls: Def, name: str) -> Meanings:
        return tuple(self._declared_on(cls).get(name, ())) or super().own(cls, name)

    def holder(self, symbol: Def) -> Def | None:
        unit = self.home[symbol]
        types = self._names[self._package(unit)].get(symbol.noted("receiver"), ())
        return next((d for d in types if self.home[d] is unit), next(iter(types), None)) or super().holder(symbol)

    @cached_property
    def _aliases(self) -> set[str]:
        return {d.name for d in self.symbols.values() if d.kind is NodeKind.TYPE and d.members == NOWHERE}

    def satisfies(self, method: Def, declared: Def) -> bool:
        if not method.name[:1].isupper() and self._package(self.home[method]) != self._package(self.home[declared]):
            return False
        (*ours, generic), (*theirs, other_generic) = method.noted("shape"), declared.noted("shape")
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

    def library_calls(self, method: Def, libraries: tuple[str, ...]) -> str:
        name = method.name
        if not method.noted("receiver") or not name[:1].isupper():
            return ""
        if name in _STANDARD_METHODS or name.startswith(("Marshal", "Unmarshal")):
            return "a library's interface has a method of this name, so the library may call it"
        is_known = name in self._called_in_libraries or name in self._library_interfaces(
            self._package(self.home[method])
        )
        return IF_HELD * is_known

    def handed_over(self, symbol: Def) -> str:
        """A package `main` can be built as a plug-in. One with no function `main` can be nothing else."""
        scan = self.home[symbol].scan
        if scan.package != "main" or scan.test or not symbol.public or symbol.kind not in _LOOKED_UP:
            return ""
        is_plugin = "plugin" in self.libraries or self._package(self.home[symbol]) not in self._programs
        return "can be looked up in a plug-in" * is_plugin

    @cached_property
    def _programs(self) -> set[Package]:
        return {self._package(start.unit) for start in self.starts() if start.name == "main"}

    def _library_interfaces(self, package: Package) -> frozenset[str]:
        """The methods of the interfaces in the libraries that this package imports."""
        if package not in self._interface_methods:
            paths = {(u, i.module) for u in self._files[package] for i in u.scan.imports if not self._locate(i.module)}
            found = (self.project.interface_methods(unit.scan.path, path) for unit, path in paths)
            self._interface_methods[package] = frozenset().union(*found)
        return self._interface_methods[package]

    def _built_together(self, *units: Unit) -> bool:
        expressions = [constraints.constraint(unit.scan.path, unit.scan.extra.get("build", "")) for unit in units]
        joint = " && ".join(dict.fromkeys(filter(None, expressions)))
        return len(set(filter(None, expressions))) < 2 or bool(constraints.first_build(joint, constraints.host(())))

    def twins(self, caller: Unit, symbol: Def) -> list[Def]:
        unit, receiver = self.home[symbol], symbol.noted("receiver")
        table = self._methods[self._package(unit), receiver] if receiver else self._names[self._package(unit)]
        others = table.get(symbol.name, ()) if symbol.parent == NOWHERE else ()
        return [d for d in others if self.home[d] is not unit and self._built_together(caller, self.home[d])]
