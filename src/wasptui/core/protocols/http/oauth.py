"""OAuth2 tokens: fetched once for all the steps that share a login, and renewed when they expire."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from contextlib import suppress
from time import monotonic
from typing import Any
from urllib.parse import quote_plus, urlencode

from wasptui.core.errors import KeptFromRunning, StepError
from wasptui.core.model.messages import Request, Response, UnreadableBody
from wasptui.core.protocols.http.auth import Auth, basic, prefix, with_header
from wasptui.core.protocols.http.authorization_code import authorize, error_in
from wasptui.core.protocols.http.bodies import FORM_TYPE, JSON_TYPE
from wasptui.core.protocols.http.signers import Signer
from wasptui.core.protocols.logins import PendingLogin
from wasptui.core.protocols.network import urls
from wasptui.core.protocols.network.failures import SendError
from wasptui.core.protocols.sender import SendContext

_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_TOKENS = ("access_token", "id_token")
_RENEW_EARLY_SECONDS = 30
_FAILURE_MEMORY_SECONDS = 5  # so that a wrong password is not tried once for every step


class Refused(KeptFromRunning):
    """The authorization server answered with an error."""

    def __init__(self, response: Response, answer: dict[str, Any]) -> None:
        self.code = answer.get("error")
        detail = error_in(answer)
        super().__init__(f"the OAuth2 server gave no token ({response.status} {detail or response.reason})")


class NoToken(SendError, KeptFromRunning):
    """The authorization server is down or failing, which a retry may cure."""


class OAuth2(Signer):
    """Adds an OAuth2 token to each request, fetching one when needed."""

    def __init__(
        self, auth: Auth, context: SendContext, send: Callable[[Request], Awaitable[Response]]
    ) -> None:
        assert context.logins
        self._auth = auth
        self._context = context
        self._logins = context.logins
        self._login = context.logins.by_auth[_login_key(auth)]
        self._send = send
        self._grant = auth.get("grant", "client_credentials")
        self._used = auth.get("use", "access_token")
        self._token = ""
        self._is_fresh = False

    async def prepare(self) -> None:
        login = self._login
        async with login.lock:
            if login.failure and monotonic() < login.failure[0]:
                raise login.failure[1]
            if monotonic() >= login.renew_at:
                self._keep(await self._refresh() or await self._log_in())
                self._is_fresh = True
            if self._used not in login.tokens:
                advice = "; add openid to `scope`" if self._used == "id_token" else ""
                raise StepError(f"the OAuth2 server gave no `{self._used}`{advice}")
            self._token = login.tokens[self._used]

    def sign(self, request: Request) -> Request:
        return with_header(request, "Authorization", f"{prefix(self._auth)}{self._token}")

    async def answers(self, request: Request, refusal: Response) -> bool:
        """A token that was reused may have been revoked."""
        if self._is_fresh:
            return False
        if self._login.tokens.get(self._used) == self._token:
            self._login.renew_at = 0
        await self.prepare()
        self._context.on_notice(None)
        return True

    def _keep(self, answer: dict[str, Any]) -> None:
        self._login.tokens |= _texts(answer, *_TOKENS, "refresh_token")
        lifetime = _seconds(answer.get("expires_in"), float("inf"))
        self._login.renew_at = monotonic() + lifetime - min(_RENEW_EARLY_SECONDS, lifetime / 4)

    async def _refresh(self) -> dict[str, Any] | None:
        tokens = self._login.tokens
        if "refresh_token" in tokens:
            with suppress(Refused):  # also where it renews only the other token
                form = {"grant_type": "refresh_token", "refresh_token": tokens["refresh_token"]}
                return await self._ask(form, wanted=(self._used,))
        tokens.clear()
        return None

    async def _log_in(self) -> dict[str, Any]:
        if self._grant == "authorization_code":
            return await self._in_a_browser()
        auth = self._auth
        given = {key: auth[key] for key in ("scope", "audience", "username", "password") if key in auth}
        try:
            if self._grant == "device":
                return await self._on_another_device(given)
            return await self._ask({"grant_type": self._grant, **given})
        except Refused as refusal:
            self._login.failure = monotonic() + _FAILURE_MEMORY_SECONDS, refusal
            raise

    async def _in_a_browser(self) -> dict[str, Any]:
        context, on_login = self._context, self._logins.on_login
        for key in ("authorize_url", "token_url"):  # before a person's time is spent
            context.admit(self._url(key), True)
        if on_login is None:
            raise KeptFromRunning(
                "this login needs a person with a browser, and there is nobody to ask; use the workbench, or "
                '`wasptui run` in a terminal, or give unattended runs grant = "client_credentials"'
            )

        def ask(pending: PendingLogin) -> None:
            on_login(pending)
            context.on_notice(f"Waiting for you to log in at {urls.origin(pending.address)[1]}")

        try:
            async with self._logins.asking:
                form = await authorize(self._auth, ask, context.masker)
            return await self._ask({"grant_type": self._grant, **form})
        except StepError as error:
            # No retry and no other step of this run asks the person again.
            self._login.failure = float("inf"), KeptFromRunning(str(error))
            raise self._login.failure[1] from None

    async def _on_another_device(self, given: dict[str, str]) -> dict[str, Any]:
        offer = await self._ask(
            {**given, "client_id": self._auth["client_id"]}, "device_url", ("device_code",)
        )
        address = offer.get("verification_uri") or offer.get("verification_url")
        self._context.on_notice(
            f"To log in, open {address} on any device and enter the code {offer.get('user_code')}"
        )
        interval = max(0.1, _seconds(offer.get("interval"), 5))
        deadline = monotonic() + _seconds(offer.get("expires_in"), 600)
        while monotonic() < deadline:
            await asyncio.sleep(interval)
            try:
                return await self._ask({"grant_type": _DEVICE_GRANT, "device_code": offer["device_code"]})
            except Refused as refusal:
                if refusal.code not in ("authorization_pending", "slow_down"):
                    raise
                if refusal.code == "slow_down":
                    interval += 5
        raise StepError("the device code expired before anyone logged in")

    def _url(self, key: str) -> str:
        if not urls.is_absolute(url := str(self._auth[key])):
            raise StepError(f"`{key}` must start with http:// or https://")
        return url

    async def _ask(
        self, form: dict[str, str], url_key: str = "token_url", wanted: tuple[str, ...] = _TOKENS
    ) -> dict[str, Any]:
        """The answer must hold one of `wanted`."""
        auth = self._auth
        form = {**form, **auth.get("params", {})}
        headers = [("Accept", JSON_TYPE), ("Content-Type", FORM_TYPE)]
        if auth.get("client_secret") and auth.get("client_auth") != "body":
            credentials = basic(quote_plus(auth["client_id"]), quote_plus(auth["client_secret"]))
            headers.append(("Authorization", credentials))
        else:
            form = form | {key: auth[key] for key in ("client_id", "client_secret") if auth.get(key)}
        content = urlencode(form, errors="replace").encode()
        request = Request(method="POST", url=self._url(url_key), headers=tuple(headers), content=content)
        try:
            response = await self._send(request)
        except SendError as error:
            raise NoToken(f"no OAuth2 token: {error}", retryable=error.retryable) from None
        if response.status >= 500:  # which says nothing against the credentials
            raise NoToken(f"no OAuth2 token: its server answered {response.status} {response.reason}")
        try:
            answer = response.json if isinstance(response.json, dict) else {}
        except UnreadableBody:
            answer = {}
        self._context.masker.add([answer.get(key) for key in (*_TOKENS, "refresh_token", "device_code")])
        if response.status != 200 or not _texts(answer, *wanted):
            raise Refused(response, answer)
        return answer


def _login_key(auth: Auth) -> object:
    """Equal for steps that can share their tokens. A `nonce=<<$uuid>>` must not ask for a login at each step."""
    address = re.sub(r"[?&](?:nonce|state)=[^&]*", "", auth.get("authorize_url", ""))
    return frozendict(auth) | {"prefix": "", "use": "", "authorize_url": address}


def _texts(answer: dict[str, Any], *keys: str) -> dict[str, str]:
    return {key: answer[key] for key in keys if isinstance(answer.get(key), str) and answer[key]}


def _seconds(value: Any, default: float) -> float:
    try:
        return float(value)
    except TypeError, ValueError, OverflowError:
        return default
