"""Decide where one call goes, and which column of the ledger it is counted in."""

from __future__ import annotations

import re
from collections import Counter

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import Confidence, EdgeKind, NodeKind, Openness, Role, Via, external_id

from ..flow.constraints import Constraints
from ..flow.frames import is_function
from ..flow.names import VARIABLE, Library, Meanings, Unit, definitions
from ..flow.network import Exit, Value
from ..flow.overrides import is_structural
from ..flow.program import Objects, Program
from ..flow.solver import Solution
from ..flow.traces import Call, Hit
from ..flow.values import Box, Definition, Instance, LibraryName, LibraryObject, Parent, Text
from ..scan import scopes
from ..scan.facts import CALL, Def, Note, Site, Trait, Way
from ..scan.terms import Attr, Expr, Imported, Name, Super
from .findings import FEW, NOTHING, Findings, Resolution, SiteClass, Target
from .reasons import why_unresolved

_EXTRACTED, _INFERRED, _AMBIGUOUS = Confidence
_CALLS = EdgeKind.CALLS
_GUESSED = "its targets are inferred, and it may have others"
_FEW_PASSED = 2  # guesses that callers pass. Their calls are not told apart, so more are likely to be mixed up
_FEW_TYPES = 4  # of a receiver with no declared type. More come from calls that are not told apart
_MOST_BELOW = 64  # subclasses that get an edge from a call such as `type(self)()`
_HOLDERS = (NodeKind.VARIABLE, NodeKind.FIELD)


def builtin_of(program: Program, unit: Unit, site: Site) -> str:
    return program.builtin(unit, site.name) if site.position in unit.scan.free_calls else ""


def written_name(program: Program, unit: Unit, expr: Expr) -> str:
    """A library's name as its users write it (`os.path.join`), where a server says `posixpath.join`."""
    root = expr
    while isinstance(root, Attr):
        root = root.base
    if not isinstance(root, Name | Imported) or scopes.is_local(unit.scan, root):
        return ""
    meanings = program.denote(unit, expr)
    return meanings[0].name if len(meanings) == 1 and isinstance(meanings[0], Library) else ""


def _is_holder(symbol: Def) -> bool:
    return symbol.kind in _HOLDERS or symbol.role is Role.ACCESSOR or Trait.SLOT in symbol.traits


