"""A scratch copy of one side of a change, which sees what the working tree sees."""

from __future__ import annotations

import os
import posixpath
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock, Timeout

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_servers.places import cache_dir

from ..project import file_types
from ..project.discovery import Tree
from ..project.environments import is_environment
from ..project.source_text import MAX_FILE_BYTES
from ..project.state import State
from . import history

_ENVIRONMENTS = ("node_modules", ".venv", "venv", "env", "vendor", "dist")
_GENERATED = (".nuxt", ".svelte-kit", ".astro", ".react-router", ".generated")  # hidden folders that hold types
_PREFIX, _LOCK = "review-", ".lsp-indexer.lock"
_UNLOCKED_SECONDS = 24 * 3600  # after which a folder with no lock is nobody's


@contextmanager
def scratch(state: State) -> Iterator[Path]:
    """A folder that is removed at the end, or if this process is killed, by the next review."""
    for home in (cache_dir(), state.folder):
        try:
            home.mkdir(parents=True, exist_ok=True)
            _sweep(home)
            folder = Path(mkdtemp(prefix=_PREFIX, dir=home)).resolve()
        except OSError:
            continue
        try:
            with FileLock(folder / _LOCK, thread_local=False):
                yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)
        return
    raise IndexerError("disk", f"Neither {cache_dir()} nor {state.folder} is writable.", "Set LSP_INDEXER_CACHE.")


def _sweep(home: Path) -> None:
    for folder in (one for one in home.glob(f"{_PREFIX}*") if not one.is_symlink()):
        with suppress(OSError, Timeout):
            if (folder / _LOCK).exists() or time.time() - folder.stat().st_mtime > _UNLOCKED_SECONDS:
                FileLock(folder / _LOCK, timeout=0).acquire().lock.release()
                shutil.rmtree(folder)


def lay_out(root: Path, contents: dict[str, bytes], today: Tree) -> None:
    """Those files, with today's installed dependencies."""
    root.mkdir(parents=True)
    for path, data in contents.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        if path in today.status and today.status[path].st_size > len(data):
            with suppress(OSError):  # git may have changed the line ends on checkout
                data = now if (now := today.read(path)).replace(b"\r\n", b"\n") == data else data
        (root / path).write_bytes(data)
    for folder in {"", *map(posixpath.dirname, today.manifests)}:
        for name in _ENVIRONMENTS:
            if (today.root / folder / name).is_dir() and (root / folder).is_dir():
                with suppress(OSError):
                    _borrow(today.root, root, Path(folder, name))


def add_companions(root: Path, today: Tree) -> None:
    """What no commit holds and a server reads all the same: ignored code, submodules, and data that code imports.

    They are copied, since a server that follows a link would come back to today's sources. They are not indexed.
    """
    data = [path for path in today.listed if path.endswith(".json") and path not in today.status]
    apart = [
        *history.ignored_paths(today.root),
        *(path for path in today.left_out if (today.root / path / ".git").exists()),
    ]
    wanted = (
        path for path in (*data, *apart) if not any(_is_foreign(today.root / one) for one in Path(path).parents[:-1])
    )
    copied = [path for path in wanted if _copy(today.root / path, root / path)]
    lines = ("/" + re.sub(r"[][*?!#\\ ]", r"\\\g<0>", path) for path in copied if "\n" not in path)
    (root / ".gitignore").write_bytes(os.fsencode("\n".join(lines)))


def _is_foreign(folder: Path) -> bool:
    """It holds installed dependencies, or is some tool's own."""
    is_named_so = folder.name in (*_ENVIRONMENTS, "__pycache__", "target") or folder.name.startswith(".")
    return (is_named_so and folder.name not in _GENERATED) or is_environment(folder)


def _copy(source: Path, target: Path) -> bool:
    """Whether anything was."""
    name, extensions = source.name, file_types.extensions()
    with suppress(OSError):
        if source.is_symlink() or target.is_symlink() or target.is_file():
            return False
        if source.is_dir():
            return not _is_foreign(source) and sum(_copy(inner, target / inner.name) for inner in source.iterdir()) > 0
        is_read = name.endswith(".json") or file_types.language_of(name, extensions) or file_types.manifest_of(name)
        if is_read and source.is_file() and source.stat().st_size <= MAX_FILE_BYTES:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, target)
            return True
    return False


def _borrow(today: Path, copy: Path, path: Path) -> None:
    """Link to something installed. A workspace's link to one of its own packages leads to the copy's instead."""
    real = (today / path).resolve()
    if path.name == "node_modules" or (path.name.startswith("@") and not (today / path).is_symlink()):
        (copy / path).mkdir()
        for entry in (today / path).iterdir():
            _borrow(today, copy, path / entry.name)
    elif (
        "node_modules" in path.parts
        and real.is_relative_to(today)
        and "node_modules" not in real.relative_to(today).parts
    ):
        (copy / path).symlink_to(copy / real.relative_to(today), target_is_directory=True)
    else:
        (copy / path).symlink_to(real, target_is_directory=real.is_dir())
