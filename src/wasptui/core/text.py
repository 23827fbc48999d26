"""Small helpers for text that a person will read."""

import os
from pathlib import Path

from wasptui.core.lazy_regex import lazy_regex

# Controls, lone surrogates, and the marks that reorder or break a line.
_UNSAFE = lazy_regex("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")


def visible(text: str) -> str:
    """One line that is safe to print: what would steer a terminal is spelled out instead."""
    if text.isprintable():
        return text
    return _UNSAFE.sub(lambda match: match[0].encode("unicode_escape").decode(), text)


def with_placeholders(text: str) -> str:
    """As `visible`, for an editor: one character stands for one, and tabs stay."""
    return _UNSAFE.sub(lambda match: "\t" if match[0] == "\t" else "\ufffd", text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(milliseconds: float) -> str:
    return f"{milliseconds:.0f} ms" if milliseconds < 999.5 else f"{milliseconds / 1000:.1f} s"


def size(byte_count: int) -> str:
    if byte_count < 1000:
        return f"{byte_count} B"
    return f"{byte_count / 1e3:.1f} kB" if byte_count < 1e6 else f"{byte_count / 1e6:.1f} MB"


def display_path(path: Path) -> str:
    """Relative to the working directory when it lies below it."""
    return str(path).removeprefix(os.getcwd().rstrip(os.sep) + os.sep)
