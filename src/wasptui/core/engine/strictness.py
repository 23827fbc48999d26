"""`--strict`: a mock, a skip or a retry fails its step."""

from wasptui.core import text
from wasptui.core.engine.results import BAILED, INTERRUPTED, StepResult, Tally

STRICT = "--strict allows no"


def objection(result: StepResult) -> str | None:
    """What a strict run has against this result."""
    if result.skipped is not None:
        return f"{STRICT} skip: {result.skipped}"
    if result.mocked:
        return f"{STRICT} mock: nothing was sent"
    if result.retries:
        return f"{STRICT} retry: it was sent again {text.count(result.retries, 'time')}"
    return None


def held_strictly(result: StepResult, so_far: Tally, gate: str) -> StepResult:
    """A step that fails the run anyway is left as it is, and so is a skip that follows from such a step."""
    if not (error := objection(result)) or result.skipped == INTERRUPTED:
        return result
    is_gated = gate == "regression"  # which lets a known failure through
    if result.outcome == "failed" and not (is_gated and result.is_known_failure):
        return result
    has_run_failed = so_far.new_failures if is_gated else so_far.outcomes["failed"]
    if has_run_failed and (result.lacks_variable or result.skipped == BAILED):
        return result
    return result.changed(
        errors=(*result.errors, error),
        skipped=None,
        is_known_failure=False,
        is_failed_by_strict=result.outcome != "failed",
    )
