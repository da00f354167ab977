"""Where on its line a symbol is defined or named. A call that spells no name, such as an operator, is nowhere."""

from __future__ import annotations

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from lsp_indexer_graph.exports.scip import Range
from lsp_indexer_graph.model import EXTERNAL, NodeKind
from lsp_indexer_graph.view import Node, View
from lsp_indexer_servers.positions import column_of, line_of

from ..explore.quoting import Lines
from ..explore.spellings import scanned
from ..harvest.memory import answers_in
from ..project.discovery import Tree
from ..scan import scopes
from ..scan.facts import CALL, Note, Site


class _File(NamedTuple):
    names: dict[str, int]  # the position of each definition's
    sites: dict[int, list[Site]]  # by row
    answers: dict[int, tuple[str, ...]]


def _units(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


class Columns:
    def __init__(self, tree: Tree, view: View, lines: Lines) -> None:
        self._tree, self._view, self._lines = tree, view, lines
        self._file = lru_cache(1)(self._read)

    def _read(self, path: str) -> _File:
        if not self._lines.of(path) or (scan := scanned(self._tree, path)) is None:
            return _File({}, {}, {})
        sites: dict[int, list[Site]] = defaultdict(list)
        for site in (*(one for one in scan.calls if one.kind is CALL), *scan.uses):
            if site.name and site.note is not Note.STRING and not scopes.is_local(scan, site.expr):
                sites[line_of(site.position)].append(site)
        return _File({d.id: d.name_at[-1] for d in scan.defs if d.name_at}, sites, answers_in(self._view, scan))

    def _spelt(self, path: str, line: int, name: str) -> list[Range]:
        text = self._lines.at(path, line) or ""
        found = re.finditer(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text) if name in text else ()
        return [Range(line - 1, _units(text[: one.start()]), _units(text[: one.end()])) for one in found]

    def _at(self, path: str, position: int, name: str) -> list[Range]:
        return [one for one in self._spelt(path, line_of(position) + 1, name) if one.start == column_of(position)]

    def of_definition(self, node: Node) -> Range | None:
        if node.kind in (NodeKind.FILE, NodeKind.ENTRY):
            return None
        position = self._file(node.file).names.get(node.id)
        found = [] if position is None else self._at(node.file, position, node.name)
        return next(iter(found or self._spelt(node.file, node.start_line, node.name)), None)

    def of_uses(self, path: str, line: int, target: Node) -> list[Range]:
        if target.kind is NodeKind.FILE:
            *folders, file = target.id.split("/")
            stem = file.partition(".")[0]
            by_folder = folders and (stem in ("__init__", "index") or target.language == "go")
            return self._spelt(path, line, folders[-1] if by_folder else stem)[:1]
        file, names = self._file(path), (target.name, *target.aliases.split())
        named = [site for site in file.sites.get(line - 1, ()) if site.name in names]

        def may_mean_it(site: Site) -> bool:
            answer = file.answers.get(site.position, ())
            is_external = not target.file and all(one.startswith(EXTERNAL) for one in answer)
            return not answer or target.id in answer or is_external or (len(named) == 1 and bool(target.file))

        if not named:
            return found if len(found := self._spelt(path, line, target.name)) == 1 else []
        return [one for site in filter(may_mean_it, named) for one in self._at(path, site.position, site.name)]
