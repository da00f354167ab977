"""The public names, and the registry from which commands, MCP tools and the JSON schema are derived."""
