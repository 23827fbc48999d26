"""One attempt on the wire: cookies, redirects, the body, all inside one deadline.

This drives httpx's transports directly. Its client would read .netrc, share cookies, and carry
custom credential headers across a redirect.
"""

import asyncio
import re
from dataclasses import replace
from functools import lru_cache
from time import perf_counter
from urllib.parse import urljoin

import httpx

from wasptui.core import limits
from wasptui.core.errors import StepError
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.messages import Hop, Request, Response, header
from wasptui.core.model.steps import Pairs
from wasptui.core.protocols.http import compression, events
from wasptui.core.protocols.http.auth import basic
from wasptui.core.protocols.http.receiving import ReceivedBody, read_body
from wasptui.core.protocols.http.signers import Negotiate, Signer
from wasptui.core.protocols.network import urls
from wasptui.core.protocols.network.curl import Transfer
from wasptui.core.protocols.network.failures import SendError, explain, raised_in_process
from wasptui.core.protocols.network.pool import CurlError
from wasptui.core.protocols.sender import SendContext
from wasptui.core.secrets import scanning
from wasptui.version import __version__

_DEFAULT_HEADERS = (
    ("Accept", "*/*"),
    ("Accept-Encoding", compression.ACCEPTED),
    ("User-Agent", f"wasptui/{__version__}"),
)
STREAM_HEADERS = (("Accept", events.MEDIA_TYPE), ("Accept-Encoding", "identity"), _DEFAULT_HEADERS[-1])
_PLAIN_URL = lazy_regex(r"(https?://[^/?#]+)(/[\w%/?:@!$&'()*+,;=\[\]|^.~-]*)", re.ASCII)
_REDIRECTS = (301, 302, 303, 307, 308)
_SAFE_ACROSS_ORIGINS = ("accept", "content-", "user-agent")


