"""Reviews of a checkout: get a graph of each side from git, then compare them."""
