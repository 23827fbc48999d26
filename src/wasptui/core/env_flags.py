"""Switches in the process environment that forbid something."""

import os


def is_forbidding(name: str) -> bool:
    """Anything but a plain no counts, so that a misspelt yes still forbids."""
    return os.environ.get(name, "").strip().lower() not in ("", "0", "false", "no")
