"""Go."""

from __future__ import annotations

import re

import tree_sitter
import tree_sitter_go

from ...scan.syntax import Erasable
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


def _erasable(node: tree_sitter.Node) -> Erasable:
    """A blank import is there for its effect, and cgo's for the code above it."""
    is_plain = node.type == "import_declaration" and not re.search(rb'[\s(][_.]\s*["`]|"C"', node.text or b"")
    return Erasable.IMPORT if is_plain else Erasable.NO


LANGUAGE = Language(
    grammar=lambda path: _GRAMMAR,
    walker=GoScanner,
    project=GoProject,
    program=GoProgram,
    language_id=lambda path: "go",
    simplified=_simplified,
    erasable=_erasable,
    infers_results=False,
    sure_error="var _ = lspIndexerProbe",
    blank_file="//go:build ignore\n\npackage ignored\n",
)
