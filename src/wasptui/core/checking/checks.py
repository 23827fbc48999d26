"""Holding a response against an exact check."""

import operator
import re
from collections.abc import Callable
from typing import Any, NamedTuple

from wasptui.core import limits, values
from wasptui.core.checking.subjects import MISSING, read, why_missing
from wasptui.core.errors import Incomparable, ParseError, StepError
from wasptui.core.expressions import comparing, template
from wasptui.core.expressions.checks import Check, StatusClass, compile_pattern, why_unfit
from wasptui.core.expressions.comparing import ORDERINGS
from wasptui.core.expressions.paths import last_name
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Response, UnreadableBody
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import shorten
lazy from wasptui.core.checking import schemas


class CheckResult(NamedTuple):
    check: Check
    passed: bool
    actual: Any = MISSING
    expected: Any = None
    remark: str = ""
    violations: tuple[str, ...] = ()  # of a schema

    @property
    def _names(self) -> tuple[str, ...]:
        """Those that its two sides stand under, for the masker."""
        return last_name(self.check.subject.name), *template.variables(self.check.text)

    def describe_actual(self, masker: Masker) -> str:
        remark = masker.mask(self.remark)
        if self.actual is MISSING:
            return remark or "missing"
        return describe(self.actual, masker, self._names) + (f" ({remark})" if remark else "")

    def describe_violations(self, masker: Masker) -> list[str]:
        return [
            shorten(masker.mask(violation, last_name(violation.partition(": ")[0])), 300)
            for violation in self.violations
        ]

    def describe_expected(self, masker: Masker) -> str:
        check = self.check
        if check.operator == "conforms":
            words = ["conforming to", masker.mask(check.operand)]
        elif check.operator in ("exists", "is"):
            words = [check.operand or "present"]
        elif isinstance(self.expected, StatusClass):
            words = ["" if check.operator == "==" else "not", f"{self.expected.digit}xx"]
        else:
            words = [
                "" if check.operator == "==" else check.operator,
                describe(self.expected, masker, self._names),
            ]
        return " ".join(filter(None, ["length" * check.of_length, "not" * check.negated, *words]))


def describe(value: Any, masker: Masker, under: tuple[str, ...] = ()) -> str:
    return "null" if value is None else f"{values.type_name(value)} {masker.preview(value, under=under)}"


def evaluate(
    check: Check, response: Response, lookup: Lookup, attachments: Attachments | None = None
) -> CheckResult:
    expected = check.expected(lookup)
    actual: Any = MISSING
    try:
        is_about_absence = check.negated or check.of_length or check.operator in ("is", "!=")
        actual = read(check.subject, response, comparing.Wary(lookup) if is_about_absence else lookup)
        if actual is MISSING and not (
            check.operator == "exists" and check.negated and not check.subject.yields_list
        ):
            remark = "missing" + why_missing(check.subject, response, lookup)
            return CheckResult(check, False, actual, expected, remark)
        if check.operator == "exists":
            is_whole = check.subject.yields_list or check.subject.kind == "body"
            exists = actual is not MISSING and (bool(actual) or not is_whole)
            return CheckResult(check, exists != check.negated, actual if exists or check.negated else MISSING)
        if check.operator == "conforms":
            return _conforms(
                check, response.json if check.subject.kind == "body" else actual, lookup, attachments
            )
        if check.of_length:
            if not isinstance(actual, str | list | dict):
                raise Incomparable("it has no length")
            actual = len(actual)
        elif (
            actual == [] and check.operator != "is" and (why := _why_no_item_has_it(check, response, lookup))
        ):
            raise Incomparable(why)
        if "<<" in check.text or "{{" in check.text:
            aligned = comparing.typed([] if check.operator == "in" else actual, expected)[1]
            if why := why_unfit(check, aligned):
                raise Incomparable(why)
        return CheckResult(check, _holds(check, actual, expected), actual, expected)
    except (UnreadableBody, Incomparable, ParseError) as error:
        return CheckResult(check, False, actual, expected, str(error))


def _why_no_item_has_it(check: Check, response: Response, lookup: Lookup) -> str | None:
    """A misspelt field after a wildcard must not read as a list that holds nothing bad."""
    path = check.subject.path
    if path and path.yields_list and ".." not in check.subject.name and path.walk(response.json, lookup)[1]:
        return "no item has that field" + why_missing(check.subject, response, lookup)
    return None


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
    operator, negated = check.operator, check.negated
    if operator == "!=":
        operator, negated = "==", not negated
    if isinstance(expected, StatusClass):
        return bool(actual // 100 == expected.digit) != negated
    if operator in ORDERINGS:
        return bool(ORDERINGS[operator](*comparing.sort_keys(actual, expected))) != negated
    if operator == "==":
        return comparing.differ(actual, expected) if negated else comparing.equal(actual, expected)
    if operator == "in":
        items = comparing.typed([], expected)[1]
        if not isinstance(items, list):
            raise Incomparable("`in` takes a list")
        return _membership(actual, items, negated)
    if operator == "contains" and isinstance(actual, list):
        return _membership(expected, actual, negated)
    return _OPERATORS[operator](actual, expected) != negated


def _membership(wanted: Any, items: list[Any], negated: bool) -> bool:
    return (
        comparing.is_absent(wanted, items)
        if negated
        else any(comparing.equal(item, wanted) for item in items)
    )


def _texts(actual: Any, expected: Any) -> tuple[str, str]:
    if not isinstance(actual, str):
        raise Incomparable("it is not a string")
    if not (isinstance(expected, str) or values.is_number(expected)):
        raise Incomparable(f"a string cannot hold {values.type_name(expected)} values")
    return actual, values.as_text(expected)


def _contains(actual: Any, expected: Any) -> bool:
    if isinstance(actual, dict):
        if not isinstance(expected, str):
            raise Incomparable("an object contains names, which are strings")
        return expected in actual
    return operator.contains(*_texts(actual, expected))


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


_TEXT_FORMS: dict[str, Callable[[str], object]] = {
    "uuid": re.compile(r"(?i)[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}").fullmatch,
    "email": re.compile(r"[^@\s]++@[^@\s.]++(\.[^@\s.]++)+").fullmatch,
    "url": re.compile(r"(?i)[a-z][a-z0-9+.-]*+://[^\s/?#]++\S*").fullmatch,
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


_OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "contains": _contains,
    "starts_with": lambda actual, expected: str.startswith(*_texts(actual, expected)),
    "ends_with": lambda actual, expected: str.endswith(*_texts(actual, expected)),
    "matches": _matches,
    "is": is_of_type,
}
