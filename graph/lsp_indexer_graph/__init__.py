"""The stored call graph: its model, GraphML, the query cache and the queries. Internal to lsp-indexer."""
