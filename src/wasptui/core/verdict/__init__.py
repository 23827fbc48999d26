"""Deciding whether a response is right, and taking values from it."""
