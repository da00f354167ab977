"""The places that take a whole module as a value, and so may come by any of its symbols without naming it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from lsp_indexer_graph.takers import ANY_MODULE, Taker, Takers

from ..flow.constraints import Constraints
from ..flow.lookups import Load
from ..flow.names import Module, Unit
from ..flow.network import Reach, Var
from ..flow.program import Program
from ..flow.solver import Solution
from ..flow.values import ModuleValue, Text
from ..scan.facts import CODE, USE, Note
from ..scan.terms import Here


def takers(solution: Solution) -> Takers:
    program, found = solution.program, defaultdict[str, set[Taker]](set)
    exits = ((var, exit.path, exit.position) for (var, _), exit in solution.network.exits.items() if exit.path)
    for var, path, position in (*exits, *(one for file in solution.files.values() for one in _candidates(file))):
        for value in var.values:
            if isinstance(value, ModuleValue) and value.reach > Reach.NONE:
                for unit in program.module_units(value.key):
                    found[unit.scan.path].add(Taker(path, program.units[path].scan.line(position)))
    for load in (load for load in solution.lookups.loads if load.at.path):
        for module in _loaded(solution, load):
            found[module].add(Taker(load.at.path, program.units[load.at.path].scan.line(load.at.position)))
    for unit, naming in solution.namings:
        found[naming.unit.scan.path].add(Taker(unit.scan.path, unit.scan.line(naming.position), naming.is_whole))
    for file in solution.files.values():
        scan = file.scan
        found[scan.path].update(Taker(scan.path, scan.line(site.position)) for site in scan.uses if site.kind is CODE)
        if any(value.reach > Reach.NONE for _, var in file.evaluated(Here) for value in var.values):
            found[scan.path].add(Taker(scan.path, 0))
    return {path: sorted(lines) for path, lines in found.items() if lines}


def _loaded(solution: Solution, load: Load) -> Iterator[str]:
    """`gives` is bounded, so the modules that fit a name are found again."""
    program, unit = solution.program, solution.program.units[load.at.path]
    patterns = [name.text if isinstance(name, Text) else "" for name in load.names.values]
    fitting = [_fitting(program, unit, pattern) for pattern in patterns]
    given = (program.module_units(value.key) for value in load.gives.values if isinstance(value, ModuleValue))
    yield from (one.scan.path for units in (*fitting, *given) for one in units)
    if solution.pool.some_module in load.gives.values and not all(fitting):
        yield ANY_MODULE


def _fitting(program: Program, unit: Unit, pattern: str) -> list[Unit]:
    """Nothing for a name whose start is not known."""
    if pattern and "*" not in pattern:
        return program.imported_units(unit, pattern, "")
    meanings = program.modules_matching(unit, pattern) if pattern.lstrip("./")[:1] not in ("", "*") else ()
    return [one for meaning in meanings if isinstance(meaning, Module) for one in program.module_units(meaning.key)]


def _candidates(file: Constraints) -> Iterator[tuple[Var, str, int]]:
    for site in file.scan.uses:
        if site.kind is USE and site.note in (Note.NONE, Note.STRING):
            yield file.known(site.expr), file.scan.path, site.position
