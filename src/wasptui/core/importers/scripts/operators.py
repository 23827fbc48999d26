"""JavaScript's operators and conversions, on values that may not be known yet."""

import math
import operator
from http import HTTPStatus
from typing import Any

from wasptui.core import values
from wasptui.core.expressions.comparing import ORDERINGS, as_number
from wasptui.core.importers.scripts.conditions import (
    Claim,
    Condition,
    Test,
    both,
    chosen_condition,
    claim,
    either,
    negate,
    present,
)
from wasptui.core.importers.scripts.terms import (
    UNDEFINED,
    Call,
    Choice,
    Field,
    Host,
    Item,
    Literal,
    Regex,
    Subject,
    Term,
    Unreadable,
    Variable,
    call,
    is_constant,
    kind_of,
    rewritten,
    term,
    within_limit,
)

_MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<="}
_ARITHMETIC = {"+": operator.add, "-": operator.sub, "*": operator.mul, "/": operator.truediv, "%": math.fmod}
_STATUSES = {status.phrase: status.value for status in HTTPStatus} | {
    "Unprocessable Entity": 422,
    "Payload Too Large": 413,
}
_LOOSELY: dict[Any, tuple[Any, ...]] = {
    True: (True, 1, "1"),
    False: (False, 0, "", "0", []),
    "": ("", 0, False, []),
}
_TYPEOF = {"array": "object", "null": "object", "date": "object", "bytes": "object"}


def truthy(value: Any) -> Condition:
    if isinstance(value, Choice):
        return chosen_condition(value.condition, truthy(value.then), truthy(value.otherwise))
    if isinstance(value, bool | Test):
        return value
    if isinstance(value, list | dict | Regex):
        return True
    if isinstance(value, Host) and value.name in ("pm.response", "res"):
        return True
    if is_constant(value):
        return value is not UNDEFINED and bool(value)
    if isinstance(value, Call) and value.name == "match":
        return matches(*value.arguments)
    if value.kind in ("array", "object", "date", "bytes"):
        return present(value)
    if isinstance(value, Call) and value.name == "length":
        return compared(value, ">", 0)
    return Claim(value, "truthy")


def counter(value: Any) -> Term | None:
    """A variable, or the number that is read from one, which may be asked for before it has a value."""
    match value:
        case Variable():
            return value
        case Call("number", (Variable() as named,) | (Call("regex", (Variable() as named, _)),)):
            zero = call("default", call("truthy", named), 0)
            found: Term = rewritten(value, lambda each: zero if each == named else None)
            return found
    return None


def is_defined(value: Any) -> Condition:
    if isinstance(value, Variable):
        return Claim(value, "is", "null", negated=True)
    return kind_of(value) != "undefined" and (kind_of(value) == "number" or present(value))


def has_value(value: Any) -> Condition:
    """It is neither undefined nor null."""
    if isinstance(value, Host) or (isinstance(value, Call) and value.name == "match"):
        return truthy(value)
    if isinstance(value, list | dict):
        return True
    if kind := kind_of(value):
        return kind != "null" and is_defined(value)
    return both(present(value), Claim(value, "is", "null", negated=True))


def is_type(value: Any, name: str) -> Condition:
    if name == "undefined":
        return negate(is_defined(value))
    if isinstance(value, Call) and value.name == "match":
        return {"null": negate(truthy(value)), "array": truthy(value)}.get(name, False)
    kind = kind_of(value)
    if name == "integer" and kind in ("", "number"):
        return value % 1 == 0 if is_constant(value) else both(present(value), Claim(value, "is", name))
    if kind or name not in ("string", "number", "boolean", "null", "array", "object"):
        return kind == name and is_defined(value)
    return both(present(value), Claim(value, "is", name))


def type_of(value: Any) -> Any:
    if isinstance(value, Host):
        return "object" if truthy(value) else "undefined"
    return _TYPEOF.get(kind_of(value), kind_of(value)) if is_constant(value) else call("typeof", value)


def is_a_number(value: Any) -> Condition:
    """It is not NaN. A conversion that fails here has no value, so this can be shown true and never false."""
    number = to_number(value)
    return True if is_constant(number) or isinstance(number, Subject) else Claim(number, "exists")


