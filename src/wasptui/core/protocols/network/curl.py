"""The network transport, on libcurl."""

import asyncio
from collections.abc import Mapping
from functools import lru_cache
from time import perf_counter
from typing import Any, Self

import pycurl
lazy import httpx

from wasptui.core.errors import StepError
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.messages import Request, Timing, header, usual_reason
from wasptui.core.model.steps import Pairs
from wasptui.core.protocols.network.pool import CurlError, Pool
from wasptui.core.protocols.network.transport import Head, Incoming, OnSent, Server, decoded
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
_UNASKED = ("accept", "content-type", "expect", "proxy-connection", "user-agent")
# libcurl would decode a % in a name, and so reach a host other than the one that was admitted.
_HOST = lazy_regex(r"(?a)[\w.-]+(:\d+)?|\[[^]]+\](:\d+)?")
_REFUSED_STREAM = lazy_regex(rb"HTTP/[23] stream \d+ refused by server")
_WAY = pycurl.URL, pycurl.NOBODY, pycurl.FRESH_CONNECT, pycurl.FORBID_REUSE
# For a status that comes with no phrase. Python words these otherwise, and stored baselines rest on the words.
_REASONS = {
    413: "Request Entity Too Large",
    414: "Request-URI Too Long",
    416: "Requested Range Not Satisfiable",
    418: "I'm a teapot",
    422: "Unprocessable Entity",
}
_BLANK_LINES = (b"\r\n", b"\n")


class CurlTransport:
    """A Transport to one origin."""

    def __init__(self, pool: Pool, options: Options, kind: type[Transfer]) -> None:
        self.pool = pool
        self.idle: list[pycurl.Curl] = []
        self.is_tls = pycurl.OPT_CERTINFO in options
        self.is_logged = pycurl.VERBOSE in options
        self.is_after_crash = False
        self._kind = kind
        self._options = {**ALWAYS, **options}
        self._is_forwarded = options.get(pycurl.HTTPPROXYTUNNEL) is False
        self._ways: dict[pycurl.Curl, object] = {}  # the values of _WAY that each has

    def begin(self, request: Request, server: Server, target: str, on_sent: OnSent) -> Transfer:
        start, method, content = start_of(server), request.method, request.content
        if method == "HEAD" and content:
            raise httpx.LocalProtocolError("HEAD cannot carry a body")
        lines, is_last = _header_lines(request.headers)
        handle = self.idle.pop() if self.idle else self._new_handle()
        # Given apart from the URL, the target is sent as it is. An HTTP proxy wants it whole.
        handle.setopt(pycurl.REQUEST_TARGET, start + target if self._is_forwarded else target)
        # A server need not say that it obeys `close`, and the next request would meet a closing connection.
        way = start, method == "HEAD", self.is_after_crash, self.is_after_crash or is_last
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
        return self._kind(self, handle, on_sent)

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

    def close(self) -> None:
        self._ways.clear()
        while self.idle:
            self.idle.pop().close()


