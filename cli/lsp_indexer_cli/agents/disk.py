"""Read and replace the user's files, with a refusal for any that is not safe to touch."""

from __future__ import annotations

import json
import os
import stat
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from .text import Unfit


class Content(NamedTuple):
    text: str  # with its line endings, and without a byte order mark
    encoding: str = "utf-8"  # the codec, which writes the mark if the file has one

    def encode(self) -> bytes:
        return self.text.encode(self.encoding)


def resolve(path: Path, inside: Path | None) -> Path:
    """The file behind any symlinks. Those of a repository are untrusted, and must stay `inside` it."""
    real = Path(os.path.realpath(path))
    if inside and (not real.is_relative_to(inside) or ".git" in real.relative_to(inside).as_posix().lower().split("/")):
        raise Unfit(f"A symlink leads from it to {real}, outside the project's files. Replace the symlink.")
    return real


def read(path: Path) -> Content | None:
    """None if there is no such file."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise Unfit("It is not a regular file. Move it out of the way.")
        data = path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise Unfit(f"It cannot be read: {error.strerror}. Check the file and the folders above it.") from None
    encoding = json.detect_encoding(data)
    with suppress(UnicodeDecodeError):
        if encoding in ("utf-8", "utf-8-sig") and "\0" not in (text := data.decode(encoding)):
            return Content(text, encoding)
    raise Unfit("It is not UTF-8 text. Save it as UTF-8, then run this again.")


def write(path: Path, content: Content | None) -> None:
    """None deletes it."""
    try:
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.parent.mkdir(parents=True, exist_ok=True)
            _replace(path, content.encode())
    except OSError as error:
        raise Unfit(f"It cannot be written: {error.strerror}. Make its folder writable.") from None


def _replace(path: Path, data: bytes) -> None:
    """Atomically, and never more widely readable than it was: these files may hold keys."""
    mode = stat.S_IMODE(path.stat().st_mode) if path.exists() else None
    temporary = path.with_name(f"{path.name}.{os.urandom(4).hex()}.tmp")
    try:
        with open(temporary, "xb", opener=partial(os.open, mode=0o666 if mode is None else 0o600)) as stream:
            stream.write(data)
        if mode is not None:
            temporary.chmod(mode)
        os.replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)
