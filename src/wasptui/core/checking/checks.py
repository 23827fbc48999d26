"""Holding a response, or variables, against an exact check."""

from itertools import pairwise
from typing import Any

from wasptui.core import values
from wasptui.core.checking import operators
from wasptui.core.checking.results import CheckResult, ClaimResult, Violation
from wasptui.core.errors import Incomparable, Missing, OutOfTime, StepError
from wasptui.core.expressions import comparing
from wasptui.core.expressions.checks import LIST_TYPES, Alternatives, Check, Claim, why_unfit
from wasptui.core.expressions.evaluation import ABSENT, Evaluation, Lookup, spell
from wasptui.core.expressions.nodes import Call, Literal, Member, Node, Path, Subject, Text
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Response, UnreadableBody
from wasptui.core.model.variables import UnknownVariable
from wasptui.core.secrets.masker import MASK
lazy from wasptui.core.checking.differences import first_differences
lazy from wasptui.core.model import schemas

_MOST_VIOLATIONS = 20

type _Placed = tuple[str, Any]  # where an item is, and it


def evaluate(
    check: Check, response: Response | None, lookup: Lookup, attachments: Attachments | None = None
) -> CheckResult:
    """Raises StepError only for an unknown variable."""
    checker = _Checker(lookup, response, attachments)
    if check.condition:
        applies, deciding = checker.decide(check.condition)
        if not applies:  # a condition that cannot be evaluated fails the check
            return CheckResult(check, False if applies is None else None, deciding)
    holds, deciding = checker.decide(check.alternatives)
    return CheckResult(check, bool(holds), deciding)


def evaluate_condition(check: Check, lookup: Lookup, response: Response | None = None) -> CheckResult:
    """For `when` and `while`. As after `if`, one that is false is not applicable, and one with no value fails."""
    holds, deciding = _Checker(lookup, response, None).decide(check.alternatives)
    return CheckResult(check, {True: True, False: None, None: False}[holds], deciding)


