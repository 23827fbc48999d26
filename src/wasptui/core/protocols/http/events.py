"""Reading a stream as it comes: server-sent events, or lines of JSON."""

from collections.abc import AsyncGenerator, AsyncIterator, Callable
from contextlib import aclosing, suppress
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.lazy_regex import lazy_regex

MEDIA_TYPE = "text/event-stream"
_LINE_BREAK = lazy_regex(rb"\r\n?|\n")


class Listening(NamedTuple):
    """How many events to read, and whom to tell of each."""

    wanted: int | None
    on_event: Callable[[dict[str, Any]], object]
    is_done: Callable[[], bool] = lambda: False  # asked after each server-sent event


async def read_lines(chunks: AsyncIterator[bytes], listening: Listening) -> list[bytes]:
    """Stops at the count, or where the stream ends."""
    lines = []
    async with aclosing(filled_lines(chunks)) as incoming:
        async for line in incoming:
            lines.append(line + b"\n")
            listening.on_event({"data": line.decode(errors="replace")})
            if len(lines) == listening.wanted:
                break
    return lines


async def filled_lines(chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
    async with aclosing(_lines(chunks)) as incoming:
        async for line in incoming:
            if line.strip():  # a blank one is a heartbeat
                yield line


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
    """Each ends at CR, LF or both."""
    pending, follows_return = bytearray(), False
    async for chunk in chunks:
        if not chunk:
            continue
        first, *rest = _LINE_BREAK.split(chunk.removeprefix(b"\n") if follows_return else chunk)
        follows_return = chunk.endswith(b"\r")
        pending += first
        for start in rest:
            yield bytes(pending)
            pending = bytearray(start)
    if pending:
        yield bytes(pending)


async def read_events(chunks: AsyncIterator[bytes], listening: Listening) -> list[dict[str, Any]]:
    """Stops at the count, or where the stream ends."""
    events = []
    async with aclosing(events_in(chunks)) as incoming:
        async for event in incoming:
            events.append(event)
            listening.on_event(event)
            if len(events) == listening.wanted or listening.is_done():
                break
    return events


async def events_in(chunks: AsyncIterator[bytes]) -> AsyncGenerator[dict[str, Any]]:
    name, data, last_id = "", list[str](), ""
    async with aclosing(_lines(chunks)) as incoming:
        async for line in incoming:
            field, _, value = line.decode("utf-8-sig", "replace").partition(":")
            value = value.removeprefix(" ")
            if field == "data":
                data.append(value)
            elif field == "event":
                name = value
            elif field == "id" and "\0" not in value:
                last_id = value
            elif not line:
                if data:  # the standard dispatches no event without that field
                    yield _event(name, "\n".join(data), last_id)
                name, data = "", []


def _event(name: str, data: str, last_id: str) -> dict[str, Any]:
    event: dict[str, Any] = {"event": name or "message", "data": data, **({"id": last_id} if last_id else {})}
    with suppress(ValueError):
        event["data"] = values.loads(data)
    return event
