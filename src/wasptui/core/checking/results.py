"""What a check or an extraction found, and that in words."""

from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.expressions.checks import Check, Claim, StatusClass
from wasptui.core.expressions.evaluation import ABSENT
from wasptui.core.expressions.nodes import Literal, Path, variables_of
from wasptui.core.expressions.paths import last_name
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import shorten
lazy from wasptui.core.checking.differences import Contrast, Difference, contrast_containers, contrast_texts


def describe(value: Any, masker: Masker, under: tuple[str, ...] = ()) -> str:
    return "null" if value is None else f"{values.type_name(value)} {masker.preview(value, under=under)}"


class Violation(NamedTuple):
    """One item that breaks a claim, or one breach of a schema."""

    place: str
    remark: str
    item: ClaimResult | None = None


class ClaimResult(NamedTuple):
    """One claim, with the values on both its sides."""

    claim: Claim
    holds: bool | None  # None if it cannot be evaluated
    actual: Any = ABSENT
    expected: Any = ABSENT
    remark: str = ""
    violations: tuple[Violation, ...] = ()
    differences: tuple[Difference, ...] = ()  # the first, where two long lists or objects are unequal

    @property
    def is_missing(self) -> bool:
        """Its subject is not there, or no item has it."""
        return (
            self.actual is ABSENT
            or self.remark.startswith("missing")
            or (self.actual == [] and bool(self.violations))
        )

    def _under(self, masker: Masker) -> tuple[str, ...]:
        """The names that its two sides stand under. They matter only for secrets that are plain words."""
        if not masker.has_words:
            return ()
        sides = [
            side.text
            for side in (self.claim.subject, self.claim.operand)
            if side and not isinstance(side, Literal)
        ]
        return *map(last_name, sides), *variables_of(self.claim)

    def contrast(self, masker: Masker) -> Contrast | None:
        """Where its sides differ, if that is why it fails and they are long."""
        claim, actual, expected = self.claim, self.actual, self.expected
        if self.differences:
            is_placed = isinstance(claim.subject, Path) and not claim.subject.plural and not claim.quantifier
            root = masker.mask(claim.subject.text) if is_placed else ""
            return contrast_containers(self.differences, actual, expected, root, masker, self._under(masker))
        if (
            self.holds is False
            and not claim.negated
            and isinstance(actual, str)
            and isinstance(expected, str)
        ):
            return contrast_texts(claim.operator, actual, expected, masker, self._under(masker))
        return None

    def describe_actual(self, masker: Masker) -> str:
        remark = self.remark and masker.mask(self.remark)
        if self.actual is ABSENT:
            return remark or "missing"
        found = self.contrast(masker)
        actual = found.actual if found else describe(self.actual, masker, self._under(masker))
        return f"{actual} ({remark})" if remark else actual

    def describe_expected(self, masker: Masker) -> str:
        claim, expected = self.claim, self.expected
        if claim.operand is None:
            what = "present"
        elif claim.operator == "is":
            what = claim.operand.text
        elif claim.operator == "conforms":
            what = f"conforming to {masker.mask(expected) if isinstance(expected, str) else 'the schema'}"
        elif expected is ABSENT or _has_status_class(expected):
            what = masker.mask(claim.operand.text)
        elif found := self.contrast(masker):
            what = found.expected
        else:
            what = describe(expected, masker, self._under(masker))
        if claim.operator not in ("==", "is", "exists", "conforms"):
            what = f"{claim.operator} {what}"
        if claim.negated:
            what = f"not {what}"
        return f"length {what}" if claim.of_length else what

    def describe_violations(self, masker: Masker) -> list[str]:
        lines = []
        for place, remark, item in self.violations:
            said = masker.mask(remark, last_name(place))
            if item:
                said = f"got {item.describe_actual(masker)}{said or ', expected ' + item.describe_expected(masker)}"
            lines.append(shorten(f"{masker.mask(place)}: {said}" if place else said, 500))
        return lines


def _has_status_class(value: Any) -> bool:
    if isinstance(value, list):
        return any(isinstance(each, StatusClass) for each in value[:20])
    return isinstance(value, StatusClass)


class CheckResult(NamedTuple):
    """A check's verdict."""

    check: Check
    passed: bool | None  # None where its `if` is false: it is not applicable
    claims: tuple[ClaimResult, ...]  # those that decided it

    @property
    def failed(self) -> bool:
        return self.passed is False

    @property
    def _is_one_claim(self) -> bool:
        return len(self.claims) == 1 and self.claims[0].claim.text == self.check.text

    def describe_actual(self, masker: Masker) -> str:
        if self._is_one_claim:
            return self.claims[0].describe_actual(masker)
        said = self.describe_claims(masker)
        return f"not applicable: {said}" if self.passed is None else said

    def describe_claims(self, masker: Masker) -> str:
        parts = (
            f"{masker.mask(each.claim.subject.text)} is {each.describe_actual(masker)}"
            for each in self.claims
        )
        return "; ".join(dict.fromkeys(parts))

    def describe_expected(self, masker: Masker) -> str:
        if self._is_one_claim:
            return self.claims[0].describe_expected(masker)
        if self.claims[0].claim not in self.check.claims:
            return "a condition that can be evaluated" if self.failed else "nothing"
        return " or ".join(each.describe_expected(masker) for each in self.claims)

    def describe_violations(self, masker: Masker) -> list[str]:
        if not self.failed:
            return []
        if self._is_one_claim and (found := self.claims[0].contrast(masker)):
            return [*found.places]
        return [line for each in self.claims for line in each.describe_violations(masker)]


class Extraction(NamedTuple):
    """A value that was taken from a response or computed, or why there is none."""

    name: str
    path: str
    value: Any = ABSENT
    error: str | None = None

    @property
    def names(self) -> tuple[str, ...]:
        """Those that its value stands under, for the masker."""
        return self.name, last_name(self.path)
