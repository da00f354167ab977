"""What a review finds at one use."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum, IntEnum, StrEnum, auto
from typing import NamedTuple

from ..model import EdgeKind, Via
from ..view import Node

USES = (EdgeKind.CALLS, EdgeKind.REFERENCES, EdgeKind.EXTENDS)
BY_FRAMEWORK = (Via.HANDLER, Via.MIDDLEWARE, Via.FRAMEWORK)
COMPILED = ("go", "typescript")  # languages in which a type error stops the build


class Verdict(IntEnum):
    POSSIBLY = 1
    BROKEN = 2

    @classmethod
    def of(cls, is_sure: object) -> Verdict:
        return cls.BROKEN if is_sure else cls.POSSIBLY


class Cause(StrEnum):
    REMOVED = "removed"
    SIGNATURE = "signature"
    OVERRIDE = "override"


class Basis(Enum):
    GRAPH = auto()
    TYPES = auto()  # a compiler would find it too, so its silence overrules this
    SERVER = auto()


class Finding(NamedTuple):
    user: Node  # in the head
    target: str
    cause: Cause
    lines: Sequence[int]
    verdict: Verdict
    why: str
    basis: Basis = Basis.GRAPH


def names_of(node: Node) -> set[str]:
    return {node.name, *node.aliases.split()}


def lines_of(text: str) -> list[int]:
    return list(map(int, text.split()))