def equal(left: Any, right: Any) -> Condition:
    """With no conversion of types, at every depth."""
    if is_constant(left) and is_constant(right):
        return left is right if UNDEFINED in (left, right) else values.equal(left, right)
    if is_constant(left):
        left, right = right, left
    if right is UNDEFINED or right is None:
        return is_type(left, kind_of(right))
    if (special := _equal_by_meaning(left, right)) is not None:
        return special
    first, second = term(left), term(right)
    if first == second or (first.kind and second.kind and first.kind != second.kind):
        return first == second
    guard = is_type(first, second.kind) if isinstance(second, Literal) and not first.kind else True
    are_equal = both(present(first), present(second), guard, Claim(first, "==", second))
    return either(
        are_equal, both(negate(is_defined(first)), negate(is_defined(second)), _both_may_lack(first, second))
    )


def _both_may_lack(first: Term, second: Term) -> bool:
    return present(first) is not True and present(second) is not True


def _equal_by_meaning(left: Any, right: Any) -> Condition | None:
    """For values that no check can name, but that can be asked about."""
    match left, right:
        case Test(), bool() | Test():
            return (
                chosen_condition(left, right, negate(right)) if isinstance(right, Test) else _is(left, right)
            )
        case (Test(), _) | (_, Test()):
            test, other = (left, right) if isinstance(left, Test) else (right, left)
            return either(both(test, equal(other, True)), both(negate(test), equal(other, False)))
        case Call("typeof", (value,)), str():
            names = [right, *(name for name, its in _TYPEOF.items() if its == right)]
            return right not in (*_TYPEOF, "integer") and either(*(is_type(value, name) for name in names))
        case Call("index_of", (whole, part)), -1:
            return negate(contains(whole, part))
        case Call("date_text", (date,)), "Invalid Date":
            return negate(is_a_number(date))
        case Subject("$", response), str() if not right or (
            right[0].isalpha() and right not in ("true", "false", "null")
        ):
            as_json = both(is_type(left, "string"), claim(left, "==", right))
            return either(claim(Subject("body", response), "==", right), as_json)  # Bruno's body may be text
        case Subject("reason", response), str() if right in _STATUSES:
            return equal(Subject("status", response), _STATUSES[right])
    return None


def _is(test: Condition, wanted: bool) -> Condition:
    return test if wanted else negate(test)


def identical(left: Any, right: Any) -> Condition:
    """`===`, by which an object that a script has made equals no other."""
    if isinstance(left, list | dict) or isinstance(right, list | dict):
        return left is right
    if kind_of(left) in ("array", "object", "date", "bytes") and left != right:
        raise Unreadable
    if isinstance(left, Field) and isinstance(right, Field) and left != right:
        is_plain = (negate(is_type(left, name)) for name in ("array", "object"))
        return both(equal(left, right), *is_plain)
    return equal(left, right)


def loosely_equal(left: Any, right: Any) -> Condition:
    if is_constant(left):
        left, right = right, left
    if right is None or right is UNDEFINED:
        return negate(has_value(left))
    kinds = {kind_of(left), kind_of(right)}
    if isinstance(left, Field | Item) and (isinstance(right, bool) or right == ""):
        return either(*(equal(left, each) for each in _LOOSELY[right]))
    if (len(kinds) == 1 and kinds != {""}) or "boolean" in kinds:
        return identical(left, right)
    if isinstance(right, str) and right.strip() and as_number(right) is None:
        return identical(left, right)
    if "number" in kinds:
        return both(has_value(left), has_value(right), equal(to_number(left), to_number(right)))
    return equal(to_text(left), to_text(right))


def one_of(value: Any, choices: Any) -> Condition:
    if not isinstance(choices, list):
        return contains(choices, value)
    kinds = {kind_of(each) for each in choices}
    is_plain = is_constant(choices if "undefined" not in kinds else value) and kinds in (
        {"string"},
        {"number"},
    )
    is_named = isinstance(value, Field | Variable) or (isinstance(value, Subject) and value.text != "reason")
    if not (is_plain and is_named and len(choices) > 1):
        return either(*(identical(value, each) for each in choices))
    return both(is_type(value, kinds.pop()), claim(value, "in", choices))


