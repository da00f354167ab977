"""Build the index and keep it current in a child process, so that questions never wait for the interpreter.

Run as a module, this is that child. Of all those of one checkout only one works, and the next takes over when
it ends. They tell every reader what they are doing through a file.
"""

from __future__ import annotations

import json
import os
import subprocess
import sys
import time
from contextlib import closing, suppress
from pathlib import Path
from typing import Any, NamedTuple

from lsp_indexer_graph import files
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_servers import process

from ..api import indexing
from ..pipeline.lock import Lock, writing
from ..progress import Progress
from ..project.state import State

_RETRY_SECONDS = 3
_RESTART_SECONDS = 10
_SECONDS_BETWEEN_STEPS = 0.5


class Policy(NamedTuple):
    precise: bool = False  # even if the index is syntactic
    watch: bool = True
    offline: bool = False
    trust: bool = False
    idle_seconds: float = 180  # after which language servers are stopped


class Activity(NamedTuple):
    doing: str = ""
    problem: str = ""


class BackgroundIndexer:
    def __init__(self, state: State, policy: Policy) -> None:
        self._state = state
        self._policy = policy
        self._child: subprocess.Popen[Any] | None = None
        self._started = 0.0

    def ensure(self) -> bool:
        """Start the child if there is work for one, or start it again. Returns whether one is running."""
        if self._child is not None:
            if self._child.poll() is None:
                return True
            if time.monotonic() - self._started < _RESTART_SECONDS:
                return False
        wanted = self._policy.precise and self._child is None
        if not (self._policy.watch or wanted or self.is_building()):
            return False
        arguments = [str(self._state.root), json.dumps(self._policy)]
        command, options = process.guarded([sys.executable, "-P", "-m", __name__, *arguments])
        options |= {"stdin": subprocess.DEVNULL, "stdout": subprocess.DEVNULL}
        self._child, self._started = subprocess.Popen(command, **options), time.monotonic()
        return True

    def is_building(self) -> bool:
        """Whether the first precise index is still to come."""
        return self._state.unfinished.exists() or not self._state.has_graph()

    def activity(self) -> Activity:
        with suppress(OSError, ValueError, TypeError):
            return Activity(*map(str, json.loads(self._state.activity.read_bytes())))
        return Activity()


class ActivityFile(Progress):
    def __init__(self, path: Path) -> None:
        self._path = path
        self._last = 0.0

    def post(self, activity: Activity) -> None:
        self._last = time.monotonic()
        with suppress(OSError):
            files.write_bytes(self._path, json.dumps(activity).encode())

    def step(self, language: str, stage: str, done: int, total: int) -> None:
        if done in (0, total) or time.monotonic() - self._last > _SECONDS_BETWEEN_STEPS:
            self.post(Activity(f"{language}: {stage} {done:,}/{total:,} files"))

    def conclude(self, state: State, outcome: object) -> None:
        if isinstance(outcome, IndexerError):
            self.post(Activity(problem=f"{outcome.message} {outcome.hint}"))
        else:
            state.unfinished.unlink(missing_ok=True)
            self.post(Activity())

    def notice(self, message: str) -> None:
        self.post(Activity(message))


def _maintain(state: State, policy: Policy, activity: ActivityFile) -> None:
    from ..pipeline.request import last_run, make_request

    if not state.has_graph():
        state.unfinished.touch()  # so that a later child goes on if this one is stopped
        indexing.index(state.root, progress=activity)
    precise = policy.precise or state.unfinished.exists()
    if not policy.watch:
        if precise:
            request = make_request(
                state, last_run(state)[1], {}, precise=True, offline=policy.offline, trust=policy.trust
            )
            indexing.run(state, request, activity)
        state.unfinished.unlink(missing_ok=True)
        return
    from . import watching

    options = watching.Options(
        precise=precise, offline=policy.offline, trust=policy.trust, idle_seconds=policy.idle_seconds
    )
    with closing(watching.watch(state.root, options, activity)) as outcomes:
        for outcome in outcomes:
            activity.conclude(state, outcome)


def _main(state: State, policy: Policy) -> None:
    if nice := getattr(os, "nice", None):
        nice(5)
    activity, last = ActivityFile(state.activity), ""
    while True:
        try:
            with writing(state, lambda _: None, Lock.BACKGROUND):
                return _maintain(state, policy, activity)
        except IndexerError as error:
            if error.code != "locked":
                problem = f"{error.message} {error.hint}"
                activity.post(Activity(problem=problem))
                if problem != last:
                    print(last := problem, file=sys.stderr)
                if not policy.watch:
                    return
            time.sleep(_RETRY_SECONDS)


if __name__ == "__main__":
    _main(State(Path(sys.argv[1])), Policy(*json.loads(sys.argv[2])))
