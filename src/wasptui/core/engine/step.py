"""One step, from building its request to its verdict."""

import asyncio
import re
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from time import monotonic

from wasptui.core.checking.checks import evaluate
from wasptui.core.checking.subjects import extract
from wasptui.core.engine.events import Phase
from wasptui.core.engine.preparing import Prepared, prepare
from wasptui.core.engine.results import Attempt, StepResult
from wasptui.core.engine.target import Scope, Session
from wasptui.core.errors import LoadError, StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.paths import last_name
from wasptui.core.judge.verdicts import Verdict, judge
from wasptui.core.model.steps import Collection, Step
from wasptui.core.model.variables import Binding, MissingVariable, Variables
from wasptui.core.policy.confinement import evaluate_blindly, extract_blindly, without_secrets
from wasptui.core.protocols.http import urls
from wasptui.core.protocols.http.building import build_mock_response
from wasptui.core.protocols.http.messages import Message, Request, Response, UnreadableBody, header
from wasptui.core.secrets import scanning
lazy from wasptui.core.engine.retrying_sender import RetryingSender
lazy from wasptui.core.openapi.conformance import Contract, contract_for
lazy from wasptui.core.openapi.matching import api_urls


def _contract(spec: Path) -> Contract:
    """For another thread, so that neither the import nor the parse holds up a request."""
    return contract_for(spec)


_GRAPHQL_ERRORS = re.compile(r"\$\W+errors\b")  # the top-level list, not a field of the data


