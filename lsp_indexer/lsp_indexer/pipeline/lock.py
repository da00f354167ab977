"""One writer at a time. The lock is the operating system's, so it ends with its process."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from enum import StrEnum
from pathlib import Path

from lsp_indexer_graph import files
from lsp_indexer_graph.errors import IndexerError

from ..project.state import State

_WAIT_SECONDS = 3600


class Lock(StrEnum):
    """By the name of its file. Other versions of this program may share the folder, so the names stay."""

    INDEX = "lock"
    NOTES = "notes.lock"
    RECORD = "trace.lock"
    BACKGROUND = "keeper.lock"
    DAEMON = "daemon.lock"
    DAEMON_START = "daemon-start.lock"


@contextmanager
def writing(
    state: State, notify: Callable[[str], None], which: Lock = Lock.INDEX, patience: float = _WAIT_SECONDS
) -> Iterator[None]:
    from filelock import FileLock, Timeout

    try:
        state.folder.mkdir(exist_ok=True, parents=not state.folder.is_relative_to(state.root))
        _remove(state.folder, lambda path: path.is_symlink())  # a repository may have committed this folder
        lock = FileLock(state.folder / which, thread_local=False)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            notify("Waiting for another lsp-indexer that is writing this index")
            lock.acquire(timeout=patience)
        try:
            ignore = state.folder / ".gitignore"
            if not ignore.is_file() or ignore.read_bytes() != b"*\n":
                files.write_bytes(ignore, b"*\n")
            if which is Lock.INDEX:  # clear what a killed writer left
                _remove(state.folder, lambda path: path.name.endswith(files.TEMPORARY))
            yield
        finally:
            lock.release()
    except Timeout:
        message = f"Another lsp-indexer has been writing {state.folder} for an hour."
        raise IndexerError("locked", message, "Stop it, or wait for it, then try again.") from None
    except OSError as error:
        message = f"Cannot write to {state.folder}: {error.strerror or error}. The index is as it was."
        raise IndexerError(
            "disk",
            message,
            "Free some space, or make the folder writable."
            + (not state.folder.is_relative_to(state.root)) * " LSP_INDEXER_CACHE names another.",
        ) from None


def is_held(state: State, which: Lock) -> bool:
    path = state.folder / which
    if not path.is_file() or path.is_symlink():
        return False
    from filelock import FileLock, Timeout

    try:
        with suppress(PermissionError), FileLock(path, timeout=0):  # what is another user's is not ours to use
            pass
    except Timeout:
        return True
    return False


def _remove(root: Path, unwanted: Callable[[Path], bool]) -> None:
    for folder, inner, names in os.walk(root):
        for path in filter(unwanted, (Path(folder, name) for name in (*inner, *names))):
            with suppress(FileNotFoundError, IsADirectoryError):
                path.unlink()
