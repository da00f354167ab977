"""A language with a grammar has a folder here, with its scanner, its projects and its program."""

from __future__ import annotations

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from lsp_indexer_graph.model import language_group

from ..project.file_types import GRAMMARS

if TYPE_CHECKING:
    from .base import Language

_PARSED = frozenset(map(language_group, GRAMMARS.values()))


def has_grammar(group: str) -> bool:
    return group in _PARSED


@cache
def load(group: str) -> Language:
    """Imported late: a query needs no grammar."""
    return import_module(f"{__name__}.{group}").LANGUAGE
