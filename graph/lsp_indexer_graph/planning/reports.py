"""The shape of a plan."""

from __future__ import annotations

from enum import StrEnum
from typing import NotRequired, TypedDict

from ..reports import SymbolRef


class Action(StrEnum):
    RENAME = "rename"
    SIGNATURE = "signature"
    DELETE = "delete"


class Edit(TypedDict):
    file: str
    line: int
    column: int  # in characters, from 1
    text: str  # the whole line
    why: str
    end_line: NotRequired[int]  # of a definition that is to be deleted


class Plan(TypedDict):
    action: str
    symbol: SymbolRef
    public: bool  # other projects may use it
    edits: list[Edit]
    edits_total: int
    check: list[Edit]  # the places that may be of another symbol, or that need more than a new name
    check_total: int
    mentions: list[Edit]  # in comments and prose, where nothing breaks
    mentions_total: int
    safe: NotRequired[bool]
    frees: NotRequired[list[SymbolRef]]
    frees_total: NotRequired[int]
