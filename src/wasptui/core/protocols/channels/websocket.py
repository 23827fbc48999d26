"""A WebSocket as a channel. The library does the framing."""

import asyncio
import base64
import logging
from contextlib import suppress
from typing import Any

from websockets.frames import Frame, Opcode
from websockets.protocol import Protocol, Side, State
from websockets.utils import accept_key, generate_key

from wasptui.core import limits, values
from wasptui.core.errors import StepError
from wasptui.core.model.messages import Request, Response, header
from wasptui.core.protocols.channels.channel import Channel, Ending, parsed
from wasptui.core.protocols.channels.opening import Handshake
from wasptui.core.protocols.listening import BINARY, describe_close
from wasptui.core.protocols.network.pool import CurlError
from wasptui.core.protocols.network.transport import Incoming
from wasptui.core.protocols.network.upgrading import Upgrade
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import Masker

_SECONDS_TO_CLOSE = 1
_NO_LOG = logging.Logger("wasptui.websocket", logging.CRITICAL + 1)  # its lines would hold messages, unmasked
_ABNORMAL = 1006


class Socket(Channel):
    """Text is parsed where it is JSON. A binary message is a table with its Base64."""

    exchange_type = Handshake
    takes_messages = True

    def __init__(self, request: Request, opening: Response, incoming: Incoming, masker: Masker) -> None:
        assert isinstance(incoming, Upgrade)
        self._connection = incoming.connection
        self._protocol = Protocol(Side.CLIENT, max_size=limits.CHANNEL_BYTES, logger=_NO_LOG)
        self._fragments: list[Frame] = []
        super().__init__(request, opening, incoming, masker)

    @classmethod
    def opening_request(cls, request: Request) -> Request:
        own = {
            "Upgrade": "websocket",
            "Connection": "Upgrade",
            "Sec-WebSocket-Key": generate_key(),
            "Sec-WebSocket-Version": "13",
        }
        typed = (pair for pair in request.headers if pair[0].lower() not in map(str.lower, own))
        return Request(method="GET", url=request.url, headers=(*typed, *own.items()))

    @classmethod
    def verify(cls, sent: Request, opening: Response) -> None:
        if header(opening.headers, "sec-websocket-accept") != accept_key(
            header(sent.headers, "sec-websocket-key") or ""
        ):
            raise StepError("the server answered 101, but its Sec-WebSocket-Accept is wrong")
        offered = [each.strip() for each in (header(sent.headers, "sec-websocket-protocol") or "").split(",")]
        if (chosen := header(opening.headers, "sec-websocket-protocol")) and chosen not in offered:
            raise StepError(f"the server chose the subprotocol `{chosen}`, which was not offered")
        if header(opening.headers, "sec-websocket-extensions"):
            raise StepError("the server uses a WebSocket extension, and wasptui has none; offer it none")

    async def send_all(self, request: Request) -> None:
        for message in request.json if request.content else ():
            await self.send(message)

    async def send(self, message: Any) -> None:
        if self.ending or self._protocol.state is not State.OPEN:
            raise StepError(
                f"nothing was sent, because {self.ending.words if self.ending else 'the socket is closing'}"
            )
        text = values.as_text(message)
        if isinstance(message, dict) and [*message] == [BINARY]:
            try:
                self._protocol.send_binary(base64.b64decode(str(message[BINARY]), validate=True))
            except ValueError:
                raise StepError(f"the value of `{BINARY}` is not Base64") from None
        else:
            self._protocol.send_text(text.encode(errors="replace"))
        self._note(parsed(text), text, is_sent=True)
        try:
            await self._flush()
        except CurlError as error:
            raise StepError(f"the connection broke while a message was sent ({error})") from None

    async def _flush(self) -> None:
        if data := b"".join(self._protocol.data_to_send()):
            await self._connection.send(data)

    async def _read(self) -> Ending:
        protocol = self._protocol
        async for data in self._incoming:
            protocol.receive_data(data)
            for frame in protocol.events_received():
                assert isinstance(frame, Frame)
                await self._take(frame)
            with suppress(CurlError):  # reading tells how it has ended
                await self._flush()
            if closing := protocol.close_rcvd:
                words = f"the socket was closed with {describe_close(closing.code, closing.reason)}"
                return Ending(words, int(closing.code), closing.reason)
            if protocol.parser_exc:
                return self._broken(str(protocol.parser_exc))
        return Ending("the server hung up without closing the socket", _ABNORMAL)

    def _broken(self, why: str) -> Ending:
        return super()._broken(why)._replace(code=_ABNORMAL)

    async def _take(self, frame: Frame) -> None:
        if frame.opcode not in (Opcode.TEXT, Opcode.BINARY, Opcode.CONT):
            return
        self._fragments.append(frame)
        if not frame.fin:
            return
        is_text, data = (
            self._fragments[0].opcode is Opcode.TEXT,
            b"".join(each.data for each in self._fragments),
        )
        self._fragments = []
        if not is_text:
            self._masker.learn(scanning.in_text(data.decode("latin-1")))
            self._arrived({BINARY: (text := base64.b64encode(data).decode())}, text)
            return
        try:
            text = data.decode()
        except UnicodeDecodeError:
            raise StepError("a text message is not UTF-8") from None
        await self._on_text(parsed(text), text)

    async def _on_text(self, value: Any, text: str) -> None:
        self._arrived(value, text)

    async def close(self) -> None:
        """It waits a moment for the server's own close code."""
        try:
            with suppress(TimeoutError, CurlError):
                async with asyncio.timeout(_SECONDS_TO_CLOSE):
                    if not self.ending and self._protocol.state is State.OPEN:
                        self._protocol.send_close(1000)
                        await self._flush()
                        await self._until(lambda: self.ending)
        finally:
            await super().close()
