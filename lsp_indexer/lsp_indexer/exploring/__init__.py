"""The parts of exploring that need more than a graph: source text, embeddings and notes."""
