"""ES and CommonJS modules, and JavaScript's built-ins."""

from __future__ import annotations

import posixpath
import re
from collections import defaultdict
from functools import cached_property
from typing import TYPE_CHECKING

from ...link.resolver import Resolver
from ...link.values import (
    ANYTHING,
    FOREIGN,
    HOLDER,
    INSTANCE,
    PACKAGE,
    SEQUENCE,
    SYMBOL,
    Ref,
    Unit,
    Value,
    Values,
    collection,
    doubts,
    joined,
)
from ...scan.facts import ATTR, IMPORT, MODULE, NAME, NOWHERE, SELF, Def, Expr, Site
from .scanner import WHOLE

if TYPE_CHECKING:
    from .project import TypeScriptProject

_GLOBALS = frozenset(
    "Array ArrayBuffer BigInt Boolean Buffer DataView Date Error Function Intl JSON Map Math Number Object Promise "
    "Proxy RangeError Reflect RegExp Set String Symbol SyntaxError TextDecoder TextEncoder TypeError URL "
    "URLSearchParams Uint8Array WeakMap WeakSet clearImmediate clearInterval clearTimeout console decodeURI "
    "decodeURIComponent document encodeURI encodeURIComponent fetch isFinite isNaN parseFloat parseInt process "
    "queueMicrotask require setImmediate setInterval setTimeout structuredClone window describe it test expect "
    "beforeEach afterEach beforeAll afterAll before after jest vi".split()
)
_NODE = frozenset(
    "assert async_hooks buffer child_process cluster crypto dgram dns events fs http http2 https module net os "
    "path perf_hooks process querystring readline stream string_decoder timers tls tty url util v8 vm "
    "worker_threads zlib".split()
)
_STANDARD = _GLOBALS | _NODE


