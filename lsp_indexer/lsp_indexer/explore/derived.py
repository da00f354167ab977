"""The places that spell a name which a language or a framework derives from a symbol's."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import NamedTuple

from lsp_indexer_graph.model import NodeKind, language_group
from lsp_indexer_graph.planning.reports import Edit
from lsp_indexer_graph.view import Node

from ..project.discovery import Tree
from .spellings import texts


class _Habit(NamedTuple):
    pattern: str
    endings: tuple[str, ...]  # of the files in which it counts


def _habit(symbol: Node) -> _Habit | None:
    name, group = re.escape(symbol.name), language_group(symbol.language)
    if group == "typescript":  # `onFooBar` is written `@foo-bar` in a template
        dashed = re.sub(r"(?<=[a-z\d])(?=[A-Z])", "-", name).lower()
        pattern = rf"(?<![\w-])({dashed}|{re.sub('^on-', '(@|v-on:)', dashed)})(?![\w-])"
        return _Habit(pattern, (".vue", ".html")) if "-" in dashed else None
    if group != "python" or symbol.name.endswith("__"):
        return None
    if symbol.name.startswith("__") and symbol.qualname != symbol.name:
        return _Habit(rf"\b_\w+{name}\b", (".py",))
    if symbol.kind is NodeKind.FIELD and symbol.held:  # lookups, and the members of models, forms and serialisers
        forms = rf"\w+__{name}(__\w+)?|{name}(__\w+|_id)|(clean|validate)_{name}|get_{name}_display"
        return _Habit(rf"\b({forms})\b", (".py", ".html"))
    if symbol.kind is NodeKind.CLASS and symbol.implicit:  # the other side of a model's relation
        return _Habit(rf"\b{name.lower()}(_set|__\w+)\b", (".py", ".html"))
    return None


def derived_spellings(tree: Tree, symbol: Node) -> Iterator[Edit]:
    if (habit := _habit(symbol)) is None:
        return
    pattern = re.compile(habit.pattern)
    for path, text in texts(tree, (path for path in tree.listed if path.endswith(habit.endings))):
        for number, line in enumerate(text.split("\n"), 1) if pattern.search(text) else ():
            for found in pattern.finditer(line):
                why = f"`{found[0]}` may be derived from its name"
                yield Edit(file=path, line=number, column=found.start() + 1, text=line.removesuffix("\r"), why=why)
