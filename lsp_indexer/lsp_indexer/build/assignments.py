"""Choose a server for each workspace, and get it ready to start."""

from __future__ import annotations

import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_servers import config, install, launch
from lsp_indexer_servers.config import ServerConfig
from lsp_indexer_servers.errors import SetupError
from lsp_indexer_servers.launch import Launch

from ..languages.base import Project, Workspace
from ..progress import Progress
from ..scan.text import digest
from ..settings import nearest
from .memory import Asked
from .versions import engine_version


def known_servers() -> dict[str, ServerConfig]:
    try:
        return config.load_all()
    except SetupError as error:
        raise IndexerError("config", str(error), error.hint) from None


def named(names: Iterable[str], known: Mapping[str, ServerConfig]) -> list[ServerConfig]:
    names = list(dict.fromkeys(names))
    if unknown := [name for name in names if name not in known]:
        hint = f"Did you mean `{nearest(unknown[0], known)}`? The servers are {', '.join(known)}."
        raise IndexerError("config", f"There is no server `{unknown[0]}`.", hint)
    return [known[name] for name in names]


def by_family(names: Iterable[str], known: Mapping[str, ServerConfig]) -> dict[str, ServerConfig]:
    chosen: dict[str, ServerConfig] = {}
    for server in named(names, known):
        if (other := chosen.setdefault(server.language, server)) is not server:
            message = f"{other.name} and {server.name} both serve {server.language}."
            raise IndexerError("config", message, "Choose one server for each language.")
    return chosen


@dataclass
class Assignment:
    family: str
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
            self.launch = launch.prepare(
                self.server, installed, root=self.workspace.root, scratch=scratch, values=values, env=env
            )


def assign(projects: Mapping[str, Project], names: Iterable[str]) -> list[Assignment]:
    known = known_servers()
    chosen = by_family(names, known)
    work: list[Assignment] = []
    for name, project in projects.items():
        dependencies = digest("\n".join(project.dependencies()).encode("utf-8", "replace"))
        work += [Assignment(name, w, chosen.get(name) or known[w.server], dependencies) for w in project.workspaces()]
    versions = {name: _version(known[name]) for name in {job.server.name for job in work}}
    for job in work:
        job.version = versions[job.server.name]
    return work


def _version(server: ServerConfig) -> str:
    """That of the server which would answer now: the one on this machine, else the one we would install."""
    try:
        found = install.locate(server)
    except SetupError:
        found = None
    return found.version if found else server.version
