"""Find, install, start, supervise and question language servers. Internal to lsp-indexer."""
