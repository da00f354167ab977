"""The report of a server that did not answer."""

from __future__ import annotations

from typing import TypedDict


class Failure(TypedDict):
    server: str
    language: str
    reason: str
    files: int
    hint: str
    log: str | None
