"""Rust."""

from __future__ import annotations

import tree_sitter
import tree_sitter_rust

from ..base import Language
from .program import RustProgram
from .project import RustProject
from .scanner import RustScanner

_GRAMMAR = tree_sitter.Language(tree_sitter_rust.language())

LANGUAGE = Language(
    grammar=lambda path: _GRAMMAR,
    walker=RustScanner,
    project=RustProject,
    program=RustProgram,
    language_id=lambda path: "rust",
    statement_lists=frozenset({"declaration_list"}),
    containers=frozenset({"impl_item", "mod_item", "trait_item"}),
    traced_by_name=False,
    infers_results=False,
)
