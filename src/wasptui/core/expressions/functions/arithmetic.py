"""Numbers, in exact decimals, and the operators."""

import decimal
from collections.abc import Callable
from decimal import Decimal
from typing import Any

from wasptui.core import values
from wasptui.core.expressions import comparing
from wasptui.core.expressions.functions import time
from wasptui.core.expressions.functions.table import (
    Unsuitable,
    function,
    require_list,
    require_size,
    require_text,
    within_size,
)

_TRAPS = [decimal.InvalidOperation, decimal.DivisionByZero, decimal.Overflow]
_EXACT = decimal.Context(prec=1000, Emax=999, Emin=-999, traps=[*_TRAPS, decimal.Inexact])
_ROUNDING = decimal.Context(prec=1000, Emax=999, Emin=-999, rounding=decimal.ROUND_HALF_UP, traps=_TRAPS)
_QUOTIENT = decimal.Context(prec=34, Emax=999, Emin=-999, traps=_TRAPS)


def require_number(value: Any) -> Decimal:
    if (found := comparing.as_number(value)) is None:
        kind = "this text" if isinstance(value, str) else values.type_name(value)
        raise Unsuitable(f"takes a number, not {kind}")
    return found


def _calculate(operation: Callable[..., Decimal], *operands: Any) -> Any:
    try:
        return values.from_exact(operation(*map(require_number, operands)))
    except ZeroDivisionError:
        raise Unsuitable("divides by zero") from None
    except ArithmeticError:
        raise Unsuitable("has no result of up to 1,000 digits") from None


@function("Values", maps=True)
def number(value: Any) -> Any:
    """The number that the text spells."""
    return _calculate(_EXACT.plus, value)


@function("Values", maps=True)
def round_(number: Any, places: Any = 0) -> Any:
    """Rounded, with a half going away from zero."""
    return _calculate(
        lambda it, digits: _ROUNDING.quantize(it, _EXACT.scaleb(Decimal(1), -digits)), number, places
    )


@function("Values", maps=True)
def floor(number: Any) -> Any:
    """Rounded down to a whole number."""
    return _calculate(lambda it: it.to_integral_value(decimal.ROUND_FLOOR, _ROUNDING), number)


@function("Values", maps=True)
def fixed(number: Any, places: Any) -> str:
    """Rounded, as text with exactly that many decimals: 1.5 with 2 gives '1.50'."""
    rounded = require_number(round_(number, places))
    return f"{rounded:.{max(0, int(require_number(places)))}f}"


@function("Values", maps=True)
def abs_(number: Any) -> Any:
    """Without its sign."""
    return _calculate(_EXACT.abs, number)


@function("Lists")
def sum_(list: Any) -> Any:
    """The numbers, added up."""

    def total(*numbers: Decimal) -> Decimal:
        with decimal.localcontext(_EXACT):
            return sum(numbers, Decimal(0))

    return _calculate(total, *require_list(list))


def _pairwise(operate: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
    """Lists go item by item, so that prices times quantities can be summed."""
    if isinstance(left, list) and isinstance(right, list):
        if len(left) != len(right):
            raise Unsuitable(f"takes lists of one length, not of {len(left)} and {len(right)}")
        return within_size(map(operate, left, right, strict=True))
    if isinstance(left, list):
        return within_size(operate(item, right) for item in left)
    if isinstance(right, list):
        return within_size(operate(left, item) for item in right)
    return operate(left, right)


def _add(left: Any, right: Any) -> Any:
    if time.is_time(left) and values.is_number(right):
        return time.shifted(left, require_number(right))
    texts = [side for side in (left, right) if isinstance(side, str)]
    if any(comparing.as_number(text) is None or isinstance(text, values.BinaryText) for text in texts):
        joined = [require_text(left), require_text(right)]
        require_size(len(joined[0]) + len(joined[1]))
        return "".join(joined)
    if not all(isinstance(text, values.UntypedText) for text in texts):
        raise Unsuitable("cannot tell whether to add or to join; pipe the text to `number`, or use `join`")
    return _calculate(_EXACT.add, left, right)


def _subtract(left: Any, right: Any) -> Any:
    if time.is_time(left) and time.is_time(right):
        return _calculate(_EXACT.subtract, time.exact_seconds(left), time.exact_seconds(right))
    if time.is_time(left):
        return time.shifted(left, -require_number(right))
    return _calculate(_EXACT.subtract, left, right)


@function("Operators", "+")
def plus(left: Any, right: Any) -> Any:
    """Adds numbers, adds a duration to a time, or joins text."""
    return _pairwise(_add, left, right)


@function("Operators", "-")
def minus(left: Any, right: Any) -> Any:
    """Subtracts. Between two times it gives seconds."""
    return _pairwise(_subtract, left, right)


@function("Operators", "*")
def times(left: Any, right: Any) -> Any:
    """Multiplies."""
    return _pairwise(lambda *pair: _calculate(_EXACT.multiply, *pair), left, right)


@function("Operators", "/")
def divided(left: Any, right: Any) -> Any:
    """Divides, to 34 digits."""
    return _pairwise(lambda *pair: _calculate(_QUOTIENT.divide, *pair), left, right)


@function("Operators", "%")
def remainder(left: Any, right: Any) -> Any:
    """The remainder of a division."""
    return _pairwise(lambda *pair: _calculate(_EXACT.remainder, *pair), left, right)
