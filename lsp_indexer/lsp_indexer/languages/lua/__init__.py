"""Lua."""

from __future__ import annotations

import tree_sitter
import tree_sitter_lua

from ..base import Language
from .resolver import LuaProject, LuaResolver
from .scanner import LuaScanner

_GRAMMAR = tree_sitter.Language(tree_sitter_lua.language())

LANGUAGE = Language(
    grammar=lambda path: _GRAMMAR,
    walker=LuaScanner,
    project=LuaProject,
    resolver=lambda units, project: LuaResolver(units),
    language_id=lambda path: "lua",
    traced_by_name=False,
)