class Exchange:
    """`sent` is the first request as it went out, with the headers that were added to it."""

    is_grpc = False
    default_headers: Pairs = _DEFAULT_HEADERS

    def __init__(
        self,
        request: Request,
        context: SendContext,
        signer: Signer | None = None,
        listening: events.Listening | None = None,
    ) -> None:
        self.sent = request
        self.hops: list[Hop] = []
        self._transports, self._cookies, self._masker, self._settings = context[:4]
        self._admit = context.admit
        self._tell_sent = context.on_sent
        self._sends_cookies = context.sends_cookies
        self._signer = signer
        self._listening = listening
        self._origin: urls.Origin = ("", "", 0)
        self._was_sent = False
        self._place = ""

    async def send(self) -> Response:
        settings = self._settings
        try:
            async with asyncio.timeout(settings.timeout) as self._deadline:
                return await self._follow(self.sent, bool(settings.follow_redirects))
        except TimeoutError:
            what = "finish answering" if self._was_sent else "accept a connection"
            advice = (
                "raise `timeout` if it needs longer" if self._was_sent else "check the address and firewall"
            )
            place = self._place if self._was_sent else self._transports.first_hop(self._origin) or self._place
            message = f"timed out: {place} did not {what} within {settings.timeout:g} s; {advice}"
            raise SendError(
                message, may_have_arrived=self._was_sent, is_unreachable=not self._was_sent
            ) from None
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError) as error:
            raise StepError(f"the request is not valid HTTP: {error}") from None
        except CurlError as error:
            if refusal := self._transports.tunnel_refusal(self._origin):
                message = f"{self._place} did not answer: {refusal}; check the name and port there"
                raise SendError(message, is_unreachable=True) from None
            raise explain(
                error, self._place, self._was_sent, self._transports.first_hop(self._origin)
            ) from None
        except httpx.TransportError as error:  # from a transport of the user's own
            is_unreachable = isinstance(error, httpx.ConnectError | httpx.ConnectTimeout)
            message = f"{self._place} gave no answer: {str(error) or type(error).__name__}"
            raise SendError(
                message, may_have_arrived=not is_unreachable, is_unreachable=is_unreachable
            ) from None
        except Exception as error:
            if self._transports.is_custom and not isinstance(error, StepError):  # an app in this process
                raise raised_in_process(error) from error
            raise

    async def _follow(self, request: Request, follows: bool) -> Response:
        hops = self.hops
        earlier_cookies: Pairs = ()
        spent, signer = 0.0, self._signer
        while True:
            response = await self._round_trip(request, signer, is_first=not hops)
            if signer and response.status == 401 and await self._can_answer(signer, request, response):
                response = await self._round_trip(request, signer, is_first=not hops)
            spent += response.duration_ms
            location = follows and response.status in _REDIRECTS and header(response.headers, "location")
            if not location:
                if not hops:
                    return response
                return replace(response, hops=tuple(hops), earlier_cookies=earlier_cookies, duration_ms=spent)
            if len(hops) == limits.REDIRECTS:
                raise StepError(f"more than {limits.REDIRECTS} redirects; the last was to {location}")
            hops.append(Hop(request.method, request.url, response.status, location))
            earlier_cookies += tuple(pair for pair in response.headers if pair[0].lower() == "set-cookie")
            before, request = request, _redirected(request, response.status, location)
            signer = signer if _keeps_credentials(before.url, request.url) else None

    async def _can_answer(self, signer: Signer, request: Request, refusal: Response) -> bool:
        """The clock stops meanwhile, because a new login may wait for a person."""
        clock, end = asyncio.get_running_loop().time, self._deadline.when()
        left = end and end - clock()
        self._deadline.reschedule(None)
        can_answer = await signer.answers(request, refusal)
        self._deadline.reschedule(left and clock() + left)
        return can_answer

    async def _round_trip(self, request: Request, signer: Signer | None, is_first: bool) -> Response:
        request = signer.sign(request) if signer else request
        # httpx is slow to parse a URL, so libcurl is given a path that needs no change as it is.
        plain = (
            None if self._transports.is_custom or "/." in request.url else _PLAIN_URL.fullmatch(request.url)
        )
        start, target = plain.groups() if plain else (request.url, "")
        url, self._place, as_read = _parse_url(start)
        self._origin = origin = urls.origin(start)
        if not self._place.partition(":")[0]:
            raise StepError(f"`{request.url}` names no host")
        self._admit(as_read + target, False)  # as the library reads it, which is where the request would go
        if "/." in request.url:  # httpx has resolved any `..` in the path
            request = replace(request, url=as_read)
        headers = self._complete_headers(request, url)
        self._masker.learn(scanning.in_headers(headers))
        if is_first:
            self.sent = Request(
                method=request.method, url=request.url, headers=headers, content=request.content
            )
        transport = await self._transport(origin, signer)
        outgoing = httpx.Request(
            request.method,
            url,
            headers=_encoded(headers),
            stream=httpx.ByteStream(request.content),
            extensions={"on_sent": self._on_sent, "target": target.encode()}
            if plain
            else {"on_sent": self._on_sent},
        )
        started = perf_counter()
        self._was_sent = self._transports.is_custom  # it tells nothing of how far it got
        incoming = await transport.handle_async_request(outgoing)
        try:
            if token := incoming.extensions.get("authorization"):
                self._masker.add(token.partition(" ")[2], "Authorization")
                if is_first:  # libcurl puts it after Host
                    self.sent = replace(request, headers=(headers[0], ("Authorization", token), *headers[1:]))
            received = tuple(map(_decoded, incoming.headers.raw))
            self._masker.learn(scanning.in_headers(received))
            self._cookies.store(request.url, received)
        except BaseException:
            await incoming.aclose()
            raise
        body = await self._receive(incoming, received)
        transfer = incoming.stream if isinstance(incoming.stream, Transfer) else None
        timing = transfer.timing if transfer else None
        return Response(
            status=incoming.status_code,
            reason=incoming.reason_phrase,
            version=incoming.http_version,
            headers=received,
            content=body.content,
            content_error=body.error,
            peer=self._transports.peer(origin, transfer.address) if transfer else None,
            certificate=transfer.certificate if transfer else None,
            duration_ms=sum(timing) if timing else (perf_counter() - started) * 1000,
            events=body.events,
            timing=timing,
        )

    async def _transport(self, origin: urls.Origin, signer: Signer | None) -> httpx.AsyncBaseTransport:
        return await self._transports.for_origin(origin, isinstance(signer, Negotiate), self.is_grpc)

    async def _receive(self, incoming: httpx.Response, headers: Pairs) -> ReceivedBody:
        try:
            return await self._read_body(incoming, headers)
        finally:
            assert isinstance(incoming.stream, httpx.AsyncByteStream)
            await incoming.stream.aclose()

    async def _read_body(self, incoming: httpx.Response, headers: Pairs) -> ReceivedBody:
        return await read_body(incoming, headers, self._listening)

    def _complete_headers(self, request: Request, url: httpx.URL) -> Pairs:
        added = STREAM_HEADERS if self._listening else self.default_headers
        if url.userinfo:
            self._masker.add(url.password, "password")
            added += (("Authorization", basic(url.username, url.password)),)
        if request.content or request.method in ("POST", "PUT", "PATCH"):
            added += (("Content-Length", str(len(request.content))),)
        stored = self._cookies.header_for(request.url) if self._sends_cookies else None
        return _joined_headers(self._place, request.headers, added, stored)

    def _on_sent(self) -> None:
        self._was_sent = True
        if self._tell_sent:
            self._tell_sent()


