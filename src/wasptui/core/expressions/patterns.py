"""Regular expressions, within limits of size and time."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

lazy import regex  # unlike `re`, it can be given a time limit

from wasptui.core import limits
from wasptui.core.errors import Incomparable, OutOfTime, ParseError

_PATTERN_TOKEN = re.compile(r"\\.|\[\^?\]?(?:[^\]\\]|\\.)*+\]?|\{([0-9]++),?[0-9]*\}|\S", re.DOTALL)


@contextmanager
def matching(pattern: str) -> Iterator[Any]:
    """The compiled pattern. Give each of its calls `timeout=limits.PATTERN_SECONDS`."""
    try:
        yield compile_pattern(pattern)
    except ParseError as error:
        raise Incomparable(str(error)) from None
    except TimeoutError:
        raise OutOfTime(f"the pattern ran past the limit of {limits.PATTERN_SECONDS:g} s") from None
    except MemoryError:
        raise Incomparable("the pattern ran out of memory") from None


def search(pattern: str, text: str) -> Any:
    with matching(pattern) as compiled:
        return compiled.search(text, timeout=limits.PATTERN_SECONDS, concurrent=True)


@lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> Any:
    if _unrolled_length(pattern) > limits.PATTERN_PARTS:
        raise ParseError(
            f"`{pattern}` is past the limit of {limits.PATTERN_PARTS:,} parts, with its repeats multiplied out"
        )
    try:
        return regex.compile(pattern)
    except (regex.error, RecursionError, OverflowError, ValueError, KeyError) as error:
        raise ParseError(f"`{pattern}` is not a regular expression: {error}") from None


def _unrolled_length(pattern: str) -> int:
    """The compiler copies what is repeated, with no limit on its time or memory."""
    groups, last = [0], 0
    for token in _PATTERN_TOKEN.finditer(pattern):
        if token[0] == "(":
            groups.append(0)
            continue
        if token[0] == ")" and len(groups) > 1:
            added = last = groups.pop()
        elif token[0] == "+" or token[1]:
            added = last * int((token[1] or "1")[:9])
            last += added
        else:
            added = last = 1
        groups[-1] += added
        if groups[-1] > limits.PATTERN_PARTS:
            break
    return sum(groups)
