"""Go."""

from __future__ import annotations

import re

import tree_sitter
import tree_sitter_go

from ..base import Language
from .program import GoProgram
from .project import GoProject
from .scanner import GoScanner

_GRAMMAR = tree_sitter.Language(tree_sitter_go.language())


def _simplified(text: bytes) -> bytes:
    """The grammar wants a type after `new(` and `make(`, where Go 1.26 allows a value and a shadowing name anything."""
    return (
        re.sub(rb"(?<![\w.])(?:new|make)(?=\((?!\[|map\[|chan\b|<-|struct\b|func\b))", lambda m: m[0].upper(), text)
        + b"\n"
    )


LANGUAGE = Language(
    grammar=lambda path: _GRAMMAR,
    walker=GoScanner,
    project=GoProject,
    program=GoProgram,
    language_id=lambda path: "go",
    simplified=_simplified,
    infers_results=False,
    sure_error="var _ = lspIndexerProbe",
    blank_file="//go:build ignore\n\npackage ignored\n",
)
