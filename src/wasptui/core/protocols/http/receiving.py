"""Reading a response's body: whole, or as a stream up to a count."""

import io
from collections.abc import AsyncGenerator, AsyncIterable
from contextlib import aclosing
from typing import NamedTuple

from wasptui.core import values
from wasptui.core.model.messages import header, is_json_lines
from wasptui.core.model.steps import Pairs
from wasptui.core.protocols.http import compression, events
from wasptui.core.protocols.network.transport import Incoming


class ReceivedBody(NamedTuple):
    """A body, decompressed."""

    content: bytes
    error: str | None = None  # why it is still as it came
    events: int = 0


async def read_body(incoming: Incoming, headers: Pairs, listening: events.Listening | None) -> ReceivedBody:
    encoding = header(headers, "content-encoding")
    if listening:
        content_type = header(headers, "content-type") or ""
        if events.MEDIA_TYPE in content_type.lower():
            async with aclosing(decompressed(incoming, encoding)) as chunks:
                heard = await events.read_events(chunks, listening)
            return ReceivedBody(values.dumps(heard).encode(errors="backslashreplace"), events=len(heard))
        if is_json_lines(content_type):
            async with aclosing(decompressed(incoming, encoding)) as chunks:
                lines = await events.read_lines(chunks, listening)
            return ReceivedBody(b"".join(lines), events=len(lines))
    if (content := incoming.whole_body()) is None:
        whole = io.BytesIO()  # which gives its bytes without a second copy
        async for chunk in incoming:
            whole.write(chunk)
            compression.refuse_beyond_limit(whole.tell())
        content = whole.getvalue()
    compression.refuse_beyond_limit(len(content))
    return (
        ReceivedBody(*compression.decompress(content, encoding))
        if content and encoding
        else ReceivedBody(content)
    )


async def decompressed(chunks: AsyncIterable[bytes], encoding: str | None) -> AsyncGenerator[bytes]:
    undo, received, given = compression.piecewise(encoding or "identity"), 0, 0
    async for chunk in chunks:
        piece = undo(chunk)
        received, given = received + len(chunk), given + len(piece)
        compression.refuse_beyond_limit(max(received, given))
        yield piece
