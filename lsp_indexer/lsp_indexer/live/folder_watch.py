"""Whether any entry has come or gone in some folders, at no cost for each folder. Linux only.

The kernel queues an event before the call that caused it returns, so reading the queue directly is never late, as a
watcher with a thread of its own can be.
"""

from __future__ import annotations

import ctypes
import os
import sys
from collections.abc import Iterable

_MOVED, _CREATED, _DELETED = 0xC0, 0x100, 0x200


class FolderWatch:
    def __init__(self) -> None:
        self._queue = -1

    def cover(self, folders: Iterable[bytes]) -> set[bytes]:
        """Forget all else. Returns the folders that are now covered, which the system's limits may make fewer."""
        if sys.platform != "linux":
            return set()
        if self._queue >= 0:
            os.close(self._queue)
        libc = ctypes.CDLL(None)
        self._queue = libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        return {f for f in folders if libc.inotify_add_watch(self._queue, f, _MOVED | _CREATED | _DELETED) >= 0}

    def has_changed(self) -> bool:
        """True only once."""
        try:
            return self._queue >= 0 and bool(os.read(self._queue, 4096))
        except BlockingIOError:
            return False
