"""Classes and literals that lack a member which is now required, and members that are now used in another way."""

from __future__ import annotations

import re
from collections.abc import Iterator

from ..model import FUNCTIONS, Confidence, EdgeKind, NodeKind, Role, Via
from ..queries.hops import related, value_uses
from ..shapes import Definition
from ..view import Node, View
from .calls import Redefined
from .diff import Comparison
from .findings import COMPILED, USES, Basis, Cause, Finding, Verdict, lines_of

_SHAPES = (NodeKind.INTERFACE, NodeKind.TYPE)
_FUNCTION_TYPE = re.compile(r"=>|\b(Callable|(Void)?Function)\b")


def findings(comparison: Comparison, changes: list[Redefined]) -> Iterator[Finding]:
    for change in changes:
        yield from _lacking(comparison.head, change)
    yield from _no_longer_implemented(comparison)
    for node in (comparison.new[change["id"]] for change in comparison.changed if change["change"] != "removed"):
        old = comparison.before(node)
        if _is_required(comparison.head, node) and not (old and _is_required(comparison.base, old)):
            yield from _not_given(comparison, node)
        elif old and node.kind is NodeKind.METHOD:
            yield from _cut_off(comparison, old, node)
            yield from _used_as_before(comparison, old, node)
        elif old and node.kind is NodeKind.FIELD and node.language in COMPILED and _type(old) not in ("", _type(node)):
            for edge in comparison.head.into(node.id, EdgeKind.REFERENCES):
                if not comparison.is_edited(user := comparison.head.node(edge.source)):
                    why = f"{node.qualname} has another type now"
                    yield Finding(
                        user, node.id, Cause.SIGNATURE, lines_of(edge.lines), Verdict.POSSIBLY, why, Basis.TYPES
                    )


def _inside(view: View, holder: str) -> list[Node]:
    return [view.node(edge.target) for edge in view.out_of(holder, EdgeKind.CONTAINS)]


def _type(field: Node) -> str:
    return "".join(re.split(r"[`=](?!>)", field.signature.partition(field.name)[2])[0].split()).strip(":;,!")


def _lacking(head: View, change: Redefined) -> Iterator[Finding]:
    cls = change.node
    is_made = bool(head.into(cls.id, EdgeKind.CALLS))
    if cls.language == "python" and not is_made and head.into(cls.id, EdgeKind.EXTENDS):
        return  # it is abstract itself
    for name in (name for name in change.after.lacks if name not in change.before.lacks):
        bases = related(head, cls.id, EdgeKind.EXTENDS, upward=True)
        wanted = next((member for base in bases for member in _inside(head, base) if member.name == name), cls)
        verdict = Verdict.of(is_made or cls.language in COMPILED)
        yield Finding(
            cls, wanted.id, Cause.OVERRIDE, [cls.start_line], verdict, f"it lacks {wanted.qualname}", Basis.TYPES
        )


def _no_longer_implemented(comparison: Comparison) -> Iterator[Finding]:
    """A Go type has an interface without saying so, and may have had it by chance."""
    base, head = comparison.base, comparison.head
    ends = (base.parent(node.id) if node.kind is NodeKind.METHOD else node for node in comparison.old.values())
    suspects = {node.id for node in ends if node and node.language == "go" and node.kind in _SHAPES}
    edges = {e for one in suspects for e in (*base.into(one, EdgeKind.EXTENDS), *base.out_of(one, EdgeKind.EXTENDS))}
    for edge in sorted(edge for edge in edges if edge.via is Via.STRUCTURE):
        cls, interface = (comparison.after(base.node(end)) for end in (edge.source, edge.target))
        if cls and interface and interface.file and cls.kind is not NodeKind.INTERFACE:
            others = [head.node(one.source) for one in head.into(interface.id, EdgeKind.EXTENDS)]
            if cls not in others:
                is_alone = not any(one.kind is NodeKind.TYPE and not head.files[one.file].test for one in others)
                why = f"it no longer implements {interface.qualname}"
                yield Finding(
                    cls, interface.id, Cause.OVERRIDE, [cls.start_line], Verdict.of(is_alone), why, Basis.TYPES
                )


def _is_required(view: View, node: Node) -> bool:
    is_member = node.language == "typescript" and node.kind in (NodeKind.FIELD, NodeKind.METHOD)
    holder = view.parent(node.id) if is_member else None
    return holder is not None and holder.kind in _SHAPES and f"{node.name}?" not in node.signature