class Transfer(Incoming):
    """One request under way. Its head comes with the first chunk of its body, or at the end."""

    def __init__(self, transport: CurlTransport, handle: pycurl.Curl, on_sent: OnSent) -> None:
        self.timing = self.certificate = None
        self.address = ""
        self.started = self._sent_after = 0.0
        self._transport = transport
        self._handle = handle
        self._on_sent = on_sent
        self._times_sent = self._times_refused = 0
        self._has_ended = self._is_closed = False
        self._error: CurlError | None = None
        self._lines: list[bytes] = []
        self._chunks: list[bytes] = []
        self._news: asyncio.Future[None] | None = None
        handle.setopt(pycurl.PREREQFUNCTION, self._before_sending)
        handle.setopt(pycurl.HEADERFUNCTION, self._lines.append)
        handle.setopt(pycurl.WRITEFUNCTION, self._on_chunk)
        if transport.is_logged:
            handle.setopt(pycurl.DEBUGFUNCTION, self._on_debug)

    def _before_sending(self, host: str, _own_host: str, port: int, _own_port: int) -> int:
        # When a reused connection dies unanswered, libcurl would send the request again, even a POST.
        if self._times_sent and not self._may_send_again():
            return pycurl.PREREQFUNC_ABORT
        self._times_sent += 1
        self._sent_after = perf_counter() - self.started
        self.address = f"{bracketed(host)}:{port}"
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
        if self._news:
            self._wake(self._news)

    def on_end(self, error: CurlError | None) -> None:
        self._has_ended, self._error = True, error
        self.timing = _timing(self._handle, self._sent_after)
        if self._transport.is_tls:
            self.certificate = self._transport.pool.certificate(self._handle)
        if self._news:
            self._wake(self._news)

    def _wake(self, news: asyncio.Future[None]) -> None:
        self._news = None
        if not news.cancelled():
            news.set_result(None)

    @property
    def trailers(self) -> Pairs:
        """Once the body has been read."""
        start = max(at for at, line in enumerate(self._lines) if line in _BLANK_LINES) + 1
        return tuple(map(_parsed_header, self._lines[start:]))

    async def head(self) -> Head:
        self._transport.pool.start(self._handle, self)
        if self._has_ended:  # a run of such requests must still notice a cancel, and let others go on
            await asyncio.sleep(0)
        elif not self._chunks:
            self._news = asyncio.Future()
            await self._news
        if self._error and not self._chunks:
            raise self._error
        head = _parsed_head(tuple(self._lines))
        # When an app crashes, uvicorn closes the connection unannounced, and would cut the next request off.
        self._transport.is_after_crash = head.status == 500 and header(head.headers, "server") == "uvicorn"
        return head

    def whole_body(self) -> bytes | None:
        if not self._has_ended or self._error:
            return None
        chunks, self._chunks = self._chunks, []  # the handle keeps this transfer alive
        return b"".join(chunks)

    def __aiter__(self) -> Self:
        return self

    async def __anext__(self) -> bytes:
        if not (self._chunks or self._has_ended):
            self._news = asyncio.Future()
            await self._news
        if not self._chunks:
            raise self._error or StopAsyncIteration
        chunk = b"".join(self._chunks)
        self._chunks.clear()
        return chunk

    async def aclose(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        self._transport.pool.release(self._handle)
        if not self._has_ended:
            self.on_end(CurlError(pycurl.E_PARTIAL_FILE, "the response was closed"))
        self._transport.idle.append(self._handle)


class HeadFirstTransfer(Transfer):
    """Its head comes by itself, for a stream that may stay silent for long."""

    async def head(self) -> Head:
        self._handle.setopt(pycurl.HEADERFUNCTION, self._on_line)
        head = await super().head()
        if self._transport.is_tls:
            self.certificate = self._transport.pool.certificate(self._handle)
        return head

    def _on_line(self, line: bytes) -> None:
        self._lines.append(line)
        if line in _BLANK_LINES:
            status_line = next(each for each in reversed(self._lines) if each[:5].upper() == b"HTTP/")
            if not status_line.split()[1].startswith(b"1"):  # which is only an interim response
                self._on_chunk(b"")


@lru_cache(maxsize=64)
def start_of(server: Server) -> str:
    """Its scheme, host and port, for libcurl."""
    if not _HOST.fullmatch(server.place):
        raise httpx.InvalidURL(f"`{server.place.partition(':')[0]}` is not a host name")
    return f"{server.scheme}://{server.place}"


@lru_cache(maxsize=256)  # step after step sends the same ones
def _header_lines(headers: Pairs) -> tuple[tuple[bytes, ...], bool]:
    """And whether they ask for the connection to be closed."""
    unasked, has_connection = _beside(next(zip(*headers, strict=True)))
    lines = [*map(_header_line, headers)]
    return (*lines, *unasked), has_connection and b"connection: close" in map(bytes.lower, lines)


@lru_cache(maxsize=256)
def _header_line(pair: tuple[str, str]) -> bytes:
    name, value = pair
    return (f"{name}: {value}" if value else f"{name};").encode(errors="replace")


@lru_cache(maxsize=256)
def _beside(names: tuple[str, ...]) -> tuple[tuple[bytes, ...], bool]:
    """The lines that keep libcurl from adding to headers of these names, and whether one is Connection."""
    given = [*map(str.lower, names)]
    if given.count("host") > 1:
        raise httpx.LocalProtocolError("it has more than one Host header")
    return tuple(f"{name}:".encode() for name in _UNASKED if name not in given), "connection" in given


@lru_cache(maxsize=32)  # within a second, many servers give each answer of a kind the same head
def _parsed_head(lines: tuple[bytes, ...]) -> Head:
    status_line, *rest = _final_head(lines)
    return Head(*_parsed_status(status_line), tuple(map(_parsed_header, rest)))


@lru_cache(maxsize=32)
def _parsed_status(line: bytes) -> tuple[int, str, str]:
    version, _, after = line.strip().partition(b" ")
    digits, _, reason = after.lstrip().partition(b" ")
    status = int(digits[:3])
    phrase = reason.decode("ascii", "ignore") if reason else _REASONS.get(status, usual_reason(status))
    return status, phrase, version.decode("ascii", "ignore")


@lru_cache(maxsize=256)
def _parsed_header(line: bytes) -> tuple[str, str]:
    name, _, value = line.partition(b":")
    return decoded((name.strip(), value.strip()))


def _final_head(lines: tuple[bytes, ...]) -> tuple[bytes, ...]:
    """The status line and the headers, without the interim responses before them or the trailers after."""
    if b"\n" not in lines and lines.count(b"\r\n") == 1 and lines[-1] == b"\r\n":  # as nearly always
        return lines[:-1]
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
