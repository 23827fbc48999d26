"""Getting a step's request to the server: its credentials, its attempts and the waits between them."""

import asyncio
from collections.abc import Callable
from functools import partial
from time import perf_counter
from typing import Any

from wasptui.core import values
from wasptui.core.engine.events import Phase
from wasptui.core.engine.preparing import Prepared
from wasptui.core.engine.results import Attempt, StepResult
from wasptui.core.engine.target import Session
from wasptui.core.errors import StepError
from wasptui.core.model.steps import Collection
from wasptui.core.policy.production import Locked
from wasptui.core.protocols.http.auth import Auth
from wasptui.core.protocols.http.cookies import CookieJar
from wasptui.core.protocols.http.events import Listening
from wasptui.core.protocols.http.failures import SendError
from wasptui.core.protocols.http.messages import Request, Response
from wasptui.core.protocols.http.retrying import back_off, is_repeatable, retry_after
from wasptui.core.protocols.http.sending import Exchange, SendContext
from wasptui.core.protocols.http.signers import AwsSigV4, Digest, Signer
from wasptui.core.secrets import scanning
lazy from wasptui.core.protocols.http.oauth import Login, OAuth2

_HOW_TO_REPEAT = "to allow that, set `retries` on the step, or retry_writes = true"


class RetryingSender:
    def __init__(
        self,
        session: Session,
        collection: Collection,
        cookies: CookieJar,
        result: StepResult,
        prepared: Prepared,
        report: Callable[[Phase], None],
    ) -> None:
        self._session = session
        self._collection = collection
        self._result = result
        self._request = prepared.request
        self._report = report
        self._settings = session.settings(collection, result.step)
        self._wire = SendContext(session.transports, cookies, session.masker, self._admit)
        self._signer = self._signer_for(prepared.auth)
        self._touches_production = False
        self._may_have_acted = False
        self._why_not_retried = ""

    def _admit(self, url: str, is_login: bool = False) -> None:
        has_own_auth = self._result.step.settings.auth or self._collection.settings.auth
        self._session.admit_url(self._collection, url, is_login and not has_own_auth)
        self._touches_production |= self._session.lock.environment_of(url) is not None

    def _signer_for(self, auth: Auth | None) -> Signer | None:
        if auth is None or auth["type"] not in ("digest", "aws_sigv4", "oauth2"):
            return None
        if auth["type"] != "oauth2":
            return Digest(auth) if auth["type"] == "digest" else AwsSigV4(auth)

        async def send(request: Request) -> Response:
            wire = self._wire._replace(cookies=CookieJar(), admit=partial(self._admit, is_login=True))
            return await Exchange(request, wire).send(self._settings._replace(follow_redirects=False))

        def tell(notice: str) -> None:
            self._result.notice = notice
            self._report("logging in")

        login = self._session.logins.setdefault(frozenset(auth.items()), Login())
        return OAuth2(auth, login, send, tell, self._session.masker)

    async def send(self, expects: Callable[[Response], bool]) -> StepError | None:
        """Make attempts until one stands. Gives what fails the step whatever its checks say."""
        result, retries, waited = self._result, 0, 0.0
        while True:
            failure = await self._attempt(expects)
            if not failure or retries == self._settings.retries or not self.may_retry(failure):
                return failure
            asked = retry_after(result.response)
            waited += asked
            if waited > (self._settings.timeout or 0):
                self._why_not_retried = f"it asks for a wait of {asked:.0f} s, which `timeout` does not leave"
                return failure
            retries += 1
            result.retries += 1
            self._report("retrying")
            await asyncio.sleep(max(asked, back_off(retries)))

    def may_retry(self, failure: StepError) -> bool:
        if not (isinstance(failure, SendError) and failure.retryable) or self._why_not_retried:
            return False
        if self._may_have_acted and not is_repeatable(self._result.step, self._settings, self._request):
            self._why_not_retried = f"a {self._request.method} could act twice; {_HOW_TO_REPEAT}"
        return not self._why_not_retried

    def explain(self, failure: StepError) -> str:
        said = self._result.attempts[-1].error or str(failure)
        return f"{said}. Not sent again: {self._why_not_retried}" if self._why_not_retried else said

    async def _attempt(self, expects: Callable[[Response], bool]) -> StepError | None:
        result, wanted = self._result, self._result.step.stream
        result.events = []
        exchange = Exchange(
            self._request, self._wire, self._signer, Listening(wanted, self._hear) if wanted else None
        )
        started = perf_counter()
        try:
            if self._signer:
                self._admit(self._request.url)  # before a login is spent on it
                await self._signer.prepare()
                started = perf_counter()
                if result.notice:
                    result.notice = None
                    self._report("running")
            response = await exchange.send(self._settings)
        except StepError as error:
            heard = f" ({len(result.events)} of {wanted} events had come)" if result.events else ""
            self._may_have_acted = bool(exchange.hops) or (
                isinstance(error, SendError) and error.may_have_arrived
            )
            result.request, result.notice = exchange.sent, None
            result.locked = error.environment if isinstance(error, Locked) else None
            result.is_kept_from_running = isinstance(error, Locked)
            result.attempts.append(
                Attempt(exchange.sent, None, f"{error}{heard}", (perf_counter() - started) * 1000)
            )
            return error
        self._session.masker.learn(response.credentials())
        result.request, result.notice = exchange.sent, None
        result.attempts.append(Attempt(exchange.sent, response, None, response.duration_ms))
        self._may_have_acted = response.status != 503 or bool(response.hops) or self._touches_production
        if response.status >= 500 and not expects(response):
            return SendError(f"the server answered {result.attempts[-1].summary}", may_have_arrived=True)
        if wanted and response.status < 300 and len(result.events) < wanted:
            return StepError(f"the response ended after {len(result.events)} of {wanted} server-sent events")
        return None

    def _hear(self, event: dict[str, Any]) -> None:
        self._session.masker.learn(scanning.in_text(values.dumps(event)))
        self._result.events.append(event)
        self._report("streaming")
