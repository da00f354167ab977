"""Each report as lines of plain text."""
