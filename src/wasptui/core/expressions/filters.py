"""A JSONPath filter: jsonpath-ng goes through the children, and the condition is one of our expressions."""

import re
from collections.abc import Callable
from typing import Any

from jsonpath_ng import jsonpath
from jsonpath_ng.ext.filter import Filter

_DOT_OR_OTHER = re.compile(r"\\.|\[(?:[^\]\\]|\\.)*+\]|(\.)", re.DOTALL)


class _Test(jsonpath.JSONPath):
    """A condition, in the form that the library asks for."""

    def __init__(self, holds: Callable[[Any], bool]) -> None:
        self._holds = holds

    def find(self, datum: Any) -> list[jsonpath.DatumInContext]:
        datum = jsonpath.DatumInContext.wrap(datum)
        return [datum] if self._holds(datum.value) else []


def select(container: Any, holds: Callable[[Any], bool]) -> list[tuple[str | int, Any]]:
    """The keys and values of the children for which the condition holds."""
    matches = Filter([_Test(holds)]).find(container)
    return [(_key(match.path), match.value) for match in matches]


def _key(step: Any) -> Any:
    return step.fields[0] if isinstance(step, jsonpath.Fields) else step.indices[0]


def as_pattern(i_regexp: str, is_whole: bool) -> str:
    """In RFC 9485's patterns a dot matches no carriage return either."""
    pattern = _DOT_OR_OTHER.sub(lambda match: r"[^\n\r]" if match[1] else match[0], i_regexp)
    return rf"\A(?:{pattern})\Z" if is_whole else pattern