def contains(whole: Any, part: Any) -> Condition:
    """Of text or of a list."""
    if isinstance(whole, list):
        return one_of(part, whole)
    if isinstance(whole, str) and isinstance(part, str):
        return part in whole
    return both(present(part), claim(whole, "contains", part))


def matches(value: Any, pattern: Any) -> Condition:
    return both(present(value), claim(value, "matches", pattern))


def compared(left: Any, symbol: str, right: Any) -> Condition:
    """For sides of one type."""
    if is_constant(left) and is_constant(right):
        if {kind_of(left), kind_of(right)} not in ({"number"}, {"string"}):
            raise Unreadable
        return bool(ORDERINGS[symbol](left, right))
    if is_constant(left):
        left, symbol, right = right, _MIRRORED[symbol], left
    match left, symbol, right:
        case Call("index_of", (whole, part)), _, _ if (symbol, right) in ((">", -1), (">=", 0), ("<", 0)):
            return _is(contains(whole, part), symbol != "<")
        case Subject("duration"), _, 0 if symbol in (">", ">="):
            return True
    return both(present(left), present(right), claim(left, symbol, right))


def to_number(value: Any) -> Any:
    kind = kind_of(value)
    if kind == "number":
        return value
    if not is_constant(value):
        return call("unix_ms" if kind == "date" else "number", value)
    if (number := as_number(value)) is None:
        raise Unreadable
    return values.from_exact(number)


def to_text(value: Any) -> Any:
    kind = kind_of(value)
    if kind == "string":
        return value
    if isinstance(value, list) or kind == "array":
        return call("join", value, ",")
    if is_constant(value) and kind != "object":
        return "undefined" if value is UNDEFINED else values.as_text(value)
    names = {"date": "date_text", "bytes": "hex", "object": "object_text"}  # only `hex` is a function of ours
    return call(names.get(kind, "text"), value, gives="string")


def concatenated(*pieces: Any) -> Any:
    joined: list[Any] = []
    for piece in map(to_text, pieces):
        is_joined = isinstance(piece, Call) and piece.name in ("concat", "text")
        for part in piece.arguments if is_joined else [piece]:
            text = part.value if isinstance(part, Literal) else part
            if isinstance(text, str) and joined and isinstance(joined[-1], str):
                joined[-1] = within_limit(joined[-1] + text)
            elif text != "":
                joined.append(text)
    return (
        to_text(joined[0] if joined else "") if len(joined) < 2 else call("concat", *joined, gives="string")
    )


def arithmetic(left: Any, symbol: str, right: Any) -> Any:
    kinds = {kind_of(left), kind_of(right)}
    if symbol == "+" and not kinds <= {"", "number"}:
        if not kinds & {"string", "bytes"}:
            raise Unreadable
        return concatenated(left, right)
    if is_constant(left) and is_constant(right):
        try:
            result = _ARITHMETIC[symbol](float(to_number(left)), float(to_number(right)))
            return int(result) if result.is_integer() else result
        except ArithmeticError, ValueError:
            raise Unreadable from None
    left, right = (to_number(side) if kind_of(side) else side for side in (left, right))
    match left, symbol:
        case Call("-", (inner, Literal() as taken)), "+" if taken == term(right):  # getMonth() + 1
            return inner
    return call(symbol, left, right, gives="" if symbol == "+" and "" in kinds else "number")


def binary(left: Any, symbol: str, right: Any) -> Any:
    if symbol in _ARITHMETIC:
        return arithmetic(left, symbol, right)
    if symbol in ("==", "===", "!=", "!=="):
        return _is((identical if len(symbol) == 3 else loosely_equal)(left, right), symbol[0] == "=")
    if symbol in ORDERINGS:
        if left is UNDEFINED or right is UNDEFINED:
            return False
        if {kind_of(left), kind_of(right)} & {"number", "date"}:
            left, right = to_number(left), to_number(right)
        return compared(left, symbol, right)
    if symbol == "instanceof" and isinstance(right, Host) and right.name in ("Array", "Object", "Date"):
        names = ("array", "object", "date") if right.name == "Object" else (right.name.lower(),)
        return either(*(is_type(left, name) for name in names))
    raise Unreadable
