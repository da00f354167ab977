"""Read one file with tree-sitter into plain facts. Nothing here looks at a second file."""
