"""Regular expressions for modules that every start loads. Compiling them all would take a tenth of its time."""

import re
from typing import Any, cast

_METHODS = ("match", "fullmatch", "search", "findall", "finditer", "sub", "subn", "split", "pattern")


class _Pattern:
    """Holds the methods of a real pattern."""

    __slots__ = ("_source", *_METHODS)


class _LazyPattern(_Pattern):
    """Becomes a _Pattern at its first use, since a class with `__getattr__` is slow at every use."""

    __slots__ = ()

    def __init__(self, text: str | bytes, flags: int) -> None:
        self._source = text, flags

    def __getattr__(self, name: str) -> Any:
        text, flags = self._source
        compiled = re.compile(text, flags)
        for method in _METHODS:
            setattr(self, method, getattr(compiled, method))
        object.__setattr__(self, "__class__", _Pattern)
        return getattr(compiled, name)


def lazy_regex[T: (str, bytes)](text: T, flags: int = 0) -> re.Pattern[T]:
    """As `re.compile`. Use it through its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[T], _LazyPattern(text, flags))
