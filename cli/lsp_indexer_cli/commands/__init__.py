"""The typer commands: each parses its flags, calls the API and prints the answer."""
