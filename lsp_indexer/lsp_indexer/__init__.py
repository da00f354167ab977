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

from .api.daemon import daemon
from .api.index import Index
from .api.indexing import index, update
from .api.tracing import trace
from .progress import Progress

if TYPE_CHECKING:
    from .api.change import Change

__all__ = ["Answer", "Change", "Gap", "Index", "IndexerError", "Progress", "daemon", "index", "trace", "update"]


def __getattr__(name: str) -> object:
    if name == "Change":  # imported late, so that a plain query starts quickly
        from .api.change import Change

        return Change
    raise AttributeError(name)
