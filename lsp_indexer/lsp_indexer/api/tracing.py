"""Record a run of the tests."""

from __future__ import annotations

from collections.abc import Sequence
from contextlib import closing

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Answer, GapKind, answer, gap
from lsp_indexer_graph.tracing.record import Record

from ..progress import Progress
from ..project import freshness, settings
from ..project.discovery import Tree, find_root
from ..project.state import State, StrPath
from . import indexing
from .index import Index
from .reports import Traced


def trace(command: Sequence[str], root: StrPath | None = None, *, progress: Progress | None = None) -> Answer[Traced]:
    """Run a command that runs tests, and add what each of them enters to the project's record.

    A stale index is updated first. A command that fails raises nothing: see `result["exit_code"]`.
    """
    from ..pipeline.lock import Lock, writing
    from ..review.checkout import scratch
    from ..tracing import running
    from ..tracing.logs import Logs

    if isinstance(command, str) or not command:
        raise IndexerError("usage", "The command must be a list of words.", "Write it like `trace -- pytest -x`.")
    state, progress = State(find_root(root)), progress or Progress()
    if Index(state.root).status().stale:
        indexing.update(state.root, progress=progress)
    state.record.calls() if state.record.exists() else None  # so that a damaged one is refused before a long run
    with closing(state.storage.view()) as view, scratch(state) as folder:
        code = running.run(command, Tree(state.root, settings.load(state.root)), folder)
        now, then = freshness.Hashes(state.hashes).of(Tree(state.root, settings.load(state.root))), view.hashes()
        edited = sorted(path for path, sha256 in then.items() if now.get(path) != sha256)
        logs = Logs(view, folder)
        if runs := {} if edited else logs.runs():
            with writing(state, progress.notice, Lock.RECORD):
                old = state.record.load() if state.record.exists() else Record()
                state.record.save(running.merged(view, old, logs, runs))
    whole = sum(run.is_trusted for run in runs.values())
    result = Traced(exit_code=code, record=str(state.record.path), tests=len(runs), whole=whole, calls=len(logs.calls))
    gaps = [gap(GapKind.UNREAD, path, None, "it changed during the run, so nothing was recorded") for path in edited]
    if not runs and not edited:
        reason = (
            "no test was seen: the command must start a runner that docs/trace.md lists, and pass its environment on"
        )
        gaps.append(gap(GapKind.UNREAD, None, None, reason))
    return answer(result, gaps, 0, 0)
