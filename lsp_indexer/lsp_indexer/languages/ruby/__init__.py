"""Ruby."""

from __future__ import annotations

import tree_sitter
import tree_sitter_ruby

from ..base import Language
from .program import RubyProgram, RubyProject
from .scanner import RubyScanner

_GRAMMAR = tree_sitter.Language(tree_sitter_ruby.language())

LANGUAGE = Language(
    grammar=lambda path: _GRAMMAR,
    walker=RubyScanner,
    project=RubyProject,
    program=lambda units, catalogue, project: RubyProgram(units, catalogue),
    language_id=lambda path: "ruby",
    traced_by_name=False,
)
