"""Exact checks and extractions, held against a response."""
