"""Run as a module, this is the daemon: `watch`, with nobody's terminal, for as long as it is used."""

from __future__ import annotations

import json
import os
import signal
import sys
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from lsp_indexer_graph.errors import IndexerError

from ..api.daemon import Choices
from ..pipeline.lock import Lock, writing
from ..pipeline.mailbox import Mailbox
from ..project.state import State
from . import watching
from .background import ActivityFile


class _Askers(watching.Askers):
    def __init__(self, mailbox: Mailbox, idle_seconds: float) -> None:
        self._mailbox, self._idle_seconds = mailbox, idle_seconds
        self._questions: list[Path] = []
        self._used = time.monotonic()

    def are_waiting(self) -> bool:
        self._questions = self._mailbox.questions()
        return bool(self._questions)

    def tell(self, asked: Counter[str], *, has_changed: bool) -> None:
        self._mailbox.answer(self._questions, asked)
        if has_changed or self._questions:
            self._used = time.monotonic()

    def have_left(self) -> bool:
        return time.monotonic() > self._used + self._idle_seconds or not self._mailbox.is_open()


def _stand_in_for_servers(state: State) -> None:
    """While this lock is ours, an MCP server leaves the index to us."""
    with suppress(IndexerError), writing(state, lambda _: None, Lock.BACKGROUND):
        threading.Event().wait()


def _run(state: State, choices: Choices) -> None:
    mailbox, activity = Mailbox(state), ActivityFile(state.activity)
    mailbox.open()
    threading.Thread(target=_stand_in_for_servers, args=(state,), daemon=True).start()
    options = watching.Options(
        choices.precise or state.unfinished.exists(), offline=choices.offline, trust=choices.trust
    )
    try:
        with closing(watching.watch(state.root, options, activity, _Askers(mailbox, choices.idle))) as outcomes:
            for outcome in outcomes:
                activity.conclude(state, outcome)
    except IndexerError as error:
        print(error.message, error.hint, file=sys.stderr, flush=True)
    finally:
        mailbox.close()


def _main(state: State, choices: Choices) -> None:
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    with writing(state, lambda _: None, Lock.DAEMON, patience=1):  # `status` takes it for a moment
        _run(state, choices)


if __name__ == "__main__":
    with suppress(SystemExit, IndexerError):
        _main(State(Path(sys.argv[1])), Choices(*json.loads(sys.argv[2])))
    os._exit(0)  # freeing a large index takes seconds
