"""Choose a server for each workspace, and get it ready to start."""

from __future__ import annotations

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

from lsp_indexer_graph.causes import Cause
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import language_group
from lsp_indexer_servers import install, launch
from lsp_indexer_servers.config import ServerConfig
from lsp_indexer_servers.errors import SetupError
from lsp_indexer_servers.install import Installed
from lsp_indexer_servers.launch import Launch
from lsp_indexer_servers.questions import Question

from .. import languages
from ..languages.base import Project, Workspace
from ..languages.plain import PlainProject
from ..progress import Progress
from ..project import file_types
from ..project.discovery import Tree
from ..project.settings import Settings, nearest
from ..scan.text import digest
from .memory import Asked
from .versions import engine_version

_PROCESSES = ((80_000, 4), (4_000, 2), (0, 1))  # from so many sites on, so many


class Share(NamedTuple):
    launch: Launch
    questions: list[Question]


def named(names: Iterable[str], known: Mapping[str, ServerConfig]) -> list[ServerConfig]:
    names = list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in known]:
        hint = f"Did you mean `{nearest(unknown[0], known)}`? The servers are {', '.join(known)}."
        hint += " `servers install NAME --via multilspy` adds more."
        raise IndexerError("config", f"There is no server `{unknown[0]}`.", hint)
    return [known[name] for name in names]


def by_language(names: Iterable[str], known: Mapping[str, ServerConfig]) -> dict[str, ServerConfig]:
    chosen: dict[str, ServerConfig] = {}
    for server in named(names, known):
        if (other := chosen.setdefault(server.language, server)) is not server:
            message = f"{other.name} and {server.name} both serve {server.language}."
            raise IndexerError("config", message, "Choose one server for each language.")
    return chosen


@dataclass
class ServerJob:
    group: str  # of languages
    workspace: Workspace
    server: ServerConfig
    dependencies: str
    version: str = ""
    launch: Launch | None = None
    problem: SetupError | None = None

    @cached_property
    def environment(self) -> str:
        """Changes with anything but the sources that could change an answer. Its first half is the machine's."""
        machine = json.dumps([engine_version(), self.dependencies, repr(self.server)])
        return digest(machine.encode()) + digest(self.workspace.variant.encode())

    @property
    def asked(self) -> Asked:
        return Asked(self.server.name, self.version, self.environment)

    def prepare(self, scratch: Path, progress: Progress, *, offline: bool) -> None:
        if self.launch is not None or self.problem is not None:
            return
        try:
            installed = install.ensure(self.server, offline=offline, notify=progress.notice)
            scratch.mkdir(exist_ok=True)
            values, env = self.workspace.setup(scratch)
        except SetupError as error:
            self.problem = error
        else:
            self._launching = partial(
                launch.prepare,
                self.server,
                installed,
                root=self.workspace.root,
                scratch=scratch,
                values=values,
                env=env,
            )
            self.launch = self._launching()

    def shares(self, questions: list[Question]) -> list[Share]:
        """Runs of neighbouring files, each for a process of its own. Their number never depends on the machine."""
        assert self.launch
        sizes = [len(question.spots) + 1 for question in questions]
        total = sum(sizes)
        count = next(count for least, count in _PROCESSES if total >= least) if self.server.divisible else 1
        runs: dict[int, list[Question]] = defaultdict(list)
        for question, before in zip(questions, accumulate(sizes, initial=0), strict=False):
            runs[before * count // total].append(question)
        return [Share(self._launching(copy=number) if number else self.launch, run) for number, run in runs.items()]


def projects_of(tree: Tree, settings: Settings) -> dict[str, Project]:
    files: dict[str, list[str]] = defaultdict(list)
    for path, language in tree.sources.items():
        files[language_group(language)].append(path)
    kinds = {name: languages.load(name).project if languages.has_grammar(name) else PlainProject for name in files}
    return {name: kinds[name](tree, settings, files[name]) for name in sorted(files)}


def server_jobs(projects: Mapping[str, Project], settings: Settings, *, trust: bool = False) -> list[ServerJob]:
    """A language beyond the core needs no server, unless the settings name it or its server."""
    known = file_types.known_servers()
    chosen = by_language(settings.servers, known)
    fitted = cache(lambda name: install.fitted(known[name]))
    located = cache(lambda name: _locate(fitted(name)))
    work: list[ServerJob] = []
    for name, project in projects.items():
        required = name in (*file_types.CORE, *chosen, *map(language_group, settings.languages))
        options = sorted((s for s in known.values() if s.language == name), key=lambda server: not server.own)
        dependencies = "\n".join(project.dependencies())
        for workspace in project.workspaces():
            server = chosen.get(name) or known.get(workspace.server)
            server = server or next((s for s in options if located(s.name)), next(iter(options), None))
            if server is None:
                raise IndexerError("config", f"No server has the language {name}.", "Mend `language` in your servers.")
            server, found = fitted(server.name), located(server.name)
            facts = (dependencies + _described(project.tree, server)).encode("utf-8", "replace")
            job = ServerJob(name, workspace, server, digest(facts), found.version if found else server.version)
            danger = "runs the project's code" if server.runs_project_code else workspace.danger
            if found and danger and not trust:
                job.problem = SetupError(f"{server.name} needs --trust", f"It {danger}. Pass --trust to allow that.")
            if not required and (not found or job.problem):
                excuse = Cause.NEEDS_TRUST.detailed(server.name) if found else Cause.NO_SERVER.detailed(server.name)
                project.unasked |= dict.fromkeys(workspace.files, excuse)
            work += [job] if found or required else []
    return work


def _locate(server: ServerConfig) -> Installed | None:
    try:
        return install.locate(server)
    except SetupError:
        return None


def _described(tree: Tree, server: ServerConfig) -> str:
    """The files that tell a server how the project is built, which git often ignores."""
    texts = []
    for name in server.project_files:
        with suppress(OSError):
            texts.append((tree.root / name).read_text("utf-8", "replace") if (tree.root / name).is_file() else "")
    return "".join(texts).replace(str(tree.root), "")
