"""Decide where one call goes, and which column of the ledger it is counted in."""

from __future__ import annotations

from enum import IntEnum
from typing import NamedTuple

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import Openness, external_id

from ..scan import facts, scopes
from ..scan.facts import ATTR, CALL, NAME, NOWHERE, Def, Expr, Site
from .resolver import Resolver
from .values import (
    COMPUTED,
    FOREIGN,
    FOREIGN_MEMBER,
    HOLDER,
    INSTANCE,
    MAPPING,
    PACKAGE,
    PARENT,
    PARTS,
    PASSED,
    SEQUENCE,
    SUBCLASS,
    SYMBOL,
    UNKNOWN,
    VARIABLE,
    Ref,
    Unit,
    Values,
)

UNTYPED = Cause.UNTYPED_RECEIVER
MISSING_IMPORT = Cause.MISSING_IMPORT
UNDEFINED = Cause.UNDEFINED_NAME
_GUESSED = "its targets are inferred, and it may have others"
_MAX_GUESSES = 12


class SiteClass(IntEnum):
    INTERNAL = 0
    EXTERNAL = 1
    DYNAMIC = 2
    UNRESOLVED = 3


class Target(NamedTuple):
    id: str
    confidence: str
    via: str
    direct: bool = False
    kind: str = "calls"
    symbol: Def | None = None  # the function that receives the site's arguments


class Resolution(NamedTuple):
    outcome: SiteClass
    targets: list[Target]
    openness: str = ""
    reason: str = ""
    provisional: bool = False  # it may change as more callers become known


NOTHING = Resolution(SiteClass.INTERNAL, [])


def builtin_of(resolver: Resolver, unit: Unit, site: Site) -> str:
    return resolver.builtin(unit, site.name) if site.position in unit.scan.free_calls else ""


