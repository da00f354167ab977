"""Who a change left behind, and where that cannot be told."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Container, Iterable
from functools import cache
from typing import Literal, NamedTuple

from ..model import Confidence, Edge, EdgeKind, EntryKind, NodeKind, Openness, Role, Via, language_group
from ..queries.entries import asks_for
from ..queries.gaps import GapFinder
from ..queries.hops import incoming, related, value_uses
from ..reports import Gap, GapKind, gap, ref
from ..view import Node
from .diff import Comparison
from .reports import BrokenCaller, ChangedSymbol

Source = Callable[[str], str | None]  # the text of a file of the head, if it is to be had
_USES = (EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS)
_BY_FRAMEWORK = (Via.HANDLER, Via.MIDDLEWARE, Via.FRAMEWORK)
_UNWRITTEN = (Via.PLATFORM, Via.STRUCTURE, *_BY_FRAMEWORK)  # the code never asked for this very symbol
_HELD = (Via.CALLBACK, Via.ALIAS, Via.LIBRARY)  # it ran the symbol as a value that it was given
_FLOWED = (*_HELD, Via.ARGUMENT, Via.FLOW)  # or found it in such a value
_WORD = re.compile(r"(\.\s*#?)?([\w$]+)")


class _Spelling(NamedTuple):
    line: int
    after_dot: bool


class Breakage:
    """`callers` are known to be left behind. `gaps` are where others may be."""

    def __init__(self, comparison: Comparison, source: Source) -> None:
        self.comparison, self.base, self.head = comparison, comparison.base, comparison.head
        self._spellings = cache(lambda path: None if (text := source(path)) is None else _spellings(text))
        self._found: dict[tuple[str, str], BrokenCaller] = {}
        self.gaps: list[Gap] = []
        before, after = GapFinder(self.base, None), GapFinder(self.head, None)
        for node in comparison.gone():
            if node.kind is NodeKind.ENTRY:
                self._requests(node)
                continue
            self._survivors(node)
            if not node.test and not self._keeps_its_place(node):
                self.gaps += (*before.out_of_sight(node), *before.hiding_uses(node))
        for change in comparison.changed:
            if "signature" in change:
                self._untouched(change)
                self.gaps += after.hiding_callers(comparison.new[change["id"]])
        if not comparison.is_like_with_like and any(change["change"] != "added" for change in comparison.changed):
            side = "head" if self.base.has_fields else "base"
            reason = f"the {side} is from an earlier release and has no fields, so none were compared; index it again"
            self.gaps.append(gap(GapKind.UNREAD, None, None, reason))
        news = (entry for entry in self._found.values() if not self._is_implied(entry))
        self.callers = sorted(news, key=lambda e: (e["compatible"], e["file"] or "", e["lines"]))

    def _add(
        self,
        user: Node,
        target: str,
        cause: Literal["removed", "signature", "override"],
        lines: Iterable[int],
        *,
        compatible: bool = False,
    ) -> None:
        entry = BrokenCaller(**ref(user), target=target, cause=cause, lines=sorted(set(lines)), compatible=compatible)
        self._found.setdefault((user.id, target), entry)

    def _is_implied(self, entry: BrokenCaller) -> bool:
        """Code that still uses a class which is gone is not listed again for each of its fields."""
        gone = self.base.find(entry["target"])
        owner = self.base.parent(gone.id) if gone and gone.kind is NodeKind.FIELD else None
        return owner is not None and (entry["id"], owner.id) in self._found

    def _doubt(self, user: Node, line: int, gone: Node) -> None:
        self.gaps.append(gap(GapKind.UNRESOLVED, user.file, line, f"this may still use {gone.qualname}, which is gone"))

    def _keeps_its_place(self, gone: Node) -> bool:
        """A member that moved with its owner is still found under its name, in the same objects."""
        now, owner = self.comparison.now(gone.id), self.base.parent(gone.id)
        if now is None or owner is None or owner.kind == NodeKind.FILE or self.head.node(now).name != gone.name:
            return False
        return (home := self.head.parent(now)) is not None and home.id == self.comparison.now(owner.id)

    def _requests(self, gone: Node) -> None:
        """What still asks for an entry point, where nothing answers any more."""
        now, head = self.comparison.now, self.head
        asked = {(now(site.owner), site.name) for site in self.base.triggers}
        users = {now(edge.source): edge for edge in self.base.into(gone.id, *_USES)}
        for site in head.triggers:
            is_new = not site.member and (site.owner, site.name) not in asked
            if asks_for(site, gone) and not site.member and (is_new or site.owner in users):
                lines = (s.line for s in head.triggers if (s.owner, s.name) == (site.owner, site.name))
                self._add(head.node(site.owner), gone.id, "removed", lines)
            elif is_new and site.owner in users and site.owner not in self.comparison.touched:
                self._add(head.node(site.owner), gone.id, "removed", [site.line])
        if now(gone.id) is None:
            self.gaps += GapFinder(self.base, None).hiding_callers(gone)
            for user, edge in users.items() if gone.entry is EntryKind.TAG else ():
                if user and user not in self.comparison.touched:
                    self._unedited(head.node(user), gone, [edge])

    def _survivors(self, gone: Node) -> None:
        touched = self.comparison.touched
        users: dict[str, list[Edge]] = defaultdict(list)
        for edge in self.base.into(gone.id, *_USES):
            if (now := self.comparison.now(edge.source)) and not self.base.node(edge.source).entry:
                users[now].append(edge)
        is_field = gone.kind is NodeKind.FIELD
        sites = [
            site
            for name in _names(gone)
            for site in self.head.openings("name = ? AND kind NOT IN ('reflection', 'trigger')", name)
            if site.kind != Openness.GUESSED and not self.head.node(site.owner).entry and (site.member or not is_field)
        ]
        for owner in sorted({*users, *(site.owner for site in sites if not site.member and site.owner in touched)}):
            if lines := [site.line for site in sites if site.owner == owner]:
                self._add(self.head.node(owner), gone.id, "removed", lines)
            elif owner not in touched:
                self._unedited(self.head.node(owner), gone, users[owner])
            elif not self._keeps_its_place(gone):
                self._edited(self.head.node(owner), gone, users[owner])
        if is_field and not self._keeps_its_place(gone):
            self._newcomers(gone, users)

    def _unedited(self, user: Node, gone: Node, edges: list[Edge]) -> None:
        """Unedited code is fine if the name now leads somewhere else in the project, or if it never needed it."""
        edges = [edge for edge in edges if edge.via not in _UNWRITTEN]
        if not edges or self._is_redirected(user, gone, edges[0].source):
            return
        shift = user.start_line - self.base.node(edges[0].source).start_line

        def lines(some: list[Edge]) -> list[int]:
            return [int(line) + shift for edge in some for line in edge.lines.split()] or [user.start_line]

        # Code that reached several symbols of this name in one place may no longer meet the one that is gone.
        shared = {line for e in self._namesakes(user, gone) for line in e.lines.split()}
        written = [edge for edge in edges if not _has_flowed(edge)]
        if sure := [line for line in lines(written) if written and str(line) not in shared]:
            self._add(user, gone.id, "removed", sure)
        elif self._may_miss(user, gone, edges):
            self._doubt(user, lines(edges)[0], gone)

    def _namesakes(self, user: Node, gone: Node) -> list[Edge]:
        """The user's edges, in the head, to the symbols of the project that have taken or share the name."""
        names, now = _names(gone), self.comparison.now(gone.id)
        ends = ((edge, self.head.node(edge.target)) for edge in self.head.out_of(user.id, *_USES))
        return [edge for edge, end in ends if end.file and (end.name in names or end.id == now)]

    def _is_redirected(self, user: Node, gone: Node, was: str) -> bool:
        """Whether the name leads to a symbol that the user did not reach before, or to the one that `gone` hid."""
        now = self.comparison.now
        before = {now(edge.target) for edge in self.base.out_of(was, *_USES) if edge.target != gone.id}
        owner = self.base.parent(gone.id)
        bases = set(map(now, related(self.base, owner.id, EdgeKind.EXTENDS, upward=True) if owner else ()))
        for edge in self._namesakes(user, gone):
            home = self.head.parent(edge.target)
            if edge.target not in before or (home and home.id in bases and home.kind != NodeKind.INTERFACE):
                return True
        return False

    def _may_miss(self, user: Node, gone: Node, edges: list[Edge]) -> bool:
        """For code to which the symbol only flowed."""
        owner = self.base.parent(gone.id)
        if owner is not None and owner.kind != NodeKind.FILE and self.comparison.now(owner.id) is None:
            return False  # no object of its class is left to arrive there
        if not all(edge.via in _HELD for edge in edges) or not value_uses(self.base, gone.id):
            return True
        # The code that named it and handed it on is judged by itself, unless this asks for it by name too.
        spelt = self._spelt(user, gone)
        return any(edge.via == Via.ALIAS for edge in edges) if spelt is None else bool(spelt)

    def _edited(self, user: Node, gone: Node, edges: list[Edge]) -> None:
        """A read of a name that nothing declares leaves no site in the graph, so only the text shows it."""
        spelt, is_field = self._spelt(user, gone), gone.kind is NodeKind.FIELD
        unlinked = self._unlinked(user, gone, spelt or [])
        flowed = [edge for edge in edges if _has_flowed(edge)]
        may_ask = any(spelt != [] or edge.via in _HELD for edge in flowed)  # those need not spell it
        if is_field and (dotted := [place.line for place in unlinked if place.after_dot]):
            self._add(user, gone.id, "removed", dotted)
        elif unlinked:
            self._doubt(user, unlinked[0].line, gone)
        elif is_field and spelt is None:
            self._doubt(user, user.start_line, gone)
        elif may_ask and not self._is_redirected(user, gone, flowed[0].source) and self._may_miss(user, gone, flowed):
            self._doubt(user, spelt[0].line if spelt else user.start_line, gone)

    def _newcomers(self, field: Node, former: Container[str]) -> None:
        """Edited code that did not use a field before, and now asks some object for it."""
        for path in self.comparison.files:
            record = self.head.files.get(path)
            if record is None or language_group(record.language) != language_group(field.language):
                continue
            for place in (self._spellings(path) or {}).get(_word(field), ()):
                user = self.head.owner_at(path, place.line) if place.after_dot else None
                is_new = user is not None and user.id in self.comparison.touched and user.id not in former
                if user is not None and is_new and self._unlinked(user, field, [place]):
                    self._doubt(user, place.line, field)

    def _spelt(self, user: Node, gone: Node) -> list[_Spelling] | None:
        """Where the user's own code has the name. None if its text is not to be had."""
        if (found := self._spellings(user.file)) is None:
            return None
        inside = (place for place in found.get(_word(gone), ()) if user.start_line <= place.line <= user.end_line)
        return [place for place in inside if self.head.owner_at(user.file, place.line) == user]

    def _unlinked(self, user: Node, gone: Node, places: list[_Spelling]) -> list[_Spelling]:
        """The places on whose lines nothing of that name is reached or defined."""
        names = _names(gone)
        edges = (edge for edge in self.head.out_of(user.id, *_USES) if self.head.node(edge.target).name in names)
        linked = {int(line) for edge in edges for line in edge.lines.split()}
        linked |= {node.start_line for node in self.head.nodes("file = ? AND name = ?", user.file, gone.name)}
        return [place for place in places if place.line not in linked]

    def _untouched(self, change: ChangedSymbol) -> None:
        head, touched = self.head, self.comparison.touched
        compatible = _only_gains_optionals(change.get("old_signature", ""), change.get("signature", ""))
        for hop in incoming(head, change["id"], EdgeKind.CALLS):
            if (
                hop.source not in touched
                and hop.via not in (Via.FIXTURE, *_BY_FRAMEWORK)
                and not head.node(hop.source).entry
            ):
                self._add(head.node(hop.source), change["id"], "signature", hop.lines, compatible=compatible)
        # An override must take whatever its base now takes, optional or not.
        for node in map(head.node, related(head, change["id"], EdgeKind.OVERRIDES, upward=False)):
            if node.id not in touched and node.role != Role.CONSTRUCTOR and node.name == change["name"]:
                self._add(node, change["id"], "override", [node.start_line])


def _names(node: Node) -> set[str]:
    return {node.name, *node.aliases.split()}


def _has_flowed(edge: Edge) -> bool:
    """Whether the edge rests on where a value went, and not on what its source names."""
    return edge.via in _FLOWED or edge.confidence == Confidence.AMBIGUOUS


def _word(node: Node) -> str:
    return node.name.strip("#?!=")


def _spellings(text: str) -> dict[str, list[_Spelling]]:
    found: dict[str, list[_Spelling]] = defaultdict(list)
    for number, line in enumerate(text.split("\n"), 1):
        for dot, word in _WORD.findall(line):
            found[word].append(_Spelling(number, bool(dot)))
    return found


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
