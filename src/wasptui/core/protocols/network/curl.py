"""The network transport: httpx's interface, on libcurl."""

import asyncio
from collections.abc import Callable, Mapping
from functools import lru_cache
from time import perf_counter
from typing import Any, Self

import httpx
import pycurl

from wasptui.core.errors import StepError
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.messages import Certificate, Timing
from wasptui.core.protocols.network.pool import CurlError, Pool
from wasptui.core.protocols.network.urls import bracketed

type Options = Mapping[int, Any]

_SUPPRESS_CONNECT_HEADERS, _SOCKS5_AUTH = 265, 267  # options that pycurl has no name for
ALWAYS: Options = {
    pycurl.PROTOCOLS: pycurl.PROTO_HTTP | pycurl.PROTO_HTTPS,
    pycurl.PROXY: b"",  # with NOPROXY, so that libcurl reads no proxy variable
    pycurl.NOPROXY: "",
    pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
    pycurl.NOSIGNAL: True,
    pycurl.BUFFERSIZE: 256 * 1024,
    pycurl.MAXAGE_CONN: 4,  # many servers close an idle connection at 5 s, and would cut a write off
    _SUPPRESS_CONNECT_HEADERS: True,
    _SOCKS5_AUTH: pycurl.HTTPAUTH_BASIC,  # a proxy gets no Kerberos ticket
}
# libcurl adds each of these to a request that lacks it, unless it is listed with no value.
_UNASKED = (b"accept", b"content-type", b"expect", b"proxy-connection", b"user-agent")
# libcurl would decode a % in a name, and so reach a host other than the one that was admitted.
_HOST = lazy_regex(rb"[\w.-]+(:\d+)?|\[[^]]+\](:\d+)?")
_REFUSED_STREAM = lazy_regex(rb"HTTP/[23] stream \d+ refused by server")
_WAY = pycurl.URL, pycurl.NOBODY, pycurl.FRESH_CONNECT, pycurl.FORBID_REUSE
_BLANK_LINES = (b"\r\n", b"\n")


class CurlTransport(httpx.AsyncBaseTransport):
    """Sends each request once, with no header but its own, and follows no redirect.

    It reads two extensions of a request: httpx's `target`, and `on_sent`, which it calls as that starts to leave.
    """

    def __init__(self, pool: Pool, options: Options, kind: type[Transfer] | None = None) -> None:
        self._pool = pool
        self._kind = kind or Transfer
        self._options = {**ALWAYS, **options}
        self._is_forwarded = options.get(pycurl.HTTPPROXYTUNNEL) is False
        self._idle: list[pycurl.Curl] = []
        self._ways: dict[pycurl.Curl, object] = {}  # the values of _WAY that each has
        self._is_after_crash = False

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        stream = request.stream
        content = b"".join(stream) if isinstance(stream, httpx.ByteStream) else await request.aread()
        handle = self._idle.pop() if self._idle else self._new_handle()
        self._describe(handle, request, content)
        transfer = self._kind(
            self._pool, handle, self._options, request.extensions.get("on_sent"), self._idle.append
        )
        try:
            response = await transfer.response()
        except BaseException:
            await transfer.aclose()
            raise
        # When an app crashes, uvicorn closes the connection unannounced, and would cut the next request off.
        self._is_after_crash = response.status_code == 500 and response.headers.get("server") == "uvicorn"
        return response

    def _new_handle(self) -> pycurl.Curl:
        handle = pycurl.Curl()
        try:
            for option, value in self._options.items():
                handle.setopt(option, value)
        except pycurl.error:  # a system's own libcurl may have no HTTP/3 or Kerberos
            raise StepError(
                f"this environment needs a feature that libcurl was built without: {pycurl.version}"
            ) from None
        return handle

    def _describe(self, handle: pycurl.Curl, request: httpx.Request, content: bytes) -> None:
        url, method = request.url, request.method
        start, target = start_of(url), target_of(request)
        # Given apart from the URL, the target is sent as it is. An HTTP proxy wants it whole.
        handle.setopt(pycurl.REQUEST_TARGET, start + target if self._is_forwarded else target)
        if method == "HEAD" and content:
            raise httpx.LocalProtocolError("HEAD cannot carry a body")
        lines, is_last = _header_lines(tuple(request.headers.raw))
        # A server need not say that it obeys `close`, and the next request would meet a closing connection.
        way = start, method == "HEAD", self._is_after_crash, self._is_after_crash or is_last
        if self._ways.get(handle) != way:  # these seldom change
            self._ways[handle] = way
            for option, value in zip(_WAY, way, strict=True):
                handle.setopt(option, value)
        if content:
            handle.setopt(pycurl.POSTFIELDS, content)
        elif method != "HEAD":
            handle.setopt(pycurl.HTTPGET, True)
        handle.setopt(pycurl.CUSTOMREQUEST, method)
        handle.setopt(pycurl.HTTPHEADER, lines)

    async def aclose(self) -> None:
        self._ways.clear()
        while self._idle:
            self._idle.pop().close()