class CallLinker:
    def __init__(self, resolver: Resolver) -> None:
        self.resolver = resolver
        self._seen: dict[tuple[object, ...], Resolution] = {}
        self._reasons: dict[tuple[Unit, int], str] = {}

    def resolve(self, unit: Unit, site: Site) -> Resolution:
        if site.kind != CALL:
            return self._implicit(unit, site)
        answer = unit.answers.get(site.position) if site.name else None
        if answer is None and (name := builtin_of(self.resolver, unit, site)):
            return self._shared(
                Resolution(SiteClass.EXTERNAL, [Target(external_id(unit.scan.language, name), "extracted", "scope")])
            )
        if answer and answer[1:] and answer[1] != VARIABLE:
            return self._shared(self._answered(unit, site, answer[0], answer[1:]))
        return self._inferred(
            unit, site, variable=bool(answer and answer[1:]) or not site.name or site.position in unit.scan.local_calls
        )

    def _shared(self, found: Resolution) -> Resolution:
        """Most sites resolve just as many others do, and one object serves them all."""
        return self._seen.setdefault((found.outcome, found.openness, *found.targets), found)

    def _answered(self, unit: Unit, site: Site, via: str, ids: tuple[str, ...]) -> Resolution:
        resolver = self.resolver
        refs, confidence = [resolver.symbols[i] for i in ids if i in resolver.symbols], "extracted"
        if not refs and (refs := resolver.from_foreign(ids[0].partition("::")[2].partition("::")[2])):
            via, confidence = "source", "inferred" if len(refs) == 1 else "ambiguous"
        if not refs:
            written = self.written_name(unit, site.expr)
            names = [external_id(unit.scan.language, written)] if written else ids
            return Resolution(SiteClass.EXTERNAL, [Target(name, "extracted", via) for name in names])
        direct = self._is_direct(unit, site)
        targets = [t for ref in refs for t in self._targets(ref, site, confidence, via, direct)]
        others = [twin for ref in refs for twin in resolver.twins(unit, *ref) if twin not in refs]
        targets += [t for twin in others for t in self._targets(twin, site, "inferred", "platform", direct)]
        if any(symbol.kind == "variable" or symbol.role == "accessor" for _, symbol in refs):
            return self._through(unit, site, targets, [symbol for _, symbol in refs])
        if site.member and site.expr and site.expr[1] and site.expr[1][0] == facts.SUPER:
            targets += self._next_in_line(unit, site, targets)
        members, narrowed = resolver.union_members(unit, site)
        if any(ref in members for ref in refs):
            sure = "ambiguous" if narrowed else "inferred"
            targets += [t for ref in members if ref not in refs for t in self._targets(ref, site, sure, "union", False)]
        if site.note == "indexed" and not targets:
            return self._inferred(unit, site, variable=True)
        if any("slot" in symbol.flags for _, symbol in refs):
            return Resolution(
                SiteClass.DYNAMIC, targets, Openness.DYNAMIC, "the callee is a property that holds a function"
            )
        return Resolution(SiteClass.INTERNAL, targets)

    def _next_in_line(self, unit: Unit, site: Site, known: list[Target]) -> list[Target]:
        """With several bases, `super()` can lead to a class that this one has never heard of."""
        assert site.expr
        resolver, own = self.resolver, (unit, unit.scan.defs[site.expr[1][1]])
        found: dict[str, Target] = {}
        for child in resolver.descendants.get(own[1], ()):
            skip = resolver.lineage(*child).order.index(own) + 1
            for _, method in resolver.methods(*child, site.name, skip):
                found[method.id] = Target(method.id, "inferred", "super", True, symbol=method)
        return [target for name, target in found.items() if all(name != other.id for other in known)]

    def written_name(self, unit: Unit, expr: Expr) -> str:
        """A library's name as its users write it (`os.path.join`), where a server says `posixpath.join`."""
        names: list[str] = []
        while expr is not None and expr[0] == ATTR:
            names.append(expr[2])
            expr = expr[1]
        if expr is None or expr[0] not in (NAME, facts.IMPORT) or scopes.is_local(unit.scan, expr):
            return ""
        values = self.resolver.lexical(unit, *expr[1:]) if expr[0] == NAME else self.resolver.denote(unit, expr)
        return ".".join([values[0][1], *reversed(names)]) if len(values) == 1 and values[0][0] == FOREIGN else ""

    def _is_direct(self, unit: Unit, site: Site) -> bool:
        """Whether the receiver is `super` or a class named outright, so that no override can take the call."""
        receiver = site.expr[1] if site.member and site.expr else None
        if receiver is None or receiver[0] not in (NAME, ATTR, facts.SUPER):
            return False
        if receiver[0] != facts.SUPER and not receiver[2].lstrip("_")[:1].isupper():
            return False
        values = self.resolver.value(unit, receiver)
        return bool(values) and all(v[0] == PARENT or (v[0] == SYMBOL and v[2].kind == "class") for v in values)

    def _targets(
        self, ref: Ref, site: Site, confidence: str, via: str, direct: bool, *, exact: bool = True
    ) -> list[Target]:
        """Constructing a class calls the class and the constructors that really run."""
        unit, symbol = ref
        if symbol.kind in ("type", "interface") and not self.resolver.constructors:
            return [Target(symbol.id, confidence, "type", kind="references")]  # a conversion
        if symbol.kind != "class":
            if "setter" in symbol.flags or "deleter" in symbol.flags:
                return []
            return [Target(symbol.id, confidence, via, direct or symbol.role == "constructor", symbol=symbol)]
        found = [Target(symbol.id, confidence, via, True)]
        sure = "ambiguous" if confidence == "ambiguous" else "inferred"
        for name in self.resolver.constructors:
            for _, method in self.resolver.methods(unit, symbol, name):
                if name != "__init__" or "dataclass" not in symbol.flags or method.holder == symbol.index:
                    found.append(Target(method.id, sure, "constructor", exact, symbol=method))
        return found

    def _through(self, unit: Unit, site: Site, known: list[Target], holders: list[Def]) -> Resolution:
        """The callee is a variable or a property: an edge to it, and to what it is known to hold."""
        values = self.resolver.value(unit, site.expr)
        held = [] if PASSED in values else self._called(values, site, "alias", False)
        targets = [target._replace(symbol=None) for target in known] + held
        constant = all("constant" in holder.flags for holder in holders)
        if constant or (held and UNKNOWN not in values):
            return Resolution(SiteClass.INTERNAL, targets)
        return Resolution(SiteClass.DYNAMIC, targets, Openness.DYNAMIC, "the callee is a variable")

    def _called(self, values: Values, site: Site, via: str, direct: bool) -> list[Target]:
        targets: list[Target] = []
        for value in values:
            if value[0] in (SYMBOL, SUBCLASS):
                targets += self._targets(value[1:], site, "inferred", via, direct, exact=value[0] == SYMBOL)
            elif value[0] == PARENT:
                for name in self.resolver.constructors:
                    refs = self.resolver.methods(value[1], value[2], name, 1)
                    targets += [Target(m.id, "inferred", "super", True, symbol=m) for _, m in refs]
                targets += [
                    Target(b.id, "inferred", "super", True) for _, b in self.resolver.lineage(*value[1:]).bases[:1]
                ]
            elif value[0] in (INSTANCE, PACKAGE):
                inner = [v for v in self.resolver.called_value(value) if v[0] in (SYMBOL, HOLDER)]
                targets += [t for v in inner for t in self._targets(v[1:], site, "inferred", via, False)]
        # What a lookup might find receives the arguments, but is a gap and not an edge.
        return [target._replace(id="") for target in targets] if COMPUTED in values and not site.member else targets

    def _inferred(self, unit: Unit, site: Site, *, variable: bool) -> Resolution:
        resolver = self.resolver
        named = resolver.denote(unit, site.expr)
        holders = [v for v in named if v[0] == HOLDER or (v[0] == SYMBOL and v[2].role == "accessor")]
        if holders and PASSED not in named:
            known = [t for v in holders for t in self._targets(v[1:], site, "inferred", "scope", False)]
            return self._through(unit, site, known, [v[2] for v in holders])
        values = resolver.value(unit, site.expr) if holders else named
        passed, unsure = PASSED in values, PASSED in values or UNKNOWN in values
        if variable:
            return self._of_variable(unit, site, values)
        via = "argument" if passed else resolver.evidence(unit, site.expr)
        targets = self._called(values, site, via, self._is_direct(unit, site))
        if passed and not self._is_own_input(unit, site):
            targets = [t for t in targets if t.symbol is None or t.symbol.kind == "method"]
        if sum(target.via != "constructor" for target in targets) > _MAX_GUESSES:
            targets = [target._replace(confidence="ambiguous", symbol=None) for target in targets]
        foreign = [v for v in values if v[0] in (FOREIGN, FOREIGN_MEMBER)]
        if any(target.id and target.confidence != "ambiguous" for target in targets):
            if unsure:
                return Resolution(SiteClass.INTERNAL, targets, Openness.GUESSED, _GUESSED, passed)
            return Resolution(SiteClass.INTERNAL, targets)
        if foreign and not unsure:
            targets = [Target(external_id(unit.scan.language, v[1]), "inferred", via) for v in foreign]
            missing = next((v[1] for v in foreign if resolver.is_missing(unit, v[1])), None)
            if missing is None and via != "fixture" and site.name in resolver.names and foreign[0][0] == FOREIGN_MEMBER:
                return Resolution(SiteClass.EXTERNAL, targets, Openness.GUESSED, _GUESSED)
            if missing is None:
                return Resolution(SiteClass.EXTERNAL, targets)
            return Resolution(
                SiteClass.UNRESOLVED, targets, Openness.UNRESOLVED, f"{MISSING_IMPORT}: {resolver.package_of(missing)}"
            )
        receivers = resolver.value(unit, site.expr[1]) if site.member and site.expr else ()
        if receivers and all(v[0] in (SEQUENCE, MAPPING, PARTS) for v in receivers) and resolver.constructors:
            return Resolution(SiteClass.EXTERNAL, [])
        if (unit, site.position) not in self._reasons:
            self._reasons[unit, site.position] = self._why(unit, site)
        return Resolution(
            SiteClass.UNRESOLVED, targets, Openness.UNRESOLVED, self._reasons[unit, site.position], passed
        )

    def _of_variable(self, unit: Unit, site: Site, values: Values) -> Resolution:
        passed = PASSED in values
        targets = self._called(values, site, "callback" if passed else "alias", False)
        if passed and not self._is_own_input(unit, site):
            targets = []
        elif passed:
            targets = [target._replace(via="callback") for target in targets]
        if not passed and UNKNOWN not in values:
            if any(target.id for target in targets):
                return Resolution(SiteClass.INTERNAL, targets)
            if values and all(v[0] == FOREIGN and self.resolver.is_standard(v[1]) for v in values):
                return Resolution(
                    SiteClass.EXTERNAL,
                    [Target(external_id(unit.scan.language, v[1]), "inferred", "alias") for v in values],
                )
            if values and all(v[0] == PARENT for v in values):
                return Resolution(SiteClass.EXTERNAL, [])
        reason = "the callee is a variable" if site.name else "the callee is computed"
        return Resolution(SiteClass.DYNAMIC, targets, Openness.DYNAMIC, reason, passed)

    def _is_own_input(self, unit: Unit, site: Site) -> bool:
        """A parameter, or a field of `self`. Any other object holds one callback, not all that its class was given."""
        expr = site.expr
        while expr is not None and expr[0] in (facts.APPLY, facts.ELEMENT):
            expr = expr[1]
        if expr is None or expr[0] != ATTR:
            return expr is not None and expr[0] == NAME
        receiver = expr[1]
        if receiver is not None and receiver[0] == NAME:
            bindings = scopes.find(unit.scan.scopes, *receiver[1:])[1]
            receiver = bindings[0].expr if bindings else None
        return receiver is not None and receiver[0] in (facts.SELF, facts.SELF_CLASS)

    def _why(self, unit: Unit, site: Site) -> str:
        """Go back along the receiver to the name that it all started from."""
        expr, answered = site.expr, False
        for _ in range(100):
            if expr is None:
                break
            if expr[0] in (NAME, ATTR):
                answered = answered or len(unit.answers.get(expr[3], ())) > 1
            if expr[0] == NAME:
                scope, bindings = scopes.find(unit.scan.scopes, *expr[1:])
                given = bindings[-1].expr if bindings else None
                if given and given[0] == facts.DEF:
                    given = next(iter(unit.scan.defs[given[1]].results), None)
                if scope != NOWHERE and not (given and given[0] == facts.IMPORT):
                    expr = given
                    continue
                for value in () if answered else self.resolver.lexical(unit, *expr[1:]):
                    if value[0] == FOREIGN and self.resolver.is_missing(unit, value[1]):
                        return f"{MISSING_IMPORT}: {self.resolver.package_of(value[1])}"
                    if value == UNKNOWN and (given or expr[2] not in self.resolver.names):
                        return (
                            f"{MISSING_IMPORT}: {self.resolver.written(given[1])}"
                            if given
                            else f"{UNDEFINED}: {expr[2]}"
                        )
                break
            if expr[0] == facts.RESULT:
                expr = unit.scan.calls[expr[1]].expr
            else:
                expr = expr[1] if expr[0] in (ATTR, facts.ELEMENT, facts.ITEM, facts.APPLY, facts.TYPED) else None
        return UNTYPED if site.member else f"{UNDEFINED}: {site.name}"

    def _implicit(self, unit: Unit, site: Site) -> Resolution:
        values = self.resolver.callee(unit, site)
        if site.name and all(len(value) == 1 for value in values):
            return NOTHING
        passed = PASSED in values
        if site.note == "raise":
            values = tuple(value for value in values if value[0] in (SYMBOL, SUBCLASS))
        targets = self._called(values, site, site.note, False) if site.name or not passed else []
        if site.note == "for" and site.name == "__iter__":
            made = tuple(made for v in values if v[0] == SYMBOL for made in self.resolver.returned(*v[1:]))
            targets += self._called(self.resolver.operators(made, "__next__"), site, "for", False)
        return Resolution(SiteClass.INTERNAL, targets if len(targets) <= _MAX_GUESSES else [], provisional=passed)
