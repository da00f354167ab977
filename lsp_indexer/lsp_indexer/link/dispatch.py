"""Which class extends which, and which method overrides which. Queries follow these edges."""

from __future__ import annotations

from collections import defaultdict

from lsp_indexer_graph.model import EXTERNAL, Confidence, Edge, EdgeKind, Via, external_id

from ..scan.facts import NOWHERE, PROBE, Def
from .resolver import Resolver
from .values import FOREIGN, Ref, Unit


class Dispatch:
    def __init__(self, resolver: Resolver, *, inheritance_is_virtual: bool) -> None:
        self.resolver = resolver
        self.edges: dict[Unit, dict[tuple[str, str], Edge]] = defaultdict(dict)
        self.inheritance_is_virtual = inheritance_is_virtual
        self.implicit: dict[Def, str] = {}
        for unit, cls in resolver.classes:
            self._extends(unit, cls)
            if inheritance_is_virtual:
                self._inherited(unit, cls)
        self._structural()
        for method, base in resolver.implementations():
            if isinstance(base, str):
                self._of_library(method, external_id(method[0].scan.language, base), "inferred", "base")
            else:
                self._override(method, base, "inferred", "base")
        for unit in resolver.units.values():
            self._probed(unit)
        for unit, cls in resolver.classes:
            self._library_bases(unit, cls)

    def _add(self, source: Ref, target: str, kind: str, confidence: str, via: str) -> None:
        unit, symbol = source
        if symbol.id and target and symbol.id != target:
            self.edges[unit].setdefault(
                (symbol.id, target), Edge(symbol.id, target, EdgeKind(kind), Confidence(confidence), Via(via))
            )

    def _override(self, method: Ref, base: Ref, confidence: str, via: str) -> None:
        sides = [symbol.flags & {"getter", "setter", "deleter"} for _, symbol in (method, base)]
        if method[1] is not base[1] and (sides[0] == sides[1] or not all(sides)):
            self._add(method, base[1].id, "overrides", confidence, via)
            if base not in self.resolver.overridden[method[1]]:
                self.resolver.overridden[method[1]].append(base)

    def _of_library(self, method: Ref, target: str, confidence: str, via: str) -> None:
        self._add(method, target, "overrides", confidence, via)
        self.implicit[method[1]] = f"it overrides {target.rpartition('::')[2]}, which a library may call"

    def _extends(self, unit: Unit, cls: Def) -> None:
        for expr in cls.bases:
            answer = unit.answers.get(expr[3], ()) if expr and len(expr) == 4 else ()
            names = [value[1] for value in self.resolver.base_values(unit, expr) if value[0] == FOREIGN]
            for target in [external_id(unit.scan.language, name) for name in names]:
                self._add((unit, cls), target, "extends", "extracted" if answer[1:] else "inferred", "base")
        answered = {t for expr in cls.bases if expr and len(expr) == 4 for t in unit.answers.get(expr[3], ())}
        for _, base in self.resolver.lineage(unit, cls).bases:
            self._add((unit, cls), base.id, "extends", "extracted" if base.id in answered else "inferred", "base")

    def _inherited(self, unit: Unit, cls: Def) -> None:
        resolver = self.resolver
        lineage = resolver.lineage(unit, cls)
        if not lineage.bases:
            return
        # With several bases, a method of one can override a method of another.
        owners = lineage.order if len(lineage.bases) > 1 else lineage.order[:1]
        for name in dict.fromkeys(name for owner in owners for name in resolver.member_names(*owner)):
            having = [ancestor for ancestor in lineage.order if ancestor[1] in resolver.definers[name]]
            chain = (
                [found for ancestor in having if (found := resolver.own_methods(*ancestor, name))] if having[1:] else []
            )
            if len(chain) < 2 or name.startswith("#") or (name.startswith("__") and not name.endswith("__")):
                continue
            chain.sort(key=lambda found: self._declares_only(found[0]) and found[0][1].holder != cls.index)
            for number, base in enumerate(chain[1:]):
                if not any(
                    base[0] in resolver.overridden.get(m, ()) for found in chain[1 : number + 1] for _, m in found
                ):
                    for method in chain[0]:
                        for other in base:
                            self._override(method, other, "inferred", "base")

    def _declares_only(self, method: Ref) -> bool:
        unit, symbol = method
        return "signature" in symbol.flags and unit.scan.defs[symbol.holder].kind != "class"

    def _structural(self) -> None:
        """A type implements an interface by having its members, whether or not it says so."""
        resolver = self.resolver
        interfaces = [ref for ref in resolver.classes if ref[1].kind == "interface" or "structural" in ref[1].flags]
        having: dict[str, set[int]] = defaultdict(set)
        for number, (unit, cls) in enumerate(resolver.classes if interfaces else ()):
            if cls.kind != "interface" and "structural" not in cls.flags:
                for ancestor in resolver.lineage(unit, cls).order:
                    for name in resolver.member_names(*ancestor):
                        having[name].add(number)
        for unit, interface in interfaces:
            order = resolver.lineage(unit, interface).order
            names = {name for ancestor in order for name in resolver.member_names(*ancestor)}
            declared = {name: found for name in sorted(names) if (found := resolver.methods(unit, interface, name))}
            required = {name for home, a in order for name in a.noted("required", resolver.member_names(home, a))}
            if not declared:
                continue
            if required:
                candidates = set.intersection(*(having[name] for name in required))
            else:
                candidates = {number for name in declared for number in having[name]}
            for number in sorted(candidates):
                self._implement(resolver.classes[number], interface, declared)

    def _implement(self, cls: Ref, interface: Def, declared: dict[str, list[Ref]]) -> None:
        pairs = [(m, d) for name, found in declared.items() for d in found for m in self.resolver.methods(*cls, name)]
        if pairs and all(self.resolver.satisfies(*pair) for pair in pairs):
            self._add(cls, interface.id, "extends", "inferred", "structure")
            for method, base in pairs:
                self._override(method, base, "inferred", "structure")

    def _probed(self, unit: Unit) -> None:
        for site in unit.scan.uses:
            if site.kind != PROBE or site.owner == NOWHERE:
                continue
            method = unit.scan.defs[site.owner]
            for target in unit.answers.get(site.position, ())[1:]:
                if target.startswith(EXTERNAL):
                    self._of_library((unit, method), target, "extracted", "definition")
                elif site.note != "tail" and (base := self.resolver.symbols.get(target)) and base[1].kind == "method":
                    self._override((unit, method), base, "extracted", "definition")

    def _library_bases(self, unit: Unit, cls: Def) -> None:
        resolver = self.resolver
        lineage = resolver.lineage(unit, cls)
        unanswered = any(
            not home.answers.get(expr[3], ())[1:]
            for home, ancestor in lineage.order
            for expr in ancestor.bases
            if expr and len(expr) == 4
        )
        for home, owner in lineage.order:
            mixed_in = owner is not cls and lineage.foreign and not resolver.lineage(home, owner).foreign
            if owner is not cls and not mixed_in:
                continue
            for name in resolver.member_names(home, owner):
                for where, method in resolver.own_methods(home, owner, name):
                    if method in self.implicit or method.role == "constructor":
                        continue
                    reason = resolver.library_calls(where, method, lineage.foreign)
                    if not reason and self.inheritance_is_virtual and lineage.foreign and (mixed_in or unanswered):
                        reason = f"it may override a method of {lineage.foreign[0]}, which a library may call"
                    if reason:
                        self.implicit[method] = reason
