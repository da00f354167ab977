"""Questions about a stored graph. Each gives a result together with the gaps that limit it."""
