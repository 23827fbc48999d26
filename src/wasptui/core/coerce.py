"""Reading other tools' JSON and YAML, in which any member may be missing or of another type."""

from typing import Any

from wasptui.core import values


def table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def items(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def tables(value: Any) -> list[dict[str, Any]]:
    return [each for each in (value if isinstance(value, list) else [value]) if isinstance(each, dict)]


def text(value: Any) -> str:
    return "" if value is None else values.as_text(value)


def scalar_text(value: Any) -> str:
    """Empty for anything but a scalar."""
    return "" if value is None or isinstance(value, dict | list) else str(value)


def word_set(listing: str) -> frozenset[str]:
    return frozenset(listing.split())
