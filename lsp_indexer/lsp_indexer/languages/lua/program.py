"""Lua's modules and globals."""

from __future__ import annotations

import posixpath
from collections import defaultdict
from functools import cached_property

from lsp_indexer_graph.model import NodeKind
from lsp_indexer_graph.suites import Runner, Suite

from ...flow.names import NOT_KNOWN, Library, Meanings, Module, Unit, definitions, merged
from ...flow.program import Program
from ...scan.facts import NOWHERE, USE, Def, Scan, Trait
from ..plain import PlainProject
from .scanner import RETURNED

_FUNCTIONS = frozenset(
    "assert collectgarbage dofile error getfenv getmetatable ipairs load loadfile loadstring next pairs pcall print "
    "rawequal rawget rawlen rawset require select setfenv setmetatable tonumber tostring type unpack xpcall describe "
    "it before_each after_each setup teardown pending".split()
)
_LIBRARIES = frozenset("bit bit32 coroutine debug ffi io jit math os package string table utf8".split())


class LuaProject(PlainProject):
    def suite(self, scan: Scan) -> Suite | None:
        is_described = any(Trait.CALLBACK in symbol.traits for symbol in scan.defs)
        return Suite(Runner.BUSTED if is_described else Runner.LUA) if scan.has_tests else None


class LuaProgram(Program):
    """A module is its unit, and `require` gives what that returns."""

    call_method = "__call"
    text_type = "string"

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

    def module(self, unit: Unit, name: str) -> Meanings:
        options = [] if name in _LIBRARIES else self._by_ending.get(name.replace("/", "."), [])

        def distance(other: Unit) -> tuple[int, int]:
            path = other.scan.path
            return -posixpath.commonprefix([path, unit.scan.path]).count("/"), path.count("/")

        others = [other for other in options if other is not unit]
        return (Module(min(others, key=distance)),) if others else (Library(name),)

    def module_units(self, module: Unit) -> list[Unit]:
        return [module]

    def imported(self, unit: Unit, module: str, member: str) -> Meanings:
        (found,) = meanings = self.remembered((unit, module, None), self.module, unit, module)
        if not isinstance(found, Module):
            return self.member(meanings, member) if member else meanings
        home: Unit = found.key
        whole = self.in_scope(home, home.scan.exports, RETURNED) or NOT_KNOWN
        if not member:
            return whole
        listed = merged(self.in_scope(home, scope, member) for scope in home.scan.extra.get("exported", ()))
        return listed or merged(self.own(table, member) for table in definitions(whole)) or NOT_KNOWN

    def follows_aliases(self, unit: Unit, scope: int) -> bool:
        return scope == unit.scan.exports or scope in unit.scan.extra.get("exported", ())

    @cached_property
    def _globals(self) -> dict[str, list[Unit]]:
        found: dict[str, list[Unit]] = defaultdict(list)
        for unit in self.units.values():
            for name in unit.scan.scopes[unit.scan.exports].bindings:
                found[name].append(unit)
        return found

    def free_name(self, unit: Unit, name: str) -> Meanings:
        homes = self._globals.get(name, [])
        if unit not in homes and (name in _FUNCTIONS or name in _LIBRARIES):
            return (Library(name),)
        homes = [unit] if unit in homes else [home for home in homes if unit.scan.test or not home.scan.test]
        return merged(self.in_scope(home, home.scan.exports, name) for home in homes) or NOT_KNOWN

    def builtin(self, unit: Unit, name: str) -> str:
        return name if name in _FUNCTIONS and unit not in self._globals.get(name, ()) else ""

    def is_standard(self, name: str) -> bool:
        return name.partition(".")[0] in _LIBRARIES or name.partition(".")[0] in _FUNCTIONS

    def find(self, cls: Def, name: str, *, static: bool = False, skip: int = 0) -> Meanings:
        """A class is one table, whether it is asked itself or through an instance."""
        return super().find(cls, name, skip=skip)

    @cached_property
    def _handed_on(self) -> set[Def]:
        """The tables that are used as values. A class is so used by each `setmetatable`, which tells nothing."""
        uses = ((unit, site) for unit in self.units.values() for site in unit.scan.uses)
        named = (self.declared(unit, site.expr) for unit, site in uses if site.kind is USE and not site.note)
        return {d for meanings in named for d in definitions(meanings) if d.kind is NodeKind.VARIABLE}

    def handed_over(self, symbol: Def) -> str:
        stored_in = symbol.noted("stored_in")
        tables = definitions(self.declared(self.home[symbol], stored_in[0])) if stored_in else []
        holder = self.holder(symbol) or next((table for table in tables if table.members != NOWHERE), None)
        if stored_in and holder is None:
            return "is stored in a table that is made elsewhere"
        return "belongs to a table that is used as a value" if holder in self._handed_on else ""
