"""Write the graph in other tools' formats."""