class Transfer(httpx.AsyncByteStream):
    """One request under way, and the stream of its response's body. Once closed, it has its timing and certificate."""

    def __init__(
        self,
        pool: Pool,
        handle: pycurl.Curl,
        options: Options,
        on_sent: Callable[[], object] | None,
        give_back: Callable[[pycurl.Curl], object],
    ) -> None:
        self.timing: Timing | None = None
        self.address = ""  # the one that was connected to
        self.certificate: Certificate | None = None
        self._pool = pool
        self._handle = handle
        self._on_sent = on_sent
        self._give_back = give_back
        self._is_tls = pycurl.OPT_CERTINFO in options
        self._times_sent = self._times_refused = 0
        self._started, self._sent_after = perf_counter(), 0.0
        self._has_ended = self._is_closed = False
        self._error: CurlError | None = None
        self._lines: list[bytes] = []
        self._chunks: list[bytes] = []
        self._news: asyncio.Future[None] | None = None
        handle.setopt(pycurl.PREREQFUNCTION, self._before_sending)
        handle.setopt(pycurl.HEADERFUNCTION, self._lines.append)
        handle.setopt(pycurl.WRITEFUNCTION, self._on_chunk)
        if pycurl.VERBOSE in options:
            handle.setopt(pycurl.DEBUGFUNCTION, self._on_debug)

    def _before_sending(self, host: str, _own_host: str, port: int, _own_port: int) -> int:
        # When a reused connection dies unanswered, libcurl would send the request again, even a POST.
        if self._times_sent and not self._may_send_again():
            return pycurl.PREREQFUNC_ABORT
        self._times_sent += 1
        self._sent_after = perf_counter() - self._started
        self.address = f"{bracketed(host)}:{port}"
        if self._on_sent:
            self._on_sent()
        return pycurl.PREREQFUNC_OK

    def _may_send_again(self) -> bool:
        return self._times_refused == self._times_sent

    def _on_debug(self, kind: int, text: bytes) -> None:
        # An HTTP/2 server that is closing a connection says which requests it has not begun. Only the log tells.
        if kind == pycurl.INFOTYPE_TEXT and _REFUSED_STREAM.match(text):
            self._times_refused += 1

    def _on_chunk(self, chunk: bytes) -> None:
        self._chunks.append(chunk)
        self._wake()

    def _on_end(self, error: CurlError | None) -> None:
        self._has_ended, self._error = True, error
        self._note_the_end()
        self._wake()

    def _note_the_end(self) -> None:
        self.timing = _timing(self._handle, self._sent_after)
        if self._is_tls:
            self.certificate = self._pool.certificate(self._handle)

    def _wake(self) -> None:
        if self._news and not self._news.done():
            self._news.set_result(None)

    async def _has_more(self) -> bool:
        """Waits for a chunk, or for the end."""
        while not (self._chunks or self._has_ended):
            self._news = asyncio.Future()
            await self._news
        if self._error and not self._chunks:
            raise self._error
        return bool(self._chunks)

    @property
    def trailers(self) -> list[bytes]:
        """Their lines, once the body has been read."""
        return self._lines[max(at for at, line in enumerate(self._lines) if line in _BLANK_LINES) + 1 :]

    async def response(self) -> httpx.Response:
        """Sends the request. The response comes with the first chunk of its body, or at the end."""
        self._pool.start(self._handle, self._on_end)
        if self._has_ended:  # a run of such requests must still notice a cancel, and let others go on
            await asyncio.sleep(0)
        if not self._chunks:
            await self._has_more()
        status, headers, extensions = _parsed_head(tuple(self._lines))
        return httpx.Response(status, headers=headers, stream=self, extensions=extensions)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if not (self._chunks or await self._has_more()):
            raise StopAsyncIteration
        chunk = b"".join(self._chunks)
        self._chunks.clear()
        return chunk

    async def aclose(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        if not self._has_ended:
            self._pool.stop(self._handle)
            self._note_the_end()
        self._give_back(self._handle)


class HeadFirstTransfer(Transfer):
    """Its response comes with the headers, for a stream that may stay silent for long."""

    async def response(self) -> httpx.Response:
        self._handle.setopt(pycurl.HEADERFUNCTION, self._on_line)
        response = await super().response()
        if self._is_tls:
            self.certificate = self._pool.certificate(self._handle)
        return response

    def _on_line(self, line: bytes) -> None:
        self._lines.append(line)
        if line in _BLANK_LINES:
            status_line = next(each for each in reversed(self._lines) if each[:5].upper() == b"HTTP/")
            if not status_line.split()[1].startswith(b"1"):  # which is only an interim response
                self._on_chunk(b"")


def target_of(request: httpx.Request) -> bytes:
    """Its path and query. The extension `target` spares httpx the parse of a plain one."""
    return request.extensions.get("target") or request.url.raw_path


def start_of(url: httpx.URL) -> bytes:
    """Its scheme, host and port, for libcurl."""
    if not _HOST.fullmatch(place := url.netloc):
        raise httpx.InvalidURL(f"`{url.host}` is not a host name")
    return b"%s://%s" % (url.raw_scheme, place)


@lru_cache(maxsize=256)
def _header_lines(headers: tuple[tuple[bytes, bytes], ...]) -> tuple[tuple[bytes, ...], bool]:
    """And whether they ask for the connection to be closed."""
    names = [name.lower() for name, _ in headers]
    if names.count(b"host") > 1:
        raise httpx.LocalProtocolError("it has more than one Host header")
    lines = [b"%s: %s" % (name, value) if value else name + b";" for name, value in headers]
    unasked = (name + b":" for name in _UNASKED if name not in names)
    return (*lines, *unasked), b"connection: close" in map(bytes.lower, lines)


@lru_cache(maxsize=32)  # within a second, many servers give each answer of a kind the same head
def _parsed_head(lines: tuple[bytes, ...]) -> tuple[int, httpx.Headers, dict[str, bytes]]:
    status_line, *rest = _final_head(lines)
    version, _, after = status_line.strip().partition(b" ")
    status, _, reason = after.lstrip().partition(b" ")
    pairs = (line.partition(b":") for line in rest)
    headers = httpx.Headers([(name.strip(), value.strip()) for name, _, value in pairs])
    return (
        int(status[:3]),
        headers,
        {"http_version": version, **({"reason_phrase": reason} if reason else {})},
    )


def _final_head(lines: tuple[bytes, ...]) -> tuple[bytes, ...]:
    """The status line and the headers, without the interim responses before them or the trailers after."""
    head: tuple[bytes, ...] = ()
    start = 0
    for index, line in enumerate(lines):
        if line in _BLANK_LINES:
            if lines[start][:5].upper() == b"HTTP/":
                head = lines[start:index]
            start = index + 1
    # libcurl takes a connection that closes among the headers for a whole response.
    if not head or (start < len(lines) and lines[start][:5].upper() == b"HTTP/"):
        raise CurlError(pycurl.E_PARTIAL_FILE, "the headers end early")
    return head


def _timing(handle: pycurl.Curl, sent: float) -> Timing:
    """`sent` is in seconds, by our own clock: libcurl notes that moment only once the request has left."""
    secured = handle.getinfo(pycurl.APPCONNECT_TIME)
    answered = max(sent, handle.getinfo(pycurl.STARTTRANSFER_TIME))
    ended = max(answered, handle.getinfo(pycurl.TOTAL_TIME))
    tls = max(0, secured - handle.getinfo(pycurl.CONNECT_TIME)) if secured else 0
    return Timing(max(0, sent - tls) * 1000, tls * 1000, (answered - sent) * 1000, (ended - answered) * 1000)