def _looks_at_status(step: Step, response: Response) -> bool:
    """Whether something in the step judges a status that is not a success."""
    if step.sentence and not step.is_pinned:
        return True
    for check, key in step.checks:
        kind, name = check.subject.kind, check.subject.name.lower()
        if kind == "status" or (response.status < 400 and (kind, name) == ("header", "location")):
            return True
        if key[0] == "pin" and kind in ("path", "body") and not check.negated and check.operator != "!=":
            return True
    return False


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
        self._report: Callable[[Phase], None] = lambda phase: report(self.result, phase)

    def skip(self, reason: str) -> None:
        """What it would have extracted keeps any value that it has, such as one from --var."""
        self.result.skipped = reason
        for name in self._step.extract:
            if self._variables.binding(name) is None:
                self._scope.captured[name] = self._unset("was skipped")

    async def send_and_check(self) -> None:
        """Everything but asking the model."""
        result, contract = self.result, None
        try:
            prepared = self._prepare()
            if self._session.workspace.openapi and not self._step.mock:
                contract = await asyncio.to_thread(_contract, self._session.workspace.openapi)
            self._report("running")
            await (self._use_mock(prepared.request) if self._step.mock else self._send_and_poll(prepared))
        except LoadError as error:
            result.errors.append(f"not sent, because a file cannot be read: {error}")
            result.is_kept_from_running = True
        except StepError as error:
            if isinstance(error, MissingVariable) and error.skips:
                result.skipped = str(error)
            else:
                result.errors.append(str(error))
        self._capture()
        if contract:  # only now does the masker know the secrets that this step extracts
            await self._hold_against(contract)

    async def _hold_against(self, contract: Contract) -> None:
        session, request, response = self._session, self.result.request, self.result.response
        if request and response and not self._step.stream:
            home = session.home_base_url
            bases = api_urls(home, session.base_url(self._collection), self._variables)
            self.result.errors += await asyncio.to_thread(
                contract.breaches, request, response, *bases, session.masker
            )

    def needs_model(self, mode: str) -> bool:
        """A step that has failed already costs no call, unless the point is to test its pin."""
        result = self.result
        if result.sentence is None or result.response is None:
            return False
        if self._step.is_pinned:
            return mode == "always" and result.fails_only_by_pin is not None
        if mode == "never" and result.outcome == "passed":
            result.verdict = Verdict(
                "unjudged", "it has no current pin, and --judge is `never`; run `wasptui pin`"
            )
        return result.outcome == "passed"

    async def ask_model(self) -> None:
        result, session = self.result, self._session
        assert result.sentence and result.request and result.response
        self._report("judging")
        result.verdict = await judge(
            session.model,
            result.sentence,
            result.request,
            result.response,
            session.masker,
            [*template.variables(self._step.sentence)],
        )

    def _prepare(self) -> Prepared:
        step, session, result = self._step, self._session, self.result
        for name in step.judging_variables:  # a step that cannot be judged is not sent
            self._variables(name)
        prepared = prepare(session, self._collection, step, self._variables)
        result.request = request = prepared.request
        result.withheld = prepared.withheld
        self._learn(request)
        session.masker.learn(scanning.in_url(request.url))
        if step.sentence:
            result.sentence = template.render(step.sentence, self._variables)
            result.known = self._variables.snapshot(step.variables)
        if not step.mock and not urls.is_absolute(request.url):
            several = session.workspace.environments and not session.environment.name
            advice = (
                "choose an environment" if several else "set base_url in the collection or the environment"
            )
            raise StepError(f"`{request.url}` has no base URL; {advice}")
        return prepared

    def _learn(self, message: Message) -> None:
        self._session.masker.learn(scanning.in_headers(message.headers))
        self._session.masker.learn(message.credentials())

    async def _use_mock(self, request: Request) -> None:
        mock = self._step.mock
        assert mock
        response = build_mock_response(mock, self._variables)
        self.result.note = mock.note and template.render(mock.note, self._variables)
        self._scope.cookies.store(request.url, response.headers)
        self._learn(response)
        self.result.attempts.append(Attempt(request, response, None, 0))
        self._examine(response)
        await asyncio.sleep(0)  # a run of mocks must still notice a cancel

    async def _send_and_poll(self, prepared: Prepared) -> None:
        result, poll = self.result, self._step.poll
        delivery = RetryingSender(
            self._session, self._collection, self._scope.cookies, result, prepared, self._report
        )
        started = monotonic()
        while True:
            failure = await delivery.send(self._expects)
            result.checks, result.extractions = [], []
            result.errors = [delivery.explain(failure)] if failure else []
            if result.response:
                self._examine(result.response)
            is_settled = not failure and all(check.passed for check in result.checks)
            if not poll or is_settled or (failure and not delivery.may_retry(failure)):
                return
            left = poll.timeout - (monotonic() - started)
            if left <= 0:
                result.errors.append(f"the checks did not pass within {poll.timeout:g} s of polling")
                return
            result.polls += 1
            self._report("polling")
            await asyncio.sleep(min(poll.every, left))

    def _expects(self, response: Response) -> bool:
        """Whether a check asks for this status. `status != 404` merely tolerates it."""
        on_status = [placed.check for placed in self._step.checks if placed.check.subject.kind == "status"]
        asks = any(check.operator in ("==", "in", ">", ">=") and not check.negated for check in on_status)
        return asks and all(evaluate(check, response, self._variables).passed for check in on_status)

    def _examine(self, response: Response) -> None:
        step, result = self._step, self.result
        attachments, lookup = self._session.attachments(self._collection), self._variables
        masker = self._session.masker
        if self._collection.confined:
            for path in self._session.secret_paths:
                found = extract("", path, response, lambda _: "")
                masker.add(None if found.error else found.value, last_name(path))
            hidden = without_secrets(response, masker)
            result.checks = [
                evaluate_blindly(each.check, response, hidden, lookup, attachments) for each in step.checks
            ]
            result.extractions = [
                extract_blindly(*each, response, hidden, lookup) for each in step.extract.items()
            ]
        else:
            result.checks = [evaluate(each.check, response, lookup, attachments) for each in step.checks]
            result.extractions = [extract(*each, response, lookup) for each in step.extract.items()]
        if response.status >= 300 and not result.errors and not _looks_at_status(step, response):
            advice = f"if that is right, check `status == {response.status}`"
            if location := header(response.headers, "location"):
                advice = f"it leads to {location}; {advice}, or set follow_redirects = true"
            result.errors.append(f"the status is {result.attempts[-1].summary}; {advice}")
        if response.content_error:
            result.errors.append(response.content_error)
        if step.body and step.body.kind == "graphql":
            self._notice_graphql_errors(response)

    def _notice_graphql_errors(self, response: Response) -> None:
        if any(_GRAPHQL_ERRORS.match(placed.check.subject.name) for placed in self._step.checks):
            return
        with suppress(UnreadableBody):
            if isinstance(response.json, dict) and (errors := response.json.get("errors")):
                first = errors[0] if isinstance(errors, list) else errors
                said = self._session.masker.preview(
                    first.get("message", first) if isinstance(first, dict) else first
                )
                self.result.errors.append(f"GraphQL reports {said}; if that is right, check `$.errors`")

    def _unset(self, why: str) -> Binding:
        number = self._step.index + 1
        return Binding(
            None, f"step {number} {self._step.name}", unset=f"step {number} {why}", was_extraction=True
        )

    def _capture(self) -> None:
        step, result = self._step, self.result
        found = {each.name: each.value for each in result.extractions if not each.error}
        for name, value in found.items():
            self._variables.protect(name, value, last_name(step.extract[name]))
        # The id in an unexpected 409 is somebody else's, and a later step might delete it.
        if result.response and result.response.status >= 300 and result.outcome == "failed":
            found, result.extractions = {}, [each for each in result.extractions if each.error]
        for name in step.extract:
            if name in found:
                self._scope.captured[name] = Binding(
                    found[name], f"step {step.index + 1} {step.name}", was_extraction=True
                )
            else:
                self._scope.captured[name] = self._unset("did not extract it")
