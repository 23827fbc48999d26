"""A short way through the commonest checks and extractions: of one field, header or the like, against a constant.

It only ever finds that a check passes. Whatever else there is to say, the evaluator says.
"""

from functools import lru_cache
from typing import Any

from wasptui.core.checking import operators
from wasptui.core.checking.results import CheckResult, ClaimResult
from wasptui.core.errors import StepError
from wasptui.core.expressions.checks import LIST_TYPES, Check, parse_check
from wasptui.core.expressions.evaluation import ABSENT, Evaluation, Keys
from wasptui.core.expressions.nodes import ListOf, Literal, Member, Node, Path, Subject
from wasptui.core.expressions.paths import parse_extraction
from wasptui.core.model.messages import Response, UnreadableBody

_OPERATORS = ("==", "!=", "<", "<=", ">", ">=", "in", "contains", "starts_with", "ends_with", "is", "exists")
_LONGEST_REMEMBERED = 20
_SUBJECTS = ("status", "duration", "header")


class _PlainCheck:
    """Its subject is at `keys` in the body or, with none, has a `kind` and a `name`."""

    def __init__(self, check: Check, expected: Any, keys: Keys = (), kind: str = "", name: str = "") -> None:
        self.keys, self.kind, self.name = keys, kind, name
        self._check, self._claim, self._expected = check, check.claims[0], expected

    def passing(self, actual: Any) -> CheckResult | None:
        claim, expected = self._claim, self._expected
        try:
            holds = claim.operator == "exists" or operators.holds(claim.operator, actual, expected)
        except StepError:
            return None
        return (
            CheckResult(self._check, True, (ClaimResult(claim, True, actual, expected),)) if holds else None
        )


_remembered = lru_cache(maxsize=1024)(_PlainCheck.passing)  # a status, say, is the same time after time


def passing(check: Check, response: Response) -> CheckResult | None:
    """Its result, if it is a plain check and passes."""
    if not (plain := _plain_check(check.text)):
        return None
    if plain.keys:
        actual = _scalar_at(plain.keys, response)
    elif (actual := response.subject(plain.kind, plain.name)) is None:
        return None
    if type(actual) is int or (type(actual) is str and len(actual) < _LONGEST_REMEMBERED):
        return _remembered(plain, actual)
    return None if actual is ABSENT else plain.passing(actual)


def extracted(path: str, response: Response) -> Any:
    """Its value, if it is a plain path and finds a scalar. Otherwise ABSENT."""
    keys = _keys_of_extraction(path)
    return _scalar_at(keys, response) if keys else ABSENT


def _scalar_at(keys: Keys, response: Response) -> Any:
    if response.is_huge:
        return ABSENT
    try:
        value = response.json
        for key in keys:
            value = ABSENT if isinstance(value, str) else value[key]
    except UnreadableBody, LookupError, TypeError:
        return ABSENT
    return ABSENT if isinstance(value, (dict, list)) else value


@lru_cache(maxsize=4096)
def _plain_check(text: str) -> _PlainCheck | None:
    check = parse_check(text)
    claim, *others = check.claims
    if others or check.condition or claim.quantifier or claim.of_length or claim.negated:
        return None
    if claim.operator not in _OPERATORS:
        return None
    match claim.operand:
        case None:
            expected: Any = ABSENT
        case Literal(value=value) if value not in LIST_TYPES:
            expected = value
        case ListOf(items=items) if all(isinstance(each, Literal) for each in items):
            expected = Evaluation(str).value(claim.operand)
        case _:
            return None
    match claim.subject:
        case Subject(kind=kind, name=Literal(value=name)) if kind in _SUBJECTS:
            return _PlainCheck(check, expected, kind=kind, name=name)
    keys = _keys(claim.subject)
    return _PlainCheck(check, expected, keys) if keys else None


@lru_cache(maxsize=4096)
def _keys_of_extraction(text: str) -> Keys:
    return _keys(parse_extraction(text))


def _keys(node: Node) -> Keys:
    """Empty unless it is a path of fixed names and indexes."""
    if not isinstance(node, Path) or node.is_relative:
        return ()
    keys = []
    for selector in node.selectors:
        if isinstance(selector, Member) and isinstance(selector.key, Literal):
            keys.append(selector.key.value)
        elif isinstance(selector, int):
            keys.append(selector)
        else:
            return ()
    return tuple(keys)
