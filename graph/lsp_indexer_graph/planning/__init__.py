"""What the graph knows towards a rename, a new signature or a deletion. The driver finds the exact places."""
