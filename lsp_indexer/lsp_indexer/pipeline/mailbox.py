"""How a command and a checkout's daemon talk: by files in a folder that only their user can enter."""

from __future__ import annotations

import json
import os
import shutil
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

from lsp_indexer_graph import files

from ..project.state import State
from .lock import Lock, is_held

_ASKING, _ANSWER = ".asking", ".answer"
_POLL_SECONDS = 0.02


class Mailbox:
    def __init__(self, state: State) -> None:
        self._state = state
        self.folder = state.folder / "daemon"
        self._pid = self.folder / "pid"

    def open(self) -> None:
        """By the daemon, once it holds its lock."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir(mode=0o700)
        files.write_bytes(self._pid, str(os.getpid()).encode())

    def close(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def is_open(self) -> bool:
        return self._pid.exists()

    def pid(self) -> int | None:
        """Of this user's daemon, if it is running. A killed one leaves its files, but never its lock."""
        with suppress(OSError, ValueError):
            pid = int(self._pid.read_bytes())
            return pid if pid > 0 and is_held(self._state, Lock.DAEMON) else None
        return None

    def ask(self) -> Counter[str]:
        """Wait for the daemon, if there is one, to make the index exact. Returns how many files it asked about."""
        if (pid := self.pid()) is None:
            return Counter()
        question = self.folder / f"{os.urandom(8).hex()}{_ASKING}"
        answer = question.with_suffix(_ANSWER)
        with suppress(OSError, ValueError, TypeError):
            question.touch()
            while not answer.exists() and self.pid() == pid:
                time.sleep(_POLL_SECONDS)
            asked = Counter(json.loads(answer.read_bytes()))
            answer.unlink()
            return asked
        return Counter()

    def questions(self) -> list[Path]:
        return list(self.folder.glob(f"*{_ASKING}"))

    def answer(self, questions: list[Path], asked: Counter[str]) -> None:
        for question in questions:
            files.write_bytes(question.with_suffix(_ANSWER), json.dumps(asked).encode())
            question.unlink(missing_ok=True)
