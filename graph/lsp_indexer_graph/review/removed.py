"""Code that still uses a name which no longer leads anywhere."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from .. import reasons
from ..model import TEMPLATES, Confidence, Edge, EdgeKind, NodeKind, Openness, Role, Via, language_group
from ..queries.gaps import GapFinder
from ..queries.hops import related, value_uses
from ..reports import Gap, GapKind
from ..shapes import Sought, Unlinked
from ..view import Node, View
from .diff import Comparison
from .findings import BY_FRAMEWORK, USES, Basis, Cause, Finding, Verdict, lines_of, names_of

_UNWRITTEN = (Via.PLATFORM, Via.STRUCTURE, *BY_FRAMEWORK)  # the code never asked for this very symbol
_HELD = (Via.CALLBACK, Via.ALIAS, Via.LIBRARY)  # it ran the symbol as a value that it was given
_FLOWED = (*_HELD, Via.ARGUMENT, Via.FLOW)  # or found it in such a value
_WITH_A_DEFAULT = (Via.OPERATOR, Via.FORMAT, Via.BUILTIN, Via.DECORATOR)  # the language may do without it
_UNSPELT = (Via.FIXTURE, Via.NAME, Via.TEMPLATE, Via.STRING)  # such a use may leave no unlinked name
_OF_MEMBERS = (Sought.ON_OURS, Sought.ON_UNKNOWN)
_ByUse = dict[tuple[str, str], list[Unlinked]]  # by owner and name


def _unlinked(view: View, path: str) -> _ByUse:
    """Where a graph has no shapes, its open sites stand in."""
    found: _ByUse = defaultdict(list)
    sites = (
        () if has_shapes(view, path) else view.openings("file = ? AND kind IN ('unresolved', 'dynamic', 'use')", path)
    )
    others = (Unlinked(s.owner, s.name, s.line, Sought.ON_UNKNOWN if s.member else Sought.IN_SCOPE) for s in sites)
    for one in (*view.shapes(path).unlinked, *others):
        found[one.owner, one.name].append(one)
    return dict(found)


def has_shapes(view: View, path: str) -> bool:
    return view.has_shapes and language_group(view.files[path].language) in view.followed


def _has_flowed(edge: Edge) -> bool:
    """Whether the edge rests on where a value went, and not on what its source names."""
    return edge.via in _FLOWED or edge.confidence is Confidence.AMBIGUOUS


class Removed:
    def __init__(self, comparison: Comparison) -> None:
        self._comparison, self._base, self._head = comparison, comparison.base, comparison.head
        self._unlinked = cache(_unlinked)
        self._finder = GapFinder(self._base, None)
        self._gone = {node.id: node for node in comparison.gone() if not self._keeps_its_place(node)}
        self._by_name: dict[str, list[Node]] = defaultdict(list)
        for node in self._gone.values():
            for name in names_of(node) if node.kind is not NodeKind.FILE else _module_names(node):
                self._by_name[name].append(node)
        self._lost: set[tuple[str, str]] = set()  # a file, and something that it no longer finds
        self._is_unique = cache(self._has_no_namesake)

    def gaps(self) -> Iterator[Gap]:
        for node in self._gone.values():
            if node.kind is NodeKind.ENTRY:
                yield from self._finder.hiding_callers(node) if self._comparison.now(node.id) is None else ()
            elif not node.test:
                yield from (*self._finder.out_of_sight(node), *self._finder.hiding_uses(node))

    def findings(self) -> Iterator[Finding]:
        head, found, lost = self._head, set[tuple[str, str]](), self._lost
        users = (self._comparison.now(e.source) for node in self._gone for e in self._base.into(node, *USES))
        paths = {*self._comparison.reshaped, *self._comparison.files, *(head.node(one).file for one in users if one)}
        for path in sorted(paths.intersection(head.files)):
            for (owner, name), places in self._unlinked(head, path).items():
                for finding in self._spelt(head.node(owner), name, places):
                    found.add((owner, finding.target))
                    lost.add((path, finding.target))
                    yield finding
        for gone in self._gone.values():
            more = (*self._unspelt(gone), *self._open(gone), *self._out_of_sight(gone))
            yield from (finding for finding in more if (finding.user.id, gone.id) not in found)

    def _keeps_its_place(self, gone: Node) -> bool:
        """A member that moved with its owner is still found under its name, in the same objects."""
        now, owner = self._comparison.after(gone), self._base.parent(gone.id)
        if now is None or owner is None or owner.kind is NodeKind.FILE or now.name != gone.name:
            return False
        return (home := self._head.parent(now.id)) is not None and home.id == self._comparison.now(owner.id)

    def _has_lost_its_owner(self, gone: Node) -> bool:
        owner = self._base.parent(gone.id)
        return owner is not None and owner.kind is not NodeKind.FILE and self._comparison.now(owner.id) is None

    def _has_no_namesake(self, gone: Node) -> bool:
        """Whether nothing else that we know of, in the project or in a library, has its name."""
        if self._base.out_of(gone.id, EdgeKind.OVERRIDES) or gone.role is Role.CONSTRUCTOR:
            return False
        others = (*self._head.nodes("name = ?", gone.name), *self._base.nodes("name = ? AND file = ''", gone.name))
        return all(language_group(one.language) != language_group(gone.language) or one.entry for one in others)

    def _still(self, user: Node, gone: Node, lines: list[int], is_sure: object, basis: Basis) -> Finding:
        state = "is gone" if gone.id in self._gone else "it can no longer import"
        why = f"{'still uses' if is_sure else 'may still use'} {gone.qualname}, which {state}"
        return Finding(user, gone.id, Cause.REMOVED, lines, Verdict.of(is_sure), why, basis)

    # Names that the head has, and cannot link

    def _spelt(self, user: Node, name: str, places: list[Unlinked]) -> Iterator[Finding]:
        was = self._comparison.before(user)
        earlier = self._unlinked(self._base, was.file).get((was.id, name), ()) if was else ()
        if len(places) <= len(earlier):
            return
        lines, ways = [place.line for place in places], {place.sought for place in places}
        if Sought.AS_FILE in ways:
            yield from self._missing_file(user, was, name, lines)
            return
        edges: dict[Node, list[Edge]] = defaultdict(list)
        for edge in self._base.out_of(was.id, *USES) if was else ():
            target = self._base.node(edge.target)
            if target.file and name in names_of(target) and edge.via not in _UNWRITTEN:
                edges[target] += [edge] * (target.id in self._gone or Sought.IN_SCOPE in ways)
        is_open = bool(self._head.openings("name = ? AND owner = ? AND kind = ?", name, user.id, Openness.UNRESOLVED))
        # A compiler says nothing of a call on a value that may be anything.
        basis = Basis.GRAPH if is_open and ways == {Sought.ON_UNKNOWN} else Basis.TYPES
        for target, some in ((target, some) for target, some in edges.items() if some):
            is_written = not all(map(_has_flowed, some)) and not (
                basis is Basis.GRAPH and self._comparison.is_edited(user)
            )
            is_ours = ways != {Sought.ON_UNKNOWN} and any(e.confidence is not Confidence.AMBIGUOUS for e in some)
            is_sure = is_written or is_ours or self._is_unique(target)
            if is_sure or not self._has_lost_its_owner(target):
                yield self._still(user, target, lines, is_sure, basis)
        if any(edges.values()):
            return
        meant = [gone for gone in self._by_name.get(name, ()) if self._could_mean(user, ways, gone)]
        for gone in meant:
            may_be_another = Sought.ON_OURS not in ways and (gone.language == "go" or self._has_lost_its_owner(gone))
            is_sure = (self._is_unique(gone) and not may_be_another) or Sought.IN_SCOPE in ways
            if is_sure or (Sought.ON_OURS in ways and not self._has_lost_its_owner(gone)):
                yield self._still(user, gone, lines, is_sure, basis)
        if not meant and not earlier and Sought.IN_SCOPE in ways and self._base.has_shapes:
            yield from self._undefined(user, name, lines)

    def _undefined(self, user: Node, name: str, lines: list[int]) -> Iterator[Finding]:
        """As when an import was taken away. Code may also name a global that we do not know, but not in Python."""
        is_unedited = user.file not in self._comparison.files or (
            user.kind is not NodeKind.FILE and not self._comparison.is_edited(user)
        )
        if user.language == "python" or (is_unedited and user.language not in TEMPLATES):
            verdict, why = Verdict.of(is_unedited and user.language != "javascript"), f"`{name}` is not defined"
            yield Finding(user, user.file, Cause.REMOVED, lines, verdict, why, Basis.TYPES)

    def _could_mean(self, user: Node, ways: set[Sought], gone: Node) -> bool:
        """For code that did not use it before."""
        owner = self._base.parent(gone.id)
        if language_group(user.language) != language_group(gone.language) or owner is None or gone.entry:
            return False
        if owner.kind is NodeKind.FILE and gone.kind is not NodeKind.METHOD:
            return Sought.IN_SCOPE in ways
        return gone.kind in (NodeKind.METHOD, NodeKind.FIELD) and not ways.isdisjoint(_OF_MEMBERS)

    def _missing_file(self, user: Node, was: Node | None, name: str, lines: list[int]) -> Iterator[Finding]:
        used = {edge.target for edge in self._base.out_of(was.id, EdgeKind.IMPORTS, EdgeKind.CALLS)} if was else set()
        words = re.split(r"[./]", name)
        for gone in {node for word in words[-2:] for node in self._by_name.get(word, ()) if node.kind is NodeKind.FILE}:
            if gone.id in used or f"/{gone.id}".endswith(f"/{name}"):
                yield self._still(user, gone, lines, True, Basis.GRAPH)

    # Uses that leave no such name

    def _unspelt(self, gone: Node) -> Iterator[Finding]:
        users: dict[Node, list[Edge]] = defaultdict(list)
        for edge in self._base.into(gone.id, *USES) if not gone.entry else ():
            user = self._comparison.after(self._base.node(edge.source))
            if user and not user.entry and edge.via not in _UNWRITTEN:
                users[user].append(edge)
        for user, edges in users.items():
            if self._is_redirected(user, gone, edges[0].source):
                continue
            shift = user.start_line - self._base.node(edges[0].source).start_line
            lines = sorted({line + shift for edge in edges for line in lines_of(edge.lines)}) or [user.start_line]
            is_member = gone.kind in (NodeKind.METHOD, NodeKind.FIELD) and not self._has_lost_its_owner(gone)
            is_blind = not has_shapes(self._head, user.file) or (user.file, gone.file) in self._lost
            if any(edge.via is Via.FIXTURE for edge in edges) and re.search(
                rf"[(, ]{re.escape(gone.name)}\b", user.signature
            ):
                yield self._still(user, gone, [user.start_line], True, Basis.GRAPH)
            elif self._comparison.is_edited(user):
                is_asked = (
                    any(self._namesakes(user, gone)) and any(map(_has_flowed, edges)) and self._may_miss(gone, edges)
                )
                if is_asked or (is_blind and gone.kind is NodeKind.FIELD):
                    yield self._still(user, gone, [user.start_line], False, Basis.GRAPH)
            elif written := [e for e in edges if not _has_flowed(e) and e.via not in _WITH_A_DEFAULT]:
                # Code that reached several symbols of this name in one place may no longer meet this one.
                is_shared = any(set(lines_of(e.lines)) & set(lines) for e in self._namesakes(user, gone))
                if is_member or is_blind or any(edge.via in _UNSPELT for edge in written):
                    is_sure = not is_shared and gone.role is not Role.CONSTRUCTOR and not gone.test
                    is_sure &= not all(edge.via is Via.FIXTURE for edge in written)
                    is_judged = gone.role is Role.CONSTRUCTOR and not is_blind  # as a call of its class
                    basis = Basis.GRAPH if any(edge.via in _UNSPELT for edge in written) else Basis.TYPES
                    yield from [self._still(user, gone, lines, is_sure, basis)] * (not is_judged)
            elif self._may_miss(gone, edges):
                yield self._still(user, gone, lines, False, Basis.GRAPH)

    def _namesakes(self, user: Node, gone: Node) -> list[Edge]:
        """The user's edges, in the head, to the symbols that have taken or share the name."""
        names, now = names_of(gone), self._comparison.now(gone.id)
        ends = ((edge, self._head.node(edge.target)) for edge in self._head.out_of(user.id, *USES))
        return [
            e
            for e, end in ends
            if (end.name in names or end.id == now) and (end.file or e.confidence is Confidence.EXTRACTED)
        ]

    def _is_redirected(self, user: Node, gone: Node, was: str) -> bool:
        """Whether the name leads to a symbol that the user did not reach before, or to the one that `gone` hid."""
        now = self._comparison.now
        before = {now(edge.target) for edge in self._base.out_of(was, *USES) if edge.target != gone.id}
        owner = self._base.parent(gone.id)
        bases = set(map(now, related(self._base, owner.id, EdgeKind.EXTENDS, upward=True) if owner else ()))
        for edge in self._namesakes(user, gone):
            home = self._head.parent(edge.target)
            if edge.target not in before or (home and home.id in bases and home.kind is not NodeKind.INTERFACE):
                return True
        return any(not self._base.node(edge.target).file for edge in self._base.out_of(gone.id, EdgeKind.OVERRIDES))

    def _may_miss(self, gone: Node, edges: list[Edge]) -> bool:
        """For code to which the symbol only flowed. Whatever named it and handed it on is judged by itself."""
        if self._has_lost_its_owner(gone):
            return False  # no object of its class is left to arrive there
        is_handed = all(edge.via in (*_HELD, Via.DECORATOR) for edge in edges)
        return not (
            is_handed
            and (
                value_uses(self._base, gone.id) or self._base.parent(gone.id) not in (None, self._base.find(gone.file))
            )
        )

    def _open(self, gone: Node) -> Iterator[Finding]:
        """The places that might have reached it in the base, and that still spell its name."""
        if gone.entry or gone.test or gone.kind is NodeKind.FILE or gone.role is Role.CONSTRUCTOR:
            return
        places = {(g["file"], g["line"]) for g in self._finder.hiding_uses(gone) if g["kind"] == GapKind.UNRESOLVED}
        for site in (site for name in names_of(gone) for site in self._base.openings("name = ?", name)):
            is_possible = (site.file, site.line) in places or (
                self._is_unique(gone)
                and site.kind is Openness.UNRESOLVED
                and site.member
                and gone.kind is NodeKind.METHOD
            )
            user = self._comparison.after(self._base.node(site.owner)) if is_possible else None
            spelt = self._unlinked(self._head, user.file).get((user.id, site.name)) if user else None
            # Libraries' fields are no symbols, so any object may have one of that name. In Go the compiler knows.
            is_typed = gone.language == "go" or site.kind is Openness.FIELD
            is_sure = (
                self._is_unique(gone) and gone.language != "go" and not (is_typed and self._has_lost_its_owner(gone))
            )
            if user and spelt and (is_sure or not self._has_lost_its_owner(gone)):
                yield self._still(
                    user, gone, [one.line for one in spelt], is_sure, Basis.TYPES if is_typed else Basis.GRAPH
                )

    def _out_of_sight(self, gone: Node) -> Iterator[Finding]:
        """Unseen code may have used it, and what it was handed over in is still there."""
        owner, exit = self._base.parent(gone.id), reasons.exit_of(gone.escapes)
        if gone.test or gone.entry or owner is None or self._base.out_of(gone.id, EdgeKind.OVERRIDES):
            return
        is_member = gone.kind in (NodeKind.METHOD, NodeKind.FIELD) and gone.role is not Role.CONSTRUCTOR
        by_itself = bool(value_uses(self._base, gone.id)) or bool(
            exit and exit.file == gone.file and gone.start_line <= exit.line <= gone.end_line
        )
        if (holder := self._comparison.after(owner)) is None or (by_itself and gone.kind is not NodeKind.FIELD):
            return
        if exit or (is_member and (gone.implicit or (gone.kind is NodeKind.FIELD and gone.held))):
            place = self._base.owner_at(exit.file, exit.line) if exit else None
            user = self._comparison.after(place) if place else holder
            if user is not None:
                line = exit.line + user.start_line - place.start_line if exit and place else user.start_line
                why = f"code that we cannot see may still use {gone.qualname}, which is gone"
                yield Finding(user, gone.id, Cause.REMOVED, [max(1, min(line, user.end_line))], Verdict.POSSIBLY, why)


def _module_names(file: Node) -> set[str]:
    """The last word by which an import or a template's name may mean a file."""
    *folders, name = file.id.split("/")
    stem = name.partition(".")[0]
    is_folder = stem in ("index", "__init__") or file.language == "go"
    return {stem, *folders[-1:] * is_folder}
