"""Compare two graphs: which symbols and calls changed, and who was left behind."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from typing import Literal

from ..model import FUNCTIONS, Coverage, EdgeKind, NodeKind, Openness, Role, Via
from ..queries.hops import incoming, related
from ..reports import capped, ref
from ..view import Node, View
from .reports import BrokenCaller, CallChange, ChangedSymbol, Diff

_ANSWERED = (Coverage.PRECISE, Coverage.PARTIAL)
# From the surest sign that two symbols are one, to the least. A `#2` can shift, so content comes before the id.
_IDENTITIES: tuple[Callable[[Node], Hashable], ...] = (
    lambda n: (n.file, n.qualname, n.kind, n.signature_hash, n.body_hash),
    lambda n: (n.file, n.qualname, n.kind == NodeKind.FILE),
    lambda n: (n.name, n.kind, n.signature_hash, n.body_hash),
)


class Comparison:
    def __init__(self, base: View, head: View) -> None:
        self.base = base
        self.head = head
        self.files = sorted({path for path, _ in base.hashes().items() ^ head.hashes().items()})
        self.old = {node.id: node for path in self.files for node in base.nodes("file = ?", path)}
        self.new = {node.id: node for path in self.files for node in head.nodes("file = ?", path)}
        self.became: dict[str, str] = {}
        for identity in _IDENTITIES:
            self._pair(identity)
        # A rename, or a move with an edit, is believed only where nothing else fits as well.
        self._pair(lambda n: (n.kind, n.signature_hash, n.body_hash) if n.end_line > n.start_line else n, alone=True)
        self._pair(lambda n: (n.qualname, n.kind), alone=True)
        self._pair_files()
        self.changed = sorted(self._changes(), key=lambda c: (c["file"] or "", c["line"] or 0, c["id"]))
        self.touched = {change["id"] for change in self.changed if self._is_edited(change)}

    def _pair(self, identity: Callable[[Node], Hashable], *, alone: bool = False) -> None:
        taken = set(self.became.values())
        sides: dict[Hashable, tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
        for node in (node for node in self.old.values() if node.id not in self.became):
            sides[identity(node)][0].append(node)
        for node in (node for node in self.new.values() if node.id not in taken):
            sides[identity(node)][1].append(node)
        for old, new in sides.values():
            if not alone or (len(old) == len(new) == 1 and old[0].kind != NodeKind.FILE):
                self.became |= {a.id: b.id for a, b in zip(old, new, strict=False)}

    def _pair_files(self) -> None:
        """A file that is gone was renamed if its text, or all its symbols, are now in one new file."""
        fresh = {n.id for n in self.new.values() if n.kind == NodeKind.FILE} - set(self.became.values())
        for gone in [n.id for n in self.old.values() if n.kind == NodeKind.FILE and n.id not in self.became]:
            homes = {self.new[new].file for old, new in self.became.items() if self.old[old].file == gone}
            homes = homes or {path for path in fresh if self.head.files[path].sha256 == self.base.files[gone].sha256}
            if len(homes) == 1 and homes <= fresh:
                self.became[gone] = homes.pop()
                fresh.remove(self.became[gone])

    def _changes(self) -> Iterator[ChangedSymbol]:
        came_from = {new: self.old[old] for old, new in self.became.items()}
        for node in self.old.values():
            if node.id not in self.became:
                yield ChangedSymbol(**ref(node), change="removed", public=bool(node.public))
        for node in self.new.values():
            if (old := came_from.get(node.id)) is None:
                yield ChangedSymbol(**ref(node), change="added", public=bool(node.public))
                continue
            moved = (old.file, old.qualname) != (node.file, node.qualname)
            unread = node.kind == NodeKind.FILE and self.head.files[node.id].coverage == Coverage.SKIPPED
            if moved or unread or _content(old) != _content(node):
                change = ChangedSymbol(
                    **ref(node), change="moved" if moved else "modified", public=bool(node.public or old.public)
                )
                if moved:
                    change["moved_from"] = old.id
                if node.kind in FUNCTIONS and not node.test and _shape(old) != _shape(node):
                    change["old_signature"], change["signature"] = old.signature, node.signature
                yield change

    def _is_edited(self, change: ChangedSymbol) -> bool:
        old = self.old.get(change.get("moved_from", ""))
        return old is None or _content(old) != _content(self.new[change["id"]])

    def now(self, node_id: str) -> str | None:
        """The id in the head of a node of the base."""
        return self.became.get(node_id) if node_id in self.old else node_id

    def calls(self) -> tuple[list[CallChange], list[CallChange]]:
        """Added and removed. Where only one side had a server's answers, an unedited caller's are not compared."""

        def pairs(view: View, rename: Callable[[str], str]) -> dict[tuple[str, str], set[int]]:
            found: dict[tuple[str, str], set[int]] = defaultdict(set)
            query = "SELECT source, target, lines FROM edges WHERE kind = 'calls' AND confidence != 'ambiguous'"
            for source, target, lines in view.db.execute(query):
                found[rename(source), rename(target)].update(map(int, lines.split()))
            return found

        def is_comparable(view: View, source: str, target: str) -> bool:
            node = view.find(source) or self.head.node(source)
            sides = {
                side.files[node.file].coverage in _ANSWERED
                for side in (self.base, self.head)
                if node.file in side.files
            }
            return len(sides) == 1 or source in self.touched or target in self.touched

        def only(
            view: View, ours: dict[tuple[str, str], set[int]], theirs: dict[tuple[str, str], set[int]]
        ) -> list[CallChange]:
            keys = sorted(key for key in ours.keys() - theirs.keys() if is_comparable(view, *key))
            return [CallChange(source=a, target=b, lines=sorted(ours[a, b])) for a, b in keys]

        before, after = pairs(self.base, lambda i: self.became.get(i, i)), pairs(self.head, str)
        return only(self.head, after, before), only(self.base, before, after)

    def broken_callers(self) -> list[BrokenCaller]:
        found: dict[tuple[str, str], BrokenCaller] = {}
        for change in self.changed:
            gone = change["id"] if change["change"] == "removed" else change.get("moved_from")
            entries = [*(self._survivors(self.old[gone]) if gone else ()), *self._untouched(change)]
            for entry in entries:
                found.setdefault((entry["id"], entry["target"]), entry)
        return sorted(found.values(), key=lambda entry: (entry["compatible"], entry["file"] or "", entry["lines"]))

    def _survivors(self, gone: Node) -> Iterator[BrokenCaller]:
        head, names = self.head, {gone.name, *gone.aliases.split()}
        users = {
            edge.source: edge for edge in self.base.into(gone.id, EdgeKind.REFERENCES, EdgeKind.EXTENDS, EdgeKind.CALLS)
        }
        survivors = {now: edge for source, edge in users.items() if (now := self.now(source))}
        sites = [s for name in names for s in head.openings("name = ? AND kind != 'reflection'", name)]
        for owner in sorted({*survivors, *(s.owner for s in sites if not s.member and s.owner in self.touched)}):
            lines = [site.line for site in sites if site.owner == owner and site.kind != Openness.GUESSED]
            if not lines and owner in survivors and owner not in self.touched:
                # Unedited code is fine if the name now leads somewhere else in the project, or it never wrote it.
                reached = (
                    head.node(edge.target)
                    for edge in head.out_of(owner, EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS)
                )
                if survivors[owner].via not in (
                    Via.CALLBACK,
                    Via.ARGUMENT,
                    Via.PLATFORM,
                    Via.STRUCTURE,
                    Via.ALIAS,
                ) and not any(
                    node.file and (node.name in names or node.id == self.became.get(gone.id)) for node in reached
                ):
                    shift = head.node(owner).start_line - self.base.node(survivors[owner].source).start_line
                    lines = [int(line) + shift for line in survivors[owner].lines.split()] or [
                        head.node(owner).start_line
                    ]
            if lines:
                yield _broken(head.node(owner), gone.id, "removed", lines, False)

    def _untouched(self, change: ChangedSymbol) -> Iterator[BrokenCaller]:
        if "signature" in change and "old_signature" in change:
            compatible = _only_gains_optionals(change["old_signature"], change["signature"])
            for hop in incoming(self.head, change["id"], EdgeKind.CALLS):
                if hop.source not in self.touched and hop.via != Via.FIXTURE:
                    yield _broken(self.head.node(hop.source), change["id"], "signature", list(hop.lines), compatible)
            # An override must take whatever its base now takes, optional or not.
            for node in map(self.head.node, related(self.head, change["id"], EdgeKind.OVERRIDES, upward=False)):
                if node.id not in self.touched and node.role != Role.CONSTRUCTOR and node.name == change["name"]:
                    yield _broken(node, change["id"], "override", [node.start_line], False)

    def report(self, label: str, limit: int) -> Diff:
        (added, removed), broken = self.calls(), self.broken_callers()
        return Diff(
            base=label,
            changed=capped(self.changed, limit),
            changed_total=len(self.changed),
            calls_added=capped(added, limit),
            calls_added_total=len(added),
            calls_removed=capped(removed, limit),
            calls_removed_total=len(removed),
            broken_callers=capped(broken, limit),
            broken_callers_total=len(broken),
        )


def _broken(
    node: Node, target: str, cause: Literal["removed", "signature", "override"], lines: list[int], compatible: bool
) -> BrokenCaller:
    return BrokenCaller(**ref(node), target=target, cause=cause, lines=sorted(set(lines)), compatible=compatible)


def _content(node: Node) -> tuple[str, str, bool]:
    return node.signature_hash, node.body_hash, bool(node.public) and node.language in ("typescript", "javascript")


def _shape(node: Node) -> str:
    """A signature without its name. One that was cut short is known only by its hash."""
    return (
        node.signature_hash
        if node.signature.endswith("…")
        else "".join(node.signature.replace(node.name, "", 1).split())
    )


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
