"""The driver: scan, recall, ask, link, store."""

from __future__ import annotations

import gc
import json
import os
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from typing import TYPE_CHECKING

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.graphml_writer import Rendered
from lsp_indexer_graph.model import Graph, family
from lsp_indexer_servers.questions import Question, Reply

from .. import languages
from ..discovery import Tree
from ..freshness import Hashes
from ..languages.base import Project
from ..progress import Progress
from ..reports import Failure
from ..scan.facts import Scan
from ..scan.text import digest
from ..settings import Settings
from ..state import State
from . import assignments
from .assignments import Assignment
from .family import Family
from .scanning import Scanner

if TYPE_CHECKING:
    from lsp_indexer_servers.pool import Pool

_MOVED = "changed while it was being indexed"
_ATTEMPTS = 3


@dataclass(frozen=True)
class Request:
    settings: Settings  # with the flags applied
    flags: dict[str, list[str]]  # what `update` is to repeat
    precise: bool
    full: bool = False
    offline: bool = False
    seed: Graph | None = None  # the graph to start from, in place of the index
    trust_seed: bool = False  # take the seed's answers whatever environment gave them
    only: Callable[[dict[str, Scan]], set[str]] | None = None  # the files that may be asked about
    excuse: str = ""  # why the others are not
    meta: dict[str, str] = field(default_factory=dict)


@dataclass
class Outcome:
    graph: Graph
    asked: Counter[str] = field(default_factory=Counter)  # files, by server
    failures: list[Failure] = field(default_factory=list)
    unsettled: bool = False


