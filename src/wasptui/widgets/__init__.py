"""Widgets draw what they are given and post messages. They touch no network and no files."""