def _not_given(comparison: Comparison, member: Node) -> Iterator[Finding]:
    """Code that wrote every other required field of a type makes an object of it."""
    head = comparison.head
    holder = head.parent(member.id)
    if holder is None or comparison.before(holder) is None:
        return

    def writers(field: Node) -> dict[str, str]:
        edges = head.into(field.id, EdgeKind.REFERENCES)
        return {e.source: e.lines for e in edges if e.via is Via.WRITE and e.confidence is not Confidence.AMBIGUOUS}

    fields = (one for one in _inside(head, holder.id) if one.kind is NodeKind.FIELD and _is_required(head, one))
    others = [writers(one) for one in fields if one != member and comparison.before(one)]
    for user in sorted(set(others[0]).intersection(*others) - writers(member).keys() if others else ()):
        is_sure = member.kind is NodeKind.FIELD and len(others) > 1 and not comparison.is_edited(head.node(user))
        why = f"{holder.qualname} now needs `{member.name}`"
        yield Finding(
            head.node(user),
            member.id,
            Cause.SIGNATURE,
            lines_of(others[0][user]),
            Verdict.of(is_sure),
            why,
            Basis.TYPES,
        )


def _cut_off(comparison: Comparison, old: Node, node: Node) -> Iterator[Finding]:
    """An override that is renamed alone is never run again."""
    head, bases = comparison.head, comparison.base.out_of(old.id, EdgeKind.OVERRIDES)
    uses = {edge.via for edge in head.into(node.id, *USES) if edge.source != node.id}
    is_used = head.out_of(node.id, EdgeKind.OVERRIDES) or uses - {Via.FRAMEWORK}
    if old.name != node.name and bases and not is_used and comparison.now(bases[0].target) == bases[0].target:
        why = f"it no longer overrides {comparison.base.node(bases[0].target).qualname}, and no code calls it"
        # A framework that looks for many names may look for the new one.
        yield Finding(node, bases[0].target, Cause.OVERRIDE, [node.start_line], Verdict.of(not uses), why)


def _used_as_before(comparison: Comparison, old: Node, node: Node) -> Iterator[Finding]:
    base, head = comparison.base, comparison.head
    was_called = old.kind in FUNCTIONS and old.role is not Role.ACCESSOR
    if was_called == (node.role is Role.ACCESSOR):
        for edge in (edge for edge in head.out_of(node.id, EdgeKind.OVERRIDES) if not head.node(edge.target).file):
            why = f"it is now a {'property' if was_called else 'method'}, and a library uses it as it was"
            yield Finding(node, edge.target, Cause.OVERRIDE, [node.start_line], Verdict.BROKEN, why)
    if was_called:
        return
    earlier = base.into(old.id, EdgeKind.CALLS, EdgeKind.REFERENCES)
    if node.role is not Role.ACCESSOR:
        readers = {comparison.now(edge.source) for edge in earlier if edge.via in (Via.READ, Via.PROPERTY)}
        is_callable = _FUNCTION_TYPE.search(old.signature) or any(
            e.kind is EdgeKind.CALLS and e.via is not Via.PROPERTY and e.via is not Via.TEMPLATE for e in earlier
        )
        may_be_alias = old.kind is NodeKind.FIELD and node.language in COMPILED  # of a function's type
        for edge in value_uses(head, node.id) if not is_callable else ():
            if edge.source in readers:
                verdict = Verdict.of(edge.confidence is not Confidence.AMBIGUOUS and not may_be_alias)
                why, user = f"{node.qualname} is now a method, and is not called", head.node(edge.source)
                basis = Basis.TYPES if may_be_alias else Basis.GRAPH
                yield Finding(user, node.id, Cause.SIGNATURE, lines_of(edge.lines), verdict, why, basis)
    elif (
        old.kind is NodeKind.FIELD
        and not head.find(f"{node.id}#2")
        and not (head.definition(node) or Definition()).decorators
    ):
        for edge in (edge for edge in earlier if edge.via is Via.WRITE):
            user = comparison.after(was := base.node(edge.source))
            if user and not comparison.is_edited(user):
                lines = [line + user.start_line - was.start_line for line in lines_of(edge.lines)]
                verdict = Verdict.of(edge.confidence is not Confidence.AMBIGUOUS)
                yield Finding(
                    user,
                    node.id,
                    Cause.SIGNATURE,
                    lines,
                    verdict,
                    f"{node.qualname} can no longer be assigned",
                    Basis.TYPES,
                )
