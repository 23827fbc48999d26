"""Tools for agents. `gate` guards every call; the MCP server and `ask` are two thin fronts on it."""
