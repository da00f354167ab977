"""Replace a file so that a reader sees all of the old one or all of the new one."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

TEMPORARY = ".tmp"


@contextmanager
def scratch(path: Path) -> Iterator[Path]:
    """A fresh name beside `path`. Whatever is left under it afterwards is removed."""
    temporary = path.with_name(f"{path.name}.{os.getpid()}.{os.urandom(4).hex()}{TEMPORARY}")
    try:
        yield temporary
    finally:
        with suppress(OSError):
            temporary.unlink()


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A fresh name, which is moved to `path` if the block succeeds."""
    with scratch(path) as temporary:
        yield temporary
        replace(temporary, path)


def write_bytes(path: Path, data: bytes) -> None:
    with replacing(path) as temporary:
        temporary.write_bytes(data)


def replace(source: Path, target: Path) -> None:
    # Windows refuses while a reader has the target open.
    for _ in range(50 if sys.platform == "win32" else 0):
        with suppress(PermissionError):
            return os.replace(source, target)
        time.sleep(0.1)
    os.replace(source, target)
