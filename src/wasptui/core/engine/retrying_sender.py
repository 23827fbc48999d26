"""A step's attempts, and the waits between them."""

import asyncio
import time
from collections.abc import Callable
from typing import Any

from wasptui.core import values
from wasptui.core.checking.examining import Examiner
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.preparing import Prepared
from wasptui.core.engine.progress import Progress
from wasptui.core.engine.results import Attempt
from wasptui.core.errors import KeptFromRunning, StepError
from wasptui.core.expressions.checks import parse_check
from wasptui.core.model.messages import Response
from wasptui.core.policy.production import Locked
from wasptui.core.protocols.kinds import KINDS
from wasptui.core.protocols.network.failures import SendError
from wasptui.core.protocols.sender import SendContext
from wasptui.core.secrets import scanning
lazy from wasptui.core.protocols.catalogue import Catalogue
lazy from wasptui.core.protocols.http.retry_after import seconds_to_wait

FIRST_BACK_OFF = 0.15
LONGEST_BACK_OFF = 2.0
_LATEST_EVENTS = 500
_HOW_TO_REPEAT = "to allow that, set `retries` on the step, or retry_writes = true"


class _Hooks:
    """What a sender calls as it goes. It is apart from the RetryingSender, so that no cycle keeps a body alive."""

    def __init__(self, context: StepContext, progress: Progress) -> None:
        self.touches_production = False
        self._context = context
        self._progress = progress

    def admit(self, url: str, is_login: bool) -> None:
        context = self._context
        self.touches_production |= context.target.lock.admit(url, context.policy)
        is_environments_login = is_login and not (
            self._progress.result.step.settings.auth or context.collection.settings.auth
        )
        if context.collection.confined:
            context.target.admit_confined(url, is_environments_login)
        if context.policy.own_origins_only:
            context.target.admit_own(url, is_environments_login)

    def holds(self, check: str, response: Response) -> bool:
        context = self._context
        examiner = Examiner(response, context.variables, context.attachments, context.target.masker)
        return bool(examiner.check(parse_check(check)).passed)

    def on_notice(self, notice: str | None) -> None:
        if notice != self._progress.result.notice:
            self._progress.draft.notice = notice
            self._progress.announce("logging in" if notice else "running")

    def on_event(self, event: dict[str, Any]) -> None:
        self._context.target.masker.learn(scanning.in_text(values.dumps(event)))
        draft = self._progress.draft
        draft.latest_events = (*draft.latest_events[1 - _LATEST_EVENTS :], event)
        draft.event_count += 1
        self._progress.announce("streaming")


class RetryingSender:
    """Sends one step's request, and again where that is safe and could help."""

    def __init__(self, context: StepContext, prepared: Prepared, progress: Progress) -> None:
        step, connections = progress.result.step, context.connections
        self._progress = progress
        self._request = prepared.request
        self._masker = context.target.masker
        self._settings = step.settings.over(context.settings)
        given = context.policy.retries
        is_overruled = given == 0 or (given is not None and step.settings.retries is None)
        self._most_retries = given if is_overruled else self._settings.retries
        self._hooks = hooks = _Hooks(context, progress)
        assert step.kind
        self._kind = KINDS[step.kind]
        self._context = SendContext(
            connections.transports,
            context.scope.cookies,
            self._masker,
            self._settings,
            connections.channels[context.collection.path],
            hooks.holds,
            prepared.auth,
            connections.logins,
            hooks.admit,
            hooks.on_notice,
            hooks.on_event,
            step.sends_cookies,
            connections.descriptions,
            connections.on_sent,
        )
        self._sender = self._kind.sender(step, prepared.request, self._context)
        self._why_not_retried = ""
        self.may_retry = False  # after the last failure

    async def catalogue(self) -> Catalogue:
        """In place of sending it. Raises StepError."""
        return await self._kind.catalogue(self._progress.result.step, self._request, self._context)

    async def send(self, expects: Callable[[Response], bool]) -> str | None:
        """Send, retrying as the policy allows. Gives what fails the step whatever its checks say."""
        progress, retries, waited = self._progress, 0, 0.0
        while failure := await self._attempt(expects):
            if retries == self._most_retries:
                return failure
            asked = seconds_to_wait(progress.result.response.headers) if progress.result.response else 0
            waited += asked
            if self.may_retry and waited > (self._settings.timeout or 0):
                self.may_retry = False
                self._why_not_retried = f"it asks for a wait of {asked:.0f} s, which `timeout` does not leave"
            if not self.may_retry:
                return (
                    f"{failure}. Not sent again: {self._why_not_retried}"
                    if self._why_not_retried
                    else failure
                )
            progress.draft.retries += 1
            progress.announce("retrying")
            await asyncio.sleep(max(asked, min(FIRST_BACK_OFF * 2**retries, LONGEST_BACK_OFF)))
            retries += 1
        return None

    async def _attempt(self, expects: Callable[[Response], bool]) -> str | None:
        progress, sender, started = self._progress, self._sender, time.perf_counter()
        if progress.result.event_count:
            progress.draft.event_count, progress.draft.latest_events = 0, ()
        try:
            response = await sender.send()
        except StepError as error:
            result = progress.result
            heard = (
                f" ({result.event_count} of {result.step.stream} events had come)"
                if result.event_count and result.step.stream
                else ""
            )
            attempt = Attempt(f"{error}{heard}", (time.perf_counter() - started) * 1000)
            progress.draft.locked = error.environment if isinstance(error, Locked) else None
            # A server that redirects to a dead address has answered, and wrongly.
            is_unreachable = isinstance(error, SendError) and error.is_unreachable and not sender.was_answered
            self._record(attempt, None, is_unreachable, isinstance(error, KeptFromRunning))
            self.may_retry = (
                isinstance(error, SendError) and error.retryable and self._is_safe(error.may_have_arrived)
            )
            return attempt.summary
        self._masker.learn(response.credentials())
        if self._masker.has_words and not response.is_binary:
            self._masker.learn_echoes(sender.sent.whole_text, response.text)
        self._record(Attempt(response.summary, response.duration_ms), response, False, False)
        if response.status < 500 or expects(response):
            return None
        self.may_retry = self._is_safe(response.status != 503 or self._hooks.touches_production)
        return f"the server answered {response.summary}"

    def _record(
        self, attempt: Attempt, response: Response | None, is_unreachable: bool, is_kept_from_running: bool
    ) -> None:
        draft = self._progress.draft
        # A server that has answered an earlier attempt was there, and may have been brought down by it.
        draft.is_unreachable = is_unreachable and (draft.is_unreachable or not draft.attempts)
        draft.is_kept_from_running = is_kept_from_running
        draft.attempts += (attempt,)
        draft.request, draft.response, draft.notice = self._sender.sent, response, None

    def _is_safe(self, may_have_acted: bool) -> bool:
        step = self._progress.result.step
        is_asked_for = step.settings.retries is not None or self._settings.retry_writes
        if is_asked_for or not (may_have_acted or self._sender.was_answered):
            return True
        if not self._kind.is_repeatable(self._request):
            self._why_not_retried = f"a {self._request.method} could act twice; {_HOW_TO_REPEAT}"
        return not self._why_not_retried
