"""Gaps that many symbols have."""

from __future__ import annotations

from collections.abc import Iterable

from ..reports import Gap


class Common:
    """They are all of one kind. A walk takes them once, so that it costs no more than the graph is large."""

    def __init__(self, gaps: Iterable[Gap], *, is_spelt: bool = False) -> None:
        self.gaps = list(gaps)
        self.is_spelt = is_spelt  # they are places that spell the symbol's name


Doubt = Gap | Common
