"""The one place where paths and `file:` URIs become each other."""

from __future__ import annotations

import os
import re
from functools import lru_cache
from urllib.parse import quote, unquote

_DRIVE = re.compile(r"/?([A-Za-z]):(.*)", re.DOTALL)
_WINDOWS = os.name == "nt"


def to_uri(path: str, *, windows: bool = _WINDOWS) -> str:
    if windows:
        path = path.replace("\\", "/")
        if drive := _DRIVE.fullmatch(path):
            return f"file:///{drive[1].upper()}:{quote(drive[2])}"
        return "file:" + quote(path)  # //host/share/...
    return "file://" + quote(path, errors="surrogateescape")


@lru_cache(maxsize=1 << 16)
def to_path(uri: str, *, windows: bool = _WINDOWS) -> str:
    """An absolute path with `/` between its parts. A URI of another scheme is returned as it is."""
    if uri[:6].lower() != "file:/":
        return uri
    host, slash, rest = uri[7:].partition("/") if uri[6:7] == "/" else ("", "/", uri[6:])  # Java writes `file:/path`
    path = unquote(slash + rest, errors="surrogateescape")
    if host and host != "localhost":
        return f"//{unquote(host)}{path}"
    if windows and (drive := _DRIVE.fullmatch(path)):
        return f"{drive[1].upper()}:{drive[2]}"
    return path
