"""Edges for what a framework runs or reads on behalf of some code, and not for an entry point."""

from __future__ import annotations

from collections import defaultdict

from lsp_indexer_graph.model import FUNCTIONS, Confidence, EdgeKind, NodeKind, Via

from ..flow.declarations import Part
from ..flow.names import Unit, definitions
from ..flow.solver import Solution
from ..link.findings import Target
from ..scan.facts import NOWHERE, USE, Def, Note
from .entries import Entries
from .records import Source, Surface, source_at
from .wording import Wordings

_FOR_ANYTHING = "a framework keeps it, and may call it at any time"


def _uses(symbol: Def, via: Via = Via.FRAMEWORK, confidence: Confidence = Confidence.INFERRED) -> Target:
    return Target(symbol.id, EdgeKind.REFERENCES, confidence, via)


def link_hooks(solution: Solution, entries: Entries, surface: Surface) -> None:
    for_types: dict[str, list[Target]] = defaultdict(list)
    for hook in solution.frames.declared.hooks:
        unit, site = solution.program.units.get(hook.at.path), hook.at.site
        if unit is None or site is None or hook in entries.claimed:
            continue
        run = entries.running.of(hook, hook.runs, {}, owners=False)
        source, owner = source_at(unit.scan, site.owner, site.position), _owner(unit, hook)
        is_class = owner is not None and owner.members != NOWHERE and owner.kind not in FUNCTIONS
        handled = {symbol.id for symbol in entries.handlers.get(owner, ())} if owner else ()
        for target in run.targets(Via.FRAMEWORK, None if is_class else Via.CALLBACK):
            is_decorated = owner is not None and target.id == owner.id and target.via is Via.FRAMEWORK
            holder = solution.program.holder(owner) if owner and is_decorated else None
            if target.id not in handled:
                surface.link(source._replace(owner=holder.id) if holder else source, target)
            if source.owner == source.file or (is_decorated and not holder):
                surface.implicit[target.id] = _FOR_ANYTHING
            elif owner is None:
                for_types[source.owner].append(target)
    for unit in solution.files if for_types else ():
        _link_annotated(solution, unit, for_types, surface)


def _owner(unit: Unit, part: Part) -> Def | None:
    site = part.at.site
    return unit.scan.defs[site.owner] if site and site.owner != NOWHERE else None


def _link_annotated(solution: Solution, unit: Unit, hooks: dict[str, list[Target]], surface: Surface) -> None:
    """As with `Session = Annotated[..., Depends(connect)]`: it runs for each function that has the type."""
    scan = unit.scan
    for site in scan.uses:
        if site.note is Note.TYPE and site.owner != NOWHERE and scan.defs[site.owner].kind in FUNCTIONS:
            for symbol in definitions(solution.program.denote(unit, site.expr)):
                for target in hooks.get(symbol.id, ()):
                    surface.link(source_at(scan, site.owner, site.position), target)


def link_classes(solution: Solution, surface: Surface) -> None:
    """A library's base reads the classes inside its own, such as `Meta`, and the members that their strings name."""
    program = solution.program

    def start(cls: Def) -> Source:
        scan = program.home[cls].scan
        return Source(scan.path, cls.id, scan.line(min(cls.name_at, default=cls.start)))

    for cls in program.classes:
        holder = program.holder(cls)
        related = program.related(holder) if holder and holder.kind is NodeKind.CLASS else ()
        if holder and holder.id and any(program.lineage(one).libraries for one in related):
            surface.link(start(holder), _uses(cls))
        if reason := next((rule.kept for rule in program.base_rules(cls) if rule.kept), ""):
            surface.kept[cls.id] = reason
    for cls, name in solution.frames.declared.spellings:
        owners = [owner for owner in program.definers[name] if owner in solution.outside.held]
        methods = [method for owner in owners for method in program.own_methods(owner, name)]
        fields = [field for owner in owners if (field := program.own_field(owner, name))]
        sure = Confidence.INFERRED if len(methods) + len(fields) == 1 else Confidence.AMBIGUOUS
        for target in (
            *(Target(method.id, EdgeKind.CALLS, sure, Via.STRING) for method in methods),
            *(_uses(field, Via.READ, sure) for field in fields),
        ):
            surface.link(start(cls), target) if cls.id else None


def link_aliases(wordings: Wordings, surface: Surface) -> None:
    """A member such as `user.orders` leads to a class that it does not name."""
    solution, classes = wordings.solution, defaultdict[str, set[Def]](set)
    for alias in solution.frames.declared.aliases:
        unit = solution.program.units.get(alias.at.path)
        if unit and (owner := _owner(unit, alias)):
            for row in wordings.rows(alias.name):
                classes[row.texts[0] or ""].add(owner)
    for unit in solution.files if classes else ():
        for site in unit.scan.uses:
            for cls in classes.get(site.name, ()) if site.kind is USE and site.member else ():
                sure = Confidence.INFERRED if len(classes[site.name]) == 1 else Confidence.AMBIGUOUS
                surface.link(source_at(unit.scan, site.owner, site.position), _uses(cls, confidence=sure))
