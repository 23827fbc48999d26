"""Holding a response against an exact check."""

import operator
import re
from collections.abc import Callable
from datetime import datetime
from typing import Any, NamedTuple

from wasptui.core import limits, values
from wasptui.core.collection.attachments import Attachments
from wasptui.core.errors import ParseError, StepError
from wasptui.core.http.messages import Response, UnreadableBody
from wasptui.core.language.checks import Check, StatusClass, compile_pattern
from wasptui.core.language.template import Lookup, Variable
from wasptui.core.masking import Masker
from wasptui.core.text import shorten
from wasptui.core.verdict.subjects import MISSING, read, why_missing
lazy from wasptui.core.verdict import schemas


class CheckResult(NamedTuple):
    check: Check
    passed: bool
    actual: Any = MISSING
    expected: Any = None
    remark: str = ""
    violations: tuple[str, ...] = ()  # of a schema

    def describe_actual(self, masker: Masker) -> str:
        if self.actual is MISSING:
            return masker.mask(self.remark) or "missing"
        return describe(self.actual, masker) + (f" ({masker.mask(self.remark)})" if self.remark else "")

    def describe_violations(self, masker: Masker) -> list[str]:
        return [shorten(masker.mask(violation), 300) for violation in self.violations]

    def describe_expected(self, masker: Masker) -> str:
        check = self.check
        if check.operator == "conforms":
            words = ["conforming to", masker.mask(check.operand)]
        elif check.operator in ("exists", "is"):
            words = [check.operand or "present"]
        elif isinstance(self.expected, StatusClass):
            words = ["" if check.operator == "==" else "not", f"{self.expected.digit}xx"]
        else:
            words = ["" if check.operator == "==" else check.operator, describe(self.expected, masker)]
        return " ".join(filter(None, ["length" * check.of_length, "not" * check.negated, *words]))


class Incomparable(Exception):
    """The check makes no sense for these values, so it fails with or without `not`."""


def describe(value: Any, masker: Masker) -> str:
    return "null" if value is None else f"{values.type_name(value)} {masker.preview(value)}"


def evaluate(
    check: Check, response: Response, lookup: Lookup, attachments: Attachments | None = None
) -> CheckResult:
    expected = check.expected(lookup)
    actual = MISSING
    try:
        actual = read(check.subject, response, lookup)
        if check.operator == "exists":
            exists = actual is not MISSING and not (check.subject.yields_list and not actual)
            if exists or check.negated:
                return CheckResult(check, exists != check.negated, actual)
            actual = MISSING
        if actual is MISSING:
            return CheckResult(
                check, False, actual, expected, "missing" + why_missing(check.subject, response, lookup)
            )
        if check.operator == "conforms":
            return _conforms(
                check, response.json if check.subject.kind == "body" else actual, lookup, attachments
            )
        if check.of_length:
            if not isinstance(actual, str | list | dict):
                raise Incomparable("it has no length")
            actual = len(actual)
        passed = _holds(check, actual, expected) != check.negated
        is_only_text = (
            isinstance(check.operand, Variable) and values.is_number(actual) and expected == repr(actual)
        )
        remark = (
            "a CSV cell or a --var is text; JSON data keeps numbers" if is_only_text and not passed else ""
        )
        return CheckResult(check, passed, actual, expected, remark)
    except (UnreadableBody, Incomparable, ParseError) as error:
        return CheckResult(check, False, actual, expected, str(error))


def _conforms(check: Check, actual: Any, lookup: Lookup, attachments: Attachments | None) -> CheckResult:
    if attachments is None or check.of_length:
        raise Incomparable("a schema cannot be used here")
    try:
        name = attachments.named_by(check.operand, lookup)
        root = check.subject.name if check.subject.path else "$"
        found = schemas.violations(schemas.validator_for_file(name, attachments), actual, root)
    except StepError as error:
        raise Incomparable(str(error)) from None
    return CheckResult(
        check, bool(found) == check.negated, actual, name, violations=() if check.negated else found
    )


def _holds(check: Check, actual: Any, expected: Any) -> bool:
    if isinstance(expected, StatusClass):
        return bool(actual // 100 == expected.digit) == (check.operator == "==")
    if check.operator in _ORDERINGS:
        is_counter = check.subject.kind in ("header", "cookie") and values.is_number(expected)
        if is_counter and isinstance(actual, str) and values.NUMBER.fullmatch(actual):
            actual = values.parse_float(actual)
        if values.is_number(actual) and values.is_number(expected):
            actual, expected = values.exact(actual), values.exact(expected)
        elif not (isinstance(actual, str) and isinstance(expected, str)):
            raise Incomparable("only two numbers or two strings have an order")
        return bool(_ORDERINGS[check.operator](actual, expected))
    return _OPERATORS[check.operator](actual, expected)


def _texts(actual: Any, expected: Any) -> tuple[str, str]:
    if not isinstance(actual, str):
        raise Incomparable("it is not a string")
    if not (isinstance(expected, str) or values.is_number(expected)):
        raise Incomparable(f"a string cannot hold {values.type_name(expected)} values")
    return actual, values.as_text(expected)


def _contains(actual: Any, expected: Any) -> bool:
    if isinstance(actual, list):
        return any(values.equal(item, expected) for item in actual)
    if isinstance(actual, dict):
        if not isinstance(expected, str):
            raise Incomparable("an object contains names, which are strings")
        return expected in actual
    return operator.contains(*_texts(actual, expected))


def _is_in(actual: Any, expected: Any) -> bool:
    if not isinstance(expected, list):
        raise Incomparable("`in` takes a list")
    return _contains(expected, actual)


def _matches(actual: Any, expected: Any) -> bool:
    text, pattern = _texts(actual, expected)
    try:
        return (
            compile_pattern(pattern).search(text, timeout=limits.PATTERN_SECONDS, concurrent=True) is not None
        )
    except TimeoutError:
        raise Incomparable(f"the pattern ran past the limit of {limits.PATTERN_SECONDS:g} s") from None
    except MemoryError:
        raise Incomparable("the pattern ran out of memory") from None


def _is_datetime(text: str) -> bool:
    try:
        datetime.fromisoformat(text.upper())
    except ValueError:
        return False
    return re.match(r"\d{4}-\d\d-\d\d[Tt ]\d\d:\d\d", text) is not None


_TEXT_FORMS: dict[str, Callable[[str], object]] = {
    "uuid": re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch,
    "email": re.compile(r"[^@\s]++@[^@\s.]++(\.[^@\s.]++)+").fullmatch,
    "url": re.compile(r"(?i)[a-z][a-z0-9+.-]*+://[^\s/?#]++\S*").fullmatch,
    "datetime": _is_datetime,
}


def is_of_type(actual: Any, name: str) -> bool:
    if name in _TEXT_FORMS:
        return isinstance(actual, str) and bool(_TEXT_FORMS[name](actual))
    if name == "integer":
        return values.is_number(actual) and values.exact(actual) == values.exact(actual).to_integral_value()
    if name == "empty":
        return isinstance(actual, str | list | dict) and not actual
    return values.type_name(actual) == name


_ORDERINGS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "==": values.equal,
    "!=": lambda actual, expected: not values.equal(actual, expected),
    "in": _is_in,
    "contains": _contains,
    "starts_with": lambda actual, expected: str.startswith(*_texts(actual, expected)),
    "ends_with": lambda actual, expected: str.endswith(*_texts(actual, expected)),
    "matches": _matches,
    "is": is_of_type,
}
