"""The places that take a whole module as a value, and so may come by any of its symbols without naming it."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator

from lsp_indexer_graph.takers import ANY_MODULE, Line, Takers

from ..flow.constraints import Constraints
from ..flow.network import Reach, Var
from ..flow.solver import Solution
from ..flow.values import ModuleValue
from ..scan.facts import CODE, USE, Note
from ..scan.terms import Here


def takers(solution: Solution) -> Takers:
    program, found = solution.program, defaultdict[str, set[Line]](set)
    exits = ((var, exit.path, exit.position) for (var, _), exit in solution.network.exits.items() if exit.path)
    for var, path, position in (*exits, *(one for file in solution.files.values() for one in _candidates(file))):
        for value in var.values:
            if isinstance(value, ModuleValue) and value.reach > Reach.NONE:
                for unit in program.module_units(value.key):
                    found[unit.scan.path].add(Line(path, program.units[path].scan.line(position)))
    for var, load in (pair for pair in solution.lookups.loads if pair[1].path):
        units = (unit for one in var.values if isinstance(one, ModuleValue) for unit in program.module_units(one.key))
        for module in (*(unit.scan.path for unit in units), *[ANY_MODULE] * (solution.pool.some_module in var.values)):
            found[module].add(Line(load.path, program.units[load.path].scan.line(load.position)))
    for file in solution.files.values():
        scan = file.scan
        found[scan.path].update(Line(scan.path, scan.line(site.position)) for site in scan.uses if site.kind is CODE)
        if any(value.reach > Reach.NONE for _, var in file.evaluated(Here) for value in var.values):
            found[scan.path].add(Line(scan.path, 0))
    return {path: sorted(lines) for path, lines in found.items() if lines}


def _candidates(file: Constraints) -> Iterator[tuple[Var, str, int]]:
    for site in file.scan.uses:
        if site.kind is USE and site.note in (Note.NONE, Note.STRING):
            yield file.known(site.expr), file.scan.path, site.position
