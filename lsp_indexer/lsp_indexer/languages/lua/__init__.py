"""Lua."""

from __future__ import annotations

import tree_sitter
import tree_sitter_lua

from ..base import Language
from .program import LuaProgram, LuaProject
from .scanner import LuaScanner

_GRAMMAR = tree_sitter.Language(tree_sitter_lua.language())

LANGUAGE = Language(
    grammar=lambda path: _GRAMMAR,
    walker=LuaScanner,
    project=LuaProject,
    program=lambda units, catalogue, project: LuaProgram(units, catalogue),
    language_id=lambda path: "lua",
    traced_by_name=False,
)
