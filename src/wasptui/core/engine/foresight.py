"""What a step's `when` and `for_each` come to, as far as that is known before a run. For coverage and export."""

from collections.abc import Callable
from typing import Any

from wasptui.core.checking.checks import evaluate_condition
from wasptui.core.engine.looping import items_of
from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import parse_check
from wasptui.core.model.steps import Step
from wasptui.core.model.variables import Variables


def known_items(
    step: Step, variables: Variables, is_known: Callable[[str], bool]
) -> list[dict[str, Any]] | None:
    """None if they depend on a run."""
    if not all(map(is_known, template.variables([*step.for_each.values()]))):
        return None
    try:
        return items_of(step, variables)
    except StepError:
        return None


def will_run(step: Step, variables: Variables, is_known: Callable[[str], bool]) -> bool | None:
    """None if that depends on a run."""
    if not step.when:
        return True
    check = parse_check(step.when)
    try:
        decided = evaluate_condition(check, variables) if all(map(is_known, check.variables)) else None
    except StepError:
        return None
    return None if decided is None or decided.failed else bool(decided.passed)
