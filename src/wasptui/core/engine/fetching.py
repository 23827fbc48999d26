"""Running a secret's command for a step, once it is clear that the step's request would then be sent."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

from wasptui.core.engine.context import StepContext
from wasptui.core.engine.preparing import Prepared
from wasptui.core.errors import StepError
from wasptui.core.model.steps import Step
from wasptui.core.model.variables import MissingVariable, UnknownVariable, computed
from wasptui.core.policy.approvals import admit_command
from wasptui.core.policy.confinement import Confined, admit_step


async def fetch_secret(
    name: str,
    step: Step,
    still_to_set: Mapping[str, Any],
    context: StepContext,
    prepare: Callable[[StepContext], Prepared],
) -> None:
    """Raises StepError: the command's failure, or what keeps the step from being sent, with nothing run."""
    target, is_confined = context.target, context.collection.confined
    if is_confined:
        admit_step(context.collection, step, context.variables, target.masker)
    if url := _url_with_stand_ins(still_to_set, context, prepare):
        target.lock.admit(url, context.policy)
        if is_confined:
            target.admit_confined(url)
    admit_command(name, target.environment, context.policy)
    await target.environments.fetch(name)


def _url_with_stand_ins(
    still_to_set: Mapping[str, Any], context: StepContext, prepare: Callable[[StepContext], Prepared]
) -> str | None:
    """Build the request on trial. None where that fails for a reason that may be a stand-in's."""
    variables = context.variables.with_stand_ins()
    try:
        for name, definition in still_to_set.items():
            variables = variables.within({name: computed(definition, variables)}, "set")
        return prepare(replace(context, variables=variables)).request.url
    except MissingVariable, UnknownVariable, Confined:
        raise
    except StepError:
        return None
