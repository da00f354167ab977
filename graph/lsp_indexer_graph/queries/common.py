"""Gaps that many symbols have."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property

from ..model import FileRecord
from ..reports import Gap

STALE = "changed since it was indexed"


class Common:
    """They are all of one kind. A walk takes them once, so that it costs no more than the graph is large."""

    def __init__(self, gaps: Iterable[Gap]) -> None:
        self._gaps = gaps

    @cached_property
    def gaps(self) -> list[Gap]:
        return list(self._gaps)


Doubt = Gap | Common


def state_of(record: FileRecord) -> str:
    return f"{record.coverage}: {record.reason}"
