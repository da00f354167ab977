"""pytest's fixtures: which one a parameter asks for, and what it then holds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from ...link.resolver import Extra
from ...link.values import ANYTHING, FOREIGN_INSTANCE, SYMBOL, Ref, Unit, Values, joined
from ...scan.facts import ATTR, ELEMENT, IMPORT, ITEM, MODULE, NAME, NOWHERE, Def, Expr
from ..base import ancestors, within
from .modules import Modules

_BUILT_IN = {
    "tmp_path": "pathlib.Path",
    "tmp_path_factory": "pytest.TempPathFactory",
    "monkeypatch": "pytest.MonkeyPatch",
    "caplog": "pytest.LogCaptureFixture",
    "recwarn": "pytest.WarningsRecorder",
    "request": "pytest.FixtureRequest",
    "pytestconfig": "pytest.Config",
    **dict.fromkeys(("capsys", "capfd", "capsysbinary", "capfdbinary"), "pytest.CaptureFixture"),
}
Table = dict[str, Ref]


def _name(fixture: Def) -> str:
    return fixture.noted("fixture_name") or fixture.name


class Fixtures(Modules):
    @cached_property
    def _tables(self) -> dict[tuple[Unit, int], Table]:
        """The fixtures of each module and class, imported ones included."""
        tables: dict[tuple[Unit, int], Table] = {}
        for unit, symbol in self.symbols.values():
            if symbol.role == "fixture":
                tables.setdefault((unit, symbol.holder), {})[_name(symbol)] = unit, symbol
        names = {symbol.name for table in tables.values() for _, symbol in table.values()}
        for unit in self.units.values():
            for entry in unit.scan.imports if unit.scan.test else ():
                for name in sorted(names) if entry.member == "*" else names & {entry.member}:
                    for value in self.denote(unit, (IMPORT, entry.module, name)):
                        if value[0] == SYMBOL and value[2].role == "fixture":
                            key = value[2].noted("fixture_name") or entry.local or name
                            tables.setdefault((unit, NOWHERE), {}).setdefault(key, value[1:])
        return tables

    @cached_property
    def _plugins(self) -> Table:
        """Fixtures in a file that is neither a conftest nor a test reach tests as a plugin."""
        return {
            name: ref
            for (unit, holder), table in self._tables.items()
            if holder == NOWHERE
            and not any(d.test for d in unit.scan.defs)
            and not unit.scan.path.endswith("conftest.py")
            for name, ref in table.items()
        }

    @cached_property
    def _fixture_names(self) -> set[str]:
        return {name for table in self._tables.values() for name in table}

    def _visible(self, unit: Unit, function: Def) -> list[Table]:
        """Nearest first: its classes, its module, each conftest above it, then plugins."""
        places: list[tuple[Unit | None, int]] = []
        holder = function.holder
        while holder != NOWHERE:
            places += [(home, cls.index) for home, cls in self.lineage(unit, unit.scan.defs[holder]).order]
            holder = unit.scan.defs[holder].holder
        places.append((unit, NOWHERE))
        places += [(self.units.get(within(folder, "conftest.py")), NOWHERE) for folder in ancestors(unit.scan.path)]
        return [
            *(self._tables[home, index] for home, index in places if home and (home, index) in self._tables),
            self._plugins,
        ]

    def _fixtures(self, unit: Unit, function: Def, name: str) -> list[Ref]:
        found = next(([t[name]] for t in self._visible(unit, function) if name in t and t[name][1] is not function), [])
        # A base class's test also runs in each subclass, which may bring a fixture of its own.
        below = self.descendants.get(unit.scan.defs[function.holder], ()) if function.holder != NOWHERE else ()
        tables = [self._tables.get((home, cls.index), {}) for home, cls in below]
        return found + [table[name] for table in tables if name in table]

    def _marks(self, unit: Unit, function: Def) -> list[Def]:
        return [function, unit.scan.defs[function.holder]] if function.holder != NOWHERE else [function]

    def _column(self, unit: Unit, function: Def, name: str) -> tuple[Expr, int | None] | None:
        return next(filter(None, (d.noted("parametrized", {}).get(name) for d in self._marks(unit, function))), None)

    def parameter(self, unit: Unit, function: Def, number: int) -> Values:
        name = function.params[number]
        if not (function.test or function.role == "fixture") or function.defaults[number] is not None:
            return super().parameter(unit, function, number)
        if column := self._column(unit, function, name):
            rows = self.elements(self.value(unit, column[0]))
            return rows if column[1] is None else self.part(rows, column[1])
        if refs := self._fixtures(unit, function, name):
            return joined([self._fixture_value(*ref) for ref in refs])
        return ((FOREIGN_INSTANCE, _BUILT_IN[name]),) if name in _BUILT_IN else ANYTHING

    def arguments_written(self, unit: Unit, function: Def, number: int) -> list[tuple[Unit, Expr]]:
        if column := self._column(unit, function, function.params[number]):
            row = ELEMENT, column[0]
            return [(unit, row if column[1] is None else (ITEM, row, column[1]))]
        return super().arguments_written(unit, function, number)

    def _fixture_value(self, unit: Unit, fixture: Def) -> Values:
        values = self.returned(unit, fixture)
        if params := fixture.noted("fixture_params"):
            values = (
                joined([values, self.elements(self.value(unit, params))]) if self._echoes_param(fixture) else values
            )
        return self.elements(values) if fixture.yields else values

    def _echoes_param(self, fixture: Def) -> bool:
        return any(expr and expr[0] == ATTR and expr[2] == "param" for expr in fixture.results)

    def is_standard(self, name: str) -> bool:
        return super().is_standard(name) or name.rpartition(".")[0] in _BUILT_IN.values()

    def evidence(self, unit: Unit, expr: Expr) -> str:
        root = expr
        while root is not None and root[0] == ATTR:
            root = root[1]
        local = root[2] if unit.scan.test and root is not None and root[0] == NAME and root[1] != MODULE else ""
        if local in _BUILT_IN or local in self._fixture_names:
            return "fixture"
        return super().evidence(unit, expr)

    def extra_edges(self, unit: Unit) -> Iterator[Extra]:
        for function in unit.scan.defs if self._tables else ():
            if not function.id or not (function.test or function.role == "fixture"):
                continue
            names = [
                n
                for n, d in zip(function.params, function.defaults, strict=True)
                if d is None and not self._column(unit, function, n)
            ]
            if function.test:
                names += [name for marked in self._marks(unit, function) for name in marked.noted("uses", ())]
                names += unit.scan.extra.get("usefixtures", ())
                names += [
                    n for table in self._visible(unit, function) for n, (_, f) in table.items() if f.noted("autouse")
                ]
            line = unit.scan.line(function.name_at[0])
            for name in dict.fromkeys([*names, *function.noted("requested", ())]):
                for _, fixture in self._fixtures(unit, function, name):
                    yield Extra(function.id, fixture.id, "calls", "fixture", line)
