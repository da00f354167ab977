"""Which class extends which, and which method overrides which. The solver and the queries both follow these."""

from __future__ import annotations

from collections import defaultdict

from lsp_indexer_graph import reasons
from lsp_indexer_graph.model import EXTERNAL, Confidence, Edge, EdgeKind, NodeKind, Role, Via, external_id

from ..scan.facts import NOWHERE, PROBE, Def, Note, Trait
from ..scan.terms import Expr, Named
from .models import fits
from .names import Library, Unit
from .program import Program

_SIDES = (Trait.GETTER, Trait.SETTER, Trait.DELETER)
_EXTRACTED, _INFERRED = Confidence.EXTRACTED, Confidence.INFERRED


def is_structural(cls: Def) -> bool:
    return cls.kind is NodeKind.INTERFACE or Trait.STRUCTURAL in cls.traits


def _answer(unit: Unit, base: Expr) -> tuple[str, ...]:
    return unit.answers.get(base.position, ())[1:] if isinstance(base, Named) else ()


class Overrides:
    def __init__(self, program: Program) -> None:
        self.program = program
        self.edges: dict[Unit, dict[tuple[str, str], Edge]] = defaultdict(dict)
        self.overridden: dict[Def, list[Def]] = defaultdict(list)
        self.implicit: dict[Def, str] = {}  # why a library may call a method
        self.hooks: dict[Def, list[Def]] = {}  # of a class, the methods that its bases' rules say are called
        self._direct: dict[Def, list[Def]] = defaultdict(list)
        self._overriders: dict[Def, frozenset[Def]] = {}
        classes = sorted(program.classes, key=lambda cls: len(program.lineage(cls).order))
        for cls in classes:
            self._extends(cls)
            if program.inheritance_is_virtual:
                self._inherited(cls)
        self._structural()
        for method, base in program.implementations():
            if isinstance(base, str):
                self._of_library(method, external_id(program.home[method].scan.language, base), _INFERRED, Via.BASE)
            else:
                self._override(method, base, _INFERRED, Via.BASE)
        for unit in program.units.values():
            self._probed(unit)
        ruled = [cls for cls in classes if program.base_rules(cls)]
        self.hooks = {cls: self._hooks(cls) for cls in ruled}
        for cls in ruled:
            self._by_rule(cls)
        for cls in classes:
            self._library_bases(cls)

    def overriders(self, method: Def) -> frozenset[Def]:
        """Every method that a call of this one may run instead."""
        if method not in self._overriders:
            found, pending = {method}, [method]
            for current in pending:
                fresh = [other for other in self._direct.get(current, ()) if other not in found]
                found.update(fresh)
                pending += fresh
            self._overriders[method] = frozenset(found - {method})
        return self._overriders[method]

    def _add(self, source: Def, target: str, kind: EdgeKind, confidence: Confidence, via: Via) -> None:
        if source.id and target and source.id != target:
            edge = Edge(source.id, target, kind, confidence, via)
            self.edges[self.program.home[source]].setdefault((source.id, target), edge)

    def _override(self, method: Def, base: Def, confidence: Confidence, via: Via) -> None:
        sides = [[side for side in _SIDES if side in symbol.traits] for symbol in (method, base)]
        if method is not base and (sides[0] == sides[1] or not all(sides)):
            self._add(method, base.id, EdgeKind.OVERRIDES, confidence, via)
            if base not in self.overridden[method]:
                self.overridden[method].append(base)
                self._direct[base].append(method)

    def _of_library(self, method: Def, target: str, confidence: Confidence, via: Via) -> None:
        self._add(method, target, EdgeKind.OVERRIDES, confidence, via)
        self.implicit[method] = f"it overrides {target.rpartition('::')[2]}, which a library may call"

    def _extends(self, cls: Def) -> None:
        unit = self.program.home[cls]
        for expr in cls.bases:
            for meaning in self.program.base_meanings(unit, expr):
                if isinstance(meaning, Library):
                    target, sure = external_id(unit.scan.language, meaning.name), bool(_answer(unit, expr))
                    self._add(cls, target, EdgeKind.EXTENDS, _EXTRACTED if sure else _INFERRED, Via.BASE)
        answered = {target for expr in cls.bases for target in _answer(unit, expr)}
        for base in self.program.lineage(cls).bases:
            self._add(cls, base.id, EdgeKind.EXTENDS, _EXTRACTED if base.id in answered else _INFERRED, Via.BASE)

    def _inherited(self, cls: Def) -> None:
        program = self.program
        lineage = program.lineage(cls)
        if not lineage.bases:
            return
        # With several bases, a method of one can override a method of another.
        owners = lineage.order if len(lineage.bases) > 1 else lineage.order[:1]
        for name in dict.fromkeys(name for owner in owners for name in program.member_names(owner)):
            having = [ancestor for ancestor in lineage.order if ancestor in program.definers[name]]
            chain = [found for owner in having if (found := program.own_methods(owner, name))] if having[1:] else []
            if len(chain) < 2 or name.startswith("#") or (name.startswith("__") and not name.endswith("__")):
                continue
            chain.sort(key=lambda found: self._declares_only(found[0]) and program.holder(found[0]) is not cls)
            above: set[Def] = set()  # the classes whose method a nearer one overrides already
            for found in chain[1:]:
                if (holder := program.holder(found[0])) not in above:
                    above.update(program.lineage(holder).order if holder else ())
                    for method in chain[0]:
                        for base in found:
                            self._override(method, base, _INFERRED, Via.BASE)

    def _declares_only(self, method: Def) -> bool:
        holder = self.program.holder(method)
        return Trait.SIGNATURE in method.traits and holder is not None and holder.kind is not NodeKind.CLASS

    def _structural(self) -> None:
        """A type implements an interface by having its members, whether or not it says so."""
        program = self.program
        interfaces = list(filter(is_structural, program.classes))
        having: dict[str, set[Def]] = defaultdict(set)
        for cls in program.classes if interfaces else ():
            for ancestor in () if is_structural(cls) else program.lineage(cls).order:
                for name in program.member_names(ancestor):
                    having[name].add(cls)
        for interface in interfaces:
            order = program.lineage(interface).order
            names = {name for ancestor in order for name in program.member_names(ancestor)}
            declared = {name: found for name in sorted(names) if (found := program.methods(interface, name))}
            required = {name for a in order for name in a.noted("required", program.member_names(a))}
            if not declared:
                continue
            if required:
                candidates = set.intersection(*(having[name] for name in required))
            else:
                candidates = {cls for name in declared for cls in having[name]}
            for cls in candidates:
                self._implement(cls, interface, declared)

    def _implement(self, cls: Def, interface: Def, declared: dict[str, list[Def]]) -> None:
        pairs = [(m, d) for name, found in declared.items() for d in found for m in self.program.methods(cls, name)]
        if pairs and all(self.program.satisfies(*pair) for pair in pairs):
            self._add(cls, interface.id, EdgeKind.EXTENDS, _INFERRED, Via.STRUCTURE)
            for method, base in pairs:
                self._override(method, base, _INFERRED, Via.STRUCTURE)

    def _probed(self, unit: Unit) -> None:
        for site in unit.scan.uses:
            if site.kind is not PROBE or site.owner == NOWHERE:
                continue
            method = unit.scan.defs[site.owner]
            for target in unit.answers.get(site.position, ())[1:]:
                base = self.program.symbols.get(target)
                if target.startswith(EXTERNAL):
                    self._of_library(method, target, _EXTRACTED, Via.DEFINITION)
                elif site.note is not Note.TAIL and base and base.kind is NodeKind.METHOD:
                    self._override(method, base, _EXTRACTED, Via.DEFINITION)

    def _hooks(self, cls: Def) -> list[Def]:
        """A server's word that a method overrides the library's counts too."""
        program, patterns = self.program, " ".join(rule.calls for rule in self.program.base_rules(cls))
        names = {name for owner in program.lineage(cls).order for name in program.member_names(owner)}
        methods = (method for name in sorted(names) for method in program.methods(cls, name))
        return [m for m in methods if fits(patterns, m.name) or m in self.implicit or m.role is Role.CONSTRUCTOR]

    def _by_rule(self, cls: Def) -> None:
        for method in () if self.program.unruled_bases(cls) else self.hooks[cls]:
            self.implicit.pop(method, None)
        base = next(name for name in self.program.lineage(cls).libraries if self.program.models.base(name))
        self.implicit[cls] = reasons.coded(reasons.FRAMEWORK, base)

    def _library_bases(self, cls: Def) -> None:
        program = self.program
        lineage = program.lineage(cls)._replace(libraries=program.unruled_bases(cls))
        unanswered = any(
            isinstance(expr, Named) and not _answer(program.home[ancestor], expr)
            for ancestor in (lineage.order if lineage.libraries else ())
            for expr in ancestor.bases
        )
        for owner in lineage.order if lineage.libraries else [cls]:
            mixed_in = owner is not cls and not program.unruled_bases(owner)
            if owner is not cls and not mixed_in:
                continue
            for method in (m for name in program.member_names(owner) for m in program.own_methods(owner, name)):
                is_hook = not lineage.libraries and method in self.hooks.get(cls, ())
                if method in self.implicit or method.role is Role.CONSTRUCTOR or is_hook:
                    continue
                reason = program.library_calls(method, lineage.libraries)
                if not reason and program.inheritance_is_virtual and lineage.libraries and (mixed_in or unanswered):
                    reason = f"it may override a method of {lineage.libraries[0]}, which a library may call"
                if reason:
                    self.implicit[method] = reason
