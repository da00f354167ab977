"""Keep the index current as files change, with the servers and the parsed files kept warm."""

from __future__ import annotations

import math
import os
import time
from collections import Counter
from collections.abc import Generator, Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import watchfiles

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Answer

from ..api import indexing
from ..api.reports import IndexReport
from ..pipeline.indexer import Indexer
from ..pipeline.request import last_run, make_request
from ..progress import Progress
from ..project import file_types, settings
from ..project.discovery import NEVER_SOURCE, find_root
from ..project.file_types import OTHERS
from ..project.state import State, StrPath

T = TypeVar("T")
_QUIET_MS = 20  # a burst of changes has ended once there is none for this long
_SETTLE_SECONDS = 3  # of quiet, before a provisional graph is made exact
_RECHECK_SECONDS = 30  # for what no event shows: a new dependency, a server that was mended


class Options(NamedTuple):
    """What is not chosen here is as in the last run, whoever made that."""

    precise: bool = False
    servers: Sequence[str] = ()
    languages: Sequence[str] = ()
    limits: Mapping[str, Any] = {}
    offline: bool = False
    trust: bool = False
    idle_seconds: float = math.inf  # with no change for this long, the servers are stopped


class Askers:
    """Other commands, which may want an exact index at once. This stands for there being none."""

    def are_waiting(self) -> bool:
        return False

    def tell(self, asked: Counter[str], *, has_changed: bool) -> None:
        """Those who were last found waiting."""

    def have_left(self) -> bool:
        return False


def watch(
    root: StrPath | None, options: Options, progress: Progress, askers: Askers | None = None
) -> Generator[Answer[IndexReport] | IndexerError, None, None]:
    """Index now, then after each change. Yields a report of each index written, or a later run's error."""
    state, askers = State(find_root(root)).writable(), askers or Askers()
    chosen = {"servers": sorted(set(options.servers)), "languages": sorted(set(options.languages))}
    precise, table = options.precise, OTHERS | file_types.extensions()

    def matters(_: watchfiles.Change, path: str) -> bool:
        parts = Path(os.path.relpath(path, state.root)).parts or ("",)
        name = parts[-1]
        known = (
            file_types.may_be_input("/".join(parts), table)
            or name in (settings.FILE, ".gitignore")
            or name.endswith(".json")
        )
        return NEVER_SOURCE.isdisjoint(parts) and bool(known or not os.path.isfile(path))

    changes = watchfiles.watch(
        state.root,
        watch_filter=matters,
        step=_QUIET_MS,
        rust_timeout=200,
        yield_on_timeout=True,
        ignore_permission_denied=True,
    )
    with closing(Indexer(state, progress, warm=True)) as indexer, closing(changes):
        due, active, first, failed = 0.0, 0.0, True, False
        # The first round comes within moments, so nothing is missed while the first index is built.
        for changed in _explained(changes):
            if time.monotonic() > active + options.idle_seconds:
                indexer.close()
            if not (is_urgent := askers.are_waiting()) and askers.have_left():
                return
            if not (changed or is_urgent) and time.monotonic() < due and (failed or state.has_graph()):
                continue
            _wait_for_git(state.root)
            started = time.monotonic()
            mode, flags = last_run(state)
            flags |= {key: names for key, names in chosen.items() if names}
            precise = precise or mode == "precise"
            try:
                request = make_request(
                    state, flags, options.limits, precise=precise, offline=options.offline, trust=options.trust
                )
                outcome = indexer.run(request, hurry=bool(changed) and not is_urgent)
            except IndexerError as error:
                if first:
                    raise
                askers.tell(Counter(), has_changed=False)
                yield error
                due, failed = time.monotonic() + _RECHECK_SECONDS, True
                continue
            askers.tell(outcome.tally.asked, has_changed=outcome.graph is not None)
            if outcome.graph or first or failed:
                active = time.monotonic()
                indexer.prime(request)
                yield indexing.report(state, outcome, started)
            wait = _SETTLE_SECONDS if outcome.provisional else _RECHECK_SECONDS * (20 if outcome.tally.failures else 1)
            first, failed, due = False, False, 0 if outcome.tally.unsettled else time.monotonic() + wait


def _explained(changes: Iterator[T]) -> Iterator[T]:
    try:
        yield from changes
    except (OSError, RuntimeError) as error:
        hint = "Raise the system's limit on watched folders, or set WATCHFILES_FORCE_POLLING=1."
        raise IndexerError("watch", f"Cannot watch for changes: {error}", hint) from None


def _wait_for_git(root: Path) -> None:
    """Half of a branch switch is not worth indexing."""
    deadline = time.monotonic() + 10
    while (root / ".git" / "index.lock").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
