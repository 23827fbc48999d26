"""A request on a connection of its own, which can then carry another protocol.

libcurl connects, with all its proxy and TLS settings. Its own WebSocket support is not used, since that drops
the body of a refusal.
"""

import asyncio
import threading
from collections.abc import AsyncIterator, Callable
from contextlib import suppress
from functools import partial

import h11
import pycurl
lazy import httpx

from wasptui.core.model.messages import Certificate, Request
from wasptui.core.protocols.network.certificates import certificate_from
from wasptui.core.protocols.network.curl import ALWAYS, Options, start_of
from wasptui.core.protocols.network.pool import CurlError
from wasptui.core.protocols.network.transport import Head, Incoming, OnSent, Server, decoded, encoded
from wasptui.core.protocols.network.urls import bracketed

_CHUNK = 256 * 1024


class Connection:
    """Bytes in both directions. Its methods raise CurlError."""

    def __init__(self, options: Options) -> None:
        self.address = ""
        self.certificate: Certificate | None = None
        self._handle = handle = pycurl.Curl()
        self._is_connecting = self._is_closed = False
        self._sending = asyncio.Lock()
        self._socket = -1
        self._waiting: set[asyncio.Event] = set()
        own = {
            pycurl.CONNECT_ONLY: 1,
            pycurl.HTTP_VERSION: pycurl.CURL_HTTP_VERSION_1_1,
            pycurl.VERBOSE: False,
        }
        own |= {pycurl.NOPROGRESS: False, pycurl.HTTPPROXYTUNNEL: pycurl.HTTPPROXYTUNNEL in options}
        for option, value in {**ALWAYS, **options, **own}.items():
            handle.setopt(option, value)

    async def open(self, server: Server) -> None:
        """On a thread, since libcurl gives such a connection only to a transfer that blocks."""
        handle, loop = self._handle, asyncio.get_running_loop()
        handle.setopt(pycurl.URL, start_of(server))
        handle.setopt(pycurl.XFERINFOFUNCTION, lambda *_: int(self._is_closed))
        done: asyncio.Future[CurlError | None] = loop.create_future()

        def tell(failure: CurlError | None) -> None:
            self._is_connecting = False
            if self._is_closed:
                handle.close()
            elif not done.cancelled():
                done.set_result(failure)

        def connect() -> None:
            failure = None
            try:
                handle.perform()
            except pycurl.error as error:
                failure = CurlError(int(error.args[0]), str(error.args[-1]), handle.getinfo(pycurl.OS_ERRNO))
            with suppress(RuntimeError):  # the loop has ended
                loop.call_soon_threadsafe(tell, failure)

        self._is_connecting = True
        threading.Thread(target=connect, daemon=True).start()
        if failure := await done:
            raise failure
        self._socket = handle.getinfo(pycurl.ACTIVESOCKET)
        self.address = f"{bracketed(handle.getinfo(pycurl.PRIMARY_IP))}:{handle.getinfo(pycurl.PRIMARY_PORT)}"
        if chain := handle.getinfo_raw(pycurl.INFO_CERTINFO):
            self.certificate = certificate_from(chain[0])

    async def receive(self) -> bytes:
        """Empty at the end."""
        loop = asyncio.get_running_loop()
        await asyncio.sleep(0)  # a server that never pauses must not starve the other tasks
        return await self._when_ready(lambda: self._handle.recv(_CHUNK), loop.add_reader, loop.remove_reader)

    async def send(self, data: bytes) -> None:
        loop, rest = asyncio.get_running_loop(), memoryview(data)
        async with self._sending:
            while rest:
                chunk = bytes(rest[:_CHUNK])
                sent = await self._when_ready(
                    partial(self._handle.send, chunk), loop.add_writer, loop.remove_writer
                )
                rest = rest[sent:]

    async def _when_ready[T](
        self, attempt: Callable[[], T], watch: Callable[..., object], unwatch: Callable[[int], object]
    ) -> T:
        while not self._is_closed:
            try:
                return attempt()
            except pycurl.error as error:
                raise CurlError(int(error.args[0]), str(error.args[-1])) from None
            except BlockingIOError:
                self._waiting.add(ready := asyncio.Event())
                watch(self._socket, ready.set)
                try:
                    await ready.wait()
                finally:
                    self._waiting.discard(ready)
                    if not self._is_closed:
                        unwatch(self._socket)
        raise CurlError(pycurl.E_SEND_ERROR, "the connection is closed")

    def close(self) -> None:
        if self._is_closed:
            return
        self._is_closed = True
        if self._socket >= 0:
            asyncio.get_running_loop().remove_reader(self._socket)
            asyncio.get_running_loop().remove_writer(self._socket)
        for ready in self._waiting:
            ready.set()
        if not self._is_connecting:
            self._handle.close()


class UpgradingTransport:
    """A Transport that opens a connection for each request."""

    def __init__(self, options: Options) -> None:
        self._options = options

    def begin(self, request: Request, server: Server, target: str, on_sent: OnSent) -> Upgrade:
        try:
            outgoing = h11.Request(method=request.method, target=target, headers=encoded(request.headers))
        except h11.LocalProtocolError as error:
            raise httpx.LocalProtocolError(str(error)) from None
        return Upgrade(Connection(self._options), outgoing, server, on_sent)


class Upgrade(Incoming):
    """After a 101, its chunks are all that follows, and `connection` can be written to."""

    def __init__(self, connection: Connection, request: h11.Request, server: Server, on_sent: OnSent) -> None:
        self.connection = connection
        self._http = h11.Connection(h11.CLIENT)
        self._request = request
        self._server = server
        self._on_sent = on_sent

    async def head(self) -> Head:
        await self.connection.open(self._server)
        self.certificate, self.address = self.connection.certificate, self.connection.address
        self._on_sent()
        try:
            await self.connection.send(self._http.send(self._request) + self._http.send(h11.EndOfMessage()))
        except h11.LocalProtocolError as error:
            raise httpx.LocalProtocolError(str(error)) from None
        answer = await self._next_event()
        while isinstance(answer, h11.InformationalResponse) and answer.status_code != 101:
            answer = await self._next_event()
        assert isinstance(answer, h11.Response | h11.InformationalResponse)
        headers = tuple(map(decoded, answer.headers.raw_items()))
        return Head(answer.status_code, answer.reason.decode("ascii", "ignore"), "HTTP/1.1", headers)

    async def _next_event(self) -> object:
        data = b"none yet"
        try:
            while (event := self._http.next_event()) is h11.NEED_DATA:
                self._http.receive_data(data := await self.connection.receive())
        except h11.RemoteProtocolError as error:
            raise CurlError(
                pycurl.E_UNSUPPORTED_PROTOCOL if data else pycurl.E_GOT_NOTHING, str(error)
            ) from None
        return event

    async def __aiter__(self) -> AsyncIterator[bytes]:
        if self._http.their_state is h11.SWITCHED_PROTOCOL:
            yield self._http.trailing_data[0]
            while data := await self.connection.receive():
                yield data
        else:
            while isinstance(event := await self._next_event(), h11.Data):
                yield bytes(event.data)

    async def aclose(self) -> None:
        self.connection.close()
