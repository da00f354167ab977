"""Add to the graph what frameworks do: entry points, what sets them off, and templates.

The solver applies the libraries' rules and keeps what they declare. Then, for each language:

1. `strings` and `wording` work out the paths and names in those declarations.
2. `mounts` follows each entry point up through the routers that hold it, to its whole path.
3. `surface` turns all that into plain records, so that the solution can be dropped.

Last, `joining` matches every language's requests with every language's entry points, and reads the templates.

A string that cannot be worked out has holes, and a hole fits anything. A request that could set off too many entry
points is an open site, and so a gap for each of them.
"""
