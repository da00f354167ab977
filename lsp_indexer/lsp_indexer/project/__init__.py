"""What is on disk: settings, the files and their types, git, and whether an index is current."""
