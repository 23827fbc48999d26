"""A short way through the commonest checks and extractions: of one field, header or the like, against a constant.

It only ever finds that a check passes. Whatever else there is to say, the evaluator says.
"""

from functools import lru_cache
from typing import Any

from wasptui.core.checking import operators
from wasptui.core.checking.results import CheckResult, ClaimResult
from wasptui.core.errors import StepError
from wasptui.core.expressions.checks import LIST_TYPES, Check, Claim, parse_check
from wasptui.core.expressions.evaluation import ABSENT, Evaluation, Keys
from wasptui.core.expressions.nodes import ListOf, Literal, Member, Node, Path, Subject
from wasptui.core.expressions.paths import parse_extraction
from wasptui.core.model.messages import Response, UnreadableBody

_OPERATORS = ("==", "!=", "<", "<=", ">", ">=", "in", "contains", "starts_with", "ends_with", "is", "exists")
_SUBJECTS = ("status", "duration", "header")


def passing(check: Check, response: Response) -> CheckResult | None:
    """Its result, if it is a plain check and passes."""
    if not (plain := _plain_claim(check.text)):
        return None
    claim, keys, subject, operator, expected = plain
    if keys:
        actual = _scalar_at(keys, response)
    elif (actual := response.subject(*subject)) is None:
        return None
    try:
        if actual is not ABSENT and (operator == "exists" or operators.holds(operator, actual, expected)):
            return CheckResult(check, True, (ClaimResult(claim, True, actual, expected),))
    except StepError:
        pass
    return None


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
def _plain_claim(text: str) -> tuple[Claim, Keys, tuple[str, str], str, Any] | None:
    """With its path's keys, or else its subject's kind and name; its operator; and its constant."""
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
            return claim, (), (kind, name), claim.operator, expected
    keys = _keys(claim.subject)
    return (claim, keys, ("", ""), claim.operator, expected) if keys else None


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
