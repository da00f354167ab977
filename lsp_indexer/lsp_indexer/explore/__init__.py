"""The parts of searching, reading and annotating that need the source or a model, and not only a graph."""
