"""A request whose response stays open."""

from wasptui.core.errors import StepError
from wasptui.core.model.messages import header, is_json_lines
from wasptui.core.model.steps import Pairs
from wasptui.core.protocols.http import events
from wasptui.core.protocols.http.receiving import ReceivedBody
from wasptui.core.protocols.http.sending import STREAM_HEADERS, Exchange
from wasptui.core.protocols.http.signers import Negotiate, Signer
from wasptui.core.protocols.network.curl import HeadFirstTransfer
from wasptui.core.protocols.network.transport import Head, Incoming, Transport
from wasptui.core.protocols.network.upgrading import UpgradingTransport


class Opening(Exchange):
    """If the server agrees, `kept` is its answer, with nothing read of the body. A refusal is read as usual."""

    def _agrees(self, status: int, headers: Pairs) -> bool:
        raise NotImplementedError

    async def _read_body(self, incoming: Incoming, head: Head) -> ReceivedBody:
        if not self._agrees(head.status, head.headers):
            return await super()._read_body(incoming, head)
        self.kept = incoming
        return ReceivedBody(b"")


class StreamOpening(Opening):
    """For server-sent events and NDJSON."""

    default_headers = STREAM_HEADERS

    async def _transport(self, signer: Signer | None) -> Transport:
        return await self._transports.for_origin(
            self._origin, isinstance(signer, Negotiate), kind=HeadFirstTransfer
        )

    def _agrees(self, status: int, headers: Pairs) -> bool:
        content_type = header(headers, "content-type") or ""
        return 200 <= status < 300 and (
            events.MEDIA_TYPE in content_type.lower() or is_json_lines(content_type)
        )


class Handshake(Opening):
    """For a WebSocket."""

    default_headers = STREAM_HEADERS[1:]

    async def _transport(self, signer: Signer | None) -> Transport:
        if isinstance(signer, Negotiate):
            raise StepError("a WebSocket cannot use negotiate auth; log in first, and let it send the cookie")
        return UpgradingTransport(await self._transports.connection_options(self._origin))

    def _agrees(self, status: int, headers: Pairs) -> bool:
        return status == 101
