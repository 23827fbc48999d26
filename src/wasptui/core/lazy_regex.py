"""Regular expressions for modules that every start loads. Compiling them all would take a tenth of its time."""

import re
from typing import Any, cast


class _LazyPattern:
    """Takes each method from the real pattern, the first time that it is asked for."""

    def __init__(self, text: str | bytes, flags: int) -> None:
        self._source = text, flags

    def __getattr__(self, name: str) -> Any:
        text, flags = self._source
        value = getattr(re.compile(text, flags), name)
        setattr(self, name, value)
        return value


def lazy_regex[T: (str, bytes)](text: T, flags: int = 0) -> re.Pattern[T]:
    """As `re.compile`. Use it through its methods: the functions of `re` do not take it."""
    return cast(re.Pattern[T], _LazyPattern(text, flags))
