"""Get every question answered by a server that may die, hang, bloat or go blank."""

from __future__ import annotations

import asyncio
from collections import Counter
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .census import Census, CensusJob
from .client import Client, Limits
from .diagnostics import DiagnosticsJob, diagnose
from .errors import OverMemory, ServerFault, ServerTimeout
from .harvest import Harvester
from .launch import Launch
from .questions import Document, Outline, Question, Reply

_MAX_RESTARTS = 20
_MAX_FAILED_STARTS = 2
_MAX_FAILED_IN_A_ROW = 3


class Job(NamedTuple):
    questions: list[Question]
    context: list[Document]  # files whose text the server must hold before any question
    answered: Callable[[Question, Reply], None]
    notify: Callable[[str], None]


AnyJob = Job | CensusJob | DiagnosticsJob


class Supervisor:
    """Keeps one workspace's server, between jobs too."""

    def __init__(self, launch: Launch, limits: Limits) -> None:
        self.launch = launch
        self.limits = limits
        self._client: Client | None = None
        self._starting: asyncio.Task[None] | None = None

    def warm_up(self) -> None:
        if self._client is None:
            self._client = Client(self.launch, self.limits)
            self._starting = asyncio.create_task(self._client.start())

    async def client(self) -> Client:
        self.warm_up()
        assert self._client and self._starting
        await self._starting
        return self._client

    async def stop(self) -> None:
        client, starting, self._client, self._starting = self._client, self._starting, None, None
        if client and starting:
            starting.cancel()
            await asyncio.gather(starting, return_exceptions=True)
            await client.stop()

    async def run(self, job: AnyJob) -> None:
        if isinstance(job, CensusJob):
            return await self._take_census(job)
        if self._client and self._client.fault:  # it died while idle
            await self.stop()
        await (self._diagnose(job) if isinstance(job, DiagnosticsJob) else _Run(self, job).finish())

    async def _diagnose(self, job: DiagnosticsJob) -> None:
        for tries_left in (1, 0):
            try:
                return job.done(await diagnose(await self.client(), job))
            except ServerFault as fault:
                await self.stop()
                if not tries_left:
                    job.failed(f"{self.launch.config.name} {fault} (log: {self.launch.log})")

    async def _take_census(self, job: CensusJob) -> None:
        """Each try needs a fresh server. After a fault, files are read one by one so that a guilty one shows."""
        documents, failed, name = list(job.documents), dict[str, Outline](), self.launch.config.name
        for attempt in range(_MAX_FAILED_IN_A_ROW + 2):
            await self.stop()
            census = None
            try:
                census = Census(await self.client(), documents, job.step)
                return job.done(await census.take(1 if attempt else self.launch.config.files_at_once) | failed)
            except ServerFault as fault:
                guilty = census.in_flight if census and attempt and attempt <= _MAX_FAILED_IN_A_ROW else []
                if attempt and (not guilty or isinstance(fault, OverMemory) or not (census and census.outlines)):
                    guilty = [document.path for document in documents]
                failed |= dict.fromkeys(guilty, Outline([], [], [], f"{name} {fault}"))
                documents = [document for document in documents if document.path not in failed]
                job.notify(f"{name} {fault}; {'restarting it' if documents else 'giving up'} (log: {self.launch.log})")
                if not documents:
                    return job.done(failed)
            finally:
                await self.stop()


class _Run:
    """After a fault, the files that were in flight are asked alone, so that only a guilty one fails."""

    def __init__(self, supervisor: Supervisor, job: Job) -> None:
        self.supervisor = supervisor
        self.job = job
        self.config = supervisor.launch.config
        self.left = {question.document.path: question for question in job.questions}
        self.canaries = [question for question in job.questions if question.canary is not None][:3]
        self.in_flight: list[str] = []
        self.suspects: list[str] = []
        self.alone = False
        self.strikes: Counter[str] = Counter()
        self.failed_in_a_row = 0
        self.bulk_answers = 0

    async def finish(self) -> None:
        restarts = failed_starts = 0
        while self.left:
            self.in_flight, self.bulk_answers, started = [], 0, False
            try:
                client = await self.supervisor.client()
                started = True
                await self._work(client)
            except ServerFault as fault:
                await self.supervisor.stop()
                failed_starts = 0 if started else failed_starts + 1
                recycled = isinstance(fault, OverMemory) and self.bulk_answers > 0
                restarts += not recycled
                if started:
                    self._blame(fault)
                hopeless = failed_starts >= _MAX_FAILED_STARTS or self.failed_in_a_row >= _MAX_FAILED_IN_A_ROW
                if hopeless or restarts > _MAX_RESTARTS:
                    self._fail(list(self.left), fault)
                then = "restarting it" if self.left else "giving up"
                self.job.notify(f"{self.config.name} {fault}; {then} (log: {self.supervisor.launch.log})")

    def _blame(self, fault: ServerFault) -> None:
        if not self.alone:
            # With no answer at all, merely opening some file may be what kills it.
            self.suspects = list(self.in_flight if self.bulk_answers else self.left)
            return
        for path in self.in_flight:
            self.strikes[path] += 2 if isinstance(fault, ServerTimeout) else 1
            if self.strikes[path] >= 2:
                self._fail([path], fault)
                self.failed_in_a_row += 1

    def _fail(self, paths: list[str], fault: ServerFault) -> None:
        for path in paths:
            self.job.answered(self.left.pop(path), Reply({}, failure=f"{self.config.name} {fault}"))

    async def _work(self, client: Client) -> None:
        harvester = Harvester(client, [other for other in self.canaries if not self.strikes[other.document.path]])
        for document in self.job.context:
            if not self.strikes[document.path] or document.path in self.left:
                client.show(document.path, document.language_id, document.text(), is_edited=True)
        await client.until_ready()
        self.alone = True
        for path in self.suspects:
            if path in self.left:
                self._show(client, [self.left[path]])
                await self._ask(harvester, [self.left[path]])
        self.alone = False
        self._show(client, self.left.values())  # all at once: each didOpen throws away what the server has inferred
        await client.until_ready()
        queue = iter(list(self.left.values()))
        workers = [self._ask(harvester, queue) for _ in range(self.config.files_at_once)]
        for outcome in await asyncio.gather(*workers, return_exceptions=True):
            if outcome is not None:
                raise outcome

    def _show(self, client: Client, questions: Iterable[Question]) -> None:
        for document in (question.document for question in questions):
            if self.config.open_files or document.altered or document.path in client.opened:
                client.show(document.path, document.language_id, document.text())

    async def _ask(self, harvester: Harvester, questions: Iterable[Question]) -> None:
        for question in questions:
            path = question.document.path
            self.in_flight.append(path)
            reply = await harvester.ask(question)
            self.in_flight.remove(path)
            del self.left[path]
            self.failed_in_a_row = 0
            self.bulk_answers += not self.alone
            self.job.answered(question, reply)
