"""Requests that no entry point answers any more, and handlers that no longer fit their routes."""

from __future__ import annotations

import re
from collections.abc import Container, Iterator, Sequence

from ..model import Confidence, EdgeKind, EntryKind, NodeKind
from ..queries.entries import asks_for
from ..shapes import Parameter, Passed
from ..view import Node
from .binding import Fault, Misfit, by_name, takes
from .diff import Comparison
from .findings import USES, Cause, Finding, Verdict

_SURE = (Confidence.EXTRACTED, Confidence.INFERRED)
_OF_QUERIES = ("str", "int", "bool", "float")


def unanswered(comparison: Comparison) -> Iterator[Finding]:
    base, head, now = comparison.base, comparison.head, comparison.now
    asked = {(now(site.owner), site.name) for site in base.triggers}
    for gone in (node for node in comparison.gone() if node.kind is NodeKind.ENTRY):
        edges = base.into(gone.id, *USES)
        users, sure = ({now(e.source) for e in edges if e.confidence in kinds} for kinds in ([*Confidence], _SURE))
        for site in (site for site in head.triggers if not site.member):
            user, is_new, was_user = head.node(site.owner), (site.owner, site.name) not in asked, site.owner in users
            fits = asks_for(site, gone) and (is_new or was_user)
            if fits or (is_new and was_user and not comparison.is_edited(user)):
                # A new test may check that it is gone.
                is_sure = site.owner in sure or not (was_user or head.files[user.file].test)
                why = f"still asks for {gone.qualname}, which is gone"
                yield Finding(user, gone.id, Cause.REMOVED, [site.line], Verdict.of(is_sure), why)


def misfitted(comparison: Comparison, redefined: Container[str]) -> Iterator[Finding]:
    """Python's frameworks pass a path's parameters to its handler by name."""
    base, head = comparison.base, comparison.head
    for route in head.nodes("entry != '' AND entry = ? AND language = 'python'", EntryKind.ROUTE):
        handler = head.find(route.handler) if route.id in comparison.new or route.handler in redefined else None
        if handler is None or (was := comparison.before(handler)) is None:
            continue
        olds = [old for e in base.into(was.id, EdgeKind.CALLS) if (old := base.node(e.source)).handler == was.id]
        before, after = base.definition(was), head.definition(handler)
        if not (olds and before and after and before.parameters is not None and after.parameters is not None):
            continue
        known = {misfit for old in olds for misfit in _misfits(old, before.parameters)}
        for misfit in (one for one in _misfits(route, after.parameters) if one not in known):
            is_sure = before.decorators == after.decorators
            if misfit.fault is Fault.MISSING and "FastAPI" in head.frameworks:  # it is injected, or is in the query
                if by_name(after.parameters)[str(misfit.place)].type not in _OF_QUERIES:
                    continue
                is_sure = False
            elif misfit.fault is Fault.MISSING:  # an edited table of routes may pass further arguments
                is_sure &= route.file == handler.file or route.file not in comparison.files
            why = f"{handler.qualname} {misfit.why}"
            yield Finding(route, handler.id, Cause.SIGNATURE, [route.start_line], Verdict.of(is_sure), why)


def _misfits(route: Node, parameters: Sequence[Parameter]) -> Iterator[Misfit]:
    names = re.findall(r"\{(\w+)\}", route.name)
    if any(re.fullmatch(r"arg\d+|rest", name) for name in names):  # the path gives them by position
        return
    for name in names:
        if name not in by_name(parameters) and not takes(parameters, Passed.OTHER_NAMES):
            yield Misfit(Fault.UNKNOWN_KEYWORD, name, f"does not take the path's `{name}`")
    for one in by_name(parameters).values():
        if not one.optional and one.name not in names and not re.search("^_$|req", one.name):
            yield Misfit(Fault.MISSING, one.name, f"needs `{one.name}`, which the path does not give")
