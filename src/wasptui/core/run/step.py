"""One step, from building its request to its verdict."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from time import perf_counter

from wasptui.core.collection.model import Collection, Step
from wasptui.core.collection.variables import Binding, MissingVariable, Variables
from wasptui.core.errors import StepError
from wasptui.core.http import urls
from wasptui.core.http.building import build_mock_response, build_request
from wasptui.core.http.failures import SendError
from wasptui.core.http.messages import Message, Request, Response
from wasptui.core.language import template
from wasptui.core.run.events import Phase
from wasptui.core.run.results import Attempt, StepResult
from wasptui.core.run.session import Scope, Session
from wasptui.core.verdict.checking import evaluate
from wasptui.core.verdict.judge import judge
from wasptui.core.verdict.subjects import extract

FIRST_BACK_OFF = 0.15
LONGEST_BACK_OFF = 2.0


class StepRun:
    def __init__(
        self,
        session: Session,
        collection: Collection,
        scope: Scope,
        variables: Variables,
        step: Step,
        report: Callable[[StepResult, Phase], None],
    ) -> None:
        self.result = StepResult(step)
        self._session = session
        self._collection = collection
        self._scope = scope
        self._variables = variables
        self._step = step
        self._report = report

    async def send_and_check(self) -> None:
        """Everything but asking the model."""
        result = self.result
        try:
            request = self._prepare()
            self._report(result, "running")
            if self._step.mock:
                self._use_mock(request)
            else:
                await self._send_with_retries(request)
            if result.response:
                self._examine(result.response)
        except StepError as error:
            if isinstance(error, MissingVariable) and error.skips:
                result.skipped = str(error)
            else:
                result.errors.append(str(error))
        self._capture()

    @property
    def needs_model(self) -> bool:
        return (
            self.result.sentence is not None and not self._step.is_pinned and self.result.outcome == "passed"
        )

    async def ask_model(self) -> None:
        result = self.result
        assert result.sentence and result.request and result.response
        self._report(result, "judging")
        session = self._session
        result.verdict = await judge(
            session.model, result.sentence, result.request, result.response, session.masker
        )

    def _prepare(self) -> Request:
        step, session = self._step, self._session
        for name in step.judging_variables:  # a step that cannot be judged is not sent
            self._variables(name)
        request = build_request(self._collection, step, session.base_url(self._collection), self._variables)
        self.result.request = request
        self._learn(request)
        session.masker.learn_url(request.url)
        if step.sentence:
            self.result.sentence = template.render(step.sentence, self._variables)
        if not step.mock and not urls.is_absolute(request.url):
            several = session.workspace.environments and not session.environment.name
            advice = (
                "choose an environment" if several else "set base_url in the collection or the environment"
            )
            raise StepError(f"`{request.url}` has no base URL; {advice}")
        return request

    def _learn(self, message: Message) -> None:
        self._session.masker.learn_headers(message.headers)
        if message.content and not message.is_binary:
            self._session.masker.learn_text(message.text)

    def _use_mock(self, request: Request) -> None:
        mock = self._step.mock
        assert mock
        response = build_mock_response(mock, self._variables)
        self.result.note = mock.note and template.render(mock.note, self._variables)
        self._scope.cookies.store(request.url, response.headers)
        self._learn(response)
        self.result.attempts.append(Attempt(request, response, None, 0))

    async def _send_with_retries(self, request: Request) -> None:
        from wasptui.core.http.sending import Exchange

        session, result = self._session, self.result
        settings = session.settings(self._collection, self._step)
        while True:
            exchange = Exchange(request, session.transports, self._scope.cookies, session.masker)
            started = perf_counter()
            try:
                response = await exchange.send(settings)
            except StepError as error:
                attempt = Attempt(exchange.sent, None, str(error), (perf_counter() - started) * 1000)
                failure, may_retry = str(error), isinstance(error, SendError) and error.retryable
            else:
                self._learn(response)
                attempt = Attempt(exchange.sent, response, None, response.duration_ms)
                may_retry = response.status >= 500 and not self._expects(response)
                failure = f"the server answered {attempt.summary}" if may_retry else ""
            result.request = exchange.sent
            result.attempts.append(attempt)
            if not may_retry or result.retries == settings.retries:
                if failure:
                    result.errors.append(failure)
                return
            self._report(result, "retrying")
            await asyncio.sleep(min(FIRST_BACK_OFF * 2**result.retries, LONGEST_BACK_OFF))

    def _expects(self, response: Response) -> bool:
        """Whether a check asks for this status. `status != 404` merely tolerates it."""
        on_status = [placed.check for placed in self._step.checks if placed.check.subject.kind == "status"]
        asks = any(check.operator in ("==", "in", ">", ">=") and not check.negated for check in on_status)
        return asks and all(evaluate(check, response, self._variables).passed for check in on_status)

    def _examine(self, response: Response) -> None:
        step, result = self._step, self.result
        result.checks = [evaluate(placed.check, response, self._variables) for placed in step.checks]
        result.extractions = [
            extract(name, path, response, self._variables) for name, path in step.extract.items()
        ]
        is_judged = step.sentence or any(placed.check.subject.kind == "status" for placed in step.checks)
        if response.status >= 400 and not is_judged and not result.errors:
            result.errors.append(
                f"the status is {result.attempts[-1].summary}; if that is right, check `status == {response.status}`"
            )

    def _capture(self) -> None:
        step = self._step
        origin = f"step {step.index + 1} {step.name}"
        found = {
            extraction.name: extraction.value
            for extraction in self.result.extractions
            if not extraction.error
        }
        for name in step.extract:
            if name in found:
                self._variables.protect(name, found[name])
                self._scope.captured[name] = Binding(found[name], origin, was_extraction=True)
            else:
                unset = f"step {step.index + 1} did not extract it"
                self._scope.captured[name] = Binding(None, origin, unset=unset, was_extraction=True)
