"""Whether an operator holds of two values. Each raises Incomparable where neither it nor its negation may pass."""

import re
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import Any

from wasptui.core import values
from wasptui.core.checking.indexing import IndexedList
from wasptui.core.errors import Incomparable
from wasptui.core.expressions import comparing
from wasptui.core.expressions.checks import StatusClass
from wasptui.core.expressions.comparing import ORDERINGS
lazy from wasptui.core.expressions import patterns

_FEW = 8  # for so few values, an index costs more than it saves
_TEXT_FORMS: dict[str, Callable[[str], object]] = {
    "uuid": partial(re.fullmatch, r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"),
    "email": partial(re.fullmatch, r"[^@\s]++@[^@\s.]++(\.[^@\s.]++)+"),
    "url": partial(re.fullmatch, r"(?i)[a-z][a-z0-9+.-]*+://[^\s/?#]++\S*"),
    "datetime": comparing.as_datetime,
}


def is_of_type(actual: Any, name: str) -> bool:
    if name in _TEXT_FORMS:
        return isinstance(actual, str) and bool(_TEXT_FORMS[name](actual))
    if name == "empty":
        if not isinstance(actual, str | list | dict):
            raise Incomparable(
                "only text, a list or an object can be empty; to rule out null, write `is not null`"
            )
        return not actual
    if isinstance(actual, values.UntypedText):
        actual = comparing.read_as(actual, "number" if name == "integer" else name)
    if name == "integer":
        return values.is_number(actual) and values.exact(actual) == values.exact(actual).to_integral_value()
    return values.type_name(actual) == name


def holds(operator: str, actual: Any, expected: Any) -> bool:
    if operator in ORDERINGS:
        return bool(ORDERINGS[operator](*comparing.sort_keys(actual, expected)))
    return _OPERATORS[operator](actual, expected)


def _equals(actual: Any, expected: Any) -> bool:
    if isinstance(expected, StatusClass):
        return bool(actual // 100 == expected.digit)
    return comparing.equal(actual, expected) or not comparing.is_absent(actual, [expected])


def prepared(operator: str, expected: Any) -> Any:
    """The right side, in the form that is quickest to hold many values against."""
    if operator == "in" and isinstance(items := comparing.typed([], expected)[1], list):
        return IndexedList(items) if len(items) > _FEW and StatusClass not in map(type, items) else expected
    return expected


def _is_in(actual: Any, expected: Any) -> bool:
    if isinstance(expected, IndexedList):
        return not comparing.is_absent(actual, expected.narrowed_for(actual))
    items = comparing.typed([], expected)[1]
    if not isinstance(items, list):
        raise Incomparable("`in` takes a list")
    if any(isinstance(item, StatusClass) for item in items):
        return any(_equals(actual, item) for item in items)
    return not comparing.is_absent(actual, items)


def _texts(actual: Any, expected: Any) -> tuple[str, str]:
    if not isinstance(actual, str):
        raise Incomparable("it is not a string")
    if not (isinstance(expected, str) or values.is_number(expected)):
        raise Incomparable(f"a string cannot hold {values.type_name(expected)} values")
    return actual, values.as_text(expected)


def _contains(actual: Any, expected: Any) -> bool:
    if isinstance(actual, list):
        return not comparing.is_absent(expected, actual)
    if isinstance(actual, dict):
        if not isinstance(expected, str):
            raise Incomparable("an object contains names, which are strings; for members, write `includes`")
        return expected in actual
    text, part = _texts(actual, expected)
    return part in text


def _includes(actual: Any, expected: Any) -> bool:
    """An object has these members. A list has an item that does, or one for each of a list of them."""
    if isinstance(actual, list):
        wanted = expected if isinstance(expected, list) else [expected]
        items = IndexedList(actual) if len(wanted) > _FEW else actual
        return all(_any_fits(items, each) for each in wanted)
    if not (isinstance(actual, dict) and isinstance(expected, dict)):
        raise Incomparable("`includes` holds an object, or a list, against some of its members")
    return _fits(actual, expected)


def _any_fits(items: list[Any], expected: Any) -> bool:
    if isinstance(items, IndexedList):
        with suppress(Incomparable):
            if _any_fits(items.likely_to_include(expected), expected):
                return True
    doubt = None
    for item in items:
        try:
            if _fits(item, expected):
                return True
        except Incomparable as error:
            doubt = error
    if doubt:
        raise doubt
    return False


def _fits(actual: Any, expected: Any) -> bool:
    if isinstance(actual, dict) and isinstance(expected, dict):
        return all(key in actual and _fits(actual[key], item) for key, item in expected.items())
    if isinstance(actual, list) and isinstance(expected, list):
        return len(actual) == len(expected) and all(map(_fits, actual, expected, strict=True))
    return _equals(actual, expected)


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "==": _equals,
    "!=": lambda actual, expected: not _equals(actual, expected),
    "in": _is_in,
    "contains": _contains,
    "includes": _includes,
    "starts_with": lambda actual, expected: str.startswith(*_texts(actual, expected)),
    "ends_with": lambda actual, expected: str.endswith(*_texts(actual, expected)),
    "matches": lambda actual, expected: patterns.search(*reversed(_texts(actual, expected))) is not None,
    "is": is_of_type,
}
