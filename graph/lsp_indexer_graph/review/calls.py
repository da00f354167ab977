"""Calls that no longer fit what they call."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from ..model import FUNCTIONS, Confidence, Edge, EdgeKind, NodeKind, Role, Via
from ..queries.hops import related, value_uses
from ..shapes import Call, Definition, Passed
from ..view import Node, View
from .binding import Fault, Misfit, by_name, in_order, misfits, narrowed, shifted
from .diff import Comparison
from .findings import COMPILED, Basis, Cause, Finding, Verdict, lines_of

STRICT = ("python", *COMPILED)  # a call with a wrong number of arguments fails
_AS_VALUE = (Via.ALIAS, Via.CALLBACK)
_NOTHING_KNOWN = Definition()


class Redefined(NamedTuple):
    node: Node
    before: Definition
    after: Definition


def redefined(comparison: Comparison) -> Iterator[Redefined]:
    base, head = comparison.base, comparison.head
    for path in sorted({*comparison.reshaped, *comparison.files}):
        for node_id, after in head.shapes(path).definitions.items():
            old = comparison.before(node := head.node(node_id))
            if (before := (old and base.definition(old)) or _NOTHING_KNOWN) != after or (old and old.role != node.role):
                yield Redefined(node, before, after)


class _Use(NamedTuple):
    user: Node
    call: Call
    edge: Edge


_Arguments = tuple[int, tuple[str, ...]]  # how many go by position, and the keywords


class _Earlier(NamedTuple):
    """What the same code gave the same symbol in the base."""

    by_arguments: dict[_Arguments, Call]  # one call for each way of passing them
    marks: set[str]

    def __bool__(self) -> bool:
        return bool(self.marks)


def _arguments(call: Call) -> _Arguments:
    return call.positional, tuple(call.keywords)


class Calls:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._base, self._head = comparison, comparison.base, comparison.head
        self._sites = cache(_sites)
        self._in_base, self._is_handed_anew = cache(self._calls_in_base), cache(self._handed_anew)

    def findings(self, changes: list[Redefined]) -> Iterator[Finding]:
        for change in changes:
            for use in self._uses(self._head, change.node.id):
                yield from self._judged(use, change)
            yield from self._overrides(change)
        yield from self._new_calls({change.node.id for change in changes})

    def _uses(self, view: View, target: str) -> Iterator[_Use]:
        edges = sorted(view.into(target, EdgeKind.CALLS), key=lambda edge: [*Confidence].index(edge.confidence))
        seen: set[tuple[str, int]] = set()
        for edge in edges:
            user = view.node(edge.source)
            lines = {line for line in lines_of(edge.lines) if (user.id, line) not in seen}
            seen.update((user.id, line) for line in lines)
            calls = self._sites(view, user.file).get((user.id, target), ())
            yield from (_Use(user, call, edge) for call in calls if call.line in lines)

    def _earlier(self, use: _Use) -> _Earlier:
        return self._in_base(use.user, use.edge.target)

    def _calls_in_base(self, user: Node, target: str) -> _Earlier:
        old, was = self._comparison.before(user), self._comparison.was(target)
        calls = self._sites(self._base, old.file).get((old.id, was or ""), []) if old else []
        return _Earlier({_arguments(call): call for call in calls}, {call.mark for call in calls})

    def _handed_anew(self, node_id: str) -> bool:
        return any(self._comparison.is_edited(self._head.node(one.source)) for one in value_uses(self._head, node_id))

    def _fresh(self, use: _Use, before: Definition, after: Definition, *, is_strict: bool) -> list[Misfit]:
        """The misfits that a call of the same shape did not have in the base. Those are our own misreading."""
        alike = None if before.parameters is None else self._earlier(use).by_arguments.get(_arguments(use.call))
        known = {misfit[:2] for misfit in misfits(alike, before.parameters or ())} if alike else set()
        found = (
            [] if after.parameters is None else [m for m in misfits(use.call, after.parameters) if m[:2] not in known]
        )
        return found if is_strict else [m._replace(is_sure=False) for m in found if m.fault is not Fault.TOO_MANY]

    def _is_sure(self, use: _Use, change: Redefined) -> bool:
        """Whether the call surely runs the definition with the arguments that it spells."""
        edge, earlier = use.edge, self._earlier(use)
        if edge.confidence is Confidence.AMBIGUOUS or edge.via is Via.FLOW:
            return False
        if change.after.decorators:  # they may add arguments or take some away
            calls = earlier.by_arguments.values()
            fitted = any(not any(m.is_sure for m in misfits(c, change.before.parameters or ())) for c in calls)
            return fitted and change.before.decorators == change.after.decorators
        if edge.via in _AS_VALUE:  # code that hands it on may bind arguments to it
            return bool(earlier) and not self._is_handed_anew(change.node.id)
        return bool(earlier) or sum(self._head.node(one).kind in FUNCTIONS for one in use.call.targets) < 2

    def _judged(self, use: _Use, change: Redefined) -> Iterator[Finding]:
        node, before, after = change
        user, call, earlier = use.user, use.call, self._earlier(use)
        is_sure, is_unedited = self._is_sure(use, change), call.mark in earlier.marks

        def found(sure: bool, why: str, basis: Basis = Basis.GRAPH) -> Finding:
            verdict = Verdict.of(sure and is_sure)
            return Finding(user, node.id, Cause.SIGNATURE, [call.line], verdict, f"{called(node)} {why}", basis)

        if node.role is Role.ACCESSOR:
            old = self._comparison.before(node)
            was_method = old is not None and old.kind in FUNCTIONS and old.role is not Role.ACCESSOR
            yield from [found(True, "is now a property, and is still called", Basis.TYPES)] * (
                was_method and is_unedited
            )
            return
        if not (earlier or is_sure or before.parameters is not None):
            return  # both are new, and only a guess joins them
        is_strict = user.language in STRICT and node.language in STRICT
        if fresh := self._fresh(use, before, after, is_strict=is_strict):
            worst = max(fresh, key=lambda misfit: misfit.is_sure)
            yield found(worst.is_sure, worst.why, Basis.TYPES)
        elif is_unedited and before.parameters is not None and after.parameters is not None:
            yield from (found(*doubt) for doubt in _silent(call, node, before, after))
        if is_unedited and after.is_async and not before.is_async and not call.awaited:
            was_promised = before.result.startswith(("Promise", "Awaitable", "Coroutine"))
            yield from [found(node.language == "python", "is now async, and is not awaited")] * (not was_promised)
        elif is_unedited and before.is_async and not after.is_async and call.awaited and node.language == "python":
            yield found(not re.match("Awaitable|Coroutine", after.result), "is no longer async, and is still awaited")

    def _overrides(self, change: Redefined) -> Iterator[Finding]:
        """A call of a method must fit each override too. Go has none: there a type stops having an interface."""
        head, node = self._head, change.node
        if node.role is not Role.NONE or node.kind is not NodeKind.METHOD or node.language == "go":
            return
        above, below = (
            list(map(head.node, related(head, node.id, EdgeKind.OVERRIDES, upward=up))) for up in (True, False)
        )
        for base, override in (*((one, node) for one in above if one.file), *((node, one) for one in below)):
            old = self._comparison.before(override)
            before, after = (old and self._base.definition(old)) or _NOTHING_KNOWN, head.definition(override)
            if after is None or after.parameters is None or override.name != base.name:
                continue
            doubts = (
                Misfit(
                    *misfit[:3],
                    misfit.is_sure and old is not None and self._is_sure(use, Redefined(override, before, after)),
                )
                for use in self._uses(head, base.id)
                if not use.edge.direct
                for misfit in self._fresh(use, before, after, is_strict=override.language == "python")
            )
            worst = max(doubts, key=lambda misfit: misfit.is_sure, default=None)
            why, is_sure = (worst.why, worst.is_sure) if worst else ("", False)
            if not why and base is node and node.language == "python" and before == after:
                was_lacking = narrowed(change.before.parameters or (), after.parameters, names=False)
                why = "" if was_lacking else narrowed(change.after.parameters or (), after.parameters, names=False)
            if before.is_async == change.before.is_async != change.after.is_async != after.is_async and base is node:
                why, is_sure = f"is {'' if after.is_async else 'not '}async", node.language == "python"
            if why:
                why = f"it overrides {base.qualname}, but {why}"
                yield Finding(
                    override, base.id, Cause.OVERRIDE, [override.start_line], Verdict.of(is_sure), why, Basis.TYPES
                )

    def _new_calls(self, judged: set[str]) -> Iterator[Finding]:
        """Of definitions that did not change. A test may well make a wrong one on purpose."""
        head = self._head
        for path in (path for path in self._comparison.files if path in head.files):
            for use in self._named_uses(path) if head.files[path].language in STRICT else ():
                definition = head.definition(node := head.node(use.edge.target))
                if not definition or definition.decorators or node.role is Role.ACCESSOR or node.language not in STRICT:
                    continue
                fresh = [] if node.id in judged else self._fresh(use, definition, definition, is_strict=True)
                sure = [misfit for misfit in fresh if misfit.is_sure]
                if sure and self._is_sure(use, Redefined(node, definition, definition)):
                    verdict, why = Verdict.of(not head.files[path].test), f"{called(node)} {sure[0].why}"
                    yield Finding(use.user, node.id, Cause.SIGNATURE, [use.call.line], verdict, why, Basis.TYPES)

    def _named_uses(self, path: str) -> Iterator[_Use]:
        head, sites = self._head, self._sites(self._head, path)
        for owner in dict.fromkeys(owner for owner, _ in sites):
            for edge in head.out_of(owner, EdgeKind.CALLS):
                if edge.confidence is Confidence.EXTRACTED or edge.via in (Via.CONSTRUCTOR, Via.SCOPE):
                    lines, calls = set(lines_of(edge.lines)), sites.get((owner, edge.target), ())
                    yield from (_Use(head.node(owner), call, edge) for call in calls if call.line in lines)


def _sites(view: View, path: str) -> dict[tuple[str, str], list[Call]]:
    """By owner and target."""
    found: dict[tuple[str, str], list[Call]] = defaultdict(list)
    for call in view.shapes(path).calls:
        for target in call.targets:
            found[call.owner, target].append(call)
    return dict(found)


def called(node: Node) -> str:
    return node.qualname.rpartition(".")[0] if node.role is Role.CONSTRUCTOR else node.qualname


def _silent(call: Call, node: Node, before: Definition, after: Definition) -> Iterator[tuple[bool, str, Basis]]:
    """For a call that is as it was and still binds: whether it is surely wrong, and why."""
    old, new = before.parameters or (), after.parameters or ()
    lost = [name for name in by_name(old) if name not in by_name(new) and node.language == "python"]
    if moved := shifted(call, old, new):
        yield (
            node.language not in COMPILED,
            f"now takes `{moved[1].name}` where `{moved[0].name}` is given",
            Basis.GRAPH,
        )
    elif swallowed := [name for name in lost if name in call.keywords]:
        yield False, f"no longer names the keyword `{swallowed[0]}`", Basis.GRAPH
    elif call.spreads and (why := narrowed(old, new, names=bool(lost) and Passed.OTHER_NAMES in call.keywords)):
        yield False, f"is given spread arguments, and {why}", Basis.TYPES
    elif node.language in COMPILED:
        pairs = [
            (a.type, b.type)
            for a, b in zip(in_order(old)[: max(call.positional, len(call.keys))], in_order(new), strict=False)
        ]
        is_retyped = any(a != b and a and b for a, b in pairs) or (before.result != after.result and before.result)
        yield from [(False, "has other types now", Basis.TYPES)] * bool(is_retyped)
