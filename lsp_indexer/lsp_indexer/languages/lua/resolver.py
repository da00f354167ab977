"""Lua's modules and globals."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from functools import cached_property

from ...link.resolver import Resolver
from ...link.values import (
    ANYTHING,
    FOREIGN,
    HOLDER,
    INSTANCE,
    PACKAGE,
    RECORD,
    SYMBOL,
    Ref,
    Unit,
    Value,
    Values,
    joined,
)
from ...scan.facts import USE, Def, Expr, Scan
from ..plain import PlainProject

_FUNCTIONS = frozenset(
    "assert collectgarbage dofile error getfenv getmetatable ipairs load loadfile loadstring next pairs pcall print "
    "rawequal rawget rawlen rawset require select setfenv setmetatable tonumber tostring type unpack xpcall describe "
    "it before_each after_each setup teardown pending".split()
)
_LIBRARIES = frozenset("bit bit32 coroutine debug ffi io jit math os package string table utf8".split())


class LuaProject(PlainProject):
    def runner(self, scan: Scan) -> list[str]:
        return ["busted" if any("callback" in symbol.flags for symbol in scan.defs) else "lua", ""]


class LuaResolver(Resolver):
    """A module is its unit, and `require` gives what that returns."""

    def __init__(self, units: dict[str, Unit]) -> None:
        super().__init__(units)
        self._added: dict[tuple[Unit, int, str], list[Ref]] = defaultdict(list)  # to a table, by another file

    @cached_property
    def _by_ending(self) -> dict[str, list[Unit]]:
        """`package.path` is set at run time, so any folder may be where a module's name starts."""
        found: dict[str, list[Unit]] = defaultdict(list)
        for path, unit in self.units.items():
            names = path.removesuffix(".lua").split("/")
            for spelt in (names, names[:-1]) if names[-1] == "init" else (names,):
                for start in range(len(spelt)):
                    found[".".join(spelt[start:])].append(unit)
        return found

    def module(self, unit: Unit, name: str) -> Values:
        options = [] if name in _LIBRARIES else self._by_ending.get(name.replace("/", "."), [])

        def distance(other: Unit) -> tuple[int, int]:
            path = other.scan.path
            return -posixpath.commonprefix([path, unit.scan.path]).count("/"), path.count("/")

        others = [other for other in options if other is not unit]
        return ((PACKAGE, min(others, key=distance)),) if others else ((FOREIGN, name),)

    def module_units(self, module: Unit) -> list[Unit]:
        return [module]

    def _import(self, unit: Unit, module: str, member: str) -> Values:
        (found,) = values = self.remembered((unit, module, None), self.module, unit, module)
        if found[0] == PACKAGE:
            values = self.remembered((found[1], "returns"), self.value, found[1], found[1].scan.extra.get("returns"))
        return self.member(values, member) if member else values

    @cached_property
    def _globals(self) -> dict[str, list[Unit]]:
        found: dict[str, list[Unit]] = defaultdict(list)
        for unit in self.units.values():
            for name in unit.scan.scopes[unit.scan.exports].bindings:
                found[name].append(unit)
        return found

    def free_name(self, unit: Unit, name: str) -> Values:
        homes = self._globals.get(name, [])
        if unit not in homes and (name in _FUNCTIONS or name in _LIBRARIES):
            return ((FOREIGN, name),)
        homes = [unit] if unit in homes else [home for home in homes if unit.scan.test or not home.scan.test]
        return joined([self.in_scope(home, home.scan.exports, name) or () for home in homes]) or ANYTHING

    def builtin(self, unit: Unit, name: str) -> str:
        return name if name in _FUNCTIONS and unit not in self._globals.get(name, ()) else ""

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] in _LIBRARIES or name.partition(".")[0] in _FUNCTIONS

    def base_values(self, unit: Unit, expr: Expr) -> Values:
        """A table with no method can be a base too."""
        return tuple((SYMBOL, *v[1:]) if v[0] == HOLDER else v for v in self.denote(unit, expr))

    @cached_property
    def _handed_on(self) -> set[Def]:
        """The tables that are used as values. A class is so used by each `setmetatable`, which tells nothing."""
        uses = ((unit, site) for unit in self.units.values() for site in unit.scan.uses)
        values = (v for unit, site in uses if site.kind == USE and not site.note for v in self.value(unit, site.expr))
        scopes = {value[1:] for value in values if value[0] == RECORD}
        return {table for unit, table in self.classes if (unit, table.members) in scopes}

    def _tables(self, unit: Unit, symbol: Def) -> list[Ref]:
        """For `function t.f()`, where another file makes `t`."""
        values = self.denote(unit, symbol.noted("stored_in")[0]) if symbol.noted("stored_in") else ()
        scopes = {value[1:] for value in values if value[0] == RECORD}
        records = [(home, d) for home, scope in scopes for d in home.scan.defs if d.members == scope]
        return sorted(
            [*records, *(v[1:] for v in values if v[0] == SYMBOL and v[2].kind == "class")], key=lambda r: r[1].id
        )

    def settle_hierarchy(self) -> None:
        for unit, symbol in self.symbols.values():
            for home, table in self._tables(unit, symbol):
                self._added[home, table.members, symbol.name].append((unit, symbol))
        super().settle_hierarchy()

    def _member(self, value: Value, name: str) -> Values:
        found = super()._member(value, name)
        scope = value[2] if value[0] == RECORD else value[2].members if value[0] in (SYMBOL, INSTANCE) else None
        added = self._added.get((value[1], scope, name)) if scope is not None and found == ANYTHING else None
        return joined([self.symbol(*ref) for ref in added]) if added else found

    def handed_over(self, unit: Unit, symbol: Def) -> str:
        holder = self.holder(unit, symbol) or next(iter(self._tables(unit, symbol)), None)
        if symbol.noted("stored_in") and holder is None:
            return "is stored in a table that is made elsewhere"
        return "belongs to a table that is used as a value" if holder and holder[1] in self._handed_on else ""

    def called_value(self, value: Value) -> Values:
        return self.member((value,), "__call")