@contextmanager
def _no_collection() -> Iterator[None]:
    """A run makes millions of objects that stay, and scanning them for cycles takes a third of its time."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            gc.enable()


class Indexer:
    """With `warm`, servers and parsed files stay in memory from one run to the next."""

    def __init__(self, state: State, progress: Progress, *, warm: bool = False) -> None:
        self.state = state
        self.progress = progress
        self._warm = warm
        self._scanner = Scanner(state.scans)
        self._hashes = Hashes(state.hashes)
        self._rendered: dict[str, Rendered] | None = {} if warm else None
        self._pool: Pool | None = None
        self._served: dict[str, str] = {}  # the hashes of the files when the running servers started
        self._touched: set[str] = set()  # the files that changed since
        self._conditions: object = None

    def close(self) -> None:
        if self._pool is not None:
            self._pool.close()
            self._pool = None

    def run(self, request: Request) -> Outcome:
        with self.state.writing(self.progress.notice), _no_collection():
            try:
                outcome = self._attempt(request, request.seed or self._earlier(request))
                for _ in range(_ATTEMPTS - 1):
                    if outcome.unsettled and not self._warm:
                        outcome = self._attempt(request, outcome.graph)
            except BaseException:
                self.close()
                raise
            self.state.storage.save(outcome.graph, self._rendered)
            self._hashes.save()
            if not self._warm:
                self._scanner.save()
            return outcome

    def _earlier(self, request: Request) -> Graph | None:
        if not self.state.has_graph():
            return None
        try:
            earlier = self.state.storage.load()
        except IndexerError as error:
            if error.code == "newer_format" and not request.full:
                raise IndexerError(
                    error.code, error.message, f"{error.hint} Or replace it with `index --full`."
                ) from None
            self.progress.notice(f"{error.message} Building a new one.")
            return None
        return None if request.full else earlier

    def _attempt(self, request: Request, earlier: Graph | None) -> Outcome:
        tree = Tree(self.state.root, request.settings)
        hashes = self._hashes.of(tree)
        files: dict[str, list[str]] = defaultdict(list)
        for path, language in tree.sources.items():
            files[family(language)].append(path)
        projects = {
            name: languages.load(name).project(tree, request.settings, paths) for name, paths in sorted(files.items())
        }
        work = self._assign(request, projects, earlier)
        self._keep_servers_true(hashes, work)
        if request.precise and request.only is None:
            self._warm_up(request, tree, work, hashes, earlier)

        scans = self._scanner.scan(tree, hashes, self.progress, full=request.full)
        families = {
            name: Family(name, languages.load(name), project, {path: scans[path] for path in project.files})
            for name, project in projects.items()
        }
        for name, group in families.items() if earlier else ():
            assert earlier
            records = {path: record for path, record in earlier.files.items() if family(record.language) == name}
            expected = {path: job.asked for job in work if job.family == name for path in job.workspace.files}
            group.recall(records, None if request.trust_seed else expected)

        outcome = Outcome(Graph({}, {}))
        if request.precise:
            self._ask(request, tree, scans, families, work, outcome)
        if not self._warm:
            self.close()

        records = {record.path: record for group in families.values() for record in group.records()}
        outcome.graph = Graph(self._meta(request, tree, hashes, families), dict(sorted(records.items())))
        return outcome

    def _assign(self, request: Request, projects: dict[str, Project], earlier: Graph | None) -> list[Assignment]:
        known = assignments.known_servers()
        chosen = assignments.by_family(request.settings.servers, known)
        if not request.precise and not (earlier and json.loads(earlier.meta.get("servers") or "{}")):
            return []
        work: list[Assignment] = []
        for name, project in projects.items():
            dependencies = digest("\n".join(project.dependencies()).encode("utf-8", "replace"))
            work += [
                Assignment(name, w, chosen.get(name) or known[w.server], dependencies) for w in project.workspaces()
            ]
        versions: dict[str, str] = {}
        for job in work:
            if job.server.name not in versions:
                job.look_up_version()
            job.version = versions.setdefault(job.server.name, job.version)
        return work

    def _keep_servers_true(self, hashes: dict[str, str], work: list[Assignment]) -> None:
        """A running server is told of edits. After any other change it is started afresh."""
        conditions = [(job.asked, job.workspace.files) for job in work]
        self._touched |= {path for path, sha256 in hashes.items() if self._served.get(path) != sha256}
        unseen = any(
            not {p for p in self._touched if family(languages.language_of(p) or "") == job.family}
            <= {*job.workspace.files, *job.workspace.sees}
            for job in work
        )
        if self._pool is None or conditions != self._conditions or hashes.keys() != self._served.keys() or unseen:
            self.close()
            self._served, self._touched, self._conditions = hashes, set(), conditions

    def _servers(self, settings: Settings) -> Pool:
        from lsp_indexer_servers.client import Limits
        from lsp_indexer_servers.pool import Pool

        if self._pool is None:
            size = settings.jobs or max(2, min(4, os.cpu_count() or 2))
            self._pool = Pool(Limits(settings.timeout, settings.memory_bytes), size, keep=self._warm)
        return self._pool

    def _is_included(self, request: Request, tree: Tree, path: str) -> bool:
        names = request.settings.languages
        return not names or tree.sources[path] in names or family(tree.sources[path]) in names

    def _warm_up(
        self, request: Request, tree: Tree, work: list[Assignment], hashes: dict[str, str], earlier: Graph | None
    ) -> None:
        """Start the servers that will surely be needed, so that they load while we scan."""

        def is_new(path: str) -> bool:
            record = earlier.files.get(path) if earlier else None
            return self._is_included(request, tree, path) and (
                record is None or record.sha256 != hashes[path] or not record.server
            )

        needed = [job for job in work if any(map(is_new, job.workspace.files))]
        needed.sort(key=lambda job: -len(job.workspace.files))
        for job in needed[:2]:
            job.prepare(self.state.servers, self.progress, offline=request.offline)
        if launches := [job.launch for job in needed if job.launch]:
            self._servers(request.settings).warm_up(launches)

    def _ask(
        self,
        request: Request,
        tree: Tree,
        scans: dict[str, Scan],
        families: dict[str, Family],
        work: list[Assignment],
        outcome: Outcome,
    ) -> None:
        from lsp_indexer_servers.supervisor import Job

        allowed = request.only(scans) if request.only else scans.keys()
        replies: list[tuple[Assignment, str, Reply]] = []
        total: Counter[tuple[str, str]] = Counter()
        done: Counter[tuple[str, str]] = Counter()

        def answered(job: Assignment, question: Question, reply: Reply) -> None:
            replies.append((job, tree.relative(question.document.path) or "", reply))
            done[key := (job.family, job.server.name)] += 1
            self.progress.step(*key, done[key], total[key])

        jobs = []
        problems: dict[str, Assignment] = {}
        for job in sorted(work, key=lambda job: -len(job.workspace.files)):
            group = families[job.family]
            paths = [path for path in job.workspace.files if path in group.units and not group.is_settled(path)]
            group.excuses |= {
                p: "not in the languages asked for" for p in paths if not self._is_included(request, tree, p)
            }
            group.excuses |= {p: request.excuse for p in paths if p not in allowed and request.excuse}
            paths = [path for path in paths if path in allowed and self._is_included(request, tree, path)]
            if not paths:
                continue
            if job.server.name in problems:
                job.problem = problems[job.server.name].problem
            job.prepare(self.state.servers, self.progress, offline=request.offline)
            if job.launch is None:
                problems[job.server.name] = job
                replies += [(job, path, Reply({}, failure=str(job.problem))) for path in paths]
                continue
            total[job.family, job.server.name] += len(paths)
            visible = [
                path for path in dict.fromkeys([*job.workspace.files, *job.workspace.sees]) if path in group.units
            ]
            held = {*job.workspace.always_open, *self._touched}
            context = [group.document(path) for path in visible if path in held or scans[path].altered]
            questions = [group.question(path) for path in paths]
            jobs.append((job.launch, Job(questions, context, partial(answered, job), self.progress.notice)))
        for key, count in total.items():
            self.progress.step(*key, 0, count)
        if jobs:
            self._servers(request.settings).run(jobs)
        if replies:
            self._take(replies, self._moved(request, scans), families, outcome)

    def _moved(self, request: Request, scans: dict[str, Scan]) -> set[str]:
        """The files that changed after we read them, and which a server may therefore have read differently."""
        now = self._hashes.of(Tree(self.state.root, request.settings))
        return {path for path, scan in scans.items() if now.get(path) != scan.sha256}

    def _take(
        self,
        replies: list[tuple[Assignment, str, Reply]],
        moved: set[str],
        families: dict[str, Family],
        outcome: Outcome,
    ) -> None:
        failed: dict[tuple[str, str], Failure] = {}
        while replies:
            job, path, reply = replies.pop()
            group = families[job.family]
            outcome.asked[job.server.name] += 1
            if reply.failure:
                group.forget(path)
                group.asked[path] = job.asked
                group.failures[path] = f"the server failed: {reply.failure}"
                hint, log = job.problem.hint if job.problem else "", str(job.launch.log) if job.launch else None
                blank = Failure(
                    server=job.server.name, language=job.family, reason=reply.failure, files=0, hint=hint, log=log
                )
                failed.setdefault((job.server.name, reply.failure), blank)["files"] += 1
            elif not moved.isdisjoint(group.units):
                group.excuses[path], outcome.unsettled = _MOVED, True
            else:
                group.take(path, reply, job.asked)
        outcome.failures = [failed[key] for key in sorted(failed)]

    def _meta(
        self, request: Request, tree: Tree, hashes: dict[str, str], families: dict[str, Family]
    ) -> dict[str, str]:
        asked = sorted({who[:3] for group in families.values() for who in group.asked.values()})
        present = sorted(
            {language for path, language in tree.sources.items() if self._is_included(request, tree, path)}
        )
        values = {
            "servers": {server: version for server, version, _ in asked},
            "flags": request.flags,
            "manifests": {path: hashes[path] for path in tree.manifests},
            "left_out": tree.left_out,
        }
        return {
            "mode": "precise" if request.precise else "syntactic",
            "languages": " ".join(present),
            "environment": digest(json.dumps(asked).encode()),
            **{key: json.dumps(value, sort_keys=True) for key, value in values.items()},
            **request.meta,
        }
