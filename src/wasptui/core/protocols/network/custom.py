"""An httpx transport of the user's own, such as one for an app in this process."""

from collections.abc import AsyncIterator

import httpx

from wasptui.core.model.messages import Request
from wasptui.core.protocols.network.failures import raised_in_process
from wasptui.core.protocols.network.transport import Head, Incoming, OnSent, Server, decoded, encoded


class CustomTransport:
    """A Transport on an httpx one."""

    def __init__(self, inner: httpx.AsyncBaseTransport) -> None:
        self._inner = inner

    def begin(self, request: Request, server: Server, target: str, on_sent: OnSent) -> Incoming:
        body = httpx.ByteStream(request.content)
        outgoing = httpx.Request(request.method, request.url, headers=encoded(request.headers), stream=body)
        on_sent()  # it tells nothing of how far it gets
        return _Answer(self._inner, outgoing)


class _Answer(Incoming):
    """It has no timing, address or certificate."""

    def __init__(self, transport: httpx.AsyncBaseTransport, request: httpx.Request) -> None:
        self._transport = transport
        self._request = request
        self._stream: httpx.AsyncByteStream = httpx.ByteStream(b"")

    async def head(self) -> Head:
        try:
            response = await self._transport.handle_async_request(self._request)
        except OSError as error:  # the app's own must not be explained, and retried, as the network's
            raise raised_in_process(error) from error
        assert isinstance(response.stream, httpx.AsyncByteStream)
        self._stream = response.stream
        headers = tuple(map(decoded, response.headers.raw))
        return Head(response.status_code, response.reason_phrase, response.http_version, headers)

    def __aiter__(self) -> AsyncIterator[bytes]:
        return aiter(self._stream)

    async def aclose(self) -> None:
        await self._stream.aclose()
