"""What scanning needs to know of a language."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

import tree_sitter

from .facts import Scan
from .walker import Walker


class Erasable(Enum):
    """Why a piece of syntax does nothing at run time."""

    NO = auto()
    PROSE = auto()
    HINT = auto()
    IMPORT = auto()  # it only binds names, which are compared apart


@dataclass(frozen=True, kw_only=True)
class Syntax:
    grammar: Callable[[str], tree_sitter.Language]
    walker: type[Walker]
    statement_lists: frozenset[str] = frozenset()  # node types whose children are statements or members
    containers: frozenset[str] = frozenset()  # node types, other than functions, that can hold such a list
    # The same text, with valid syntax that the grammar lacks blanked out.
    simplified: Callable[[bytes], bytes] = lambda text: text
    extract: Callable[[Scan], None] = lambda scan: None  # replaces the text of a file that is not all code
    infers_results: bool = True  # a function's type can come from its body
    erasable: Callable[[tree_sitter.Node], Erasable] = lambda node: Erasable.NO  # besides comments
    chokes_hierarchy: Callable[[tree_sitter.Tree], bool] = lambda tree: False  # a server's call hierarchy
