"""Choose how a query is ranked."""

from __future__ import annotations

import sqlite3
from contextlib import closing
from functools import partial

from lsp_indexer_graph.drift import Drift
from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.explore import ranking, search
from lsp_indexer_graph.explore.reports import Search
from lsp_indexer_graph.explore.scope import Filters
from lsp_indexer_graph.reports import Answer
from lsp_indexer_graph.storage import Storage
from lsp_indexer_graph.view import View

from . import vectors
from .quoting import Lines


def ranked_search(
    storage: Storage,
    view: View,
    drift: Drift | None,
    lines: Lines | None,
    query: str,
    mode: str,
    filters: Filters,
    embeddings: bool,
    limit: int,
) -> Answer[Search]:
    if mode not in search.MODES:
        raise IndexerError("usage", f"There is no mode {mode!r}.", f"The modes are {', '.join(search.MODES)}.")
    if mode == "vector":
        return search.report(
            view, drift, query, mode, "embeddings alone", vectors.similar(view, query, filters), filters, limit
        )

    def by_words(*, rebuild: bool) -> list[ranking.Ranked]:
        name, fill = (
            ("bodies", partial(ranking.fill, lines.of)) if lines else ("names", partial(ranking.fill, lambda _: []))
        )
        with closing(storage.beside(view, f"search-{name}", fill, rebuild=rebuild)) as db:
            return ranking.rank(db, view, query, filters, search.MODES[mode])

    try:
        found = by_words(rebuild=False)
    except sqlite3.DatabaseError:  # its cache is damaged
        found = by_words(rebuild=True)
    fusion, weight = "words alone", search.vector_weight(query)
    if mode == "hybrid" and embeddings:
        if not vectors.is_available():
            fusion += ": the `vector` extra is not installed"
        elif not weight:
            fusion += ": the query is one name"
        else:
            try:
                found = search.fused(found, vectors.similar(view, query, filters), weight)
                fusion = f"reciprocal rank: words 1, embeddings {weight:g}"
            except IndexerError as error:
                fusion += f": {error.message}"
    return search.report(view, drift, query, mode, fusion, found, filters, limit)
