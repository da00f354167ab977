"""The process that started this one. It is noted on import, which comes before anything slow."""

from __future__ import annotations

import os
import sys

_PARENT = os.getppid()


def _was_adopted() -> bool:
    """A true parent shares our session, unless it gave us one of our own."""
    if sys.platform == "win32" or not _PARENT:
        return False
    try:
        return os.getsid(0) not in (os.getsid(_PARENT), os.getpid())
    except OSError:
        return False


def wait_for_end() -> None:
    import time

    if sys.platform == "win32":  # where a process keeps the number of a parent that has ended
        from contextlib import suppress

        import psutil

        with suppress(psutil.NoSuchProcess):
            parent = psutil.Process(_PARENT)
            launchers = os.path.normcase(sys.executable), "lsp-indexer.exe"  # these wait for us, whoever has ended
            while os.path.normcase(parent.exe()).endswith(launchers):
                parent = psutil.Process(parent.ppid())
            parent.wait()
    elif not _was_adopted():
        while os.getppid() == _PARENT:
            time.sleep(0.5)
