"""One step, from building its request to its result."""

import asyncio
from collections.abc import Awaitable, Iterator
from dataclasses import replace
from pathlib import Path
from time import monotonic
from typing import Any

from wasptui.core.checking.checks import evaluate, evaluate_condition
from wasptui.core.checking.examining import Examiner
from wasptui.core.checking.extraction import extract
from wasptui.core.checking.results import CheckResult, Extraction
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.preparing import Prepared, prepare
from wasptui.core.engine.progress import OnProgress, Progress
from wasptui.core.engine.results import BAILED, Attempt, StepId, StepResult
from wasptui.core.errors import KeptFromRunning, LoadError, StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import parse_check
from wasptui.core.expressions.paths import last_name
from wasptui.core.model.messages import Message, Request, Response
from wasptui.core.model.steps import Inconclusive, Poll, Step
from wasptui.core.model.variables import (
    REQUEST_FIELDS,
    Binding,
    MissingVariable,
    RequestNotBuilt,
    SecretNotFetched,
    computed,
)
from wasptui.core.policy.approvals import Unapproved
from wasptui.core.policy.production import Locked
from wasptui.core.protocols.http.building import build_mock_response
from wasptui.core.protocols.kind import Heeded
from wasptui.core.protocols.kinds import KINDS
from wasptui.core.protocols.network import urls
from wasptui.core.secrets import scanning
lazy from wasptui.core.engine.fetching import fetch_secret
lazy from wasptui.core.engine.retrying_sender import RetryingSender
lazy from wasptui.core.engine.signing import prepare_signed, with_request
lazy from wasptui.core.openapi.conformance import Contract, contract_for
lazy from wasptui.core.openapi.matching import api_urls
lazy from wasptui.core.policy.confinement import admit_step
lazy from wasptui.core.protocols.catalogue import Catalogue


def execute_step(
    begun: StepResult, context: StepContext, on_progress: OnProgress | None = None, aimed: Step | None = None
) -> Awaitable[StepResult]:
    """Send it, check it, and capture what it extracts in the scope. Its sentence is left to `judge_step`.

    `begun` is filled in, so nothing else may keep it. `aimed` is the step with the URL and the query of a later page.
    """
    return _Execution(begun, context, on_progress, aimed or begun.step).execute()


async def fetch_catalogue(step: Step, context: StepContext) -> Catalogue:
    """What the step's server offers. It is asked as the step would be sent, past the same guards. Raises StepError."""
    unjudged = replace(step, check=(), assertion=None, pin=None, extract={}, collect={}, mock=None)
    begun = StepResult(StepId("", None, step.index), unjudged)
    execution = _Execution(begun, context, None, unjudged)
    return await RetryingSender(context, await execution.set_and_prepare(), execution).catalogue()


def skip_step(id: StepId, step: Step, context: StepContext, reason: str) -> StepResult:
    """What it would have given keeps any value that it has, such as one from --var."""
    for name in step.gives:
        if context.variables.binding(name) is None:
            withhold(context, step, name, "was skipped")
    return StepResult(id, step, skipped=reason)


def stopped_by(error: StepError, result: StepResult) -> StepResult:
    if isinstance(error, MissingVariable) and error.skips:
        return replace(result, skipped=str(error), lacks_variable=True)
    if isinstance(error, Locked):
        result = replace(result, locked=error.environment)
    elif isinstance(error, Unapproved):
        result = replace(result, unapproved=error.commands)
    is_kept = isinstance(error, KeptFromRunning)
    return replace(result, errors=(*result.errors, str(error)), is_kept_from_running=is_kept)


def failed_by_todo(result: StepResult) -> StepResult:
    """Not even a skip hides what an import left undone."""
    if result.skipped == BAILED:
        return result
    unsent = () if result.skipped is None else (f"not sent: {result.skipped}",)
    return replace(result, skipped=None, errors=(*result.errors, *unsent, *result.step.todo_titles))


def capture(context: StepContext, step: Step, name: str, value: Any) -> None:
    context.scope.captured[name] = Binding(value, f"step {step.index + 1} {step.name}", was_extraction=True)


def withhold(context: StepContext, step: Step, name: str, why: str) -> None:
    """Later steps that need the variable are skipped, and say why."""
    number = step.index + 1
    context.scope.captured[name] = Binding(
        None, f"step {number} {step.name}", unset=f"step {number} {why}", was_extraction=True
    )


def _contract(spec: Path) -> Contract:
    """For another thread, so that neither the import nor the parse holds up a request."""
    return contract_for(spec)


