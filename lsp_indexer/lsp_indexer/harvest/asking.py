"""Put the open questions to the servers, and keep the servers' view of the files true between runs."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Callable, Collection
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.model import language_group
from lsp_indexer_servers.questions import Outline, Question, Reply

from .. import languages
from ..progress import Progress
from ..project.settings import Settings
from .failure import Failure
from .jobs import ServerJob
from .outlines import OutlineHarvest
from .questions import FileAnswers, SiteHarvest

if TYPE_CHECKING:
    from lsp_indexer_servers.census import CensusJob
    from lsp_indexer_servers.diagnostics import DiagnosticsJob
    from lsp_indexer_servers.pool import Pool
    from lsp_indexer_servers.supervisor import Job

Harvest = SiteHarvest | OutlineHarvest
_SLOW_SECONDS = 30


class FileReply(NamedTuple):
    job: ServerJob
    path: str
    reply: Reply
    answers: FileAnswers | Outline | None


Replies = list[FileReply]


@dataclass
class Tally:
    asked: Counter[str] = field(default_factory=Counter)  # files, by server
    failures: list[Failure] = field(default_factory=list)
    unsettled: bool = False  # files changed under the servers, so their answers were dropped


class Asker:
    def __init__(self, scratch: Path, progress: Progress, *, warm: bool) -> None:
        self._scratch = scratch
        self._progress = progress
        self._warm = warm
        self._pool: Pool | None = None
        self._served: dict[str, str] = {}  # the hashes of the files when the running servers started
        self._touched: set[str] = set()  # the files that changed since
        self._conditions: object = None

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None

    def _servers(self, settings: Settings) -> Pool:
        from lsp_indexer_servers.client import Limits
        from lsp_indexer_servers.pool import Pool

        if self._pool is None:
            size = settings.jobs or max(2, min(4, os.cpu_count() or 2))
            self._pool = Pool(Limits(settings.timeout, settings.memory_bytes), size, keep=self._warm)
        return self._pool

    def observe(self, hashes: dict[str, str], sources: dict[str, str], work: list[ServerJob]) -> None:
        """A running server is told of edits. After any other change it is started afresh."""
        conditions = [(job.asked, job.workspace.files) for job in work]
        self._touched |= {path for path, sha256 in hashes.items() if self._served.get(path) != sha256}

        def misses(job: ServerJob) -> bool:
            own = {path for path in self._touched if language_group(sources.get(path, "")) == job.group}
            return not own <= {*job.workspace.files, *job.workspace.sees}

        same = conditions == self._conditions and hashes.keys() == self._served.keys()
        if self._pool is None or not same or any(map(misses, work)):
            self.close()
            self._served, self._touched, self._conditions = hashes, set(), conditions

    def warm_up(self, settings: Settings, work: list[ServerJob], *, offline: bool) -> None:
        """Start these servers now, so that they load while we do other work."""
        work = [job for job in work if languages.has_grammar(job.group)]  # the others need a fresh server each time
        work = sorted(work, key=lambda job: -len(job.workspace.files))[:2]
        for job in work:
            job.prepare(self._scratch, self._progress, offline=offline)
        if launches := [job.launch for job in work if job.launch]:
            self._servers(settings).warm_up(launches)

    def ask(
        self,
        settings: Settings,
        harvests: dict[str, Harvest],
        work: list[ServerJob],
        allowed: Collection[str],
        *,
        offline: bool,
    ) -> Replies:
        replies: Replies = []
        total: Counter[tuple[str, str]] = Counter()
        done: Counter[tuple[str, str]] = Counter()

        def advance(key: tuple[str, str]) -> None:
            done[key] += 1
            self._progress.step(*key, min(done[key], total[key]), total[key])

        jobs = []
        missing: dict[str, ServerJob] = {}
        for job in sorted(work, key=lambda job: -len(job.workspace.files)):
            harvest, key = harvests[job.group], (job.group, job.server.name)
            readable = [p for p in job.workspace.files if p in harvest.units and p not in harvest.project.unasked]
            paths = [p for p in readable if p in allowed and not harvest.is_settled(p)]
            if isinstance(harvest, OutlineHarvest):  # whole, by the run that has its first file
                paths = readable if paths and readable[0] in allowed else []
            if not paths:
                continue
            if job.server.name in missing:
                job.problem = missing[job.server.name].problem
            job.prepare(self._scratch, self._progress, offline=offline)
            if job.launch is None:
                missing[job.server.name] = job
                replies += [FileReply(job, path, Reply({}, failure=str(job.problem)), None) for path in paths]
                continue
            total[key] += len(paths)
            if isinstance(harvest, OutlineHarvest):
                jobs.append((job.launch, self._census(job, harvest, paths, replies, partial(advance, key))))
            else:
                whole = self._questions(job, harvest, paths, replies, partial(advance, key))
                jobs += [(one.launch, whole._replace(questions=one.questions)) for one in job.shares(whole.questions)]
        for key, count in total.items():
            self._progress.step(*key, 0, count)
        if jobs:
            started = time.monotonic()
            self._servers(settings).run(jobs)
            if ("python", "pyright") in total and time.monotonic() - started > _SLOW_SECONDS:
                self._suggest_ty()
        return replies

    def _suggest_ty(self) -> None:
        with suppress(OSError):
            (self._scratch / "ty-suggested").touch(exist_ok=False)
            self._progress.notice("pyright took a while. `--server ty` is several times faster, and nearly as exact.")

    def diagnose(self, settings: Settings, jobs: list[tuple[ServerJob, DiagnosticsJob]], *, offline: bool) -> None:
        for job, wanted in jobs:
            job.prepare(self._scratch, self._progress, offline=offline)
            if job.launch is None:
                wanted.failed(str(job.problem))
        if ready := [(job.launch, wanted) for job, wanted in jobs if job.launch]:
            self._servers(settings).run(ready)

    def _questions(
        self, job: ServerJob, harvest: SiteHarvest, paths: list[str], replies: Replies, advance: Callable[[], None]
    ) -> Job:
        from lsp_indexer_servers.supervisor import Job

        def answered(question: Question, reply: Reply) -> None:
            path = by_document[question.document.path]
            answers = harvest.read(path, reply, withheld=job.server.hierarchy and question.parts is None)
            replies.append(FileReply(job, path, reply._replace(found={}, reported=None), answers))
            advance()

        visible = [path for path in dict.fromkeys([*job.workspace.files, *job.workspace.sees]) if path in harvest.units]
        visible = [path for path in visible if not (harvest.scans[path].suffix and path in harvest.project.unasked)]
        together = set(job.workspace.open_together)
        held = self._touched if together.isdisjoint(paths) else together | self._touched
        context = [harvest.document(path) for path in visible if path in held or harvest.scans[path].altered]
        questions = [harvest.question(path, hierarchy=job.server.hierarchy) for path in paths]
        by_document = {question.document.path: path for question, path in zip(questions, paths, strict=True)}
        return Job(questions, [*context, *harvest.blanks(job.workspace.files)], answered, self._progress.notice)

    def _census(
        self, job: ServerJob, harvest: OutlineHarvest, paths: list[str], replies: Replies, advance: Callable[[], None]
    ) -> CensusJob:
        from lsp_indexer_servers.census import CensusJob

        def done(outlines: dict[str, Outline]) -> None:
            for path, document in zip(paths, documents, strict=True):
                replies.append(
                    FileReply(job, path, Reply({}, failure=outlines[document.path].failure), outlines[document.path])
                )

        documents = [harvest.document(path, job.server.language_id or harvest.scans[path].language) for path in paths]
        return CensusJob(documents, done, advance, self._progress.notice)


def take(replies: Replies, harvests: dict[str, Harvest], moved: Callable[[], set[str]]) -> Tally:
    """`moved` gives the files that changed after we read them, which a server may have read differently."""
    changed = moved() if replies else set()
    shaken = {name for name, harvest in harvests.items() if not changed.isdisjoint(harvest.units)}
    tally = Tally()
    failed: dict[tuple[str, str], Failure] = {}
    while replies:
        job, path, reply, answers = replies.pop()
        harvest, server = harvests[job.group], job.server.name
        tally.asked[server] += 1
        if reply.failure:
            harvest.fail(path, Cause.SERVER_FAILED.detailed(reply.failure), job.asked)
            hint, log = job.problem.hint if job.problem else "", str(job.launch.log) if job.launch else None
            blank = Failure(server=server, language=job.group, reason=reply.failure, files=0, hint=hint, log=log)
            failed.setdefault((server, reply.failure), blank)["files"] += 1
        elif job.group in shaken:
            harvest.excuses[path], tally.unsettled = Cause.CHANGED_MEANWHILE, True
        else:
            asked = job.asked._replace(blind=reply.blind)
            if isinstance(harvest, SiteHarvest) and isinstance(answers, FileAnswers):
                harvest.units[path].answers |= answers.sites
                harvest.units[path].witnessed |= answers.witnessed
                asked = asked._replace(hierarchy=answers.hierarchy)
            elif isinstance(harvest, OutlineHarvest) and isinstance(answers, Outline):
                harvest.outlines[path] = answers
            harvest.asked[path] = asked
    tally.failures = [failed[key] for key in sorted(failed)]
    return tally
