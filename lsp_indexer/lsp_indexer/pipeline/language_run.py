"""One language's part of a run: from what was harvested to the records of its files, each with its coverage."""

from __future__ import annotations

import json
from collections.abc import Iterable, Iterator
from functools import partial

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import EXTERNAL, Confidence, Coverage, FileRecord, Openness
from lsp_indexer_graph.takers import Takers

from .. import languages
from ..flow.names import Unit
from ..flow.solver import solve
from ..frameworks.joining import with_earlier
from ..frameworks.records import Surface
from ..frameworks.surface import surface_of
from ..frameworks.templates import Template, members_asked
from ..harvest import memory
from ..harvest.memory import Asked
from ..harvest.outlines import OutlineHarvest
from ..harvest.questions import SiteHarvest
from ..languages.base import Project
from ..link.findings import SiteClass
from ..link.linker import Linked, Linker
from ..link.outlines import link_outlines
from ..link.takers import takers
from ..project.source_text import words
from ..scan.facts import Scan
from ..scan.text import digest
from .solved import Shelf, Solved


def language_run(group: str, project: Project, scans: dict[str, Scan]) -> LanguageRun:
    own = {path: scans[path] for path in project.files}
    if languages.has_grammar(group):
        return ScannedRun(SiteHarvest(group, languages.load(group), project, own))
    return OutlineRun(OutlineHarvest(group, project, own))


def _skipped(scan: Scan) -> FileRecord:
    return FileRecord(
        scan.path, scan.language, Coverage.SKIPPED, scan.skipped, sha256=scan.sha256, mentions=scan.mentions
    )


class ScannedRun:
    """For a language with a grammar."""

    def __init__(self, harvest: SiteHarvest) -> None:
        self.harvest = harvest
        self.surface = Surface()  # of its last `records`
        self.takers: Takers = {}
        self.linked: list[FileRecord] = []  # until one of its files is linked again
        self._settled: set[str] = set()

    def records(self, templates: list[Template], shelf: Shelf | None, *, keep: bool) -> Iterable[FileRecord]:
        """With `keep`, the harvest stays ready for `relink`, and the records for a run that changes nothing here."""
        if not self.linked:
            self._settled, anew = self.harvest.settle(keep=keep), partial(self._solve, templates)
            self.linked, self.surface, self.takers = shelf.through(self._answers(), anew) if shelf else anew()
        return self.linked

    def _answers(self) -> str:
        """A digest of how the asking went."""
        harvest = self.harvest
        files = [
            (path, scan.sha256, harvest.asked.get(path), harvest.failures.get(path), harvest.excuses.get(path))
            for path, scan in harvest.scans.items()
        ]
        answers = [memory.encode(unit, Asked(), {}) for unit in harvest.units.values()]
        return digest(json.dumps([files, answers, sorted(self._settled)]).encode())

    def _solve(self, templates: list[Template]) -> Solved:
        harvest = self.harvest
        program = harvest.program(harvest.units)
        spelt = members_asked(harvest.name, templates, harvest.scans.values() if program.renders_templates else ())
        solution = solve(program, self._unread(), spelt=spelt)
        records = [self._record(unit, linked) for unit, linked in Linker(solution).link_all()]
        records += (_skipped(scan) for scan in harvest.scans.values() if scan.skipped)
        return Solved(records, surface_of(solution), takers(solution) if program.followed else {})

    def _unread(self) -> dict[str, frozenset[str]]:
        scans = self.harvest.scans.values()
        skipped = {scan.path: frozenset(scan.mentions.split()) for scan in scans if scan.skipped}
        return skipped | {scan.path: words(scan.text.decode()) for scan in scans if scan.flaw and not scan.skipped}

    def relink(self, record: FileRecord) -> FileRecord:
        harvest = self.harvest
        unit, self.linked = harvest.units[record.path], []
        (self._settled.add if harvest.is_settled(record.path) else self._settled.discard)(record.path)
        linked = Linker(solve(harvest.program(harvest.units), {}, [unit])).relink(unit, record)
        return with_earlier(self._record(unit, linked), record)

    def _record(self, unit: Unit, linked: Linked) -> FileRecord:
        scan, path = unit.scan, unit.scan.path
        asked = self.harvest.asked.get(path, Asked())
        counts = [linked.counts[outcome] for outcome in SiteClass]
        open_sites, unread = linked.open_sites, True
        if path in self.harvest.failures:
            coverage, reason = Coverage.FAILED, self.harvest.failures[path]
        elif path not in self._settled:
            coverage, reason = Coverage.SYNTACTIC, self.harvest.excuses.get(path, Cause.NOT_ASKED)
        elif scan.flaw or asked.blind:
            coverage, reason = Coverage.PARTIAL, scan.flaw or Cause.SERVER_BLIND
        elif unresolved := linked.counts[SiteClass.UNRESOLVED]:
            coverage, reason, unread = (
                Coverage.PARTIAL,
                Cause.UNRESOLVED_SITES.detailed(f"{unresolved} of {sum(counts)}"),
                False,
            )
        else:
            coverage, reason, unread = Coverage.PRECISE, "", False
        if coverage in (Coverage.FAILED, Coverage.SYNTACTIC):
            counts = [0, 0, 0, sum(counts)]
            open_sites = tuple(site for site in open_sites if site.kind not in (Openness.USE, Openness.FIELD))
        return FileRecord(
            path,
            scan.language,
            coverage,
            reason,
            asked.server if coverage != Coverage.SYNTACTIC else "",
            scan.sha256,
            scan.test,
            scan.last_line(),
            *counts,
            doc=scan.doc,
            body_hash=scan.body_hash,
            mentions=" ".join(sorted(words(scan.text.decode()))) if unread else "",
            facts=memory.encode(unit, Asked() if path in self.harvest.failures else asked, self.harvest.shapes[path]),
            shapes=linked.shapes,
            symbols=linked.symbols,
            edges=linked.edges,
            open_sites=open_sites,
        )