class _Checker:
    """Evaluates the claims of one check."""

    __slots__ = ("_attachments", "_evaluation", "_lookup", "_response")

    def __init__(self, lookup: Lookup, response: Response | None, attachments: Attachments | None) -> None:
        self._evaluation = Evaluation(lookup, response)
        self._lookup = lookup
        self._response = response
        self._attachments = attachments

    def decide(self, alternatives: Alternatives) -> tuple[bool | None, tuple[ClaimResult, ...]]:
        """With the claims that hold or, failing that, the one of each alternative that does not."""
        broken = []
        for claims in alternatives:
            held = []
            for claim in claims:
                result = self._claim(claim)
                if not result.holds:
                    broken.append(result)
                    break
                held.append(result)
            else:
                return True, tuple(held)
        return None if any(each.holds is None for each in broken) else False, tuple(broken)

    def _claim(self, claim: Claim) -> ClaimResult:
        evaluation = self._evaluation
        evaluation.is_wary = (
            claim.negated
            or claim.of_length
            or claim.operator in ("is", "!=")
            or claim.quantifier == "each"
            or isinstance(claim.subject, Call)
        )
        expected: Any = ABSENT
        try:
            expected = self._expected(claim)
            if claim.quantifier:
                return self._quantified(claim, expected)
            if claim.operator == "is" and expected in LIST_TYPES:
                return self._in_order(claim, expected, self._items(claim.subject, whole=True)[0])
            actual = evaluation.value(claim.subject)
            if actual == [] and claim.operator not in ("is", "exists") and not claim.of_length:
                self._refuse_misspelt_field(claim.subject)
            return _with_differences(self._compare(claim, actual, expected))
        except Missing as missing:
            return _missing(claim, expected, missing)
        except UnknownVariable:
            raise
        except (UnreadableBody, StepError) as error:
            return ClaimResult(claim, None, ABSENT, expected, str(error))

    def _expected(self, claim: Claim) -> Any:
        operand = claim.operand
        if operand is None or isinstance(operand, Literal):
            return operand and operand.value
        if claim.operator == "conforms" and isinstance(operand, Text) and self._attachments:
            return self._attachments.named_by(operand.text[1:-1], self._lookup)
        try:
            return self._evaluation.value(operand)
        except Missing as missing:
            raise Incomparable(f"not compared, because `{operand.text}` is {missing}") from None

    def _refuse_misspelt_field(self, subject: Node) -> None:
        """A misspelt field after a wildcard must not read as a list that holds nothing bad."""
        if isinstance(subject, Path) and subject.plural and self._evaluation.items(subject):
            raise Incomparable("no item has that field")

    def _compare(self, claim: Claim, actual: Any, expected: Any) -> ClaimResult:
        operator = claim.operator
        try:
            if operator == "exists":
                is_whole = (claim.yields_list and not claim.quantifier) or _is_body(claim.subject)
                exists = bool(actual) or not is_whole
                return ClaimResult(
                    claim, exists != claim.negated, actual if exists or claim.negated else ABSENT
                )
            if self._evaluation.is_confined:
                _refuse_secrets(claim, actual, expected)
            if claim.of_length:
                if not isinstance(actual, str | list | dict):
                    raise Incomparable("it has no length")
                actual = len(actual)
            if not isinstance(claim.operand, Literal):
                aligned = comparing.typed([] if operator == "in" else actual, expected)[1]
                if why := why_unfit(claim, aligned):
                    raise Incomparable(why)
            if operator == "conforms":
                return self._conforms(claim, actual, expected)
            real = actual.real if operator == "is" and isinstance(actual, values.HiddenText) else actual
            return ClaimResult(
                claim, operators.holds(operator, real, expected) != claim.negated, actual, expected
            )
        except Incomparable as error:
            if claim.quantifier and isinstance(error, OutOfTime):
                raise
            return ClaimResult(claim, None, actual, expected, str(error))

    def _conforms(self, claim: Claim, actual: Any, schema: Any) -> ClaimResult:
        if self._attachments is None and isinstance(schema, str):
            raise Incomparable("a schema's file cannot be used here")
        if self._response and _is_body(claim.subject):
            actual = self._response.json
        validator = schemas.validator_for(schema, self._attachments)
        is_placed = isinstance(claim.subject, Path) and not claim.quantifier
        found = schemas.violations(validator, actual, claim.subject.text if is_placed else "$")
        violations = () if claim.negated else tuple(Violation(*each.partition(": ")[::2]) for each in found)
        return ClaimResult(claim, bool(found) == claim.negated, actual, schema, violations=violations)

    def _items(self, subject: Node, whole: bool = False) -> tuple[list[_Placed], list[Call]]:
        """The first list in a pipe, and the stages after it. With `whole`, the list at its end."""
        stages: list[Call] = []
        while not whole and isinstance(subject, Call) and subject.arguments and subject.name[0].isalpha():
            stages.insert(0, subject)
            subject = subject.arguments[0]
        if isinstance(subject, Path) and subject.plural:
            tail = _tail(subject)
            return [(spell(item.keys) + tail, item.value) for item in self._evaluation.items(subject)], stages
        value = self._evaluation.value(stages.pop(0) if stages and _is_body(subject) else subject)
        while stages and not isinstance(value, list):
            value = self._evaluation.pipe(value, stages.pop(0))
        value = comparing.typed([], value)[1]
        if not isinstance(value, list):
            raise Incomparable(f"it takes a list, and this is {values.type_name(value)}")
        return [(f"item {number}", item) for number, item in enumerate(value, 1)], stages

    def _quantified(self, claim: Claim, expected: Any) -> ClaimResult:
        items, stages = self._items(claim.subject)
        if not items:
            return ClaimResult(claim, False, [], expected, "the list is empty")
        operand, wanted = claim.operand, [operators.prepared(claim.operator, expected)] * len(items)
        if (
            isinstance(operand, Path)
            and operand.plural
            and claim.operator not in ("in", "contains", "includes")
        ):
            wanted = self._evaluation.whole_list(operand)  # each item against its own other field
            if len(wanted) != len(items):
                raise Incomparable(f"its sides have {len(items)} and {len(wanted)} items")
        broken: list[Violation] = []
        for (place, item), each in zip(items, wanted, strict=True):
            result = self._item(claim, item, stages, each)
            if result.holds and claim.quantifier == "any":
                return result._replace(remark=f"at {place}")
            if not result.holds:
                is_listed = claim.quantifier == "each" and len(broken) < _MOST_VIOLATIONS
                broken.append(Violation(place, "", _with_differences(result) if is_listed else result))
        actual = [item for _, item in items if item is not ABSENT]
        if not broken:
            return ClaimResult(claim, True, actual, expected)
        is_unclear = any(each.item and each.item.holds is None for each in broken)
        if claim.quantifier == "any":
            first = broken[0].item
            remark = f"no item does; {first.remark}" if first and first.remark else "no item does"
            return ClaimResult(claim, None if is_unclear else False, actual, expected, remark)
        remark = f"{len(broken):,} of {len(items):,} items fail"
        return ClaimResult(claim, None if is_unclear else False, actual, expected, remark, _at_most(broken))

    def _item(self, claim: Claim, value: Any, stages: list[Call], expected: Any) -> ClaimResult:
        missing = Missing("missing") if value is ABSENT else None
        try:
            for stage in stages:
                if missing and stage.name != "default":
                    continue
                try:
                    value, missing = self._evaluation.pipe(None if missing else value, stage), None
                except Missing as error:
                    missing = error
            if missing and claim.operator == "exists":
                return ClaimResult(claim, claim.negated)
            if missing:
                return _missing(claim, expected, missing)
            if claim.operator == "is" and expected in LIST_TYPES and isinstance(value, list):
                return self._in_order(
                    claim, expected, [(f"item {at}", each) for at, each in enumerate(value, 1)]
                )
            return self._compare(claim, value, expected)
        except OutOfTime:
            raise
        except Incomparable as error:
            return ClaimResult(claim, None, value, expected, str(error))

    def _in_order(self, claim: Claim, kind: str, items: list[_Placed]) -> ClaimResult:
        """For `is unique`, `is ascending` and `is descending`."""
        actual = [item for _, item in items]
        if lacking := next((place for place, item in items if item is ABSENT), None):
            raise Incomparable(f"{lacking} is missing")
        if not items:
            return ClaimResult(claim, None, actual, kind, "the list is empty")
        if self._evaluation.is_confined:
            comparing.refuse_hidden(actual)
        broken = []
        if kind == "unique":
            seen: dict[object, str] = {}
            for place, item in items:
                if (first := seen.setdefault(comparing.identity(item), place)) is not place:
                    broken.append(Violation(place, f", as {first} is", ClaimResult(claim, False, item)))
        else:
            for (before, earlier), (place, item) in pairwise(items):
                if operators.holds("<" if kind == "ascending" else ">", item, earlier):
                    order = f", which is {'less' if kind == 'ascending' else 'more'} than {before}"
                    broken.append(Violation(place, order, ClaimResult(claim, False, item)))
        return ClaimResult(claim, bool(broken) == claim.negated, actual, kind, violations=_at_most(broken))


