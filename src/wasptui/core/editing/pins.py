"""Asking for a step's pin, and writing it into the collection."""

from collections.abc import Sequence

from wasptui.core.editing.changes import Table, step_with
from wasptui.core.engine.results import StepResult
from wasptui.core.judge.model import Model
from wasptui.core.judge.pinning import NotPinned, Sample, propose_pin
from wasptui.core.model.steps import Step
from wasptui.core.secrets.masker import Masker


async def pinned_table(model: Model, masker: Masker, step: Step, results: Sequence[StepResult]) -> Table:
    """The step with a new pin. `results` has one for each row of data. Raises NotPinned or ModelError."""
    assert step.sentence
    samples = []
    for result in results:
        if result.verdict and result.verdict.outcome == "unjudged":
            raise NotPinned("the sentence could not be judged")
        if result.outcome != "passed" or not (result.request and result.response):
            what = "was skipped" if result.outcome == "skipped" else "failed"
            raise NotPinned(f"the step {what}, and a pin is made from a passing response")
        samples.append(Sample(result.request, result.response, result.known))
    checks = await propose_pin(model, step.sentence, samples, masker)
    return step_with(step.written, {"pin": {"for": step.sentence, "check": checks}})
