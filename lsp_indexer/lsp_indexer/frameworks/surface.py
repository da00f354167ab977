"""From one language's solution to what its frameworks add to the graph."""

from __future__ import annotations

from lsp_indexer_graph.model import EdgeKind, NodeKind

from ..flow.solver import Solution
from . import hooks
from .entries import Entries
from .records import Quoted, Surface, source_at
from .requests import Requests
from .wording import Wordings


def surface_of(solution: Solution) -> Surface:
    program, surface, wordings = solution.program, Surface(), Wordings(solution)
    if not program.followed:
        return surface
    entries = Entries(wordings, surface)
    entries.add_all()
    hooks.link_hooks(solution, entries, surface)
    hooks.link_classes(solution, surface)
    hooks.link_aliases(wordings, surface)
    Requests(wordings, entries, surface).add_all()
    for scan in (unit.scan for unit in solution.files) if program.renders_templates else ():
        surface.quotes += [Quoted(source_at(scan, q.owner, q.position), q.text, q.is_name) for q in scan.quotes]
    surface.kept |= {symbol.id: reason for symbol, reason in program.kept()}
    run = (program.symbols.get(target.id) for _, _, target in surface.edges if target.kind is EdgeKind.CALLS)
    for symbol in filter(solution.overrides.implicit.__contains__, filter(None, run)):
        holder = program.holder(symbol)
        if symbol.kind is not NodeKind.CLASS and not symbol.implicit and not (holder and holder.kind is NodeKind.CLASS):
            surface.explained.add(symbol.id)
    named = {file.name for file in program.models.files if file.name and file.imports}
    surface.frameworks = named | solution.frames.declared.frameworks
    return surface
