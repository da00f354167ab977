"""Compare two graphs: which symbols and calls changed."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property

from ..model import FUNCTIONS, Coverage, EdgeKind, EntryKind, NodeKind, Role
from ..queries.hops import related
from ..reports import ref
from ..view import Node, View
from .reports import CallChange, ChangedSymbol, Diff, Judged

_NEWER = (NodeKind.FIELD, NodeKind.ENTRY)
_ANSWERED = (Coverage.PRECISE, Coverage.PARTIAL)
# From the surest sign that two symbols are one, to the least. A `#2` can shift, so content comes before the id.
_IDENTITIES: tuple[Callable[[Node], Hashable], ...] = (
    lambda n: (n.file, n.qualname, n.kind, n.signature_hash, n.body_hash),
    lambda n: (n.file, n.qualname, n.kind == NodeKind.FILE),
)


class Comparison:
    def __init__(self, base: View, head: View) -> None:
        self.base = base
        self.head = head
        self.files = sorted({path for path, _ in base.hashes().items() ^ head.hashes().items()})
        self.old = {node.id: node for path in self.files for node in base.nodes("file = ?", path)}
        self.new = {node.id: node for path in self.files for node in head.nodes("file = ?", path)}
        # An entry point can change though its file does not, as when a prefix does.
        before, after = (set(view.nodes("kind = 'entry'")) for view in (base, head))
        self.old |= {node.id: node for node in sorted(before - after)}
        self.new |= {node.id: node for node in sorted(after - before)}
        self.is_like_with_like = base.has_fields == head.has_fields
        # A graph with no fields says nothing of them or of entry points, so the other's are not compared.
        both = (*self.old.values(), *self.new.values())
        uncompared = set() if self.is_like_with_like else {node.id for node in both if node.kind in _NEWER}
        for node_id in uncompared:
            self.old.pop(node_id, None)
            self.new.pop(node_id, None)
        self.became: dict[str, str] = {}
        for identity in _IDENTITIES:
            self._pair(identity)
        self._pair(lambda n: (n.name, n.kind, n.signature_hash, n.body_hash), fields=False)
        # A rename, or a move with an edit, is believed only where nothing else fits as well.
        self._pair(
            lambda n: (n.kind, n.signature_hash, n.body_hash) if n.end_line > n.start_line else n,
            alone=True,
            fields=False,
        )
        self._pair(lambda n: (n.qualname, n.kind), alone=True, fields=False)
        self._pair_fields()
        self._pair_files()
        self.changed = sorted(self._changes(), key=lambda c: (c["file"] or "", c["line"] or 0, c["id"]))
        self.touched = {change["id"] for change in self.changed if self._is_edited(change)}
        self.listed = [change for change in self.changed if not self._goes_with_owner(change)]

    def _pair(self, identity: Callable[[Node], Hashable], *, alone: bool = False, fields: bool = True) -> None:
        taken = set(self.became.values())
        sides: dict[Hashable, tuple[list[Node], list[Node]]] = defaultdict(lambda: ([], []))
        for node in (node for node in self.old.values() if node.id not in self.became):
            sides[identity(node)][0].append(node)
        for node in (node for node in self.new.values() if node.id not in taken):
            sides[identity(node)][1].append(node)
        for old, new in sides.values():
            if not fields and old and old[0].kind is NodeKind.FIELD:
                continue
            if not alone or (len(old) == len(new) == 1 and old[0].kind != NodeKind.FILE):
                self.became |= {a.id: b.id for a, b in zip(old, new, strict=False)}

    def _pair_fields(self) -> None:
        """Many fields are written alike, so one moves only with its owner."""
        taken = set(self.became.values())
        fresh = {
            (owner.id, node.name): node.id
            for node in self.new.values()
            if node.kind is NodeKind.FIELD and node.id not in taken and (owner := self.head.parent(node.id))
        }
        for node in self.old.values():
            is_left = node.kind is NodeKind.FIELD and node.id not in self.became
            owner = self.base.parent(node.id) if is_left else None
            if owner and (now := fresh.pop((self.became.get(owner.id, ""), node.name), None)):
                self.became[node.id] = now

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
                is_read_alike = old.kind is NodeKind.FIELD and node.role is Role.ACCESSOR
                if node.kind in FUNCTIONS and not node.test and not is_read_alike and _shape(old) != _shape(node):
                    change["old_signature"], change["signature"] = old.signature, node.signature
                yield change

    def _is_edited(self, change: ChangedSymbol) -> bool:
        old = self.old.get(change.get("moved_from", ""))
        return old is None or _content(old) != _content(self.new[change["id"]])

    def _goes_with_owner(self, change: ChangedSymbol) -> bool:
        """A field that was added, removed or moved with its class is no news. Nor is that `main` is an entry point."""
        if (self.new.get(change["id"]) or self.old[change["id"]]).entry is EntryKind.MAIN:
            return True
        if change["kind"] != NodeKind.FIELD or change["change"] == "modified":
            return False
        if change["change"] == "moved":
            return change["id"] not in self.touched
        if change["change"] == "removed":
            return (owner := self.base.parent(change["id"])) is not None and self.now(owner.id) is None
        return (owner := self.head.parent(change["id"])) is not None and owner.id in self._added

    @cached_property
    def _added(self) -> set[str]:
        return self.new.keys() - self.became.values()

    def gone(self) -> Iterator[Node]:
        """The nodes of the base that are no longer there under their names: the removed and the moved."""
        for change in self.changed:
            if node_id := change["id"] if change["change"] == "removed" else change.get("moved_from"):
                yield self.old[node_id]

    def now(self, node_id: str) -> str | None:
        """The id in the head of a node of the base."""
        return self.became.get(node_id) if node_id in self.old else node_id

    def was(self, node_id: str) -> str | None:
        """The id in the base of a node of the head."""
        return self._came_from.get(node_id) if node_id in self.new else node_id

    @cached_property
    def _came_from(self) -> dict[str, str]:
        return {new: old for old, new in self.became.items()}

    def before(self, node: Node) -> Node | None:
        return self.base.find(self.was(node.id) or "")

    def after(self, node: Node) -> Node | None:
        return self.head.find(self.now(node.id) or "")

    def is_edited(self, user: Node) -> bool:
        """Counts the code that is no symbol's own: a file's assignments, and a class's inner classes and bases."""
        ids = [user.id]
        if user.kind in (NodeKind.FILE, NodeKind.CLASS):
            ids += related(self.head, user.id, EdgeKind.EXTENDS, upward=True)
            inner = (self.head.node(e.target) for one in ids for e in self.head.out_of(one, EdgeKind.CONTAINS))
            wanted = NodeKind.VARIABLE if user.kind is NodeKind.FILE else NodeKind.CLASS
            ids += [node.id for node in inner if node.kind is wanted]
        return not self.touched.isdisjoint(ids) or (user.kind is NodeKind.FILE and user.id in self._lost_variables)

    @cached_property
    def _lost_variables(self) -> set[str]:
        return {node.file for node in self.gone() if node.kind is NodeKind.VARIABLE}

    @cached_property
    def reshaped(self) -> list[str]:
        """The head's files whose shapes differ. An edit elsewhere can do that, as by removing what they name."""
        before = set(self.base.db.execute("SELECT path, shapes FROM facts"))
        return sorted(row[0] for row in self.head.db.execute("SELECT path, shapes FROM facts") if row not in before)

    def calls(self) -> tuple[list[CallChange], list[CallChange]]:
        """Added and removed. Where the sides were not linked in the same way, an unedited caller's are not compared."""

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
            if not self.is_like_with_like and (end := view.find(target)) and end.kind in _NEWER:
                return False
            return (self.is_like_with_like and len(sides) == 1) or source in self.touched or target in self.touched

        def only(
            view: View, ours: dict[tuple[str, str], set[int]], theirs: dict[tuple[str, str], set[int]]
        ) -> list[CallChange]:
            keys = sorted(key for key in ours.keys() - theirs.keys() if is_comparable(view, *key))
            return [CallChange(source=a, target=b, lines=sorted(ours[a, b])) for a, b in keys]

        before, after = pairs(self.base, lambda i: self.became.get(i, i)), pairs(self.head, str)
        return only(self.head, after, before), only(self.base, before, after)

    def report(self, label: str, judged: Judged) -> Diff:
        added, removed = self.calls()
        return Diff(
            base=label,
            changed=self.listed,
            changed_total=len(self.listed),
            calls_added=added,
            calls_added_total=len(added),
            calls_removed=removed,
            calls_removed_total=len(removed),
            **judged,
        )


def _content(node: Node) -> tuple[str, str, bool]:
    return node.signature_hash, node.body_hash, bool(node.public) and node.language in ("typescript", "javascript")


def _shape(node: Node) -> str:
    """A signature without its name. One that was cut short is known only by its hash."""
    return (
        node.signature_hash
        if node.signature.endswith("…")
        else "".join(node.signature.replace(node.name, "", 1).split())
    )