class TypeScriptResolver(Resolver):
    """A module is its unit."""

    constructors = ("constructor",)
    sequence_types = frozenset(
        ["Array", "ReadonlyArray", "Set", "ReadonlySet", "Iterable", "IterableIterator", "Generator", "AsyncIterable"]
    )
    mapping_types = frozenset(("Record", "Map", "ReadonlyMap", "WeakMap"))
    transparent_types = frozenset(
        ("Promise", "PromiseLike", "Readonly", "Partial", "Required", "NonNullable", "Awaited")
    )
    open_types = frozenset(("Function", "Object"))

    def __init__(self, units: dict[str, Unit], project: TypeScriptProject) -> None:
        super().__init__(units)
        self.project = project
        self._located: dict[tuple[str, str], str | None] = {}

    def module(self, unit: Unit, name: str) -> Values:
        key = posixpath.dirname(unit.scan.path), name
        if key not in self._located:
            self._located[key] = self.project.locate(unit.scan.path, name)
        if found := self.units.get(self._located[key] or ""):
            return ((PACKAGE, found),)
        return ANYTHING if name.startswith(".") else ((FOREIGN, name.removeprefix("node:")),)

    def _import(self, unit: Unit, module: str, member: str) -> Values:
        whole = super()._import(unit, module, "")
        if whole[0][0] == FOREIGN and member == "default":
            return whole
        if not member and whole[0][0] == PACKAGE:  # `require` gives whatever `module.exports` was set to
            assigned = self._exported(whole[0][1], WHOLE) or ()
            if any(value[0] in (SYMBOL, HOLDER) for value in assigned):
                scope = whole[0][1].scan.scopes[whole[0][1].scan.exports]
                return joined([assigned, whole if len(scope.bindings) > 1 else ()])
        return super()._import(unit, module, member)

    def _exported(self, unit: Unit, name: str) -> Values | None:
        return self.in_scope(unit, unit.scan.exports, name) if unit.scan.scopes else None

    def module_units(self, module: Unit) -> list[Unit]:
        return [module]

    def module_member(self, module: Unit, name: str) -> Values:
        seen = [module]
        for unit in seen:
            if (found := self._exported(unit, name)) is not None:
                return found
            stars = [v[1] for star in unit.scan.stars for v in self.module(unit, star) if v[0] == PACKAGE]
            seen += [other for other in stars if other not in seen and name != "default"]
        if (whole := self._exported(module, WHOLE)) is not None:
            return whole if name == "default" else self.member(tuple(v for v in whole if v[0] != HOLDER), name)
        return ((PACKAGE, module),) if name == "default" and "esm" not in module.scan.extra else ANYTHING

    @cached_property
    def _scripts(self) -> dict[str, list[Unit]]:
        """The names that files with no import or export put in the global scope."""
        found: dict[str, list[Unit]] = defaultdict(list)
        for unit in self.units.values():
            scan = unit.scan
            if scan.scopes and "esm" not in scan.extra and not scan.imports and not scan.scopes[scan.exports].bindings:
                for name in scan.scopes[MODULE].bindings:
                    found[name].append(unit)
        return found

    def free_name(self, unit: Unit, name: str) -> Values:
        if name == "exports":
            return ((PACKAGE, unit),)
        if name in _GLOBALS:
            return ((FOREIGN, name),)
        scripts = self._scripts.get(name, ())
        return (self.in_scope(scripts[0], MODULE, name) if len(scripts) == 1 else None) or ANYTHING

    def is_standard(self, name: str) -> bool:
        return self.package_of(name).partition("/")[0] in _STANDARD

    def base_values(self, unit: Unit, expr: Expr) -> Values:
        values = self.denote(unit, expr)
        if any(value[0] in (SYMBOL, FOREIGN) for value in values) or not expr or len(expr) != 4:
            return values
        answer = unit.answers.get(expr[3], ())
        return (
            tuple((FOREIGN, target.split("::", 2)[2]) for target in answer[1:] if target.startswith("external::"))
            or values
        )

    def union_members(self, unit: Unit, site: Site) -> tuple[list[Ref], bool]:
        receiver = site.expr[1] if site.member and site.expr else None
        values = self.value(unit, receiver) if receiver and receiver[0] != SELF else ()
        classes = [value for value in values if value[0] == INSTANCE]
        if receiver is None or len(classes) < 2 or doubts(values):
            return [], False
        name = re.escape(receiver[2]).encode() if receiver[0] in (NAME, ATTR) else b"\0"
        owner = unit.scan.defs[site.owner] if site.owner != NOWHERE else None
        text = unit.scan.text[owner.start_byte : owner.end_byte] if owner else unit.scan.text
        tested = rb"\b(if|switch|while|assert\w*) ?\([^{;]*\b%b\b|\b%b( instanceof|\.\w+ [!=]=)" % (name, name)
        return [ref for value in classes for ref in self.methods(value[1], value[2], site.name)], bool(
            re.search(tested, text)
        )

    def called_value(self, value: Value) -> Values:
        return (self._exported(value[1], WHOLE) if value[0] == PACKAGE else None) or ANYTHING

    def collection_result(self, receiver: Value, name: str) -> Values:
        if name in ("get", "pop", "shift", "at", "find"):
            return receiver[1]
        return (
            collection(SEQUENCE, receiver[1]) if name in ("values", "slice", "filter", "sort", "reverse") else ANYTHING
        )

    def library_calls(self, unit: Unit, method: Def, foreign: tuple[str, ...]) -> str:
        if foreign and method.name.startswith(("component", "getDerived", "shouldComponent", "render")):
            return "a framework calls a method of this name"
        return super().library_calls(unit, method, foreign)

    @cached_property
    def _by_package(self) -> dict[tuple[str, str], list[Ref]]:
        found: dict[tuple[str, str], list[Ref]] = defaultdict(list)
        for unit, symbol in self.symbols.values():
            if not unit.scan.test:
                found[self.project.package_of(unit.scan.path), symbol.qualname].append((unit, symbol))
        return found

    def from_foreign(self, name: str) -> list[Ref]:
        package = max((p for p in self.project.packages if name.startswith(p + ".")), key=len, default=None)
        if package is None:
            return []
        qualname = name[len(package) + 1 :]
        refs = self._by_package.get((self.project.packages[package], qualname), [])
        refs = [ref for ref in refs if ref[1].kind not in ("interface", "type")] or refs
        if len(refs) < 2:
            return refs
        offered = self.denote(refs[0][0], (IMPORT, package, qualname.partition(".")[0]))
        homes = {value[1] for value in offered if value[0] in (SYMBOL, HOLDER)}
        return (
            [ref for ref in refs if ref[0] in homes]
            or [r for r in refs if r[1].public or r[1].parent != NOWHERE]
            or refs
        )
