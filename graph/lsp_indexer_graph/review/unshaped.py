"""Judge a changed signature by its text, in a language or a graph that has no shapes."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..model import Confidence, EdgeKind, Role, Via
from ..queries.hops import incoming, related
from .diff import Comparison
from .findings import BY_FRAMEWORK, Cause, Finding, Verdict
from .removed import has_shapes


def findings(comparison: Comparison) -> Iterator[Finding]:
    head, touched = comparison.head, comparison.touched
    for change in comparison.changed:
        if "signature" not in change or has_shapes(head, (node := comparison.new[change["id"]]).file):
            continue
        is_compatible = _only_gains_optionals(change.get("old_signature", ""), change["signature"])
        for hop in () if is_compatible else incoming(head, node.id, EdgeKind.CALLS):
            user = head.node(hop.source)
            if hop.via not in (Via.FIXTURE, *BY_FRAMEWORK) and not user.entry:
                is_sure = user.id not in touched and hop.confidence is not Confidence.AMBIGUOUS
                why = f"{node.qualname} has a new signature"
                yield Finding(user, node.id, Cause.SIGNATURE, hop.lines, Verdict.of(is_sure), why)
        # An override must take whatever its base now takes, optional or not.
        for other in map(head.node, related(head, node.id, EdgeKind.OVERRIDES, upward=False)):
            if other.id not in touched and other.role is not Role.CONSTRUCTOR and other.name == node.name:
                why = f"it overrides {node.qualname}, which has a new signature"
                yield Finding(other, node.id, Cause.OVERRIDE, [other.start_line], Verdict.BROKEN, why)


def _only_gains_optionals(old: str, new: str) -> bool:
    start, end = old.rpartition(")")[0], ")" + old.rpartition(")")[2]
    if not start or not new.startswith(start) or not new.endswith(end) or len(new) <= len(old):
        return False
    gained = new[len(start) : len(new) - len(end)]
    while (flatter := re.sub(r"\([^()]*\)|\[[^\[\]]*\]|\{[^{}]*\}|<[^<>]*>|=>", "", gained)) != gained:
        gained = flatter
    first, *rest = gained.split(",")
    parameters = rest if not first.strip() else [first, *rest] if start.endswith("(") else [""]
    return all(re.search(r"=|\?:|^\s*\*|\.\.\.", parameter) for parameter in parameters)
