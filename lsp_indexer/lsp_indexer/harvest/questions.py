"""For a language with a grammar: which sites are worth a question, and which have their answer already."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import cache, cached_property, partial
from typing import NamedTuple

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import EXTERNAL, FileRecord
from lsp_indexer_servers.questions import Document, Prerequisite, Question, Reply, Spot

from ..flow.names import VARIABLE, Library, SiteAnswer, Unit
from ..flow.program import Program
from ..languages.base import Language, Project
from ..languages.libraries import catalogue_of
from ..link.calls import builtin_of
from ..link.uses import UsedNames
from ..scan import scopes
from ..scan.facts import BASE, CALL, MODULE, NOWHERE, PROBE, Note, Scan, Site, Trait
from ..scan.terms import Attr, Imported, Name, Result
from . import invalidation, memory, witnesses
from .answers import AnswerReader
from .audience import Audiences
from .foreign import ForeignNames
from .memory import Asked, Hierarchy, Memory


class FileAnswers(NamedTuple):
    sites: dict[int, SiteAnswer]
    witnessed: witnesses.ByChunk
    hierarchy: Hierarchy


def _callees(memories: Mapping[str, Memory | None], scan: Scan) -> invalidation.Callees:
    """For the calls that the server took for a function of the very name that is called. A library has no home."""
    known, names = memories.get(scan.path), {site.position: site.name for site in scan.calls}
    answers, found = known.answers if known else {}, defaultdict[tuple[int, str], list[frozenset[str]]](list)
    for index, spots in scan.spots.items():
        for number, (_, *targets) in answers.get(scan.chunks[index].key, {}).items():
            name = names.get(spots[number]) if number < len(spots) else None
            if name and targets and all(one.endswith(f".{name}") for one in targets):
                found[index, name].append(frozenset(map(invalidation.home, _files_of(targets))))
    return found


def _files_of(targets: Iterable[str]) -> set[str]:
    return {target.partition("::")[0] for target in targets if not target.startswith(EXTERNAL)}


def _hierarchy_for(scan: Scan) -> Hierarchy:
    return Hierarchy.WITHHELD if scan.chokes_hierarchy else Hierarchy.ASKED


class SiteHarvest:
    def __init__(self, name: str, language: Language, project: Project, scans: dict[str, Scan]) -> None:
        self.name = name
        self.language = language
        self.project = project
        self.scans = scans
        self.units = {path: Unit(scan) for path, scan in scans.items() if not scan.skipped}
        self.asked: dict[str, Asked] = {}
        self.failures: dict[str, str] = {}
        self.excuses: dict[str, str] = dict(project.unasked)  # why a file stays syntactic
        self._wanted: dict[str, dict[int, Site]] = {}
        self._answers: dict[SiteAnswer, SiteAnswer] = {}  # so that equal answers are one object
        self._stops = invalidation.never_returning(scans.values())
        self.shapes = {
            path: invalidation.shapes_of(unit.scan, language, self._stops) for path, unit in self.units.items()
        }
        for path, seen in project.globals_seen({path: unit.scan for path, unit in self.units.items()}).items():
            self.shapes[path][invalidation.GLOBALS] = [seen]

    @property
    def is_followed(self) -> bool:
        return self.language.walker.follows_values

    def recall(
        self, earlier: Mapping[str, FileRecord], expected: Mapping[str, Asked] | None, *, sees_all: bool
    ) -> None:
        """Take over the answers that still hold. `expected` says who must have given them, if that matters.

        Without `sees_all`, the server also reads code that is not indexed, which can lead from any file to any other.
        """
        memories = {path: memory.decode(record.facts) for path, record in earlier.items()}
        if not any(known and known.asked.server for known in memories.values()):
            return
        scans = {path: unit.scan for path, unit in self.units.items()}
        audiences, callees = self._audiences(memories, sees_all), cache(partial(_callees, memories))
        changes = invalidation.Invalidation(self.language, scans, self._stops, audiences, callees)
        for path in earlier.keys() | self.units.keys():
            known, scan = memories.get(path), self.scans.get(path)
            edited = path not in earlier or scan is None or earlier[path].sha256 != scan.sha256
            changes.compare(path, known.shapes if known else None, self.shapes.get(path), edited=edited)
        changes.spread()
        if changes.everything:
            return
        ids = {symbol.id for unit in self.units.values() for symbol in unit.scan.defs} | {VARIABLE}
        for path, unit in self.units.items():
            known = memories.get(path)
            if known and known.asked.server and (expected is None or known.asked[:3] == expected.get(path, ())[:3]):
                edited = earlier[path].sha256 != unit.scan.sha256
                if not edited or self._is_asked_alike(unit.scan, known.asked):
                    self.asked[path] = known.asked
                    self._restore(unit, known, changes.stale.get(path, set()), ids, edited=edited)

    def _audiences(self, memories: Mapping[str, Memory | None], sees_all: bool) -> Audiences:
        is_ambient = self.language.is_ambient
        unread = (scan for scan in self.scans.values() if scan.skipped and scan.language != "javascript")
        if is_ambient is None or not sees_all or any(unread):
            return Audiences(list(self.units), lambda _: None, lambda _: True)

        def imported(path: str) -> set[str] | None:
            """Where the server's answers led counts too, in case it resolves an import in another way than we do."""
            paths, known = self.project.imported(self.scans[path]), memories.get(path)
            answers = (answer for found in known.answers.values() for answer in found.values()) if known else ()
            return None if paths is None else _files_of({one for answer in answers for one in answer[1:]}).union(paths)

        return Audiences(list(self.units), imported, cache(lambda path: is_ambient(self.scans[path])))

    def _is_asked_alike(self, scan: Scan, before: Asked) -> bool:
        return before.hierarchy is Hierarchy.UNUSED or before.hierarchy is _hierarchy_for(scan)

    def _restore(self, unit: Unit, known: Memory, stale: set[int], ids: set[str], *, edited: bool) -> None:
        for index, chunk in enumerate(unit.scan.chunks):
            calls = known.witnessed.get(chunk.key) if index not in stale else None
            if calls is not None and all(not edited and ids.issuperset(call[1:]) for call in calls.values()):
                unit.witnessed[index] = calls
        for index, positions in unit.scan.spots.items():
            for number, answer in (
                known.answers.get(unit.scan.chunks[index].key, {}).items() if index not in stale else ()
            ):
                if (
                    0 <= number < len(positions)
                    and answer
                    and all(t in ids or t.startswith(EXTERNAL) for t in answer[1:])
                ):
                    unit.answers[positions[number]] = answer

    def program(self, units: dict[str, Unit]) -> Program:
        return self.language.program(units, catalogue_of(self.name, self.project.settings.libraries), self.project)

    @cached_property
    def _unanswered(self) -> UsedNames:
        return UsedNames(self.program({path: Unit(unit.scan) for path, unit in self.units.items()}))

    def wanted(self, path: str) -> dict[int, Site]:
        """The sites at which a server's answer could matter. This depends on the sources alone."""
        if path not in self._wanted:
            names, scan = self._unanswered, self.scans[path]
            program = names.program
            unit = program.units[path]

            def matters(site: Site) -> bool:
                if site.kind is PROBE and site.note is Note.TAIL:
                    lineage = program.lineage(scan.defs[scan.defs[site.owner].holder])
                    return bool(lineage.libraries) or any(program.lineage(cls).computed for cls in lineage.order)
                return site.kind in (BASE, PROBE) or names.is_worth_asking(unit, site)

            named = (
                s
                for s in scan.calls
                if s.kind is CALL and s.name and s.note is not Note.UNASKED and s.position not in scan.local_calls
            )
            sites = [*filter(matters, scan.uses), *(site for site in named if not builtin_of(program, unit, site))]
            self._wanted[path] = {site.position: site for site in sites}
        return self._wanted[path]

    def is_settled(self, path: str) -> bool:
        if path not in self.asked or (self.asked[path].hierarchy is Hierarchy.ASKED and self._unwitnessed(path)):
            return False
        return self.wanted(path).keys() <= self.units[path].answers.keys()

    def _unwitnessed(self, path: str) -> set[int]:
        unit = self.units[path]
        return set(range(len(unit.scan.chunks))) - unit.witnessed.keys()

    def document(self, path: str) -> Document:
        scan = self.scans[path]
        tail = scan.tail if scan.tail and any(site.note is Note.TAIL for site in self.wanted(path).values()) else ""

        def text() -> str:
            return (scan.sent or scan.text).decode() + tail

        name = path + scan.suffix
        return Document(
            self.project.tree.absolute(name), self.language.language_id(name), text, scan.altered or bool(tail)
        )

    def blanks(self, paths: list[str]) -> list[Document]:
        """Empty stand-ins for the skipped files that could choke a server. A merely large one still gives types."""
        harmful = (Cause.NOT_TEXT, Cause.TOO_DEEP, Cause.MINIFIED) if self.name != "go" else ()
        return [
            Document(self.project.tree.absolute(path), self.language.language_id(path), str, True)
            for path in paths
            if Cause.of(self.scans[path].skipped) in harmful
            or (self.scans[path].skipped and self.scans[path].language == "javascript")
        ]

    def question(self, path: str, *, hierarchy: bool) -> Question:
        unit = self.units[path]
        missing = [(at, self.wanted(path)[at]) for at in sorted(self.wanted(path).keys() - unit.answers.keys())]
        prerequisites: dict[str, Prerequisite | None] = {}
        spots = [
            Spot(at, site.name, site.kind == CALL, self._prerequisite(unit.scan, site, prerequisites))
            for at, site in missing
        ]
        declared = (
            d for d in unit.scan.defs if d.id and d.parent == NOWHERE and d.name_at and d.name not in ("default", "_")
        )
        canary = next(
            (d.name_at[0] for d in declared if d.name.isidentifier() and Trait.CONDITIONAL not in d.traits), None
        )
        is_due = hierarchy and _hierarchy_for(unit.scan) is Hierarchy.ASKED
        parts = witnesses.own_parts(unit.scan, self._unwitnessed(path)) if is_due else None
        return Question(self.document(path), spots, canary, parts, self.reader.are_all)

    def _prerequisite(
        self, scan: Scan, site: Site, prerequisites: dict[str, Prerequisite | None]
    ) -> Prerequisite | None:
        """The dependency that a chain of calls starts from, so that one question settles all if it is missing."""
        root = site.expr
        while isinstance(root, Attr | Result):
            root = root.base if isinstance(root, Attr) else scan.calls[root.site].expr
        if not isinstance(root, Name) or site.kind is not CALL:
            return None
        scope, bindings = scopes.find(scan.scopes, root.scope, root.name, root.position)
        if scope != MODULE or len(bindings) != 1 or not isinstance(given := bindings[0].expr, Imported):
            return None
        if root.name not in prerequisites:
            program = self._unanswered.program
            module = next(iter(program.module(program.units[scan.path], given.module)), None)
            entry = next((i for i in scan.imports if i.local == root.name and i.module == given.module), None)
            is_dependency = isinstance(module, Library) and not program.is_standard(module.name)
            is_due = is_dependency and self.language.infers_results
            prerequisites[root.name] = Prerequisite(root.position, entry.start, entry.end) if entry and is_due else None
        return prerequisites[root.name]

    @cached_property
    def reader(self) -> AnswerReader:
        return AnswerReader(self.units, self.project, ForeignNames(self.name, self.language, self.project))

    def read(self, path: str, reply: Reply, *, withheld: bool) -> FileAnswers:
        unit, wanted, answers = self.units[path], self.wanted(path), {}
        for at, (via, places) in reply.found.items():
            answer = (via, *targets) if places and (targets := self.reader.targets(unit, wanted[at], places)) else ("",)
            answers[at] = self._answers.setdefault(answer, answer)
        if reply.reported is None:
            return FileAnswers(answers, {}, Hierarchy.WITHHELD if withheld else Hierarchy.UNUSED)
        unlisted = witnesses.unlisted(unit.scan, self._unwitnessed(path), reply.reported, self.reader)
        return FileAnswers(answers, unlisted, Hierarchy.ASKED)

    def fail(self, path: str, reason: str, asked: Asked) -> None:
        self.units[path].answers.clear()
        self.units[path].witnessed.clear()
        self.asked[path], self.failures[path] = asked, reason

    def settle(self, *, keep: bool) -> set[str]:
        """End the asking, and return the files that have all their answers. With `keep` it can go on later."""
        for path in self.asked:
            unit, wanted = self.units[path], self.wanted(path)
            if not unit.answers.keys() <= wanted.keys():
                unit.answers = {at: answer for at, answer in unit.answers.items() if at in wanted}
        settled = {path for path in self.asked if self.is_settled(path)}
        vars(self).pop("reader", None)
        if not keep:
            self._wanted.clear()
            vars(self).pop("_unanswered", None)
        return settled

    def swap(self, scan: Scan, record: FileRecord) -> bool:
        """Take a new scan of one file, if it declares just what the old one did."""
        path, known = scan.path, memory.decode(record.facts)
        same = {d.id for d in scan.defs if d.id} == {symbol.id for symbol in record.symbols if not symbol.entry}
        before = {name: shapes for name, shapes in self.shapes.get(path, {}).items() if name != invalidation.GLOBALS}
        if known is None or not same or invalidation.shapes_of(scan, self.language, self._stops) != before:
            return False
        if not self._is_asked_alike(scan, known.asked):
            return False
        self.scans[path], self.units[path] = scan, Unit(scan)
        self._wanted.pop(path, None)
        vars(self).pop("_unanswered", None)
        vars(self).pop("reader", None)
        outer = {index for index, chunk in enumerate(scan.chunks) if not chunk.has_body}
        ids = {target for found in known.answers.values() for answer in found.values() for target in answer}
        self._restore(self.units[path], known, outer, ids, edited=True)
        return True
