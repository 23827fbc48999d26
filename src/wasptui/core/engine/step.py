"""One step, from building its request to its result."""

import asyncio
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

from wasptui.core.checking.checks import evaluate
from wasptui.core.checking.subjects import extract
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.events import Phase
from wasptui.core.engine.preparing import Prepared, prepare
from wasptui.core.engine.results import Attempt, StepId, StepResult
from wasptui.core.errors import LoadError, StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.paths import last_name
from wasptui.core.judge.verdicts import Verdict, judge
from wasptui.core.model.messages import Message, Request, Response
from wasptui.core.model.steps import Step
from wasptui.core.model.variables import Binding, MissingVariable
from wasptui.core.protocols.http.building import build_mock_response
from wasptui.core.protocols.kinds import KINDS
from wasptui.core.protocols.network import urls
from wasptui.core.secrets import scanning
lazy from wasptui.core.engine.retrying_sender import RetryingSender
lazy from wasptui.core.openapi.conformance import Contract, contract_for
lazy from wasptui.core.openapi.matching import api_urls
lazy from wasptui.core.policy.confinement import evaluate_blindly, extract_blindly, without_secrets

type OnProgress = Callable[[StepResult, Phase], object]


async def execute_step(id: StepId, step: Step, context: StepContext, on_progress: OnProgress) -> StepResult:
    """Send it, check it, and capture what it extracts in the scope. Its sentence is left to `judge_step`."""
    return await _Execution(id, step, context, on_progress).execute()


def skip_step(id: StepId, step: Step, context: StepContext, reason: str) -> StepResult:
    """What it would have extracted keeps any value that it has, such as one from --var."""
    for name in step.extract:
        if context.variables.binding(name) is None:
            context.scope.captured[name] = _unset(step, "was skipped")
    return StepResult(id, step, skipped=reason)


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


def _unset(step: Step, why: str) -> Binding:
    number = step.index + 1
    return Binding(None, f"step {number} {step.name}", unset=f"step {number} {why}", was_extraction=True)


def _contract(spec: Path) -> Contract:
    """For another thread, so that neither the import nor the parse holds up a request."""
    return contract_for(spec)


