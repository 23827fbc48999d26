"""An HTTP step's attempts, with the auth that needs a conversation or a signature."""

from collections.abc import Awaitable
from dataclasses import replace
from functools import partial

from wasptui.core.model.messages import Request, Response
from wasptui.core.model.steps import Step
from wasptui.core.protocols.http.auth import Auth
from wasptui.core.protocols.http.events import Listening
from wasptui.core.protocols.http.sending import Exchange
from wasptui.core.protocols.http.signers import AwsSigV4, Negotiate, Signer
from wasptui.core.protocols.network.cookies import CookieJar
from wasptui.core.protocols.sender import SendContext
lazy from wasptui.core.protocols.http.digest import Digest
lazy from wasptui.core.protocols.http.oauth import OAuth2


class HttpSender:
    """A Sender for HTTP."""

    def __init__(
        self, step: Step, request: Request, context: SendContext, listening: Listening | None = None
    ) -> None:
        self.sent = self._request = request
        self.was_answered = False
        self._context = context
        self._listening = Listening(step.stream, context.on_event) if step.stream else listening
        self._signer = _signer_for(context.auth, context) if context.auth else None

    def send(self) -> Awaitable[Response]:
        return self._carry_out(Exchange(self._request, self._context, self._signer, self._listening))

    async def _carry_out(self, exchange: Exchange) -> Response:
        try:
            if self._signer:
                self._context.admit(self._request.url, False)  # before a login is spent on it
                await self._signer.prepare()
                self._context.on_notice(None)
            return await exchange.send()
        finally:
            self.sent, self.was_answered = exchange.sent, bool(exchange.hops)


def _signer_for(auth: Auth, context: SendContext) -> Signer | None:
    if auth["type"] == "oauth2":
        return OAuth2(auth, context, partial(_send_login, context))
    if auth["type"] == "digest":
        return Digest(auth)
    if auth["type"] == "negotiate":
        return Negotiate()
    return AwsSigV4(auth) if auth["type"] == "aws_sigv4" else None


async def _send_login(context: SendContext, request: Request) -> Response:
    own = replace(
        context,
        cookies=CookieJar(),
        settings=context.settings._replace(follow_redirects=False),
        admit=lambda url, _: context.admit(url, True),
    )
    return await Exchange(request, own).send()
