"""TypeScript and JavaScript."""

from __future__ import annotations

import re

import tree_sitter
import tree_sitter_javascript
import tree_sitter_typescript

from ..base import Language
from . import chains, erasing, visibility, vue
from .components import VueProgram
from .runners import TestedProject
from .scanner import TypeScriptScanner

_TYPESCRIPT = tree_sitter.Language(tree_sitter_typescript.language_typescript())
_TSX = tree_sitter.Language(tree_sitter_typescript.language_tsx())
_JAVASCRIPT = tree_sitter.Language(tree_sitter_javascript.language())
_BEYOND_THE_GRAMMAR = re.compile(
    rb"(?:(?<=[<,])|(?<=[<,] )|(?<=  )|(?<=\t)|(?<=\*/ ))"
    rb"(?:in out|in|out)(?= +[A-Z]\w*(?: extends\b| =|,|>|\r?\n))"  # variance
    rb"""|\bimport\(["'][^"'\n]*["']\)\.(?=[A-Z][\w.]*<)"""  # a generic type of an inline import
    rb"|(?<=export )type(?= \*)|(?<=import )defer(?= \*)"
)


def _grammar(path: str) -> tree_sitter.Language:
    return _TSX if path.endswith(".tsx") else _TYPESCRIPT if path.endswith("ts") else _JAVASCRIPT


def _language_id(path: str) -> str:
    return ("typescript" if path.endswith(("ts", "tsx")) else "javascript") + "react" * path.endswith("x")


def _simplified(text: bytes) -> bytes:
    text = _BEYOND_THE_GRAMMAR.sub(lambda match: b" " * len(match[0]), text)
    text = re.sub(rb"(?m)(?<=  )global \{$", b"if (1) {", text)  # inside `declare module`
    # A generic call signature after a member with no semicolon is read as that member's type arguments.
    return re.sub(
        rb"(?<=[\w>\])}])(\r?\n(?:[ \t]*(?:(?://|/?\*).*)?\r?\n)*[ \t]*)[ \t]"
        rb"(?=<(?:[A-Z]\w*(?: extends| =|,|>\()|\r?\n))",
        rb"\1;",
        text,
    )


LANGUAGE = Language(
    grammar=_grammar,
    walker=TypeScriptScanner,
    project=TestedProject,
    program=VueProgram,
    language_id=_language_id,
    statement_lists=frozenset({"class_body"}),
    containers=frozenset({"export_statement", "class_declaration", "abstract_class_declaration"}),
    simplified=_simplified,
    extract=vue.extract,
    structural_types=True,
    is_ambient=visibility.is_ambient,
    sure_error=";lspIndexerProbe;",
    erasable=erasing.erasable,
    chokes_hierarchy=chains.has_long_chains,
)
