"""What could hide a caller or a callee. An answer is complete only when this finds nothing."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Collection, Container, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property, lru_cache

from .. import reasons
from ..drift import Drift
from ..model import (
    FUNCTIONS,
    HELD,
    TEMPLATES,
    Confidence,
    Coverage,
    EdgeKind,
    EntryKind,
    FileRecord,
    NodeKind,
    Openness,
    Role,
    language_group,
)
from ..reports import Gap, GapKind, gap
from ..view import Node, View
from .common import STALE, Common, Doubt, state_of
from .computed import Lookups
from .hops import incoming, related, value_uses
from .spelling import Mentions, Sites, Spelling

_CALLABLE = (*FUNCTIONS, NodeKind.CLASS)
_TYPES = (NodeKind.INTERFACE, NodeKind.TYPE)
_MEMBERS = (NodeKind.METHOD, NodeKind.FIELD)
_UNASKED = (Coverage.SYNTACTIC, Coverage.FAILED)
_UNREAD = (*_UNASKED, Coverage.SKIPPED)
_INERT_BASES = ("builtins.object", "builtins.Exception", "abc.ABC", "typing.Generic")
_MANY = 10


@dataclass
class _Taken:
    """What one answer has already."""

    callers: Container[str] = ()
    doubts: set[Common] = field(default_factory=set)
    files: set[str] = field(default_factory=set)  # that were not wholly read. Each is one gap, for whichever name


class GapFinder:
    def __init__(self, view: View, drift: Drift | None, *, is_all: bool = False) -> None:
        """With `is_all`, the project is taken to have no users, as in a run of its tests."""
        self.view = view
        self._closed = set(view.followed) if is_all else view.applications
        self.drift = drift
        self.stale = set(drift.paths if drift else ())
        self._spelling, self._requests = Spelling(view, drift), cache(self._unknown_requests)
        self._stale_users, self.absent = cache(self._find_stale_users), cache(self._find_absent)
        self._known_doubts = cache(lambda *key: list(self._doubts(*key))) if view.is_kept else self._doubts
        self._known_lines = cache(self._listed) if view.is_kept else self._listed

    def hiding_callers(self, node: Node) -> Iterator[Gap]:
        return self._each(node, calls_only=True, taken=_Taken())

    def hiding_uses(self, node: Node) -> Iterator[Gap]:
        """What could hide a place that names a node, whether to call it, to read it or to write it."""
        return self._each(node, calls_only=False, taken=_Taken())

    def hiding_any_dependant(self, nodes: Collection[Node]) -> Iterator[Gap]:
        """Other than these themselves."""
        taken = _Taken({node.id for node in nodes})
        return (found for node in nodes for found in self._each(node, self._is_only_run(node), taken))

    def doubts_of_dependants(self, node: Node) -> Iterator[Doubt]:
        return self._doubts(node, self._is_only_run(node))

    def _is_only_run(self, node: Node) -> bool:
        """What depends on a field or a variable is what reads or writes it; on anything else, what may run it."""
        is_followed = node.kind is NodeKind.VARIABLE and language_group(node.language) in self.view.followed
        return not is_followed and node.kind is not NodeKind.FIELD

    def _each(self, node: Node, calls_only: bool, taken: _Taken) -> Iterator[Gap]:
        for doubt in self._known_doubts(node, calls_only):
            if not isinstance(doubt, Common):
                yield doubt
            elif doubt not in taken.doubts:
                taken.doubts.add(doubt)
                if isinstance(doubt, Sites):
                    gaps = doubt.outside(taken.callers)
                    listed = self._known_lines(node, calls_only) if gaps else ()
                    yield from (one for one in gaps if (one["file"], one["line"]) not in listed)
                elif isinstance(doubt, Mentions):
                    yield from map(doubt.gap_of, [path for path in doubt.paths if path not in taken.files])
                    taken.files.update(doubt.paths)
                else:
                    yield from doubt.gaps

    def _listed(self, node: Node, calls_only: bool) -> set[tuple[str, int]]:
        """An open site that the answer lists already hides nothing."""
        hops = incoming(self.view, node.id, *_kinds(calls_only))
        sure = (hop for hop in hops if hop.confidence != Confidence.AMBIGUOUS)
        return {(self.view.node(hop.source).file, line) for hop in sure for line in hop.lines}

    def _doubts(self, node: Node, calls_only: bool) -> Iterator[Doubt]:
        view = self.view
        if node.file in self.stale:
            yield gap(GapKind.UNREAD, node.file, None, STALE)
        if view.absent and (node.kind is NodeKind.ENTRY or node.language != "go" or node.public):
            yield self.absent(None if node.kind is NodeKind.ENTRY else language_group(node.language))
        if node.kind is NodeKind.ENTRY:
            yield from self._hiding_triggers(node)
            return
        if node.kind == NodeKind.FILE:
            if node.language in TEMPLATES and not view.into(node.id, *_kinds(calls_only)):
                yield gap(GapKind.IMPLICIT, node.id, None, "no code names this template, so a library may render it")
            record = view.file(node.id)
            if record.coverage != Coverage.PRECISE and not record.sites and view.count("mentions", "file = ?", node.id):
                yield gap(GapKind.UNREAD, node.id, None, state_of(record))  # so what imports it may not be known either
            if node.language != "vue":  # a component is called, like a function
                return
            node = node._replace(name=node.name.removesuffix(".vue"))
        for used in (node.id, *related(view, node.id, EdgeKind.OVERRIDES, upward=True)) if self.stale else ():
            yield self._stale_users(used, calls_only, used != node.id)
        for entry in self.entrances(node):
            yield from self._by_value(entry) if calls_only else self._by_unlisted_escape(entry)
            yield from self._by_reflection(entry, calls_only=calls_only)
            if entry.role not in (Role.SUITE, Role.HOOK) and not (entry.test and entry.name.endswith(")")):
                for name in (entry.name, *entry.aliases.split()):
                    yield from self._by_spelling(name, entry)

    def _find_absent(self, languages: str | None) -> Common:
        return Common(
            gap(
                GapKind.UNREAD,
                path,
                None,
                f"the sparse checkout leaves out {number:,} {group} file{'s' * (number > 1)} here",
            )
            for group, folders in self.view.absent.items()
            for path, number in folders.items()
            if languages in (None, group)
        )

    def _find_stale_users(self, node_id: str, calls_only: bool, is_overridden: bool) -> Common:
        edges = (edge for edge in self.view.into(node_id, *_kinds(calls_only)) if not (is_overridden and edge.direct))
        files = (self.view.node(edge.source).file for edge in edges)
        return Common(gap(GapKind.UNREAD, file, None, STALE) for file in files if file in self.stale)

    def _hiding_triggers(self, entry: Node) -> Iterator[Doubt]:
        """A request can come from any language."""
        yield from [_implicit(entry)] if entry.implicit else ()
        yield self._requests(entry.entry, entry.name.partition(" ")[0] if entry.entry is EntryKind.ROUTE else "ANY")
        if entry.entry not in (EntryKind.MAIN, EntryKind.MIGRATION):
            yield self._unread_anywhere
            last = re.findall(r"\w+", re.sub(r"\{[^}]*\}", "", entry.name))[-1:]
            for record in (self.view.files[path] for word in last for path in self.view.mentioning(word)):
                if record.coverage not in _UNASKED:
                    yield gap(GapKind.UNREAD, record.path, None, f"may mention `{last[0]}`, and is {state_of(record)}")

    def _unknown_requests(self, kind: EntryKind, method: str) -> Common:
        return Common(
            gap(GapKind.UNRESOLVED, site.file, site.line, f"a request for some {site.within}: {site.reason}")
            for site in self.view.triggers
            if site.member
            and site.within == kind
            and (method == "ANY" or site.name.partition(" ")[0] in (method, "ANY"))
        )

    @cached_property
    def _unread_anywhere(self) -> Common:
        records = (record for record in self.view.files.values() if record.coverage in _UNASKED)
        return Common(self.unread(records, sorted(self.stale)))

    def entrances(self, node: Node) -> list[Node]:
        """The node, and for a constructor the classes whose construction runs it."""
        owner = self.view.parent(node.id) if node.role == Role.CONSTRUCTOR else None
        if owner is None or owner.kind == NodeKind.FILE:
            return [node]
        classes, seen = [owner], {owner.id}
        for current in classes:
            for edge in self.view.into(current.id, EdgeKind.EXTENDS):
                child = self.view.node(edge.source)
                members = (self.view.node(e.target).name for e in self.view.out_of(child.id, EdgeKind.CONTAINS))
                if child.id not in seen and node.name not in members:
                    seen.add(child.id)
                    classes.append(child)
        return [node, *classes]

    def out_of_sight(self, node: Node) -> Iterator[Gap]:
        """Why code that we cannot see may call or hold a node."""
        if node.implicit:
            yield _implicit(node)
        yield from self._escape(node)
        if node.kind not in _TYPES and node.role != Role.CONSTRUCTOR and not node.implicit:
            bases = map(self.view.node, related(self.view, node.id, EdgeKind.OVERRIDES, upward=True))
            yield from (_implicit(base) for base in bases if base.implicit)

    def _escape(self, node: Node) -> Iterator[Gap]:
        if exit := reasons.exit_of(node.escapes):
            yield gap(GapKind.ESCAPES, exit.file, exit.line, f"{node.qualname} {exit.how}")
            yield from [gap(GapKind.UNREAD, exit.file, None, STALE)] * (exit.file in self.stale)
        elif node.escapes:
            yield gap(GapKind.ESCAPES, node.file, node.start_line, f"{node.qualname} {reasons.sentence(node.escapes)}")
        elif node.kind is NodeKind.FIELD and node.held:
            reason = f"{node.qualname} is in an object that is handed to code which is not followed"
            yield gap(GapKind.ESCAPES, node.file, node.start_line, reason)
        elif node.kind is NodeKind.FIELD and (base := self._library_base(node)):
            reason = f"{node.qualname} is in a class based on {base.qualname}, which may give other ways to use it"
            yield gap(GapKind.ESCAPES, node.file, node.start_line, reason)

    def _library_base(self, node: Node) -> Node | None:
        """Such a base may read a field itself, or offer it by position or by key. Go's embedded types cannot."""
        owner = self.view.parent(node.id) if node.language != "go" else None
        bases = map(self.view.node, related(self.view, owner.id, EdgeKind.EXTENDS, upward=True) if owner else ())
        return next((base for base in bases if not base.file and base.qualname not in _INERT_BASES), None)

    def _by_value(self, node: Node) -> Iterator[Gap]:
        yield from self.out_of_sight(node)
        # What a variable or a field holds is followed, but calls of that are not listed under it.
        is_followed = language_group(node.language) in self.view.followed and node.kind in _CALLABLE
        if node.kind in _TYPES or (is_followed and not self._is_out_of_date()):
            return
        how = "is read, and what it holds may be called" if node.kind is NodeKind.FIELD else "is used as a value"
        for edge in value_uses(self.view, node.id):
            file = self.view.node(edge.source).file
            for line in edge.lines.split():
                yield gap(GapKind.ESCAPES, file, int(line), f"{node.qualname} {how}")

    def _by_unlisted_escape(self, node: Node) -> Iterator[Gap]:
        """What gets out of sight with its module or its object, or as a string, can be asked for there by name."""
        if exit := reasons.exit_of(node.escapes):
            by_its_decorator = exit.file == node.file and node.start_line <= exit.line <= node.end_line
            is_unlisted = not by_its_decorator and not value_uses(self.view, node.id)
        else:
            is_unlisted = node.kind is NodeKind.FIELD or reasons.code(node.escapes) == reasons.STRING
        yield from self._escape(node) if is_unlisted else ()

    def _is_out_of_date(self) -> bool:
        """Any edit can change where a value goes."""
        return bool(self.stale) or "provisional" in self.view.meta

    def _by_spelling(self, name: str, node: Node) -> Iterable[Doubt]:
        owner, kind = self.view.parent(node.id), node.kind if node.kind in _MEMBERS else NodeKind.FUNCTION
        is_of_class = node.kind is NodeKind.METHOD and owner is not None and owner.kind is NodeKind.CLASS
        is_of_module = node.kind is NodeKind.FUNCTION and node.language == "python" and node.qualname == node.name
        is_in_sight = (is_of_class or is_of_module) and not (node.held or node.escapes or self._is_out_of_date())
        languages = language_group(node.language)
        is_in_sight &= languages in self._closed  # a library's users can pass it in
        if node.kind in _MEMBERS or owner is None or owner.kind not in FUNCTIONS:
            return self._spelling.sites(name, languages, kind, is_in_sight), *self._spelling.unread(name, languages)
        if node.file not in self.stale and self.view.files[node.file].coverage is Coverage.PRECISE:
            return ()
        mentions, stale = self._spelling.unread(name, languages)
        own = [mentions.gap_of(node.file)] if node.file in mentions.paths else []
        return [*own, *(entry for entry in stale.gaps if entry["file"] == node.file)]

    def _by_reflection(self, node: Node, *, calls_only: bool) -> Iterator[Common]:
        owner = self.view.parent(node.id)
        if owner is None or node.role == Role.CONSTRUCTOR or (node.kind not in _MEMBERS and owner.kind in FUNCTIONS):
            return  # a local has no name that a lookup could find
        if node.language == "go" and not node.name[:1].isupper():  # not `public`, which nothing in a test file is
            return
        # For callers the escape is a gap itself.
        is_held = node.held or (not calls_only and reasons.exit_of(node.escapes) is not None)
        for site, found in self._lookups.finding(owner, node.name):
            is_blind = site.name == "*" and (site.within in ("", HELD) or site.within.endswith("/"))
            if site.within == HELD and not (is_held and (site.name != "*" or node.name[:1] not in "_#")):
                continue
            counts = site.member or not calls_only or node.role is Role.ACCESSOR or node.kind is NodeKind.FIELD
            if counts and (node.kind in _MEMBERS or not is_blind):
                yield found

    @cached_property
    def _lookups(self) -> Lookups:
        return Lookups(self.view)

    def hiding_callees(self, node: Node) -> Iterator[Gap]:
        if not node.file:
            yield gap(GapKind.UNREAD, None, None, f"{node.qualname} is a library's, and its code is not indexed")
            return
        record = self.view.file(node.file)
        if node.file in self.stale:
            yield gap(GapKind.UNREAD, node.file, None, STALE)
        if record.coverage in _UNREAD or self.view.count("mentions", "file = ?", node.file):
            yield gap(GapKind.UNREAD, node.file, None, state_of(record))
        for site in self.view.openings("file = ? AND owner = ?", node.file, node.id):
            if site.kind is Openness.TRIGGER:
                reason = f"a request for some {site.within}: {site.reason}"
                yield from [gap(GapKind.UNRESOLVED, site.file, site.line, reason)] * site.member
            elif site.kind is Openness.REFLECTION and site.within == HELD and site.member and "*" not in site.name:
                yield gap(GapKind.UNRESOLVED, site.file, site.line, site.reason)
            elif site.kind not in (Openness.REFLECTION, Openness.FIELD) and (site.member or site.kind != Openness.USE):
                verb = "use" if site.kind == Openness.USE else "call"
                subject = f"a {verb} of `{site.name}`" if site.name else "a call"
                yield gap(GapKind.UNRESOLVED, site.file, site.line, f"{subject}: {site.reason}")
        for edge in self.view.out_of(node.id, EdgeKind.CALLS) if self.stale else ():
            if (file := self.view.node(edge.target).file) in self.stale:
                yield gap(GapKind.UNREAD, file, None, STALE)

    def hiding_fields_used(self, node: Node) -> Iterator[Gap]:
        for site in self.view.openings("file = ? AND owner = ? AND kind = 'field'", node.file, node.id):
            yield gap(GapKind.UNRESOLVED, site.file, site.line, f"a use of `{site.name}`: {site.reason}")

    def unread(self, records: Iterable[FileRecord], stale: Iterable[str]) -> Iterator[Gap]:
        """Many files that no server was asked about make one gap, so that they bury no other."""
        records = [record for record in records if record.coverage in _UNREAD]
        alike = Counter(record.reason for record in records if record.coverage == Coverage.SYNTACTIC)
        for record in records:
            if record.coverage != Coverage.SYNTACTIC or alike[record.reason] in range(1, _MANY):
                yield gap(GapKind.UNREAD, record.path, None, state_of(record))
            elif number := alike.pop(record.reason, 0):
                yield gap(
                    GapKind.UNREAD, record.path, None, f"{state_of(record)}; and so are {number - 1:,} more files"
                )
        yield from (gap(GapKind.UNREAD, path, None, STALE) for path in stale)

    def unknown_languages(self, holds: Callable[[str, str], bool]) -> Iterator[Gap]:
        """`holds` says whether a folder and a language are in scope. Shell scripts and Gherkin name no symbol."""
        yield from self.absent(None).gaps
        for language, folders in self.view.unread.items():
            number = sum(count for folder, count in folders.items() if holds(folder, language))
            if number and language not in ("shell", "gherkin"):
                yield gap(GapKind.UNREAD, None, None, f"{language} is not read, and has {number:,} files here")


def finder_for(view: View, drift: Drift | None) -> GapFinder:
    return _kept_finder(view) if view.is_kept and not (drift and drift.paths) else GapFinder(view, drift)


@lru_cache(maxsize=1)
def _kept_finder(view: View) -> GapFinder:
    return GapFinder(view, None)


def _kinds(calls_only: bool) -> tuple[EdgeKind, ...]:
    return (EdgeKind.CALLS,) if calls_only else (EdgeKind.CALLS, EdgeKind.REFERENCES)


def _implicit(node: Node) -> Gap:
    return gap(GapKind.IMPLICIT, node.file, node.start_line, f"{node.qualname}: {reasons.sentence(node.implicit)}")


def concerns(view: View, node: Node, callers: bool) -> tuple[str, set[str], set[str]]:
    """What must be resolved for a node's callers or callees: a language, some files, and those that hold some names."""
    files = {node.file} if node.file else set()
    names: set[str] = set()
    for entry in GapFinder(view, None).entrances(node) if callers else ():
        names |= {entry.name, *entry.aliases.split()}
        files |= {view.node(hop.source).file for hop in incoming(view, entry.id, EdgeKind.CALLS, EdgeKind.REFERENCES)}
    return language_group(node.language), files, names
