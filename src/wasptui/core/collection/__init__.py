"""Collections and the workspace: their model, and reading and editing their files."""
