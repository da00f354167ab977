"""Python."""

from __future__ import annotations

import re

import tree_sitter
import tree_sitter_python

from ..base import Language
from . import erasing
from .program import PythonProgram
from .runners import TestedProject
from .scanner import PythonScanner

_GRAMMAR = tree_sitter.Language(tree_sitter_python.language())
_TYPE_PARAMETERS = re.compile(
    rb"^([ \t]*(?:async +)?(?:def|class|type) +\w+)(\[(?:[^\[\]]|\[[^\[\]]*\])*\])", re.MULTILINE
)


def _simplified(text: bytes) -> bytes:
    """Defaults of type parameters (3.13), template strings (3.14), lazy imports (3.15), and `a, *(b)`."""
    text = re.sub(rb"(?:(?<=, )|(?<== )|(?<=return )|(?<=yield )|(?<= in ))\*(?=[(\[{\"'])", b" ", text)
    text = _TYPE_PARAMETERS.sub(
        lambda m: m[1] + re.sub(rb"=[^,\[\]\n]*(\[[^\]\n]*\])?", lambda d: b" " * len(d[0]), m[2]), text
    )
    text = re.sub(rb"(?<![\w\"'\\%])[tT](?=[rR]?[\"'])", b"f", text)
    return re.sub(rb"(?m)^lazy (import|from) ", lambda m: m[1] + b"      ", text)


LANGUAGE = Language(
    grammar=lambda path: _GRAMMAR,
    walker=PythonScanner,
    project=TestedProject,
    program=PythonProgram,
    language_id=lambda path: "python",
    statement_lists=frozenset({"block"}),
    containers=frozenset(
        "class_definition decorated_definition if_statement elif_clause else_clause try_statement except_clause "
        "finally_clause with_statement".split()
    ),
    simplified=_simplified,
    private_modules=True,
    named_modules=True,
    sure_error="lspIndexerProbe",
    erasable=erasing.erasable,
)
