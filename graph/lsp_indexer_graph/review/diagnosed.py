"""The errors that the servers find after a change, and did not find before it."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cache

from ..model import FUNCTIONS, EdgeKind, NodeKind, Via
from ..shapes import Definition, Sought
from ..view import Node
from .calls import Redefined
from .diff import Comparison
from .findings import COMPILED, USES, Basis, Cause, Finding, Verdict, lines_of, names_of
from .sides import Checker, Error, Sides, Source

_ALL = (*USES, EdgeKind.OVERRIDES, EdgeKind.IMPORTS)
_WAIVER = re.compile(r"\W*lsp-indexer: *waive.*")


def _lines(source: Source, path: str) -> list[str]:
    """Without their layout."""
    return ["".join(_WAIVER.sub("", line).split()).rstrip(");,") for line in (source(path) or "").split("\n")]


class Diagnosed:
    """`checked` are the head's files for which a compiler's word is final."""

    def __init__(self, sides: Sides, comparison: Comparison, changes: list[Redefined], inert: set[str]) -> None:
        self._sides, self._comparison, self._base, self._head = sides, comparison, sides.base, sides.head
        self._redefined = {change.node.id: change for change in changes}
        self._inert = inert
        self._lines = cache(_lines)
        self._gone = {node.id: node for node in comparison.gone() if not node.entry}
        present = (comparison.new[c["id"]] for c in comparison.changed if c["change"] != "removed")
        present = (*present, *(change.node for change in changes))
        self._changed = {node.id: node for node in present if self._concerns_others(node)}
        self.checked: set[str] = set()

    def _concerns_others(self, node: Node) -> bool:
        old = self._comparison.before(node)
        if node.entry or node.test or node.language not in ("python", "javascript", *COMPILED):
            return False
        if old is None:  # a new member can be required of others, or clash with theirs
            holder = self._head.parent(node.id)
            is_member = node.kind in (NodeKind.METHOD, NodeKind.FIELD) and holder is not None
            return is_member and holder is not None and self._comparison.before(holder) is not None
        if node.language == "python" and node.id in self._inert:
            return False
        if node.kind not in FUNCTIONS or node.id in self._redefined or old.public != node.public:
            return True
        is_inferred = node.language == "typescript" and not (self._head.definition(node) or Definition()).result
        return old.signature_hash != node.signature_hash or (is_inferred and node.id not in self._inert)

    def findings(self, checker: Checker, others: Iterable[Finding]) -> list[Finding]:
        """`others` are what the graphs alone show. Their files are checked too."""
        sides, was = self._sides, self._comparison.was
        reasons = self._files() | {one.user.file: one.target for one in others if one.basis is Basis.TYPES}
        after = checker.errors(self._head, sides.source, {path: path for path in sorted(reasons)})
        self.checked = {path for path in after if self._head.files[path].language in COMPILED}
        found = {p: [(e, f) for e in errors if (f := self._judged(p, e, reasons[p]))] for p, errors in after.items()}
        paths = {path: old for path, pairs in found.items() if pairs and (old := was(path))}
        # Code that moved takes its errors with it.
        paths |= {old.file: old.file for old in self._gone.values() if paths and old.file in self._head.files}
        before = checker.errors(self._base, sides.base_source, paths) if paths else {}
        by_line, by_message = Counter[tuple[str, str]](), Counter[tuple[str, str]]()
        for path, errors in before.items():
            by_line.update((error.code, self._text(sides.base_source, paths[path], error)) for error in errors)
            by_message.update((path, error.message) for error in errors)
        fresh: list[Finding] = []
        for path, pairs in found.items():
            for error, finding in pairs:
                keys = (error.code, self._text(sides.source, path, error)), (path, error.message)
                if by_line[keys[0]] > 0 or (by_message[keys[1]] > 0 and self._is_edited(path, error)):
                    by_line[keys[0]] -= 1
                    by_message[keys[1]] -= 1
                else:  # it may be an old one, if the base's file could not be checked
                    fresh.append(
                        finding if path in before or path not in paths else finding._replace(verdict=Verdict.POSSIBLY)
                    )
        return fresh

    def _files(self) -> dict[str, str]:
        """Those that use what changed, or a type that is built on it. Each with a changed symbol that it uses."""
        head, now = self._head, self._comparison.now
        found = {node.file: node.id for node in self._changed.values()}
        pending = [(node, node.id) for node in self._changed.values()]
        for old in (*self._gone.values(), *filter(None, map(self._comparison.before, self._changed.values()))):
            users = (head.find(now(edge.source) or "") for edge in self._base.into(old.id, *_ALL))
            found |= {user.file: now(old.id) or old.id for user in users if user and user.file not in found}
            if old.id in self._gone and (file := now(old.file)):
                found.setdefault(file, old.id)
            if old.id in self._gone and (holder := self._base.parent(old.id)) and holder.kind is not NodeKind.FILE:
                pending += [(node, old.id) for node in filter(None, [self._comparison.after(holder)])]
        seen = {node.id for node, _ in pending}
        for node, cause in pending:
            ends = [(head.node(edge.source), edge) for edge in head.into(node.id, *_ALL)]
            found |= {user.file: cause for user, _ in ends if user.file not in found}
            if node.language not in COMPILED:
                continue
            onward = [user for user, edge in ends if self._passes_on(node, user, edge.via)]
            holder = head.parent(node.id) if node.kind in (NodeKind.FIELD, NodeKind.METHOD) else None
            onward += [holder] if holder and holder.kind is not NodeKind.FILE and node.id in self._changed else []
            pending += [(one, cause) for one in dict.fromkeys(onward) if one.id not in seen]
            seen.update(one.id for one in onward)
        return found

    def _passes_on(self, used: Node, user: Node, via: Via) -> bool:
        """Whether the user's own type may depend on what it uses."""
        if user.kind in FUNCTIONS:
            is_inferred = user.language == "typescript" and not (self._head.definition(user) or Definition()).result
            return (via is Via.TYPE and used.name in user.signature) or (is_inferred and used.id in self._changed)
        return user.kind is not NodeKind.FILE and not user.entry

    def _text(self, source: Source, path: str, error: Error) -> str:
        return "".join(self._lines(source, path)[error.line - 1 : error.line])

    def _is_edited(self, path: str, error: Error) -> bool:
        old = self._comparison.was(path)
        if path not in self._comparison.files:
            return False
        return old is None or self._text(self._sides.source, path, error) not in self._lines(
            self._sides.base_source, old
        )

    def _judged(self, path: str, error: Error, reason: str) -> Finding | None:
        user = self._head.owner_at(path, error.line)
        if user is None:
            return None
        target, is_edited = self._used_at(user, path, error), self._is_edited(path, error)
        if user.language == "python":
            verdict = self._in_python(user, error, target, is_edited=is_edited)
        else:  # a line that is as it was can only have been broken from elsewhere
            verdict = Verdict.BROKEN if target or not is_edited or self._is_undefined(user, error) else None
        blamed = target.id if target else self._used_by(user) or reason
        cause = Cause.REMOVED if blamed in self._gone and blamed not in self._changed else Cause.SIGNATURE
        why = " ".join(error.message.split())
        return Finding(user, blamed, cause, [error.line], verdict, why, Basis.SERVER) if verdict else None

    def _used_at(self, user: Node, path: str, error: Error) -> Node | None:
        """What the message names, or else a changed symbol that is used or declared on these lines."""
        words, head = set(re.findall(r"[\w$]+", error.message)), self._head
        spelt = set(
            re.findall(
                r"[\w$]+", "\n".join((self._sides.source(path) or "").split("\n")[error.line - 1 : error.last_line])
            )
        )
        gone = (node for node in self._gone.values() if names_of(node) & words & spelt)
        span = set(range(error.line, error.last_line + 1))
        edges = [edge for edge in head.out_of(user.id, *_ALL) if edge.target in self._changed]
        used = (self._changed[edge.target] for edge in edges if not span.isdisjoint(lines_of(edge.lines)))
        named = (node for node in self._changed.values() if node.name in words and user.language != "python")
        declared = (
            n for n in self._changed.values() if n.file == path and n.start_line in span and n.kind is not NodeKind.FILE
        )
        return next((node for nodes in (gone, used, named, declared) for node in nodes), None)

    def _used_by(self, user: Node) -> str:
        was = self._comparison.was(user.id)
        ids = [edge.target for edge in self._head.out_of(user.id, *_ALL) if edge.target in self._changed]
        ids += [edge.target for edge in self._base.out_of(was or "", *_ALL) if edge.target in self._gone]
        return user.id if user.id in self._changed else next(iter(ids), "")

    def _is_undefined(self, user: Node, error: Error) -> bool:
        """Whether we, too, find nothing under a name that the message has."""
        unlinked = (one for one in self._head.shapes(user.file).unlinked if one.line == error.line)
        quoted = re.findall(r"""[`"']([\w$]+)[`"']|^undefined: (\w+)""", error.message)
        return any(one.sought is Sought.IN_SCOPE and one.name in names for one in unlinked for names in quoted)

    def _in_python(self, user: Node, error: Error, target: Node | None, *, is_edited: bool) -> Verdict | None:
        """Python does not enforce types, and a checker misreads much that runs well."""
        if self._is_undefined(user, error) or (target and target.id in self._gone and target.name in error.message):
            return Verdict.BROKEN
        change = self._redefined.get(target.id) if target else None
        if change is None or change.node.id in self._inert:
            return None
        before, after = ([one[:3] for one in side.parameters or ()] for side in change[1:])
        if error.is_of_call:
            return Verdict.of(not change.after.decorators) if before != after else None
        return Verdict.BROKEN if not is_edited and _is_retyped(change) else None


def _is_retyped(change: Redefined) -> bool:
    """A hint that was there has changed, and so has the code."""
    before, after = ({"": side.result} | {p.name: p.type for p in side.parameters or ()} for side in change[1:])
    return any(written and after.get(name, written) != written for name, written in before.items())