class CallLinker:
    """For the sites of one file."""

    def __init__(self, solution: Solution, file: Constraints, made_widely: dict[Def, Exit]) -> None:
        """`made_widely` is given the first call of each class that may make too many subclasses to list."""
        self._made_widely = made_widely
        self._position = 0
        self.solution = solution
        self.program = solution.program
        self.file = file
        self.unit = file.unit

    def resolve(self, site: Site, call: Call, found: Findings) -> Resolution:
        self._position, own = site.position, [hit for hit in found.hits if hit.via is None]
        others = [hit for hit in found.hits if hit.via is not None]
        indirect = self.indirect(
            self._applied(others) if site.kind is not CALL and site.note is Note.DECORATOR else others, own
        )
        indirect += [Target(n.symbol.id, EdgeKind.REFERENCES, _INFERRED, n.via) for n in found.named]
        if site.kind is not CALL:
            return Resolution(SiteClass.INTERNAL, indirect) if indirect else NOTHING
        answer = self.unit.answers.get(site.position) if site.name else None
        if answer is None and (name := builtin_of(self.program, self.unit, site)):
            resolution = Resolution(SiteClass.EXTERNAL, [self._external(name, _EXTRACTED, Via.SCOPE)])
        elif answer and answer[1:] and answer[1] != VARIABLE:
            resolution = self._answered(site, call, own, answer)
        else:
            is_variable = bool(answer and answer[1:]) or not site.name or site.position in self.unit.scan.local_calls
            resolution = self._inferred(site, call, own, found.libraries, is_variable=is_variable)
        resolution.targets.extend(indirect)
        return resolution

    def _external(self, name: str, confidence: Confidence, via: Via) -> Target:
        return Target(external_id(self.unit.scan.language, name), _CALLS, confidence, via)

    def _applied(self, hits: list[Hit]) -> list[Hit]:
        """For `@factory(...)`. One that also works bare then gives its inner function, not what that makes."""
        program, frames = self.program, self.solution.frames.frames
        inner = (frames[hit.symbol] for hit in hits if hit.symbol.kind is NodeKind.FUNCTION and hit.symbol in frames)
        made = {value.cls for frame in inner for value in frame.result.values if isinstance(value, Instance)}
        uncalled = {method for cls in made for method in program.methods(cls, program.call_method)}
        return [hit for hit in hits if hit.symbol not in uncalled]

    def indirect(self, hits: list[Hit], own: list[Hit]) -> list[Target]:
        """What the language or a library calls for a site."""
        if not hits:
            return []
        overriders, passed = self.solution.overrides.overriders, self.solution.passed
        virtual = {hit.symbol for hit in (*own, *hits) if not hit.exact}
        dispatched = {hit.symbol for hit in own}.union(*map(overriders, virtual))
        hits = [
            hit
            for hit in hits
            if not (hit.via is Via.DECORATOR and (hit.symbol in dispatched or (hit.exact and hit.symbol in virtual)))
        ]
        if len(hits) > FEW and all(hit.via in (Via.OPERATOR, Via.DECORATOR) for hit in hits):
            hits = self._distinct(hits)
        counts = Counter(via for via, _ in {(hit.via, hit.symbol) for hit in hits})
        crowded = {via for via, count in counts.items() if count > (_FEW_PASSED if via is Via.FOR else FEW)}
        is_wide = len({hit.symbol for hit in own}) > FEW
        # A generator that overrides another one here gets there by dispatch, if at all.
        resumed = set[Def]().union(*(overriders(hit.symbol) for hit in hits if hit.via is Via.FOR and hit.exact))
        # One that works with or without options seems to give both its inner function and the object which that makes.
        has_decorator = any(hit.via is Via.DECORATOR and hit.symbol.kind is NodeKind.FUNCTION for hit in hits)
        targets: list[Target] = []
        for hit in hits:
            assert hit.via is not None
            via = Via.CALLBACK if hit.via in (Via.LIBRARY, Via.CALL) and hit.callee in passed else hit.via
            is_guess = is_wide if via is Via.CONSTRUCTOR else hit.via in crowded and via is not Via.CALLBACK
            is_guess |= via is Via.FOR and hit.symbol in resumed
            is_guess |= via is Via.DECORATOR and hit.symbol.name == self.program.call_method and has_decorator
            targets += self._of_hit(hit, _AMBIGUOUS if is_guess else _INFERRED, via)
        return targets

    def _of_hit(self, hit: Hit, confidence: Confidence, via: Via) -> list[Target]:
        symbol = hit.symbol
        if symbol.kind in (NodeKind.TYPE, NodeKind.INTERFACE) and not self.program.constructors:
            return [Target(symbol.id, EdgeKind.REFERENCES, confidence, Via.TYPE)]  # a conversion
        if is_function(symbol):
            return [
                Target(
                    symbol.id,
                    _CALLS,
                    confidence,
                    via,
                    hit.exact and symbol.kind is NodeKind.METHOD and self._is_sure(symbol, via),
                )
            ]
        below = () if hit.exact else self.program.descendants.get(symbol, ())
        if len(below) > _MOST_BELOW:
            below, exit = (), Exit(self.unit.scan.path, self._position, Way.MADE)
            self._made_widely[symbol] = min(exit, self._made_widely.get(symbol, exit))
        return [
            Target(symbol.id, _CALLS, confidence, via, True),
            *(Target(c.id, _CALLS, _AMBIGUOUS, via, True) for c in below),
        ]

    def _is_sure(self, method: Def, via: Via) -> bool:
        """Whether the receiver's class is known well enough to rule out an override."""
        return self.program.followed or method.role is Role.CONSTRUCTOR or via is not Via.RECEIVER

    def _named(self, site: Site, symbol: Def, confidence: Confidence, via: Via, *, direct: bool) -> list[Target]:
        """Constructing a class calls the class and the constructors that really run."""
        if Trait.SETTER in symbol.traits or Trait.DELETER in symbol.traits:
            return []
        if symbol.kind is not NodeKind.CLASS:
            hit = Hit(symbol, direct or symbol.role is Role.CONSTRUCTOR, None, self.file.known(site.expr))
            return (
                [Target(symbol.id, _CALLS, confidence, via, direct)]
                if symbol.kind in _HOLDERS
                else self._of_hit(hit, confidence, via)
            )
        found = [Target(symbol.id, _CALLS, confidence, via, True)]
        for name in self.program.constructors:
            for method in self.program.methods(symbol, name):
                if name != "__init__" or Trait.GENERATED_INIT not in symbol.traits or method.holder == symbol.index:
                    found.append(
                        Target(
                            method.id,
                            _CALLS,
                            max(confidence, _INFERRED, key=[*Confidence].index),
                            Via.CONSTRUCTOR,
                            True,
                        )
                    )
        return found

    # With a server's answer

    def _answered(self, site: Site, call: Call, own: list[Hit], answer: tuple[str, ...]) -> Resolution:
        program, via, confidence = self.program, Via(answer[0]), _EXTRACTED
        symbols = definitions(program.answered(self.unit, site.position))
        if not symbols:
            written = written_name(program, self.unit, site.expr)
            ids = [external_id(self.unit.scan.language, written)] if written else answer[1:]
            targets = [Target(name, _CALLS, _EXTRACTED, via) for name in ids]
            return Resolution(SiteClass.EXTERNAL, targets + self._stand_ins(site, own))
        if symbols[0].id not in answer:
            via, confidence = Via.SOURCE, _INFERRED if len(symbols) == 1 else _AMBIGUOUS
        direct = self._is_direct(site)
        targets = [t for symbol in symbols for t in self._named(site, symbol, confidence, via, direct=direct)]
        twins = [twin for symbol in symbols for twin in program.twins(self.unit, symbol) if twin not in symbols]
        targets += [t for twin in twins for t in self._named(site, twin, _INFERRED, Via.PLATFORM, direct=direct)]
        covered = {*symbols, *twins}.union(*(() if direct else map(self.solution.overrides.overriders, symbols)))
        others = [hit for hit in own if hit.symbol not in covered]
        if any(map(_is_holder, symbols)):
            return self._through(site, call, targets, symbols, others)
        if site.note is Note.INDEXED and not targets:
            return self._of_variable(site, call, own, [])
        if others and not program.checks_types:
            targets += self._besides(site, symbols, others)
        return Resolution(SiteClass.INTERNAL, targets)

    def _stand_ins(self, site: Site, hits: list[Hit]) -> list[Target]:
        """The project's own objects, where the server knows only a library's type."""
        if self.program.checks_types and any(hit.symbol.name != site.name for hit in hits):  # functions of a named type
            return [
                t
                for hit in hits
                for t in self._of_hit(hit, _INFERRED if hit.symbol.name != site.name else _AMBIGUOUS, Via.CALLBACK)
            ]
        is_sure = len({hit.symbol for hit in hits}) == 1 and self.file.known(site.receiver) not in self.solution.passed
        is_sure &= not self._is_librarys_interface(site)
        return [
            t
            for hit in hits
            for t in self._of_hit(hit, _INFERRED if is_sure and self._is_likely(site, hit) else _AMBIGUOUS, Via.FLOW)
        ]

    def _is_librarys_interface(self, site: Site) -> bool:
        """Where types are checked, a value of the project's meets a library's only behind such a type."""
        receivers = self.file.known(site.receiver).values if site.member and self.program.checks_types else ()
        return any(isinstance(value, LibraryObject) for value in receivers)

    def _is_likely(self, site: Site, hit: Hit) -> bool:
        answered = self.program.answered(self.unit, site.position)
        owners = [meaning.name.rpartition(".")[0] for meaning in answered if isinstance(meaning, Library)]
        return Trait.SPECIAL in hit.symbol.traits or not any(map(self.program.models.is_built_in, owners))

    def _besides(self, site: Site, symbols: list[Def], hits: list[Hit]) -> list[Target]:
        """What else reaches a call for which the server named a target."""
        if isinstance(site.receiver, Super):
            return [t for hit in hits for t in self._of_hit(hit, _INFERRED, Via.SUPER)]
        if any(symbol.decorated is not None for symbol in symbols):
            sure = _INFERRED if len(hits) <= 2 else _AMBIGUOUS
            return [
                t
                for hit in hits
                for t in self._of_hit(hit, sure if hit.symbol.name != site.name else _AMBIGUOUS, Via.DECORATOR)
            ]
        overriders = self.solution.overrides.overriders
        hits = [
            hit for hit in hits if hit.exact or overriders(hit.symbol).isdisjoint(symbols)
        ]  # not what it was narrowed from
        is_few = len(self.file.known(site.receiver).values) <= _FEW_TYPES or self._is_declared(site)
        is_union = is_few and all(not hit.exact for hit in hits) and not self.program.may_be_narrowed(self.unit, site)
        return [
            t
            for hit in hits
            for t in self._of_hit(hit, *((_INFERRED, Via.UNION) if is_union else (_AMBIGUOUS, Via.FLOW)))
        ]

    def _is_direct(self, site: Site) -> bool:
        """Whether the receiver is `super` or a class named outright, so that no override can take the call."""
        if site.receiver is None:
            return False
        var = self.file.known(site.receiver)
        return (
            var.fixed
            and bool(var.values)
            and all(
                isinstance(v, Parent) or (isinstance(v, Definition) and v.exact and v.symbol.kind is NodeKind.CLASS)
                for v in var.values
            )
        )

    def _through(self, site: Site, call: Call, known: list[Target], holders: list[Def], hits: list[Hit]) -> Resolution:
        """The callee is a variable, a field or a property: an edge to it, and to what it holds."""
        held = self._of_variable(site, call, hits, [])
        if all(Trait.CONSTANT in holder.traits for holder in holders):
            return Resolution(SiteClass.INTERNAL, known + held.targets)
        return held._replace(targets=known + held.targets)

    # With none

    def _of_variable(self, site: Site, call: Call, hits: list[Hit], libraries: list[str]) -> Resolution:
        is_passed = call.callee in self.solution.passed
        is_wide = site.member and len({hit.symbol for hit in hits}) > 4 * FEW
        names = Counter(symbol.name for symbol in {hit.symbol for hit in hits} if symbol.kind is NodeKind.METHOD)
        targets: list[Target] = []
        for hit in hits:  # many methods of one name come from one place, whose receivers may be mixed up
            is_guess = is_wide or names[hit.symbol.name] > _FEW_PASSED
            targets += self._of_hit(
                hit, _AMBIGUOUS if is_guess else _INFERRED, Via.CALLBACK if is_passed else Via.ALIAS
            )
        if not is_passed and not call.trace.is_open:
            if hits and all(hit.symbol.id for hit in hits):
                return Resolution(SiteClass.INTERNAL, targets)
            if not hits and libraries and all(not name or self.program.is_standard(name) for name in libraries):
                return Resolution(
                    SiteClass.EXTERNAL, [self._external(name, _INFERRED, Via.ALIAS) for name in libraries if name]
                )
        reason = "the callee is a variable" if site.name else "the callee is computed"
        return Resolution(SiteClass.DYNAMIC, targets, Openness.DYNAMIC, reason)

    def _spelt(self, site: Site) -> Meanings:
        """The symbols that the callee's name stands for."""
        if not site.member:
            return self.program.denote(self.unit, site.expr) if site.name else ()
        members = self.solution.members
        receivers = self.file.known(site.receiver).values
        return tuple({symbol for member in members.with_inherited(receivers, site.name) for symbol in member.symbols})

    def _inferred(
        self, site: Site, call: Call, own: list[Hit], libraries: list[str], *, is_variable: bool
    ) -> Resolution:
        program, spelt = self.program, definitions(self._spelt(site))
        is_passed = site.member and self.file.known(site.receiver) in self.solution.passed
        via = program.evidence(self.unit, site.expr)
        via = Via.ARGUMENT if is_passed and via is Via.RECEIVER and not self._is_declared(site) else via
        holders = [symbol for symbol in spelt if _is_holder(symbol)]
        if holders and len(holders) == len(spelt):
            sure = _INFERRED if len(holders) <= FEW else _AMBIGUOUS
            known = [t for symbol in holders for t in self._named(site, symbol, sure, via, direct=False)]
            return self._through(site, call, known, holders, [hit for hit in own if hit.symbol not in holders])
        if is_variable and not spelt:
            return self._of_variable(site, call, own, libraries)
        own = self._distinct(own)
        strays = self._strays(site, own)
        own = [hit for hit in own if hit not in strays]
        dispatched = set[Def]().union(*(self.solution.overrides.overriders(hit.symbol) for hit in own if not hit.exact))
        strays = [hit for hit in strays if hit.symbol not in dispatched]
        is_common = is_passed and call.trace.is_open and site.name in program.duck_methods
        is_librarys = is_common or self._is_librarys_interface(site)  # so a library's object is likelier
        most = 0 if is_librarys else _FEW_PASSED if is_passed else FEW
        sure = _INFERRED if len({hit.symbol for hit in own if hit.symbol.id}) <= most else _AMBIGUOUS
        targets = [t for hit in own for t in self._of_hit(hit, sure, via if hit.symbol in spelt else Via.ALIAS)]
        targets += [t for hit in strays for t in self._of_hit(hit, _AMBIGUOUS, Via.FLOW)]
        if isinstance(site.receiver, Super):
            targets = [target._replace(direct=True) for target in targets]
        named = [s for s in spelt if s.decorated is not None and s.kind is not NodeKind.METHOD] + holders
        targets += [t for symbol in named for t in self._named(site, symbol, sure, via, direct=False)]
        if any(target.id for target in targets):
            counted = SiteClass.INTERNAL if sure is _INFERRED or not call.trace.is_open else SiteClass.UNRESOLVED
            is_open = call.trace.is_open and not (named and not site.member)
            return Resolution(counted, targets, Openness.GUESSED if is_open else None, _GUESSED * is_open)
        if own and not call.trace.is_open:
            return Resolution(SiteClass.DYNAMIC, [], Openness.DYNAMIC, "the callee is a variable")
        return self._of_library(site, call, libraries, via) or Resolution(
            SiteClass.UNRESOLVED, [], Openness.UNRESOLVED, why_unresolved(program, self.unit, site)
        )

    def _is_declared(self, site: Site) -> bool:
        return self.file.known(site.receiver).accept is not None

    def _strays(self, site: Site, hits: list[Hit]) -> list[Hit]:
        """What a call may run besides the method of its receiver's declared type, and the overrides of that."""
        if len(hits) < 2 or not site.member or self.program.objects is Objects.CLASSES:
            return []
        declared = self.solution.types.declared_in(self.file.known(site.receiver))
        meant = {symbol for value in declared for symbol in self.solution.members.member(value, site.name).symbols}
        if not meant and self.program.checks_types:  # only a value of an interface's type has that interface's method
            meant = {
                hit.symbol for hit in hits if (holder := self.program.holder(hit.symbol)) and is_structural(holder)
            }
        return [hit for hit in hits if hit.symbol not in meant] if any(hit.symbol in meant for hit in hits) else []

    def _distinct(self, hits: list[Hit]) -> list[Hit]:
        """A call that may run any override needs no second edge for this method, or for one of those."""
        if len(hits) < 2:
            return hits
        virtual = {hit.symbol for hit in hits if not hit.exact}
        bases = (m for m in virtual if (holder := self.program.holder(m)) and not is_structural(holder))
        below = set[Def]().union(*map(self.solution.overrides.overriders, bases))
        return [hit for hit in hits if not (hit.exact and hit.symbol in virtual) and hit.symbol not in below]

    def _may_be_ours(self, receiver: Value, name: str) -> bool:
        """A library's name can stand in for an object of the project's, such as the user who is logged in."""
        program = self.program
        if isinstance(receiver, LibraryObject):
            rule = program.models.of_member(receiver.type, name) if receiver.type.startswith("<") else None
            return rule is None or rule in program.models.catch_alls
        is_foreign = isinstance(receiver, LibraryName) and not program.is_standard(receiver.name)
        return is_foreign and name in program.definers and not program.checks_types

    def _inherits(self, receiver: Value, name: str) -> bool:
        """Whether the member can only be that of a library's base class."""
        if not isinstance(receiver, Instance | Parent) or not self.program.lineage(receiver.cls).libraries:
            return False
        is_stored = isinstance(receiver, Instance) and name in self.program.stored_names
        is_computed = any(self.program.lineage(cls).computed for cls in self.program.related(receiver.cls))
        return not (is_stored or is_computed or self.solution.members.member(receiver, name).is_open)

    def _of_library(self, site: Site, call: Call, libraries: list[str], via: Via) -> Resolution | None:
        program, names = self.program, [name for name in libraries if name]
        receivers = self.file.known(site.receiver).values if site.member else frozenset()
        is_typed = bool(receivers) and all(isinstance(v, LibraryObject | LibraryName | Text | Box) for v in receivers)
        is_typed |= bool(receivers) and all(self._inherits(value, site.name) for value in receivers)
        is_lacking = not libraries and site.name in program.names and any(isinstance(v, Box | Text) for v in receivers)
        if (
            is_lacking
            or self.solution.pool.some_module in receivers
            or (not is_typed and (call.trace.is_open or not libraries))
        ):
            return None
        types = {
            v.type if isinstance(v, LibraryObject) else program.text_type
            for v in receivers
            if isinstance(v, LibraryObject | Text)
        }
        names += [f"{type}.{site.name}" for type in types if type and not names]
        classes = (value.cls for value in receivers if isinstance(value, Instance | Parent) and not names)
        names += [f"{base}.{site.name}" for cls in classes for base in program.lineage(cls).libraries]
        targets = [self._external(re.sub("[<>]", "", name), _INFERRED, via) for name in sorted(set(names))[:FEW]]
        if missing := min((n for n in names if n[0] != "<" and program.is_missing(self.unit, n)), default=""):
            return Resolution(
                SiteClass.UNRESOLVED,
                targets,
                Openness.UNRESOLVED,
                Cause.MISSING_IMPORT.detailed(program.package_of(missing)),
            )
        is_guess = (
            via is not Via.FIXTURE
            and site.name in program.names
            and any(self._may_be_ours(value, site.name) for value in receivers)
        )
        return Resolution(SiteClass.EXTERNAL, targets, Openness.GUESSED if is_guess else None, _GUESSED * is_guess)
