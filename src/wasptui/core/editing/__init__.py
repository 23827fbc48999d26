"""Editing collection files in place, keeping their comments and layout."""
