"""Reading a stream as it comes: server-sent events, or lines of JSON."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from typing import Any, NamedTuple

import httpx
lazy from httpx_sse import EventSource

from wasptui.core import values

MEDIA_TYPE = "text/event-stream"


class Listening(NamedTuple):
    """How many events to read, and whom to tell of each."""

    wanted: int
    on_event: Callable[[dict[str, Any]], object]


async def read_lines(chunks: AsyncIterator[bytes], listening: Listening) -> list[bytes]:
    """Stops at the count, or where the stream ends."""
    lines = []
    async with aclosing(_lines(chunks)) as incoming:
        async for line in incoming:
            if line.strip():  # a blank one is a heartbeat
                lines.append(line + b"\n")
                listening.on_event({"data": line.decode(errors="replace")})
            if len(lines) == listening.wanted:
                break
    return lines


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
    pending = bytearray()
    async for chunk in chunks:
        pending += chunk
        if b"\n" in chunk:
            *whole, pending = pending.split(b"\n")
            for line in whole:
                yield bytes(line)
    yield bytes(pending)


async def read_events(chunks: AsyncIterator[bytes], listening: Listening) -> list[dict[str, Any]]:
    """Stops at the count, or where the stream ends."""
    events = []
    response = httpx.Response(
        200, headers={"Content-Type": f"{MEDIA_TYPE}; charset=utf-8-sig"}, content=chunks
    )
    async with aclosing(EventSource(response).aiter_sse()) as incoming:
        async for sent in incoming:
            if not sent.data:  # a heartbeat, or a bare id or retry field: the standard dispatches no event
                continue
            event: dict[str, Any] = {
                "event": sent.event,
                "data": sent.data,
                **({"id": sent.id} if sent.id else {}),
            }
            with suppress(ValueError):
                event["data"] = values.loads(sent.data)
            events.append(event)
            listening.on_event(event)
            if len(events) == listening.wanted:
                break
    return events
