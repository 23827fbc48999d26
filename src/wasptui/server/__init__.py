"""`wasptui serve`: trigger URLs and shared reports."""
