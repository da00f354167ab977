"""A precise call graph from real language servers.

    import lsp_indexer

    lsp_indexer.index(".", precise=True)
    answer = lsp_indexer.Index(".").callers("Context.invoke")
    answer.result["callers"], answer.complete, answer.gaps

The names below are the public API. Every other module is internal, and may change in any release.
"""

from lsp_indexer_graph.errors import IndexerError
from lsp_indexer_graph.reports import Answer, Gap

from .indexing import index, update
from .progress import Progress
from .queries import Index

__all__ = ["Answer", "Gap", "Index", "IndexerError", "Progress", "index", "update"]
