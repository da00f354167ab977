"""The parameters that several queries share."""

from __future__ import annotations

from typing import Annotated, TypedDict

from lsp_indexer_graph.model import NodeKind
from lsp_indexer_graph.queries.sifting import TESTS

from .registry import Param, Sizing

_KINDS = tuple(kind.value for kind in NodeKind if kind is not NodeKind.EXTERNAL)
SYMBOL = Param("An id, a name or file:line.", "SYMBOL", in_tool="symbol")
TARGET = Param("An id, a name, file:line or a path.", "SYMBOL|FILE", in_tool="symbol")

Symbol = Annotated[str, SYMBOL]
Target = Annotated[str, TARGET]
File = Annotated[str, Param("A file's path.", "FILE", in_tool="file")]
Limit = Annotated[int, Param("Of each list; 0 for all.", "N", sizing=Sizing.LIMIT)]
Depth = Annotated[int, Param("The most steps; 0 for all.", "N")]


class Where(TypedDict, total=False):
    path: Annotated[str, Param("Only this folder, file or glob.", "PATH")]
    language: Annotated[str, Param("Only this language.", "NAME")]
    kind: Annotated[str, Param("Only this kind of symbol.", "KIND", choices=_KINDS)]
    public_only: Annotated[bool, Param("Only public symbols.")]


class Among(TypedDict, total=False):
    path: Annotated[str, Param("A folder, file or glob.", "PATH")]
    tests: Annotated[str, Param("Test code to list.", "WHICH", choices=TESTS)]
    confidence: Annotated[str, Param("The least to list.", "LEVEL", choices=("extracted", "inferred"))]
