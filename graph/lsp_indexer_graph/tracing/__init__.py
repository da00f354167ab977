"""What recorded runs of the tests add to the graph's answers."""
