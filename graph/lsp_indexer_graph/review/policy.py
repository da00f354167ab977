"""What a project's settings say about its reviews."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple


class Excuse(NamedTuple):
    """A waiver in the settings."""

    target: str
    reason: str
    caller: str = ""


class Rule(NamedTuple):
    """No call leads from `start` to `end`, unless by way of `through`."""

    name: str
    start: Sequence[str]
    end: Sequence[str]
    through: Sequence[str] = ()
