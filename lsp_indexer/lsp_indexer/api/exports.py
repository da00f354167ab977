"""Export an opened index, or a part of it."""

from __future__ import annotations

import os
from collections.abc import Callable
from pathlib import Path

from lsp_indexer_graph.drift import Drift, stale_count
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.exports.part import Part
from lsp_indexer_graph.reports import Answer, GapKind, answer, gap
from lsp_indexer_graph.view import View

from ..exports.formats import FORMATS, Exported, choose_format, render, write_all
from ..exports.writing import spare_the_index
from .opened import LIMIT, OpenedIndex


class Exporter(OpenedIndex):
    def export(
        self,
        format: str,
        output: Path | Callable[[bytes], object],
        *,
        path: str = "",
        symbol: str | None = None,
        depth: int = 1,
        limit: int = 0,
    ) -> Answer[Exported]:
        """Write to a file, or hand the bytes to a function. `limit` caps the nodes of a drawing."""
        choose_format(format, output if isinstance(output, Path) else None, FORMATS)
        targets = self._targets(format, output) if isinstance(output, Path) else []

        def question(view: View, drift: Drift | None) -> tuple[Answer[Exported], list[bytes]]:
            focus = None if symbol is None else self._node(view, symbol)
            part = Part(view, drift, self._rooted(view, path), focus, depth)
            made = render(
                part,
                format,
                limit,
                self._tree() if self._state and format == "scip" else None,
                self._lines(view, drift),
            )
            result = Exported(
                format=format,
                files=[os.fspath(target) for target in targets],
                nodes=made.nodes,
                edges=made.edges,
                cut=part.cut or None,
                caps=list(made.caps),
            )
            gaps = [*(gap(GapKind.TRUNCATED, None, None, cap) for cap in made.caps), *part.gaps()]
            return answer(result, gaps, stale_count(drift), LIMIT), made.contents

        found, contents = self._ask(question)
        if isinstance(output, Path):
            write_all(dict(zip(targets, contents, strict=True)))
        else:
            output(contents[0])
        return found

    def _targets(self, format: str, output: Path) -> list[Path]:
        if os.path.isdir(output):
            raise IndexerError("usage", f"{output} is a folder.", "Give -o the name of a file.")
        indexes = [self._storage.path, *([self._state.storage.path] if self._state else [])]
        if os.path.realpath(output) in map(os.path.realpath, indexes):
            raise IndexerError("usage", f"{output} is the index itself.", "Give -o another file.")
        spare_the_index(output, is_graph=format == "graphml")
        if format != "csv":
            return [output]
        return [output.with_name(f"{output.name.removesuffix('.csv')}.{n}.csv") for n in ("nodes", "relationships")]
