"""Server-sent events, or lines of NDJSON, as a channel."""

from contextlib import aclosing
from typing import Any

from wasptui.core import values
from wasptui.core.model.messages import header, is_json_lines
from wasptui.core.protocols.channels.channel import Channel, Ending, parsed
from wasptui.core.protocols.channels.opening import StreamOpening
from wasptui.core.protocols.http import events
from wasptui.core.protocols.http.receiving import decompressed


class EventStream(Channel):
    """Each message is what `stream` gives for one event or line."""

    exchange_type = StreamOpening

    @property
    def _is_lines(self) -> bool:
        return is_json_lines(self.opening.media_type)

    async def _read(self) -> Ending:
        encoding = header(self.opening.headers, "content-encoding")
        async with aclosing(decompressed(self._incoming, encoding)) as chunks:
            if self._is_lines:
                async for line in events.filled_lines(chunks):
                    self._arrived(parsed(text := line.decode(errors="replace")), text)
            else:
                async for event in events.events_in(chunks):
                    self._arrived(event, values.dumps(event))
        return Ending("the stream has ended")

    def content_of(self, messages: list[Any]) -> bytes:
        if not self._is_lines:
            return super().content_of(messages)
        return (
            "".join(f"{values.dumps(each)}\n" for each in messages).encode(errors="backslashreplace") or b"\n"
        )
