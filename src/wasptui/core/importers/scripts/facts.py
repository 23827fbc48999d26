"""Shortening a step's checks by what its other checks already ask for. The step's verdict stays the same."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from wasptui.core import values
from wasptui.core.checking import operators
from wasptui.core.errors import Incomparable
from wasptui.core.expressions.comparing import ORDERINGS
from wasptui.core.importers.scripts.conditions import Claim, Condition, Joined, Test, join, lineage, members
from wasptui.core.importers.scripts.syntax import Node
from wasptui.core.importers.scripts.terms import Call, Field, Item, Literal, Term

type Path = tuple[Test | Item, ...]  # the conditions and the loops that a line stands in

_ROUNDS = 3  # a check that loses its condition can shorten those that came before it
_NOT_NULL = "anything but null"


@dataclass(eq=False)
class Requirement:
    """What must hold for the script to pass."""

    path: Path
    condition: Condition
    is_stated: bool  # by an assertion; otherwise the script would throw without it
    node: Node | None = None


def _types(fact: Claim, subject: Term) -> str | None:
    """The type that the fact shows the subject to have: "" for any, and None if it may be missing."""
    if fact.negated and fact.operator in ("exists", "truthy"):
        return None
    for child, owner in pairwise(lineage(fact.subject)):
        if owner == subject and isinstance(child, Field):
            return {str: "object", int: "array"}.get(type(child.key), _NOT_NULL)
        if owner == subject:
            is_any = isinstance(child, Call) and child.name in ("text", "to_json", "concat", "list", "object")
            return "" if is_any else _NOT_NULL
    if fact.subject != subject:
        return "" if isinstance(fact.operand, Term) and subject in lineage(fact.operand) else None
    if fact.operator == "is" and isinstance(fact.operand, str):
        if fact.negated:
            return _NOT_NULL if fact.operand in ("null", "empty") else ""
        return {"integer": "number", "empty": _NOT_NULL}.get(fact.operand, fact.subject.kind or fact.operand)
    if fact.operator in ("matches", "starts_with", "ends_with"):
        return "string"
    if fact.operator in ORDERINGS and isinstance(fact.operand, Literal):
        return fact.operand.kind
    return _NOT_NULL if fact.operator in ("truthy", "contains", *ORDERINGS) else ""


def _of_constants(fact: Claim, claim: Claim) -> bool | None:
    """Where the fact leaves the subject only a few values."""
    if fact.negated or fact.operator not in ("==", "in") or not isinstance(fact.operand, Literal):
        return None
    choices = fact.operand.value if fact.operator == "in" else [fact.operand.value]
    operand = claim.operand.value if isinstance(claim.operand, Literal) else claim.operand
    if claim.operator == "truthy":
        verdicts = {bool(each) or isinstance(each, list | dict) for each in choices}
    elif claim.operator in ("==", "in", "is", *ORDERINGS) and not isinstance(operand, Term):
        try:
            verdicts = {operators.holds(claim.operator, each, operand) for each in choices}
        except Incomparable:
            return None
    else:
        return None
    return verdicts.pop() if len(verdicts) == 1 else None


def _holds(fact: Claim, claim: Claim) -> bool | None:
    """What the fact says of the claim, whose negation is left aside."""
    if fact.subject == claim.subject:
        if (fact.operator, fact.operand) == (claim.operator, claim.operand):
            return not fact.negated
        if fact.negated and fact.operator == "exists":
            return False
        if (verdict := _of_constants(fact, claim)) is not None:
            return verdict
    if (kind := _types(fact, claim.subject)) is None:
        return None
    if claim.operator == "exists" or (claim.operator == "truthy" and kind in ("object", "array")):
        return True
    if claim.operator != "is" or claim.operand in ("empty", "integer") or not kind:
        return None
    return (False if claim.operand == "null" else None) if kind == _NOT_NULL else kind == claim.operand


def decide(fact: Condition | Item, claim: Claim) -> bool | None:
    """Whether the claim holds, given that the fact does. None if that is open."""
    if isinstance(fact, Joined):
        verdicts = {decide(each, claim) for each in fact.tests} - ({None} if fact.is_all else set())
        return verdicts.pop() if len(verdicts) == 1 else None
    if fact == Claim(claim.subject, "exists", negated=True) and claim.operator not in ("exists", "truthy"):
        return False  # and so is its negation
    verdict = _holds(fact, claim) if isinstance(fact, Claim) else None
    return None if verdict is None else verdict != claim.negated


def simplified(condition: Condition, facts: Callable[[Claim], Iterable[Condition | Item]]) -> Condition:
    if isinstance(condition, Joined):
        return join(condition.is_all, (simplified(each, facts) for each in condition.tests))
    if isinstance(condition, Claim):
        verdicts = (decide(fact, condition) for fact in facts(condition))
        return next((verdict for verdict in verdicts if verdict is not None), condition)
    return condition


def without_guards(condition: Condition) -> Condition:
    """Without the claims that only keep another from being asked of a missing value, or one of another type."""
    if not isinstance(condition, Joined):
        return condition
    tests = [*map(without_guards, condition.tests)]
    for at, test in enumerate(tests if condition.is_all else ()):
        if isinstance(test, Claim) and any(decide(other, test) for other in tests[:at] + tests[at + 1 :]):
            tests[at] = True
    return join(condition.is_all, tests)


class Facts:
    """The requirements of one step, as short as they can be made."""

    def __init__(self, requirements: Iterable[Requirement]) -> None:
        self.requirements = list(requirements)
        # By a term that they tell of, and the last entry of their path.
        self._by_subject: dict[tuple[Term, Path], list[Requirement]] = {}
        for _ in range(_ROUNDS):
            self._index()
            before = [(each.path, each.condition) for each in self.requirements]
            for each in self.requirements:
                self._shorten(each)
            if before == [(each.path, each.condition) for each in self.requirements]:
                break
        self._index()

    def _index(self) -> None:
        distinct: dict[tuple[Path, Test], Requirement] = {}
        for whole in self.requirements:
            for test in members(without_guards(whole.condition)):
                kept = distinct.setdefault((whole.path, test), replace(whole, condition=test))
                kept.is_stated |= whole.is_stated
        self.requirements = list(distinct.values())
        self._unconditional: dict[Condition, Requirement] = {
            each.condition: each for each in self.requirements if not each.path
        }
        self._by_subject = defaultdict(list)
        for each in self.requirements:
            first = next(iter(members(each.condition, is_all=False)))
            if isinstance(first, Claim):
                sides = (side for side in (first.subject, first.operand) if isinstance(side, Term))
                for subject in {found for side in sides for found in lineage(side)}:
                    self._by_subject[subject, each.path[-1:]].append(each)

    def given(self, condition: Condition, path: Path = (), but: Requirement | None = None) -> Condition:
        def facts(claim: Claim) -> Iterator[Condition | Item]:
            yield from path
            for last in ((), *((entry,) for entry in path)):
                for each in self._by_subject.get((claim.subject, last), ()):
                    if each is not but and all(entry in path for entry in each.path):
                        yield each.condition

        same = self._unconditional.get(condition)
        return bool(same and same is not but and same.condition == condition) or simplified(condition, facts)

    def _shorten(self, requirement: Requirement) -> None:
        path: Path = ()
        for entry in requirement.path:
            shorter = entry if isinstance(entry, Item) else self.given(entry, path, requirement)
            if shorter is False:  # the step has failed already wherever this line runs
                requirement.condition = True
                return
            path += () if isinstance(shorter, bool) else (shorter,)
        requirement.path = path
        if not (requirement.is_stated and isinstance(requirement.condition, Claim)):
            requirement.condition = (
                self.given(requirement.condition, path, requirement) or requirement.condition
            )

    def has_items(self, source: Term) -> bool:
        """Whether the list cannot be empty."""
        if (
            self.given(Claim(source, "is", "empty")) is False
            or self.given(Claim(Field(source, 0), "exists")) is True
        ):
            return True
        length = Call("length", (source,), "number")
        claims = (each.condition for each in self._by_subject.get((length, ()), ()))
        return any(
            _rules_out_zero(each) for each in claims if isinstance(each, Claim) and each.subject == length
        )


def _rules_out_zero(claim: Claim) -> bool:
    bound = claim.operand.value if isinstance(claim.operand, Literal) else None
    is_comparison = claim.operator in ("==", *ORDERINGS) and values.is_number(bound)
    return is_comparison and operators.holds(claim.operator, 0, bound) == claim.negated