class _Execution(Progress):
    """A step under way."""

    def __init__(
        self, begun: StepResult, context: StepContext, on_progress: OnProgress | None, aimed: Step
    ) -> None:
        Progress.__init__(self, begun, on_progress)
        self._step = begun.step
        self._aimed = aimed
        self._variables = context.variables  # and `$request`, once that is built
        self._assigned: tuple[Extraction, ...] = ()
        self._context = context
        self._masker = context.target.masker

    async def execute(self) -> StepResult:
        contract, spec = None, self._context.target.workspace.openapi
        step = self._step
        try:
            if step.delay:
                self.announce("pausing")
                await asyncio.sleep(step.delay)
            if step.kind:
                prepared = await self.set_and_prepare()
                if spec and not step.mock and KINDS[step.kind].is_plain_http(step):
                    contract = await asyncio.to_thread(_contract, spec)
                self.announce("running")
                if step.mock:
                    await self._use_mock(prepared.request)
                elif step.poll:
                    await self._poll(RetryingSender(self._context, prepared, self), step.poll)
                else:
                    self._examine(await RetryingSender(self._context, prepared, self).send(self._expects))
            else:
                self._set()
                await self._check_variables()
        except LoadError as error:
            self.fail(f"not sent, because a file cannot be read: {error}")
            self.draft.is_kept_from_running = True
        except StepError as error:
            self.result = self.draft = stopped_by(error, self.result)
        if step.gives:
            self._capture()
        errors = self.result.errors
        if contract:  # only now does the masker know the secrets that this step extracts
            await self._hold_against(contract)
        if step.inconclusive and self.result.errors == errors:  # a breach of the spec is still a fault
            self._skip_if(step.inconclusive)
        return self.result

    def _skip_if(self, inconclusive: Inconclusive) -> None:
        if (response := self.result.response) and self.result.outcome == "failed":
            holds = evaluate_condition(parse_check(inconclusive.condition), self._variables, response)
            if holds.passed:
                self.draft.skipped = f"inconclusive: {inconclusive.reason}"

    async def _hold_against(self, contract: Contract) -> None:
        context, request, response = self._context, self.result.request, self.result.response
        if request and response:
            bases = api_urls(context.target.home_base_url, context.home.base_url, context.variables)
            self.fail(*await asyncio.to_thread(contract.breaches, request, response, *bases, self._masker))

    async def set_and_prepare(self) -> Prepared:
        """It goes on from where it was once a secret's command has run."""
        step, context = self._step, self._context
        while True:
            try:
                if step.set:
                    self._set()
                prepared = self._prepare()
                if context.target.environment.commands and not step.mock:
                    _ = context.connections.transports  # a proxy or a key may need one too
                return prepared
            except SecretNotFetched as needed:
                if step.mock:
                    raise
                self.announce("running")
                await fetch_secret(needed.name, step, self._still_to_set(), context, self._prepare_on_trial)

    def _prepare_on_trial(self, context: StepContext) -> Prepared:
        return _Execution(self.result.changed(), context, None, self._aimed)._prepare()

    def _still_to_set(self) -> dict[str, Any]:
        return dict([*self._step.set.items()][len(self._assigned) :]) if self._step.set else {}

    def _set(self) -> None:
        step, context = self._step, self._context
        if context.collection.confined:
            admit_step(context.collection, step, self._variables, self._masker)
        for name, definition in self._still_to_set().items():
            value = computed(definition, self._variables)
            self._variables.protect(name, value, *template.variables(definition))
            capture(context, step, name, value)
            self._assigned += (Extraction(name, step.gives[name], value),)
            self.draft.extractions = self._assigned

    def _require_judging_variables(self) -> None:
        """A step that cannot be judged is not sent."""
        step, variables = self._step, self._variables
        for name in step.judging_variables:
            try:
                variables(template.root_of(name, variables))
            except StepError as error:
                may_lack = isinstance(error, MissingVariable) and name in step.optional_variables
                if not (may_lack or name in REQUEST_FIELDS):
                    raise

    async def _check_variables(self) -> None:
        self._require_judging_variables()
        checks = (
            evaluate(each.check, None, self._variables, self._context.attachments)
            for each in self._step.checks
        )
        self.draft.checks = tuple(checks)
        await asyncio.sleep(0)  # a run of such steps must still notice a cancel

    def _prepare(self) -> Prepared:
        step, context = self._step, self._context
        if step.mock and context.target.environment.commands:
            context = replace(context, variables=context.variables.with_stand_ins())
        variables = context.variables
        if step.judging_variables:
            self._require_judging_variables()
        try:
            prepared = prepare(
                context.home, context.collection, self._aimed, variables, context.attachments, self._masker
            )
        except RequestNotBuilt:
            prepared = prepare_signed(self._aimed, context)
        request = prepared.request
        self._masker.learn(_credentials_in(request, request.url))
        self.draft.request, self.draft.withheld = request, prepared.withheld
        if step.judging_variables and any(name in REQUEST_FIELDS for name in step.judging_variables):
            variables = self._variables = with_request(variables, request)
            if context.collection.confined:
                admit_step(context.collection, step, variables, self._masker)
        if step.sentence:
            self.draft.sentence = template.render(step.sentence, variables)
            self.draft.known = variables.snapshot(step.variables)
        if not (step.mock or urls.is_absolute(request.url)) and not (step.listen and not step.listen.opens):
            if context.target.workspace.environments and not context.target.environment.name:
                raise StepError(f"`{request.url}` has no base URL; choose an environment")
            raise StepError(
                f"`{request.url}` has no base URL; set base_url in the collection or the environment"
            )
        return prepared

    async def _use_mock(self, request: Request) -> None:
        mock, variables = self._step.mock, self._context.variables
        assert mock and self._step.kind
        response = KINDS[self._step.kind].mocked(build_mock_response(mock, variables))
        self._context.scope.cookies.store(request.url, response.headers)
        self._masker.learn(_credentials_in(response))
        self.draft.note = template.render(mock.note, variables) if mock.note else None
        self.draft.response, self.draft.attempts = response, (Attempt(response.summary, 0),)
        self._examine(None)
        await asyncio.sleep(0)  # a run of mocks must still notice a cancel

    async def _poll(self, sender: RetryingSender, poll: Poll) -> None:
        started = monotonic()
        while True:
            failure = await sender.send(self._expects)
            self._examine(failure)
            has_failed = any(check.failed for check in self.result.checks)
            if poll.condition:
                is_over = bool(failure) or has_failed or not self._goes_on_polling(poll.condition)
            else:
                is_over = not sender.may_retry if failure else not has_failed
            if is_over:
                return
            left = poll.timeout - (monotonic() - started)
            if left <= 0:
                what = (
                    f"`{poll.condition}` still held after"
                    if poll.condition
                    else "the checks did not pass within"
                )
                self.fail(f"{what} {poll.timeout:g} s of polling")
                return
            self.draft.polls += 1
            self.announce("polling")
            await asyncio.sleep(min(poll.every, left))

    def _goes_on_polling(self, condition: str) -> bool:
        """If so, the next response is judged with what this one has extracted."""
        decided = evaluate_condition(parse_check(condition), self._variables, self.result.response)
        if decided.failed:
            self.fail(f"`while` cannot be evaluated: {decided.describe_claims(self._masker)}")
        elif decided.passed:
            found = tuple(each for each in self.result.extractions if not each.error)
            self.draft.errors, self.draft.extractions = (), found
            for each in found:
                self._context.variables.protect(each.name, each.value, last_name(each.path))
                capture(self._context, self._step, each.name, each.value)
        return bool(decided.passed)

    def _expects(self, response: Response) -> bool:
        """Whether a check asks for this status. `status != 404` merely tolerates it."""
        on_status = [
            each.check for each in self._step.checks if any(claim.is_on_status for claim in each.check.claims)
        ]
        examiner = Examiner(response, self._variables, self._context.attachments, self._masker)
        results = [*map(examiner.check, on_status)]
        held = (each.claim for result in results if result.passed for each in result.claims)
        asks = any(
            claim.kind == "grpc_status"
            or (claim.kind == "status" and claim.operator in ("==", "in", ">", ">=") and not claim.negated)
            for claim in held
        )
        return asks and not any(result.failed for result in results)

    def _examine(self, failure: str | None) -> None:
        step, context, response, draft = self._step, self._context, self.result.response, self.draft
        assert step.kind
        if response is None:
            draft.checks, draft.extractions, draft.errors = (), self._assigned, (failure,)
            return
        if context.policy.shows_responses or context.target.workspace.openapi:
            response.skip_outline()
        if context.collection.confined:
            for path in context.policy.secret_paths:
                found = extract("", path, response, lambda _: "")
                self._masker.add(None if found.error else found.value, last_name(path))
        examiner = Examiner(response, self._variables, context.attachments, self._masker)
        checks = tuple([examiner.check(each.check) for each in step.checks])
        extractions = self._assigned
        if step.extract or step.collect:
            extractions += (
                *[examiner.extract(name, path) for name, path in step.extract.items()],
                *[examiner.extract(name, path, may_be_empty=True) for name, path in step.collect.items()],
            )
        errors = (
            (failure,)
            if failure
            else tuple(KINDS[step.kind].objections(step, response, _heeded(step, checks), self._masker))
        )
        draft.checks, draft.extractions, draft.errors = checks, extractions, errors

    def _capture(self) -> None:
        """What it collects is left to the loop that it runs in."""
        step, result, context = self._step, self.result, self._context
        taken = result.extractions[len(self._assigned) :]
        found = {each.name: each for each in taken if not each.error}
        for each in found.values():
            context.variables.protect(each.name, each.value, last_name(each.path))
        # The id in an unexpected 409 is somebody else's, and a later step might delete it.
        if result.response and result.response.status >= 300 and result.outcome == "failed":
            found = {}
            self.draft.extractions = (*self._assigned, *(each for each in taken if each.error))
        for name in self._still_to_set():
            withhold(context, step, name, "did not set it")
        for name in step.extract:
            if name in found:
                capture(context, step, name, found[name].value)
            else:
                withhold(context, step, name, "did not extract it")


def _credentials_in(message: Message, url: str = "") -> Iterator[scanning.Found]:
    yield from scanning.in_headers(message.headers)
    yield from message.credentials()
    yield from scanning.in_url(url)


def _heeded(step: Step, results: tuple[CheckResult, ...]) -> Iterator[Heeded]:
    for placed, result in zip(step.checks, results, strict=True):
        if result.passed is not None:
            yield from (Heeded(each.claim, placed.key[0] == "pin") for each in result.claims)
