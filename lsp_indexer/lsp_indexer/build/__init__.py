"""One run of the indexer: scan, ask, link, store."""
