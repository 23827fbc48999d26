"""Reading collections and wasptui.toml from their files."""
