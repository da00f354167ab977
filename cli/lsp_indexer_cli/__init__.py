"""The `lsp-indexer` command. Internal: programs use the `lsp_indexer` package or `--json`."""
