"""A verdict that counts. That of a self-hosted model does so only once the model has passed its trial."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial

from wasptui.core.judge.model import Model
from wasptui.core.judge.verdicts import Verdict, ask_for_verdict
from wasptui.core.model.messages import Request, Response
from wasptui.core.secrets.masker import Masker
lazy from wasptui.core.judge.trial import why_untrusted


async def judge(
    model: Model,
    sentence: str,
    request: Request,
    response: Response,
    masker: Masker,
    variables: Sequence[str] = (),
) -> Verdict:
    """`variables` names those that were filled into the sentence."""
    ask = partial(ask_for_verdict, model, sentence, request, response, masker, variables)
    return await (_after_trial(model, ask) if model.config.is_self_hosted else ask())


async def _after_trial(model: Model, ask: Callable[[], Awaitable[Verdict]]) -> Verdict:
    """A server may ignore the name that it is asked for, so only an answer tells which model to try."""
    async with model.trial_lock:
        if not model.trials:  # the first goes alone, so that a failed trial spares the other calls
            return await _if_trusted(model, await ask())
        if all(failures := [*model.trials.values()]):
            return Verdict("unjudged", str(failures[0]))
    verdict = await ask()
    async with model.trial_lock:
        return await _if_trusted(model, verdict)


async def _if_trusted(model: Model, verdict: Verdict) -> Verdict:
    if verdict.outcome == "unjudged":
        return verdict
    name, trials = str(verdict.model), model.trials
    if name not in trials:
        trials[name] = await why_untrusted(model, name)
    failure = trials[name]
    return Verdict("unjudged", failure, verdict.prompt) if failure else verdict