class OutlineRun:
    """For a language that only its server reads."""

    def __init__(self, harvest: OutlineHarvest) -> None:
        self.harvest = harvest
        self.surface = Surface()
        self.takers: Takers = {}

    def records(self, templates: list[Template], shelf: Shelf | None, *, keep: bool) -> Iterator[FileRecord]:
        yield from (_skipped(scan) for scan in self.harvest.scans.values() if scan.skipped)
        if self.harvest.outlines:
            for record in link_outlines(self.harvest.project.tree, self.harvest.units, self.harvest.outlines):
                yield self._stated(record)
        elif self.harvest.asked and not self.harvest.failures:
            yield from (self.harvest.earlier[path] for path in self.harvest.units)
        else:
            yield from self._outdated()

    def _stated(self, record: FileRecord) -> FileRecord:
        path = record.path
        if path not in self.harvest.outlines:
            return self._unanswered(record)
        why = (
            "there is no grammar for it"
            if self.harvest.outlines[path].hierarchy
            else "its server has no call hierarchy"
        )
        return record._replace(
            coverage=Coverage.PARTIAL,
            reason=Cause.UNCOUNTED.detailed(why),
            server=self.harvest.asked[path].server,
            facts=self.harvest.memory(path),
        )

    def _unanswered(self, record: FileRecord) -> FileRecord:
        path = record.path
        if path in self.harvest.failures:
            return record._replace(
                coverage=Coverage.FAILED, reason=self.harvest.failures[path], server=self.harvest.asked[path].server
            )
        return record._replace(
            coverage=Coverage.SYNTACTIC, reason=self.harvest.excuses.get(path, Cause.NOT_ASKED), server=""
        )

    def _outdated(self) -> Iterator[FileRecord]:
        """With no server, what it last said is kept as a guess. Otherwise every symbol would look removed."""
        earlier = {path: self.harvest.earlier[path] for path in self.harvest.units if path in self.harvest.earlier}
        ids = {*self.harvest.units, *(symbol.id for record in earlier.values() for symbol in record.symbols)}
        for record in link_outlines(self.harvest.project.tree, self.harvest.units, {}):
            old = earlier.get(record.path, record)
            edges = (edge for edge in old.edges if edge.target in ids or edge.target.startswith(EXTERNAL))
            guesses = (
                e._replace(confidence=Confidence.INFERRED) if e.confidence == Confidence.EXTRACTED else e for e in edges
            )
            kept = record._replace(symbols=old.symbols, edges=tuple(sorted(guesses)))
            yield self._unanswered(kept._replace(body_hash=old.body_hash) if old.sha256 == record.sha256 else kept)


LanguageRun = ScannedRun | OutlineRun
