"""The places that come by code without naming it: they take a module as a value, or follow a redirect."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import NamedTuple

ANY_MODULE = ""  # what an import of an unknown name takes


class Line(NamedTuple):
    file: str
    number: int


class Taker(NamedTuple):
    file: str
    number: int  # of the line, or 0 for somewhere in the file
    is_whole: bool = True  # otherwise it has the module loaded, and gets only a member that it names


Takers = dict[str, list[Taker]]  # by the module's file


def takers_in(meta: Mapping[str, str]) -> Takers | None:
    """None for a graph from a release that stored none."""
    if "takers" not in meta:
        return None
    return {path: [Taker(*one) for one in found] for path, found in json.loads(meta["takers"]).items()}


def followers_in(meta: Mapping[str, str]) -> list[Line]:
    return list(map(Line._make, json.loads(meta.get("followers") or "[]")))