@lru_cache(maxsize=64)
def _parse_url(text: str) -> tuple[httpx.URL, str, str]:
    """With its host and port, and the whole of it, as httpx spells them."""
    url = httpx.URL(text)
    return url, url.netloc.decode(), str(url)


@lru_cache(maxsize=256)  # step after step sends the same ones
def _joined_headers(host: str, typed: Pairs, added: Pairs, stored_cookies: str | None) -> Pairs:
    # The length is always ours: a typed one goes wrong as soon as a variable changes the body.
    own = [pair for pair in typed if pair[0].lower() not in ("content-length", "transfer-encoding")]
    if stored_cookies:
        cookies = header(typed, "cookie")
        own = [pair for pair in own if pair[0].lower() != "cookie"]
        added += (("Cookie", _merge_cookies(cookies, stored_cookies) if cookies else stored_cookies),)
    given = {name.lower() for name, _ in own}
    first = () if "host" in given else (("Host", host),)
    headers = (*first, *own, *(pair for pair in added if pair[0].lower() not in given))
    if "connection" in given:  # libcurl sends it last, and only with a value
        kept = (pair for pair in headers if pair[1] or pair[0].lower() != "connection")
        return tuple(sorted(kept, key=lambda pair: pair[0].lower() == "connection"))
    return headers


@lru_cache(maxsize=256)
def _encoded(headers: Pairs) -> httpx.Headers:
    return httpx.Headers([(name.encode(), value.encode(errors="replace")) for name, value in headers])


@lru_cache(maxsize=256)
def _decoded(pair: tuple[bytes, bytes]) -> tuple[str, str]:
    return pair[0].decode("latin-1"), pair[1].decode(errors="backslashreplace")


def _merge_cookies(typed: str, stored: str) -> str:
    names = {pair.partition("=")[0].strip() for pair in typed.split(";")}
    return "; ".join([typed, *(pair for pair in stored.split("; ") if pair.partition("=")[0] not in names)])


def _keeps_credentials(url: str, next_url: str) -> bool:
    return urls.is_among(urls.origin(next_url), {urls.origin(url)})


def _redirected(request: Request, status: int, location: str) -> Request:
    try:
        url = urljoin(request.url, location).partition("#")[0]
    except ValueError:
        url = ""
    if not urls.is_absolute(url):
        raise StepError(f"the redirect to `{location}` cannot be followed: it is not an http or https URL")
    method, headers, content = request.method, request.headers, request.content
    if not _keeps_credentials(request.url, url):
        headers = tuple(pair for pair in headers if pair[0].lower().startswith(_SAFE_ACROSS_ORIGINS))
    if (status == 303 and method != "HEAD") or (status in (301, 302) and method == "POST"):
        method, content = "GET", b""
        headers = tuple(pair for pair in headers if not pair[0].lower().startswith("content-"))
    return Request(method=method, url=url, headers=headers, content=content)
