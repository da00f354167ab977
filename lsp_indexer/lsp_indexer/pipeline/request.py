"""What one run is asked to do, and what came of it."""

from __future__ import annotations

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.model import Graph, language_group

from ..harvest import jobs
from ..harvest.asking import Tally
from ..project import settings
from ..project.discovery import Tree
from ..project.environments import Surroundings
from ..project.file_types import CORE, known_servers
from ..project.settings import Settings
from ..project.state import State
from ..scan.facts import Scan


@dataclass(frozen=True)
class Request:
    settings: Settings  # with the flags applied
    flags: dict[str, list[str]]  # what `update` is to repeat
    precise: bool
    full: bool = False
    offline: bool = False
    trust: bool = False  # servers may run the project's code. Never remembered, since a graph can be committed
    seed: Graph | None = None  # the graph to start from, in place of the index
    trust_seed: bool = False  # take the seed's answers whatever environment gave them, and ask nothing
    only: Callable[[dict[str, Scan]], set[str]] | None = None  # the files that may be asked about
    excuse: str = ""  # why the others are not
    original: Tree | None = None  # of a scratch copy, whose unindexed files are that tree's
    meta: dict[str, str] = field(default_factory=dict)

    def includes(self, language: str) -> bool:
        names = self.settings.languages
        return not names or language in names or language_group(language) in names

    def counts(self, language: str) -> bool:
        """Whether it is in the project's coverage."""
        return self.includes(language) and (bool(self.settings.languages) or language_group(language) in CORE)


@dataclass
class RunResult:
    graph: Graph | None  # None if the index was current
    tally: Tally
    provisional: bool = False  # only the edited files were linked again


def last_run(state: State) -> tuple[str, dict[str, list[str]]]:
    """The mode and flags of the run that wrote the index. With no readable index there are none."""
    try:
        return choices(state.storage.meta() if state.has_graph() else {})
    except IndexerError:
        return choices({})


def choices(meta: dict[str, str]) -> tuple[str, dict[str, list[str]]]:
    return meta.get("mode", ""), {"servers": [], "languages": []} | json.loads(meta.get("flags") or "{}")


def make_request(
    state: State, flags: dict[str, list[str]], limits: Mapping[str, Any], *, afresh: bool = False, **options: Any
) -> Request:
    """With `afresh`, the active Python environment comes before the one that the index remembers."""
    own = settings.load(state.root)
    known = known_servers()
    chosen = jobs.by_language(own.servers, known) | jobs.by_language(flags["servers"], known)
    merged = own._replace(
        servers=tuple(server.name for server in chosen.values()),
        languages=tuple(flags["languages"]) or own.languages,
        surroundings=Surroundings(state.root, state.environments.fallback(afresh=afresh)),
        **{key: value for key, value in limits.items() if value is not None},
    )
    return Request(settings.checked(merged), flags, **options)
