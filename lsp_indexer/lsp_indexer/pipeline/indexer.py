"""A run, step by step: survey, scan, recall, ask, link, store."""

from __future__ import annotations

import gc
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.drift import unindexed_in
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import TEMPLATES, Coverage, Graph, language_group

from ..frameworks import joining, templates
from ..harvest import asking
from ..harvest.asking import Asker, Tally
from ..harvest.jobs import ServerJob
from ..harvest.memory import Asked
from ..progress import Progress
from ..project.discovery import Tree
from ..project.freshness import Hashes
from ..project.state import State
from ..project.unindexed import Digests, Unindexed
from ..scan.facts import Scan
from .language_run import LanguageRun, ScannedRun, language_run
from .lock import writing
from .meta import describe
from .request import Request, RunResult
from .scanning import Scanner
from .solved import shelf_for
from .survey import Survey, survey_of

_Runs = dict[str, LanguageRun]
_ATTEMPTS = 3
_SLOW_LINK_SECONDS = 1.0
_FEW_FILES = 8


class _Last(NamedTuple):
    survey: Survey
    runs: _Runs
    graph: Graph


@contextmanager
def _no_collection() -> Iterator[None]:
    """A run makes millions of objects that stay, and searching them for cycles takes a third of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Indexer:
    """With `warm`, servers and parsed files stay in memory from one run to the next.

    The servers of an `asker` that is given stay up after a run, for its owner to use.
    """

    def __init__(self, state: State, progress: Progress, *, warm: bool = False, asker: Asker | None = None) -> None:
        self.state = state
        self.progress = progress
        self._warm = warm
        self._scanner = Scanner(state.scans)
        self._hashes = Hashes(state.hashes)
        self._asker = asker or Asker(state.servers, progress, warm=warm)
        self._keeps_servers = warm or asker is not None
        self._last: _Last | None = None
        self._link_seconds = 0.0

    def close(self) -> None:
        """Stop the servers. A later run starts those that it needs."""
        self._asker.close()

    def run(self, request: Request, *, hurry: bool = False) -> RunResult:
        """With `hurry`, a warm indexer may give a provisional graph, which its next run makes exact."""
        with writing(self.state, self.progress.notice), _no_collection():
            try:
                outcome = self._attempt(request, hurry)
                for _ in range(0 if self._warm else _ATTEMPTS - 1):
                    if outcome.tally.unsettled:
                        outcome = self._attempt(replace(request, full=False, seed=outcome.graph), hurry)
            except BaseException:
                self._last = None
                self.close()
                raise
            if outcome.graph is not None:
                self.state.storage.save(outcome.graph)
                self._hashes.save()
            return outcome

    def _attempt(self, request: Request, hurry: bool) -> RunResult:
        survey = survey_of(self.state.root, request, self._hashes)
        if survey.tree.refusal and self._last is None:
            self.progress.notice(f"Files are listed without git, which says: {survey.tree.refusal}")
        self._remember_environments(request, survey)
        unindexed = Unindexed(request.original or survey.tree, self._hashes)
        meta = request.seed.meta if request.seed else self._stored_meta(request)
        moved = {} if request.trust_seed else unindexed.changed(unindexed_in(meta))
        if not moved and self._is_current(meta, request, survey):
            return RunResult(None, Tally())
        stored = self._stored(request)
        if moved:
            self._last = None
            self.close()
        self._asker.observe(survey.hashes, survey.tree.sources, survey.work)
        if hurry and (outcome := self._provisional(request, survey, stored)):
            return outcome
        kept, self._last = self._untouched(survey, stored), None
        earlier = request.seed or stored
        self._start_servers(request, survey, earlier)
        scans = self._scan(request, survey)
        places = {g: unindexed.places(p.sought(map(scans.__getitem__, p.files))) for g, p in survey.projects.items()}
        digests = {group: unindexed.digests(group, sought) for group, sought in places.items()}
        runs = {group: kept.get(group) or language_run(group, p, scans) for group, p in survey.projects.items()}
        for group in runs.keys() - kept.keys() - moved.keys():  # no answer holds where unindexed code has moved
            self._recall(request, survey, runs[group], earlier, digests[group])
        tally = self._ask(request, survey, runs, self._allowed(request, survey, scans, runs, earlier))
        return RunResult(self._link(request, survey, runs, tally, digests), tally)

    def _remember_environments(self, request: Request, survey: Survey) -> None:
        chosen = [one for project in survey.projects.values() for one in project.environments()]
        fallback = request.settings.surroundings and request.settings.surroundings.venv
        self.state.environments.keep(fallback, chosen, is_precise=request.precise)

    def _is_current(self, meta: dict[str, str], request: Request, survey: Survey) -> bool:
        is_plain = not request.seed and not request.only and (self._last is not None or not self._warm)
        return is_plain and meta.get("inputs") == survey.inputs

    def _stored_meta(self, request: Request) -> dict[str, str]:
        with suppress(IndexerError):  # `_stored` says what is wrong
            return {} if request.full or not self.state.has_graph() else self.state.storage.meta()
        return {}

    def _untouched(self, survey: Survey, stored: Graph | None) -> _Runs:
        """The languages whose last solution still holds, since only the sources of others were edited."""
        if self._last is None or self._last.graph is not stored or not self._last.survey.is_like(survey):
            return {}
        edited = [path for path, _ in self._last.survey.hashes.items() - survey.hashes.items()]
        groups = {language_group(survey.tree.sources.get(path, "")) for path in edited}
        whole = {group: run for group, run in self._last.runs.items() if isinstance(run, ScannedRun) and run.linked}
        return {} if "" in groups else {group: run for group, run in whole.items() if group not in groups}

    def _start_servers(self, request: Request, survey: Survey, earlier: Graph | None) -> None:
        """So that they load while we scan."""
        if request.precise and not request.only and not request.trust_seed:
            needed = [job for job in survey.work if self._will_ask(request, survey, job, earlier)]
            self._asker.warm_up(request.settings, needed, offline=request.offline)

    def _scan(self, request: Request, survey: Survey) -> dict[str, Scan]:
        scans = self._scanner.scan(survey, self.progress, full=request.full)
        self._scanner.save(keep=self._warm)
        return scans

    def _recall(
        self, request: Request, survey: Survey, run: LanguageRun, earlier: Graph | None, unindexed: Digests
    ) -> None:
        """Take over the earlier answers that still hold."""
        files, group = earlier.files.items() if earlier else (), run.harvest.name
        records = {p: r for p, r in files if language_group(r.language) == group and r.language not in TEMPLATES}
        sees_all = not any(digest for place, digest in unindexed.items() if not place.endswith(".json"))
        run.harvest.recall(records, None if request.trust_seed else survey.expected(), sees_all=sees_all)

    def _allowed(
        self, request: Request, survey: Survey, scans: dict[str, Scan], runs: _Runs, earlier: Graph | None
    ) -> set[str]:
        """The files that may be asked about. Each of the others is given the reason why not."""
        allowed, expected = request.only(scans) if request.only else set(scans), survey.expected()
        for path, scan in scans.items() if request.precise else ():
            harvest = runs[language_group(scan.language)].harvest
            if not request.includes(scan.language):
                allowed.discard(path)
                harvest.excuses.setdefault(path, Cause.LANGUAGE_LEFT_OUT)
            elif request.trust_seed and earlier and earlier.files[path].coverage == Coverage.FAILED:
                harvest.fail(path, earlier.files[path].reason, expected.get(path, Asked()))
            elif path not in allowed and request.excuse:
                harvest.excuses.setdefault(path, request.excuse)
        return allowed

    def _ask(self, request: Request, survey: Survey, runs: _Runs, allowed: set[str]) -> Tally:
        if not (request.precise or request.only) or request.trust_seed:
            return Tally()
        harvests = {group: run.harvest for group, run in runs.items()}
        replies = self._asker.ask(request.settings, harvests, survey.work, allowed, offline=request.offline)
        if not self._keeps_servers:
            self.close()
        return asking.take(replies, harvests, partial(self._moved, request, survey))

    def _link(
        self, request: Request, survey: Survey, runs: _Runs, tally: Tally, unindexed: dict[str, Digests]
    ) -> Graph:
        started = time.monotonic()
        pages = templates.read(survey.tree, survey.hashes)
        linked = {}
        for group, run in runs.items():
            shelf = shelf_for(self.state.solved(group), survey, group, unindexed[group], full=request.full)
            linked |= {record.path: record for record in run.records(pages, shelf, keep=self._warm)}
        records = joining.joined(linked, [run.surface for run in runs.values()], pages)
        self._link_seconds = time.monotonic() - started
        harvests, expected = [run.harvest for run in runs.values()], survey.expected()
        as_expected = all(who[:3] == expected.get(p, ())[:3] for h in harvests for p, who in h.asked.items())
        is_final = as_expected and not (any(h.failures for h in harvests) or tally.unsettled or request.only)
        scanned = all(self._scanner.hash_of(path, sha256) == sha256 for path, sha256 in survey.hashes.items())
        described = describe(request, survey, runs.values(), unindexed, is_final=is_final and scanned)
        graph = Graph(described, dict(sorted(records.items())))
        if self._warm and is_final:
            self._last = _Last(survey, runs, graph)
        return graph

    def _provisional(self, request: Request, survey: Survey, stored: Graph | None) -> RunResult | None:
        """After edits that change no declaration, link just the edited files."""
        if self._last is None or self._link_seconds < _SLOW_LINK_SECONDS:
            return None
        before, runs, graph = self._last
        edited = [path for path, sha256 in survey.hashes.items() if before.hashes.get(path) != sha256]
        same = stored is graph and before.is_like(survey)
        if not same or not 0 < len(edited) <= _FEW_FILES or not survey.tree.sources.keys() >= set(edited):
            return None
        scans = self._scanner.scan(survey, self.progress, full=False)
        homes = {p: home for p in edited if isinstance(home := runs[language_group(scans[p].language)], ScannedRun)}
        if not all(path in homes and homes[path].harvest.swap(scans[path], graph.files[path]) for path in edited):
            return None
        tally = self._ask(request, survey, runs, {path for path in edited if request.includes(scans[path].language)})
        records = {path: homes[path].relink(graph.files[path]) for path in edited}
        graph = Graph(graph.meta | {"inputs": "", "provisional": "true"}, graph.files | records)
        self._last = _Last(survey, runs, graph)
        return RunResult(graph, tally, provisional=True)

    def prime(self, request: Request) -> None:
        """Start the servers that are not running, so that the next edit need not wait for them."""
        if self._last and request.precise:
            survey = self._last.survey
            wanted = [job for job in survey.work if request.includes(job.group)]
            self._asker.warm_up(request.settings, wanted, offline=request.offline)

    def _stored(self, request: Request) -> Graph | None:
        if request.full or not self.state.has_graph():
            return None
        try:
            return self.state.storage.load()
        except IndexerError as error:
            if error.code == "newer_format":
                raise IndexerError(
                    error.code, error.message, f"{error.hint} Or replace it with `index --full`."
                ) from None
            self.progress.notice(f"{error.message} Building a new one.")
            return None

    def _will_ask(self, request: Request, survey: Survey, job: ServerJob, earlier: Graph | None) -> bool:
        def is_new(path: str) -> bool:
            record = earlier.files.get(path) if earlier else None
            unanswered = record is None or record.sha256 != survey.hashes[path] or record.server != job.server.name
            return unanswered and request.includes(survey.tree.sources[path])

        return any(map(is_new, job.workspace.files))

    def _moved(self, request: Request, survey: Survey) -> set[str]:
        now = self._hashes.of(Tree(self.state.root, request.settings))
        return {
            path
            for path, sha256 in survey.hashes.items()
            if not now.get(path) == sha256 == self._scanner.hash_of(path, sha256)
        }
