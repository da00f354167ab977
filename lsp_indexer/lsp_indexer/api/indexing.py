"""Build or refresh a project's index."""

from __future__ import annotations

import os
import time
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from dataclasses import replace
from typing import TYPE_CHECKING

from lsp_indexer_graph.model import language_group
from lsp_indexer_graph.queries.gaps import concerns
from lsp_indexer_graph.reports import Answer

from ..progress import Progress
from ..project import settings
from ..project.discovery import Tree, find_root
from ..project.freshness import Hashes
from ..project.state import State, StrPath, stored
from .index import Index
from .reports import IndexReport

if TYPE_CHECKING:
    from ..pipeline.request import Request, RunResult
    from ..scan.facts import Scan


def index(
    root: StrPath | None = None,
    *,
    precise: bool = False,
    servers: Sequence[str] = (),
    languages: Sequence[str] = (),
    full: bool = False,
    start_from: StrPath | None = None,
    shard: tuple[int, int] | None = None,
    offline: bool = False,
    trust: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    max_memory: str | None = None,
    progress: Progress | None = None,
) -> Answer[IndexReport]:
    """Index a project, reusing whatever still holds unless `full`. With `precise`, ask language servers.

    `trust` allows servers that run the project's code.
    A server that fails raises nothing: its files are `failed`, and `result["failures"]` says why.
    """
    from ..pipeline import shards
    from ..pipeline.request import last_run, make_request

    state = State(find_root(root)).writable()
    flags = {"servers": sorted(set(servers)), "languages": sorted(set(languages))}
    if not precise and not servers:  # so that the answers of the last chosen servers still count
        flags["servers"] = last_run(state)[1].get("servers", [])
    request = make_request(
        state,
        flags,
        {"jobs": jobs, "timeout": timeout, "max_memory": max_memory},
        afresh=True,
        precise=precise,
        full=full,
        offline=offline,
        trust=trust,
        seed=None if start_from is None or full else stored(start_from).load(),
    )
    return run(state, request if shard is None else shards.restricted(request, *shard), progress)


def update(
    root: StrPath | None = None,
    *,
    start_from: StrPath | None = None,
    offline: bool = False,
    trust: bool = False,
    jobs: int | None = None,
    timeout: float | None = None,
    max_memory: str | None = None,
    progress: Progress | None = None,
) -> Answer[IndexReport]:
    """Bring the index up to date in the mode, and with the servers, of its last run."""
    from ..pipeline.indexer import Indexer
    from ..pipeline.mailbox import Mailbox
    from ..pipeline.request import choices, make_request

    state = State(find_root(root)).writable()
    seed = None if start_from is None else stored(start_from).load()
    if seed is None:
        state.require_graph()
    started = time.monotonic()
    asked = Mailbox(state).ask() if seed is None else Counter[str]()
    mode, flags = choices(seed.meta if seed else state.storage.meta())
    limits = {"jobs": jobs, "timeout": timeout, "max_memory": max_memory}
    request = make_request(state, flags, limits, precise=mode == "precise", offline=offline, trust=trust, seed=seed)
    with closing(Indexer(state, progress or Progress())) as indexer:
        outcome = indexer.run(request)  # which finds nothing to do, unless the daemon's environment is another
    outcome.tally.asked.update(asked)
    return report(state, outcome, started)


def merge(root: StrPath | None, paths: Sequence[StrPath], progress: Progress) -> Answer[IndexReport]:
    """Join the graphs of every shard of one run, in a checkout of the same sources. No server is started."""
    from ..pipeline import shards
    from ..pipeline.request import choices, make_request

    state = State(find_root(root)).writable()
    checkout = Hashes(state.hashes).of(Tree(state.root, settings.load(state.root)))
    seed = shards.joined([(os.fspath(path), stored(path).load()) for path in paths], checkout)
    return run(
        state, make_request(state, choices(seed.meta)[1], {}, precise=True, seed=seed, trust_seed=True), progress
    )


class _Planner(Index):
    def concerns(self, symbol: str, callers: bool) -> tuple[str, set[str], set[str]]:
        return self._ask(lambda view, _: concerns(view, self._node(view, symbol), callers))


def resolve_on_demand(root: StrPath | None, symbol: str, progress: Progress, *, callers: bool) -> None:
    """Ask the servers about just the files that can matter to a symbol's callers or callees, and keep the answers."""
    from ..pipeline.request import last_run, make_request
    from ..project.source_text import words

    state = State(find_root(root)).writable()
    state.require_graph()
    mode, flags = last_run(state)
    request = make_request(state, flags, {}, precise=mode == "precise")
    index, asked = _Planner(state.root), set()
    if index.status().stale:
        run(state, replace(request, only=lambda scans: set()), progress)
    for _ in range(3):  # an answer can show a base or an alias, whose name matters too
        language, files, names = index.concerns(symbol, callers)

        def only(
            scans: dict[str, Scan], language: str = language, files: set[str] = files, names: set[str] = names
        ) -> set[str]:
            own = {
                path: scan.text.decode() for path, scan in scans.items() if language_group(scan.language) == language
            }
            return files | {
                p for p, text in own.items() if any(n in text for n in names) and not names.isdisjoint(words(text))
            }

        if files | names <= asked:
            return
        asked |= files | names
        run(state, replace(request, only=only), progress)


def run(state: State, request: Request, progress: Progress | None) -> Answer[IndexReport]:
    from ..pipeline.indexer import Indexer

    started = time.monotonic()
    with closing(Indexer(state, progress or Progress())) as indexer:
        return report(state, indexer.run(request), started)


def report(state: State, outcome: RunResult, started: float) -> Answer[IndexReport]:
    status = Index(state.root).status()
    result = IndexReport(
        **status.result,
        root=str(state.root),
        graph=str(state.graph),
        seconds=round(time.monotonic() - started, 2),
        asked=dict(sorted(outcome.tally.asked.items())),
        failures=outcome.tally.failures,
        gates=[],
    )
    return Answer(result, status.gaps, status.gaps_total, status.stale)
