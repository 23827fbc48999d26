"""Collections and the workspace: their model, and reading their files."""
