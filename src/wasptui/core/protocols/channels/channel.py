"""An open connection, and the messages that it has brought."""

import asyncio
import time
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple

lazy import httpx

from wasptui.core import limits, values
from wasptui.core.errors import StepError
from wasptui.core.model.messages import Request, Response
from wasptui.core.protocols.channels.opening import Opening
from wasptui.core.protocols.network.pool import CurlError
from wasptui.core.protocols.network.transport import Incoming
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import Masker

TOO_MUCH = f"the limit of {limits.CHANNEL_MESSAGES:,} messages or {limits.CHANNEL_BYTES // limits.MB} MB"
_TRANSCRIPT_MESSAGES = 1000


class Message(NamedTuple):
    """One that was received, or sent."""

    value: Any  # parsed, where it is JSON
    size: int
    time: float
    is_sent: bool = False


class Ending(NamedTuple):
    """How a connection has ended."""

    words: str
    code: int | None = None  # a WebSocket's
    reason: str | None = None


class Channel(ABC):
    """It reads in the background, and keeps each message until a step takes it. It lives on the engine's loop."""

    exchange_type: type[Opening]  # the kind of request that opens one
    takes_messages = False

    def __init__(self, request: Request, opening: Response, incoming: Incoming, masker: Masker) -> None:
        self.request = request  # as its step built it
        self.opening = opening  # the status and the headers
        self.ending: Ending | None = None
        self.has_overflowed = False
        self.transcript: deque[Message] = deque()  # the latest; another thread may copy it
        self.on_change: Callable[[], object] | None = None
        self._incoming = incoming
        self._masker = masker
        self._unread: deque[Message] = deque()
        self._unread_bytes = self._transcript_bytes = 0
        self._news = asyncio.Event()
        self._reader = asyncio.create_task(self._read_to_the_end())

    @abstractmethod
    async def _read(self) -> Ending:
        """Pass each message to `_arrived`, until the connection ends."""

    @classmethod
    def opening_request(cls, request: Request) -> Request:
        return request

    @classmethod
    def verify(cls, sent: Request, opening: Response) -> None:
        """Raises StepError if the server has not agreed in the right way."""
        return

    async def send_all(self, request: Request) -> None:
        """The messages of a step. Raises StepError."""
        return

    async def send(self, message: Any) -> None:
        raise StepError("a stream only brings messages, and cannot take one")

    @property
    def why_silent(self) -> str | None:
        """Why no further message will come, if that is known."""
        return self.ending and self.ending.words

    def content_of(self, messages: list[Any]) -> bytes:
        """A response's body."""
        return values.dumps(messages).encode(errors="backslashreplace")

    async def _read_to_the_end(self) -> None:
        ending = Ending("it was closed")
        try:
            ending = await self._read()
        except (CurlError, httpx.TransportError, StepError) as error:
            ending = self._broken(str(error))
        finally:
            self.ending = ending
            self._changed()
            await self._incoming.aclose()

    def _broken(self, why: str) -> Ending:
        return Ending(f"the connection broke ({why})")

    def _arrived(self, value: Any, text: str) -> None:
        """Raises StepError past the limit."""
        self._unread_bytes += len(text)
        if len(self._unread) == limits.CHANNEL_MESSAGES or self._unread_bytes > limits.CHANNEL_BYTES:
            self.has_overflowed = True
            raise StepError(f"what no step had read passed {TOO_MUCH}")
        self._unread.append(self._note(value, text, is_sent=False))

    def _note(self, value: Any, text: str, is_sent: bool) -> Message:
        self._masker.learn(scanning.in_text(text))
        self.transcript.append(message := Message(value, len(text), time.time(), is_sent))
        self._transcript_bytes += message.size
        while len(self.transcript) > _TRANSCRIPT_MESSAGES or self._transcript_bytes > limits.CHANNEL_BYTES:
            self._transcript_bytes -= self.transcript.popleft().size
        self._changed()
        return message

    def _changed(self) -> None:
        self._news.set()
        if self.on_change:
            self.on_change()

    async def _until(self, condition: Callable[[], object]) -> None:
        while not condition():
            self._news.clear()
            await self._news.wait()

    async def next_message(self, waits_for_the_end: bool = False) -> Message | None:
        """None once there will be no more."""
        await self._until(lambda: self._unread or (self.ending if waits_for_the_end else self.why_silent))
        if not self._unread:
            return None
        self._unread_bytes -= self._unread[0].size
        return self._unread.popleft()

    async def discard_unread(self) -> None:
        self._unread.clear()
        self._unread_bytes = 0

    async def close(self) -> None:
        self.abort()
        await asyncio.wait([self._reader])
        await self._incoming.aclose()  # in case the reader had not begun

    def abort(self) -> None:
        self._reader.cancel()


def parsed(text: str) -> Any:
    with suppress(ValueError):
        return values.loads(text)
    return text
