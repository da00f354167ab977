"""For a language with a grammar: which sites are worth a question, and which have their answer already."""

from __future__ import annotations

from collections.abc import Mapping
from functools import cached_property

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import EXTERNAL, FileRecord
from lsp_indexer_servers.positions import width
from lsp_indexer_servers.questions import Document, Prerequisite, Question, Reply, Spot

from ..languages.base import Language, Project
from ..link.calls import CallLinker, builtin_of
from ..link.resolver import Resolver
from ..link.uses import UseLinker
from ..link.values import FOREIGN, VARIABLE, SiteAnswer, Unit
from ..scan import scopes
from ..scan.facts import ATTR, BASE, CALL, IMPORT, MODULE, NAME, NOWHERE, PROBE, RESULT, UNASKED, Scan, Site
from . import invalidation, memory
from .answers import AnswerReader
from .foreign import ForeignNames
from .memory import Asked, Memory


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
        self.shapes = {path: invalidation.shapes_of(unit.scan, self._stops) for path, unit in self.units.items()}

    def recall(self, earlier: Mapping[str, FileRecord], expected: Mapping[str, Asked] | None) -> None:
        """Take over the answers that still hold. `expected` says who must have given them, if that matters."""
        memories = {path: memory.decode(record.facts) for path, record in earlier.items()}
        if not any(known and known.asked.server for known in memories.values()):
            return
        changes = invalidation.Invalidation(self.language, {p: u.scan for p, u in self.units.items()}, self._stops)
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
                self.asked[path] = known.asked
                self._restore(unit, known, changes.stale.get(path, set()), ids)

    def _restore(self, unit: Unit, known: Memory, stale: set[int], ids: set[str]) -> None:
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

    def resolver(self, units: dict[str, Unit]) -> Resolver:
        return self.language.resolver(units, self.project)

    @cached_property
    def _unanswered(self) -> UseLinker:
        return UseLinker(CallLinker(self.resolver({path: Unit(u.scan) for path, u in self.units.items()})))

    def wanted(self, path: str) -> dict[int, Site]:
        """The sites at which a server's answer could matter. This depends on the sources alone."""
        if path not in self._wanted:
            uses, scan = self._unanswered, self.scans[path]
            resolver = uses.resolver
            unit = resolver.units[path] if resolver.units[path].scan is scan else Unit(scan)

            def matters(site: Site) -> bool:
                if site.kind == PROBE and site.note == "tail":
                    return bool(resolver.lineage(unit, scan.defs[scan.defs[site.owner].holder]).foreign)
                return site.kind in (BASE, PROBE) or uses.is_worth_asking(site)

            named = (
                s
                for s in scan.calls
                if s.kind == CALL and s.name and s.note != UNASKED and s.position not in scan.local_calls
            )
            sites = [*filter(matters, scan.uses), *(site for site in named if not builtin_of(resolver, unit, site))]
            self._wanted[path] = {site.position: site for site in sites}
        return self._wanted[path]

    def is_settled(self, path: str) -> bool:
        return path in self.asked and self.wanted(path).keys() <= self.units[path].answers.keys()

    def document(self, path: str) -> Document:
        scan = self.scans[path]
        tail = scan.tail if scan.tail and any(site.note == "tail" for site in self.wanted(path).values()) else ""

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

    def question(self, path: str) -> Question:
        unit = self.units[path]
        missing = sorted((at, site) for at, site in self.wanted(path).items() if at not in unit.answers)
        prerequisites: dict[str, Prerequisite | None] = {}
        spots = [
            Spot(at, at + width(site.name), site.kind == CALL, self._prerequisite(unit.scan, site, prerequisites))
            for at, site in missing
        ]
        declared = (
            d for d in unit.scan.defs if d.id and d.parent == NOWHERE and d.name_at and d.name not in ("default", "_")
        )
        canary = next((d.name_at[0] for d in declared if d.name.isidentifier() and "conditional" not in d.flags), None)
        return Question(self.document(path), spots, canary)

    def _prerequisite(
        self, scan: Scan, site: Site, prerequisites: dict[str, Prerequisite | None]
    ) -> Prerequisite | None:
        """The dependency that a chain of calls starts from, so that one question settles all if it is missing."""
        root = site.expr
        while root is not None and root[0] in (ATTR, RESULT):
            root = root[1] if root[0] == ATTR else scan.calls[root[1]].expr
        if root is None or root[0] != NAME or site.kind != CALL:
            return None
        scope, bindings = scopes.find(scan.scopes, *root[1:])
        if scope != MODULE or len(bindings) != 1 or not (given := bindings[0].expr) or given[0] != IMPORT:
            return None
        if root[2] not in prerequisites:
            resolver = self._unanswered.resolver
            values = resolver.module(resolver.units[scan.path], given[1])
            entry = next((i for i in scan.imports if i.local == root[2] and i.module == given[1]), None)
            is_dependency = values[0][0] == FOREIGN and not resolver.is_standard(values[0][1])
            prerequisites[root[2]] = (
                Prerequisite(root[3], entry.start, entry.end)
                if entry and is_dependency and self.language.infers_results
                else None
            )
        return prerequisites[root[2]]

    @cached_property
    def reader(self) -> AnswerReader:
        return AnswerReader(self.units, self.project, ForeignNames(self.name, self.language, self.project))

    def read(self, path: str, reply: Reply) -> dict[int, SiteAnswer]:
        unit, wanted, answers = self.units[path], self.wanted(path), {}
        for at, (via, places) in reply.found.items():
            answer = (via, *targets) if places and (targets := self.reader.targets(unit, wanted[at], places)) else ("",)
            answers[at] = self._answers.setdefault(answer, answer)
        return answers

    def fail(self, path: str, reason: str, asked: Asked) -> None:
        self.units[path].answers.clear()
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
            if uses := vars(self).pop("_unanswered", None):
                uses.resolver.release()
        return settled

    def swap(self, scan: Scan, record: FileRecord) -> bool:
        """Take a new scan of one file, if it declares just what the old one did."""
        path, known = scan.path, memory.decode(record.facts)
        same = {d.id for d in scan.defs if d.id} == {symbol.id for symbol in record.symbols}
        if known is None or not same or invalidation.shapes_of(scan, self._stops) != self.shapes.get(path):
            return False
        self.scans[path], self.units[path] = scan, Unit(scan)
        self._wanted.pop(path, None)
        vars(self).pop("reader", None)
        outer = {index for index, chunk in enumerate(scan.chunks) if not chunk.has_body}
        self._restore(
            self.units[path], known, outer, {t for found in known.answers.values() for a in found.values() for t in a}
        )
        return True
