"""A precise call graph from real language servers.

    import lsp_indexer

    lsp_indexer.index(".", precise=True)
    answer = lsp_indexer.Index(".").callers("Context.invoke")
    answer.result["callers"], answer.complete, answer.gaps

The names below are the public API. Every other module is internal, and may change in any release.
"""

from typing import TYPE_CHECKING

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Answer, Gap

from .indexing import index, update
from .progress import Progress
from .queries import Index

if TYPE_CHECKING:
    from .review.api import Change

__all__ = ["Answer", "Change", "Gap", "Index", "IndexerError", "Progress", "index", "update"]


def __getattr__(name: str) -> object:
    if name == "Change":  # imported late, so that a plain query starts quickly
        from .review.api import Change

        return Change
    raise AttributeError(name)
