"""The first step of a run: the files, their projects and the servers for them, before any source is parsed."""

from __future__ import annotations

import json
from pathlib import Path
from typing import NamedTuple

from ..harvest import jobs
from ..harvest.jobs import ServerJob
from ..harvest.memory import Asked
from ..harvest.versions import product_version
from ..languages import libraries
from ..languages.base import Project
from ..project.discovery import Tree
from ..project.freshness import Hashes
from ..scan.text import digest
from .request import Request


class Survey(NamedTuple):
    tree: Tree
    hashes: dict[str, str]
    projects: dict[str, Project]
    work: list[ServerJob]
    setup: str  # a digest of our code, the flags, the settings and the servers

    @property
    def conditions(self) -> str:
        """A digest of all but the sources that decides the graph."""
        tree = self.tree
        facts = [self.setup, tree.left_out, tree.unread, sorted(tree.locks), tree.absent.counts]
        return digest(json.dumps(facts, sort_keys=True).encode())

    @property
    def inputs(self) -> str:
        return digest(json.dumps([self.conditions, self.hashes]).encode())

    def is_like(self, other: Survey) -> bool:
        """Whether they differ at most in what their files hold."""
        return self.conditions == other.conditions and self.hashes.keys() == other.hashes.keys()

    def expected(self) -> dict[str, Asked]:
        """Who would answer for each file now."""
        return {path: job.asked for job in self.work for path in job.workspace.files}


def survey_of(root: Path, request: Request, hashes: Hashes) -> Survey:
    tree = Tree(root, request.settings)
    libraries.own_rules(request.settings.libraries) if request.settings.libraries else None  # refused early if wrong
    projects = jobs.projects_of(tree, request.settings)
    work = jobs.server_jobs(projects, request.settings, trust=request.trust)
    chosen = request.settings._replace(timeout=0, max_memory="", jobs=0, venv="", keep=(), waivers=(), rules=())
    chosen = chosen._replace(surroundings=None)
    facts = [product_version(), request.precise, request.flags, chosen]
    facts += [[job.asked, bool(job.problem)] for job in work]
    return Survey(tree, hashes.of(tree), projects, work, digest(json.dumps(facts, sort_keys=True).encode()))
