"""One run of the indexer. `indexer.py` has its steps: survey, scan, recall, ask, link, store."""
