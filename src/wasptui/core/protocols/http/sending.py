"""One attempt on the wire: cookies, redirects, the body, all inside one deadline."""

from collections.abc import Awaitable
from dataclasses import replace
from functools import lru_cache
from time import perf_counter
from urllib.parse import urljoin

lazy import httpx

from wasptui.core import limits
from wasptui.core.errors import StepError
from wasptui.core.model.messages import Hop, Request, Response, header
from wasptui.core.model.steps import Pairs
from wasptui.core.protocols.http import compression, events
from wasptui.core.protocols.http.auth import basic
from wasptui.core.protocols.http.receiving import ReceivedBody, read_body
from wasptui.core.protocols.http.signers import Negotiate, Signer
from wasptui.core.protocols.network import urls
from wasptui.core.protocols.network.deadlines import Deadline
from wasptui.core.protocols.network.failures import SendError, explain, raised_in_process
from wasptui.core.protocols.network.pool import CurlError
from wasptui.core.protocols.network.transport import Head, Incoming, Server, Transport, split
from wasptui.core.protocols.sender import SendContext
from wasptui.core.secrets import scanning
from wasptui.version import __version__

_DEFAULT_HEADERS = (
    ("Accept", "*/*"),
    ("Accept-Encoding", compression.ACCEPTED),
    ("User-Agent", f"wasptui/{__version__}"),
)
STREAM_HEADERS = (("Accept", events.MEDIA_TYPE), ("Accept-Encoding", "identity"), _DEFAULT_HEADERS[-1])
_LENGTHS = frozenset({"content-length", "transfer-encoding"})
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
        self.kept: Incoming | None = None  # an answer that is left open
        self._context = context
        self._transports = context.transports
        self._signer = signer
        self._listening = listening
        self._origin: urls.Origin = ("", "", 0)
        self._was_sent = False
        self._place = ""

    async def send(self) -> Response:
        settings = self._context.settings
        self._deadline = Deadline(self._transports.deadlines, settings.timeout)
        try:
            with self._deadline:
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
        except CurlError as error:
            if refusal := self._transports.tunnel_refusal(self._origin):
                message = f"{self._place} did not answer: {refusal}; check the name and port there"
                raise SendError(message, is_unreachable=True) from None
            raise explain(
                error, self._place, self._was_sent, self._transports.first_hop(self._origin)
            ) from None
        except (httpx.InvalidURL, httpx.LocalProtocolError, UnicodeError) as error:
            raise StepError(f"the request is not valid HTTP: {error}") from None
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
            response = await self._round_trip(request, signer, not hops)
            if signer and response.status == 401 and await self._can_answer(signer, request, response):
                response = await self._round_trip(request, signer, not hops)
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
        self._deadline.pause()
        can_answer = await signer.answers(request, refusal)
        self._deadline.resume()
        return can_answer

    async def _round_trip(self, request: Request, signer: Signer | None, is_first: bool) -> Response:
        context, request = self._context, signer.sign(request) if signer else request
        server, target, as_read = split(url := request.url)
        _, self._place, self._origin, _ = server
        if self._place[:1] in ("", ":"):
            raise StepError(f"`{url}` names no host")
        context.admit(as_read, False)  # as the library reads it, which is where the request would go
        if "/." in url:  # httpx has resolved any `..` in the path
            url = as_read
        headers = self._complete_headers(request, url, server)
        context.masker.learn(scanning.in_headers(headers))
        outgoing = Request(method=request.method, url=url, headers=headers, content=request.content)
        if is_first:
            self.sent = outgoing
        transport = await self._transport(signer)
        started, self._was_sent = perf_counter(), False
        incoming = transport.begin(outgoing, server, target, self._on_sent)
        try:
            status, reason, version, received = head = await incoming.head()
            if token := incoming.authorization:
                context.masker.add(token.partition(" ")[2], "Authorization")
                if is_first:  # libcurl puts it after Host
                    self.sent = replace(
                        outgoing, headers=(headers[0], ("Authorization", token), *headers[1:])
                    )
            context.masker.learn(scanning.in_headers(received))
            context.cookies.store(url, received)
            content, content_error, event_count = await self._read_body(incoming, head)
        finally:
            if incoming is not self.kept:
                await incoming.aclose()
        timing = incoming.timing
        return Response(
            status=status,
            reason=reason,
            version=version,
            headers=received,
            content=content,
            content_error=content_error,
            peer=self._transports.peer(self._origin, incoming.address) if incoming.address else None,
            certificate=incoming.certificate,
            duration_ms=sum(timing) if timing else (perf_counter() - started) * 1000,
            events=event_count,
            timing=timing,
        )

    def _transport(self, signer: Signer | None) -> Awaitable[Transport]:
        return self._transports.for_origin(self._origin, isinstance(signer, Negotiate), self.is_grpc)

    def _read_body(self, incoming: Incoming, head: Head) -> Awaitable[ReceivedBody]:
        return read_body(incoming, head.headers, self._listening)

    def _complete_headers(self, request: Request, url: str, server: Server) -> Pairs:
        context, added = self._context, STREAM_HEADERS if self._listening else self.default_headers
        if server.login:
            context.masker.add(server.login[1], "password")
            added += (("Authorization", basic(*server.login)),)
        if request.content or request.method in ("POST", "PUT", "PATCH"):
            added += (("Content-Length", str(len(request.content))),)
        stored = context.cookies.header_for(url) if context.sends_cookies else None
        return _joined_headers(self._place, request.headers, added, stored)

    def _on_sent(self) -> None:
        self._was_sent = True
        if self._context.on_sent:
            self._context.on_sent()


@lru_cache(maxsize=256)  # step after step sends the same ones
def _joined_headers(host: str, typed: Pairs, added: Pairs, stored_cookies: str | None) -> Pairs:
    given = {name.lower() for name, _ in typed}
    if not given.isdisjoint(_LENGTHS):  # always ours: a typed one goes wrong once a variable changes the body
        typed, given = tuple(pair for pair in typed if pair[0].lower() not in _LENGTHS), given - _LENGTHS
    if stored_cookies:
        cookies = header(typed, "cookie")
        typed, given = tuple(pair for pair in typed if pair[0].lower() != "cookie"), given - {"cookie"}
        added += (("Cookie", _merge_cookies(cookies, stored_cookies) if cookies else stored_cookies),)
    first = () if "host" in given else (("Host", host),)
    headers = (*first, *typed, *[pair for pair in added if pair[0].lower() not in given])
    if "connection" in given:  # libcurl sends it last, and only with a value
        kept = (pair for pair in headers if pair[1] or pair[0].lower() != "connection")
        return tuple(sorted(kept, key=lambda pair: pair[0].lower() == "connection"))
    return headers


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
