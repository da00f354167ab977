"""pytest's fixtures: which one a parameter asks for, and what it then holds."""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property

from lsp_indexer_graph.model import Confidence, EdgeKind, Role, Via

from ...flow.names import Unit, definitions
from ...flow.program import Extra, Given
from ...scan.facts import MODULE, NOWHERE, Def, Takes
from ...scan.terms import Attr, Element, Expr, Imported, Literal, Name, Part, Returned
from ..base import ancestors, within
from .loads import Loads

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
Table = dict[str, Def]


def _name(fixture: Def) -> str:
    return fixture.noted("fixture_name") or fixture.name


class Fixtures(Loads):
    @cached_property
    def _tables(self) -> dict[tuple[Unit, int], Table]:
        """The fixtures of each module and class, imported ones included."""
        tables: dict[tuple[Unit, int], Table] = {}
        for symbol in self.symbols.values():
            if symbol.role is Role.FIXTURE:
                tables.setdefault((self.home[symbol], symbol.holder), {})[_name(symbol)] = symbol
        names = {symbol.name for table in tables.values() for symbol in table.values()}
        for unit in self.units.values():
            for entry in unit.scan.imports if unit.scan.test else ():
                for name in sorted(names) if entry.member == "*" else names & {entry.member}:
                    for symbol in definitions(self.denote(unit, Imported(entry.module, name))):
                        if symbol.role is Role.FIXTURE:
                            key = symbol.noted("fixture_name") or entry.local or name
                            tables.setdefault((unit, NOWHERE), {}).setdefault(key, symbol)
        return tables

    @cached_property
    def _plugins(self) -> Table:
        """Fixtures in a file that is neither a conftest nor a test reach tests as a plugin."""
        return {
            name: fixture
            for (unit, holder), table in self._tables.items()
            if holder == NOWHERE
            and not any(d.test for d in unit.scan.defs)
            and not unit.scan.path.endswith("conftest.py")
            for name, fixture in table.items()
        }

    @cached_property
    def _fixture_names(self) -> set[str]:
        return {name for table in self._tables.values() for name in table}

    def _visible(self, unit: Unit, function: Def) -> list[Table]:
        """Nearest first: its classes, its module, each conftest above it, then plugins."""
        places: list[tuple[Unit | None, int]] = []
        holder = function.holder
        while holder != NOWHERE:
            places += [(self.home[cls], cls.index) for cls in self.lineage(unit.scan.defs[holder]).order]
            holder = unit.scan.defs[holder].holder
        places.append((unit, NOWHERE))
        places += [(self.units.get(within(folder, "conftest.py")), NOWHERE) for folder in ancestors(unit.scan.path)]
        return [
            *(self._tables[home, index] for home, index in places if home and (home, index) in self._tables),
            self._plugins,
        ]

    def _fixtures(self, unit: Unit, function: Def, name: str) -> list[Def]:
        found = next(([t[name]] for t in self._visible(unit, function) if name in t and t[name] is not function), [])
        # A base class's test also runs in each subclass, which may bring a fixture of its own.
        below = self.descendants.get(unit.scan.defs[function.holder], ()) if function.holder != NOWHERE else ()
        tables = [self._tables.get((self.home[cls], cls.index), {}) for cls in below]
        return found + [table[name] for table in tables if name in table]

    def _marks(self, unit: Unit, function: Def) -> list[Def]:
        return [function, unit.scan.defs[function.holder]] if function.holder != NOWHERE else [function]

    def _column(self, unit: Unit, function: Def, name: str) -> tuple[Expr, int | None] | None:
        return next(filter(None, (d.noted("parametrized", {}).get(name) for d in self._marks(unit, function))), None)

    def given(self, function: Def, index: int) -> list[Given]:
        unit, parameter = self.home[function], function.params[index]
        if column := self._column(unit, function, parameter.name):
            row = Element(column[0])
            return [Given(unit, row if column[1] is None else Part(row, column[1]))]
        if parameter.optional or parameter.takes is not Takes.ONE:
            return []
        if fixtures := self._fixtures(unit, function, parameter.name):
            return [Given(self.home[fixture], value) for fixture in fixtures for value in self._values_of(fixture)]
        return [Given(unit, Literal(_BUILT_IN[parameter.name]))] if parameter.name in _BUILT_IN else []

    def _values_of(self, fixture: Def) -> list[Expr]:
        own = Element(Returned(fixture.index)) if fixture.yields else Returned(fixture.index)
        echoes = any(isinstance(expr, Attr) and expr.name == "param" for expr in (*fixture.results, *fixture.yields))
        return [own, Element(params)] if echoes and (params := fixture.noted("fixture_params")) else [own]

    def is_standard(self, name: str) -> bool:
        return super().is_standard(name) or name.rpartition(".")[0] in _BUILT_IN.values()

    def evidence(self, unit: Unit, expr: Expr) -> Via:
        root = expr
        while isinstance(root, Attr):
            root = root.base
        local = root.name if unit.scan.test and isinstance(root, Name) and root.scope != MODULE else ""
        return Via.FIXTURE if local in _BUILT_IN or local in self._fixture_names else super().evidence(unit, expr)

    def extra_edges(self, unit: Unit) -> Iterator[Extra]:
        for function in unit.scan.defs if self._tables else ():
            requested, is_given = function.noted("requested", ()), function.test or function.role is Role.FIXTURE
            if not function.id or not (is_given or requested):
                continue
            asked = (p.name for p in function.params if is_given and not p.optional)
            names = [name for name in asked if not self._column(unit, function, name)]
            if function.test:
                names += [name for marked in self._marks(unit, function) for name in marked.noted("uses", ())]
                names += unit.scan.extra.get("usefixtures", ())
                names += self.project.pytest_for(unit.scan.path).words("usefixtures")
                names += [n for table in self._visible(unit, function) for n, f in table.items() if f.noted("autouse")]
            line = unit.scan.line(function.name_at[0])
            for name in dict.fromkeys([*names, *requested]):
                for fixture in self._fixtures(unit, function, name):
                    yield Extra(function.id, fixture.id, EdgeKind.CALLS, Via.FIXTURE, line)
            if "" in requested:  # other code runs for tests anywhere, and sees what those see
                tables = self._visible(unit, function) if function.test else self._tables.values()
                for fixture in (one for table in tables for one in table.values() if one is not function):
                    yield Extra(function.id, fixture.id, EdgeKind.CALLS, Via.FIXTURE, line, Confidence.AMBIGUOUS)
