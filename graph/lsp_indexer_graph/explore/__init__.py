"""Find and understand code from a graph alone: search, descriptions, maps and overviews."""
