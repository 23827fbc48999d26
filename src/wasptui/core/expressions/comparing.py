"""Comparing two values, so that no check passes merely because its sides are of unlike types."""

import operator
from collections.abc import Hashable, Iterable
from contextlib import suppress
from datetime import UTC, datetime
from decimal import Decimal
from functools import cmp_to_key
from typing import Any

from wasptui.core import values
from wasptui.core.errors import Incomparable
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.values import HiddenText, TimeText, UntypedText, type_name

ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
HIDDEN = "a confined collection cannot compare a secret; check only that it `exists`, or its type"

_NUMBER_TEXT = lazy_regex(r"\s*+[-+]?(?:[0-9]++\.?[0-9]*+|\.[0-9]++)(?:[eE][+-]?[0-9]{1,9})?\s*+")
_DATE_TIME = lazy_regex(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d")


def refuse_hidden(*sides: Any) -> None:
    if any(isinstance(leaf, HiddenText) for leaf in values.leaves(sides)):
        raise Incomparable(HIDDEN)


def as_number(value: Any) -> Decimal | None:
    """Of a number, or of text that spells one."""
    if values.is_number(value):
        return values.exact(value)
    return Decimal(value.strip()) if isinstance(value, str) and _NUMBER_TEXT.fullmatch(value) else None


def as_datetime(value: Any) -> datetime | None:
    """Of an ISO 8601 date with a time. One with no zone is taken as UTC."""
    if isinstance(value, str) and _DATE_TIME.match(value):
        with suppress(ValueError):
            moment = datetime.fromisoformat(value.upper())
            return moment if moment.tzinfo else moment.replace(tzinfo=UTC)
    return None


def read_as(text: str, kind: str) -> Any:
    """The value of this JSON type that the text spells, or else the text."""
    if kind == "number" and (number := as_number(text)) is not None:
        return values.parse_float(str(number))
    if kind != "string":
        with suppress(ValueError):
            value = values.loads(text.lower() if kind in ("boolean", "null") else text)
            if type_name(value) == kind:
                return value
    return text


def typed(left: Any, right: Any) -> tuple[Any, Any]:
    """The pair, once untyped text has taken the other side's type."""
    if isinstance(left, TimeText) or isinstance(right, TimeText):
        first, second = as_datetime(left), as_datetime(right)
        if first and second and first == second:
            return left, left
    if isinstance(left, UntypedText):
        return read_as(left, type_name(right)), right
    return left, read_as(right, type_name(left)) if isinstance(right, UntypedText) else right


def equal(left: Any, right: Any) -> bool:
    return values.equal(left, right, typed)


def _spelled_alike(left: Any, right: Any) -> tuple[Any, Any]:
    if isinstance(left, str):
        return read_as(left, type_name(right)), right
    return left, read_as(right, type_name(left)) if isinstance(right, str) else right


def refuse_two_spellings(left: Any, right: Any) -> None:
    """For values that are not equal."""
    if values.equal(left, right, _spelled_alike):
        raise Incomparable("they differ only in type")


def _are_alike(left: Any, right: Any) -> bool:
    """Null stands in for any type."""
    left, right = typed(left, right)
    return left is None or right is None or type_name(left) == type_name(right)


def is_absent(wanted: Any, items: Iterable[Any]) -> bool:
    """No item equals it, and that is not for want of an item of its type."""
    others = []
    for item in items:
        if equal(item, wanted):
            return False
        others.append(item)
    for item in others:
        refuse_two_spellings(item, wanted)
    present = [item for item in others if item is not None]
    if len({type_name(item) for item in present}) == 1 and not any(
        _are_alike(item, wanted) for item in present
    ):
        raise Incomparable(
            f"it compares {type_name(wanted)} with {type_name(present[0])}, which always differ"
        )
    return True


def sort_keys(left: Any, right: Any) -> tuple[Any, Any]:
    """Numbers are ordered as numbers and times as times, also where both are text."""
    left, right = typed(left, right)
    if values.is_number(left) and values.is_number(right):
        return values.exact(left), values.exact(right)
    if not (isinstance(left, str) and isinstance(right, str)):
        raise Incomparable("only two numbers or two strings have an order")
    numbers = as_number(left), as_number(right)
    if None not in numbers:
        return numbers
    if None not in (moments := (as_datetime(left), as_datetime(right))):
        return moments
    if numbers != (None, None):
        raise Incomparable("only one of the two is a number")
    return left, right


def sorted_values(items: list[Any]) -> list[Any]:
    def compare(left: Any, right: Any) -> int:
        first, second = sort_keys(left, right)
        return int(first > second) - int(first < second)

    if all(type(item) is int for item in items):
        return sorted(items)
    return sorted(items, key=cmp_to_key(compare))


def identity(value: Any) -> Hashable:
    """The same for values that are equal."""
    if isinstance(value, dict):
        return frozenset((key, identity(item)) for key, item in value.items())
    if isinstance(value, list):
        return tuple(map(identity, value))
    return (
        ("flag", value)
        if isinstance(value, bool)
        else values.exact(value)
        if isinstance(value, float)
        else value
    )


def in_filter(symbol: str, left: Any, right: Any, is_wary: bool) -> bool:
    """As in RFC 9535, unlike values are unequal and unordered. A wary filter refuses those that only seem so."""
    if equal(left, right):
        return symbol in ("==", "<=", ">=")
    if is_wary:
        refuse_two_spellings(left, right)
    if symbol not in ORDERINGS:
        return symbol == "!="
    try:
        return bool(ORDERINGS[symbol](*sort_keys(left, right)))
    except Incomparable:
        if is_wary and as_number(left) is not None and as_number(right) is not None:
            raise Incomparable("the filter orders a number against text that spells one") from None
        return False