class _Execution:
    """A step under way. Its result is replaced as it goes, so one that has been handed out never changes."""

    def __init__(self, id: StepId, step: Step, context: StepContext, on_progress: OnProgress) -> None:
        self.result = StepResult(id, step)
        self._step = step
        self._context = context
        self._masker = context.target.masker
        self._on_progress = on_progress

    def update(self, phase: Phase | None = None, **changes: Any) -> None:
        if changes:
            self.result = self.result.changed(**changes)
        if phase:
            self._on_progress(self.result, phase)

    def _fail(self, *errors: str) -> None:
        if errors:
            self.update(errors=(*self.result.errors, *errors))

    async def execute(self) -> StepResult:
        contract, spec = None, self._context.target.workspace.openapi
        try:
            prepared = self._prepare()
            if spec and not self._step.mock:
                contract = await asyncio.to_thread(_contract, spec)
            self.update("running")
            await (self._use_mock(prepared.request) if self._step.mock else self._send_and_poll(prepared))
        except LoadError as error:
            self._fail(f"not sent, because a file cannot be read: {error}")
            self.update(is_kept_from_running=True)
        except StepError as error:
            if isinstance(error, MissingVariable) and error.skips:
                self.update(skipped=str(error))
            else:
                self._fail(str(error))
        self._capture()
        if contract:  # only now does the masker know the secrets that this step extracts
            await self._hold_against(contract)
        return self.result

    async def _hold_against(self, contract: Contract) -> None:
        context, request, response = self._context, self.result.request, self.result.response
        if request and response and not self._step.stream:
            bases = api_urls(context.target.home_base_url, context.home.base_url, context.variables)
            self._fail(*await asyncio.to_thread(contract.breaches, request, response, *bases, self._masker))

    def _prepare(self) -> Prepared:
        step, context, variables = self._step, self._context, self._context.variables
        for name in step.judging_variables:  # a step that cannot be judged is not sent
            variables(name)
        prepared = prepare(
            context.home, context.collection, step, variables, context.attachments, self._masker
        )
        request = prepared.request
        self._learn(request)
        self._masker.learn(scanning.in_url(request.url))
        self.result = StepResult(self.result.id, step, request, withheld=prepared.withheld)
        if step.sentence:
            self.update(
                sentence=template.render(step.sentence, variables), known=variables.snapshot(step.variables)
            )
        if not step.mock and not urls.is_absolute(request.url):
            if context.target.workspace.environments and not context.target.environment.name:
                raise StepError(f"`{request.url}` has no base URL; choose an environment")
            raise StepError(
                f"`{request.url}` has no base URL; set base_url in the collection or the environment"
            )
        return prepared

    def _learn(self, message: Message) -> None:
        self._masker.learn(scanning.in_headers(message.headers))
        self._masker.learn(message.credentials())

    async def _use_mock(self, request: Request) -> None:
        mock, variables = self._step.mock, self._context.variables
        assert mock
        response = build_mock_response(mock, variables)
        self._context.scope.cookies.store(request.url, response.headers)
        self._learn(response)
        note = template.render(mock.note, variables) if mock.note else None
        self.update(response=response, attempts=(Attempt(response.summary, 0),), note=note)
        self._examine(None)
        await asyncio.sleep(0)  # a run of mocks must still notice a cancel

    async def _send_and_poll(self, prepared: Prepared) -> None:
        sender, poll, started = RetryingSender(self._context, prepared, self), self._step.poll, monotonic()
        while True:
            failure = await sender.send(self._expects)
            self._examine(failure)
            is_over = not sender.may_retry if failure else all(check.passed for check in self.result.checks)
            if is_over or not poll:
                return
            left = poll.timeout - (monotonic() - started)
            if left <= 0:
                self._fail(f"the checks did not pass within {poll.timeout:g} s of polling")
                return
            self.update("polling", polls=self.result.polls + 1)
            await asyncio.sleep(min(poll.every, left))

    def _expects(self, response: Response) -> bool:
        """Whether a check asks for this status. `status != 404` merely tolerates it."""
        on_status = [placed.check for placed in self._step.checks if placed.check.subject.kind == "status"]
        asks = any(check.operator in ("==", "in", ">", ">=") and not check.negated for check in on_status)
        return asks and all(evaluate(check, response, self._context.variables).passed for check in on_status)

    def _examine(self, failure: str | None) -> None:
        step, context, response = self._step, self._context, self.result.response
        if response is None:
            self.update(checks=(), extractions=(), errors=(failure,))
            return
        lookup, attachments = context.variables, context.attachments
        if context.collection.confined:
            for path in context.policy.secret_paths:
                found = extract("", path, response, lambda _: "")
                self._masker.add(None if found.error else found.value, last_name(path))
            hidden = without_secrets(response, self._masker)
            checks = [
                evaluate_blindly(each.check, response, hidden, lookup, attachments) for each in step.checks
            ]
            extractions = [extract_blindly(*each, response, hidden, lookup) for each in step.extract.items()]
        else:
            checks = [evaluate(each.check, response, lookup, attachments) for each in step.checks]
            extractions = [extract(*each, response, lookup) for each in step.extract.items()]
        errors = (failure,) if failure else tuple(KINDS[step.kind].objections(step, response, self._masker))
        self.update(checks=tuple(checks), extractions=tuple(extractions), errors=errors)

    def _capture(self) -> None:
        step, result, context = self._step, self.result, self._context
        found = {each.name: each.value for each in result.extractions if not each.error}
        for name, value in found.items():
            context.variables.protect(name, value, last_name(step.extract[name]))
        # The id in an unexpected 409 is somebody else's, and a later step might delete it.
        if result.response and result.response.status >= 300 and result.outcome == "failed":
            found = {}
            self.update(extractions=tuple(each for each in result.extractions if each.error))
        for name in step.extract:
            if name in found:
                origin = f"step {step.index + 1} {step.name}"
                context.scope.captured[name] = Binding(found[name], origin, was_extraction=True)
            else:
                context.scope.captured[name] = _unset(step, "did not extract it")
