"""Steps, written for other tools."""
