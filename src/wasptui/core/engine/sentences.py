"""When a step's sentence goes to the model, and the verdict that it gets."""

from dataclasses import replace

from wasptui.core.engine.context import StepContext
from wasptui.core.engine.progress import OnProgress
from wasptui.core.engine.results import StepResult
from wasptui.core.expressions import template
from wasptui.core.judge.verdicts import Verdict
lazy from wasptui.core.judge.judging import judge


def needs_verdict(result: StepResult, mode: str) -> bool:
    """A step that has failed already costs no call, unless the point is to test its pin."""
    if result.sentence is None or result.response is None:
        return False
    if result.step.is_pinned:
        return mode == "always" and result.fails_only_by_pin is not None
    return result.outcome == "passed"


async def judge_step(result: StepResult, context: StepContext, on_progress: OnProgress) -> StepResult:
    assert result.sentence and result.request and result.response
    if context.policy.judge == "never":
        why = "it has no current pin, and --judge is `never`; run `wasptui pin`"
        return replace(result, verdict=Verdict("unjudged", why))
    on_progress(result, "judging")
    model, variables = context.connections.model, [*template.variables(result.step.sentence)]
    verdict = await judge(
        model, result.sentence, result.request, result.response, context.target.masker, variables
    )
    return replace(result, verdict=verdict)
