"""Link the names that are read or assigned but not called: values, properties and computed lookups."""

from __future__ import annotations

from lsp_indexer_graph.model import Openness, external_id

from ..scan import facts
from ..scan.facts import ATTR, IMPORT, STORE, USE, Def, Site
from .calls import NOTHING, UNDEFINED, UNTYPED, CallLinker, Resolution, SiteClass, Target
from .values import (
    FOREIGN,
    HOLDER,
    PASSED,
    SYMBOL,
    UNKNOWN,
    VARIABLE,
    SiteAnswer,
    Unit,
    Values,
)


class UseLinker:
    def __init__(self, calls: CallLinker) -> None:
        self.calls = calls
        self.resolver = resolver = calls.resolver
        symbols = [symbol for _, symbol in resolver.symbols.values()]
        self.names = set(resolver.names)
        self.callable_names = {symbol.name for symbol in symbols if symbol.kind in ("function", "method")}
        self.accessor_names = {symbol.name for symbol in symbols if symbol.role == "accessor"}
        self.setter_names = {symbol.name for symbol in symbols if symbol.flags & {"setter", "deleter"}}
        for unit in resolver.units.values():
            renamed = [(i.member, i.local) for i in unit.scan.imports if i.member] + unit.scan.renames
            self.names.update(local for _, local in renamed)
            self.callable_names.update(
                [local for name, local in renamed if name in self.callable_names or name == "default"]
            )

    def is_worth_asking(self, site: Site) -> bool:
        if site.kind == STORE:
            return site.name in self.setter_names and site.note != "string"
        if (
            site.kind != USE
            or site.name not in self.callable_names
            or site.note in ("type", "import", "export", "string")
        ):
            return False
        return site.note != "qualifier" or site.name in self.accessor_names or not site.member

    def resolve(self, unit: Unit, site: Site) -> Resolution:
        if site.kind not in (USE, STORE) or (site.member and site.name not in self.names):
            return self._foreign(unit, site) if site.note == "invoked" else NOTHING
        if site.kind == STORE and site.name not in self.setter_names:
            return NOTHING
        answer: SiteAnswer = unit.answers.get(site.position, ("",)) if site.expr and site.expr[0] != IMPORT else ("",)
        named = self.resolver.answered(unit, site.position) if answer[1:] else ()
        confidence, via = ("extracted", answer[0]) if named else ("inferred", "scope")
        if not named:
            if (
                len(answer) > 1
                and answer[1] != VARIABLE
                and not self.resolver.from_foreign(answer[1].split("::", 2)[2])
            ):
                return self._foreign(unit, site) if site.note == "invoked" else NOTHING
            named = self.resolver.denote(unit, site.expr)
            via = "argument" if PASSED in named else self.resolver.evidence(unit, site.expr)
        holders = [value for value in named if value[0] == HOLDER]
        found = [value for value in holders or named if value[0] in (SYMBOL, HOLDER) and value[2].id]
        if site.note == "type":
            found = [
                v for v in named if v[0] == SYMBOL and v[2].id and v[2].kind not in ("function", "method")
            ] or found
        elif site.member and not holders and confidence == "inferred":
            found = [
                value for value in found if value[2].name == site.name or site.note == "invoked"
            ]  # not a field's content
        twins = [twin[1] for value in found for twin in self.resolver.twins(unit, *value[1:])]
        targets = [t for v in found for t in self._targets(v[2], site, confidence, via)]
        targets += [t for twin in twins for t in self._targets(twin, site, "inferred", "platform")]
        passed = PASSED in named
        if not found and not site.member and site.note != "string" and self._is_lost(unit, site, named):
            return Resolution(SiteClass.INTERNAL, [], Openness.USE, UNDEFINED)
        doubtful = (passed or UNKNOWN in named) and confidence == "inferred" and not holders and not answer[1:]
        if doubtful and site.member and site.name in self.callable_names and site.note not in ("type", "qualifier"):
            return Resolution(SiteClass.INTERNAL, targets, Openness.USE, UNTYPED, passed)
        if doubtful and site.member and site.name in self.accessor_names:
            return Resolution(SiteClass.INTERNAL, targets, Openness.USE, UNTYPED, passed)
        return (
            Resolution(SiteClass.INTERNAL, targets, provisional=passed and site.member)
            if targets or passed
            else NOTHING
        )

    def _is_lost(self, unit: Unit, site: Site, named: Values) -> bool:
        """An imported name that its module lacks: what a removed symbol leaves behind."""
        if site.note != "import" or site.expr is None or len(named) != 1:
            return False
        if named[0][0] == FOREIGN:
            return unit.scan.language == "python" and self.resolver.is_missing(unit, named[0][1])
        return named[0] == UNKNOWN

    def _foreign(self, unit: Unit, site: Site) -> Resolution:
        name = self.calls.written_name(unit, site.expr)
        return Resolution(
            SiteClass.EXTERNAL, [Target(external_id(unit.scan.language, name), "inferred", "call")] if name else []
        )

    def _targets(self, symbol: Def, site: Site, confidence: str, via: str) -> list[Target]:
        receiver = site.expr[1] if site.expr and site.expr[0] == ATTR else None
        direct = receiver is not None and receiver[0] == facts.SUPER
        if symbol.role == "accessor":
            side = "getter" if site.kind == USE else "deleter" if site.note == "delete" else "setter"
            return [Target(symbol.id, confidence, "property", direct, symbol=symbol)] if side in symbol.flags else []
        if site.kind == STORE or (
            symbol.kind in ("interface", "type")
            and site.note not in ("type", "import", "export")
            and symbol.noted("required") is not None
        ):
            return []
        if site.note == "invoked" and symbol.kind != "class":
            return [Target(symbol.id, confidence, "call", direct)]
        harmless = site.note in ("type", "import", "export") or (
            site.note == "qualifier" and symbol.kind not in ("function", "method")
        )
        return [
            Target(symbol.id, confidence, site.note if harmless or site.note == "string" else via, direct, "references")
        ]
