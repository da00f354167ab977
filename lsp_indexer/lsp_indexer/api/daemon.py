"""Start, stop and ask after the process that keeps a checkout's index warm."""

from __future__ import annotations

import json
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Answer

from ..project import settings
from ..project.discovery import find_root
from ..project.state import State, StrPath
from .reports import Daemon

IDLE_SECONDS = 1800
_PATIENCE_SECONDS = 30


class Choices(NamedTuple):
    precise: bool
    offline: bool
    trust: bool
    idle: float


def daemon(
    action: Literal["start", "stop", "status"],
    root: StrPath | None = None,
    *,
    precise: bool = False,
    offline: bool = False,
    trust: bool = False,
    idle: float = IDLE_SECONDS,
) -> Answer[Daemon]:
    """Keep the index current in the background, with its servers running, until it is unused for `idle` seconds.

    The other arguments count only when one is started. Starting a second, or stopping none, does nothing.
    """
    from ..pipeline.mailbox import Mailbox

    if action not in ("start", "stop", "status"):
        raise IndexerError("usage", f"The daemon cannot {action!r}.", "Use start, stop or status.")
    state = State(find_root(root))
    mailbox = Mailbox(state)
    if (pid := mailbox.pid()) is None and action == "start":
        _start(state, Choices(precise, offline, trust, idle), mailbox.pid)
    elif pid is not None and action == "stop":
        _stop(state, pid)
    pid = mailbox.pid()
    return Answer(Daemon(running=pid is not None, pid=pid), [], 0, None)


def _comes_true(condition: Callable[[], object], seconds: float = _PATIENCE_SECONDS) -> bool:
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return bool(condition())


def _start(state: State, choices: Choices, pid: Callable[[], int | None]) -> None:
    from ..pipeline.lock import Lock, writing
    from ..pipeline.mailbox import Mailbox

    settings.load(state.root)  # so that wrong ones are refused here, and likewise a folder that cannot be written
    with writing(state, lambda _: None, Lock.DAEMON_START):
        if pid() is not None:
            return
        Mailbox(state).close()  # a killed one's number must not be taken for the new one's
        command = [sys.executable, "-P", "-m", "lsp_indexer.live.daemon", str(state.root), json.dumps(choices)]
        apart = subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP if sys.platform == "win32" else 0
        with (log := state.folder / "daemon.log").open("wb") as out:
            child = subprocess.Popen(
                command,
                stdin=subprocess.DEVNULL,
                stdout=out,
                stderr=out,
                cwd=sys.prefix,
                start_new_session=True,
                creationflags=apart,
            )
        _comes_true(lambda: pid() or child.poll() is not None)
        if pid() is None:
            child.kill()
            raise IndexerError("daemon", "The daemon did not start.", f"See {log}, or run `lsp-indexer watch`.")
        threading.Thread(target=child.wait, daemon=True).start()  # so that it leaves no zombie in a long-lived caller


def _stop(state: State, pid: int) -> None:
    from ..pipeline.lock import Lock, is_held

    for number, seconds in ((signal.SIGTERM, 5), (getattr(signal, "SIGKILL", signal.SIGTERM), _PATIENCE_SECONDS)):
        with suppress(OSError):  # Windows has no error of its own for a process that has ended
            os.kill(pid, number)
        if _comes_true(lambda: not is_held(state, Lock.DAEMON), seconds):
            return
