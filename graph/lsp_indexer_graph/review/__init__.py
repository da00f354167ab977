"""What a change is, what it can break, and which tests it needs. All of it works on graphs alone."""