def _with_differences(result: ClaimResult) -> ClaimResult:
    """They are looked for once, here, and not each time that the result is shown."""
    if result.holds or result.claim.negated or not isinstance(result.actual, dict | list):
        return result
    return result._replace(
        differences=first_differences(result.claim.operator, result.actual, result.expected)
    )


def _missing(claim: Claim, expected: Any, missing: Missing) -> ClaimResult:
    searched = missing.searched[0] if missing.searched else ABSENT
    if claim.operator == "exists" and not claim.negated:
        return ClaimResult(claim, False, searched, remark=str(missing))
    # What a wildcard stands on must be there, or a misspelt name would pass.
    if claim.operator == "exists" and not (claim.yields_list or claim.quantifier):
        return ClaimResult(claim, True)
    return ClaimResult(claim, None, searched, expected, str(missing))


def _refuse_secrets(claim: Claim, actual: Any, expected: Any) -> None:
    """A confined check may see a secret's type, and what stands beside it."""
    if claim.operator == "is" or (claim.of_length and isinstance(actual, dict | list)):
        return
    comparing.refuse_hidden(expected)
    if claim.operator == "contains" and not claim.of_length:
        is_beside = not claim.negated and MASK[0] not in values.as_text(expected)
        if isinstance(actual, dict) or (is_beside and operators.holds("contains", actual, expected)):
            return
    comparing.refuse_hidden(actual)


def _is_body(node: Node) -> bool:
    return isinstance(node, Subject) and node.kind == "body"


def _tail(path: Path) -> str:
    """What follows its last wildcard or filter."""
    after = path.selectors[path.plural[-1] + 1 :]
    return "".join(f".{each.key.text}" if isinstance(each, Member) else f"[{each}]" for each in after)


def _at_most(violations: list[Violation]) -> tuple[Violation, ...]:
    if len(violations) <= _MOST_VIOLATIONS:
        return tuple(violations)
    return (*violations[:_MOST_VIOLATIONS], Violation("", f"and {len(violations) - _MOST_VIOLATIONS:,} more"))
