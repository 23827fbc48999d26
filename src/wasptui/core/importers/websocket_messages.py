"""Making a WebSocket step of another tool's request."""

import re
from collections.abc import Sequence

from wasptui.core.importers.requests import RequestSketch

# The handshake sets the first three itself, and a Content-Type only colours the messages in an editor.
_NOT_SENT = ("upgrade", "sec-websocket-", "content-type")
_LISTEN_SECONDS = 1  # these tools listen until they are stopped


def set_socket(sketch: RequestSketch, messages: Sequence[str]) -> None:
    """The sketch has its URL and its headers already."""
    sketch.assume_scheme("ws")
    offered = ",".join(value for name, value in sketch.headers if name.lower() == "sec-websocket-protocol")
    sketch.headers = [pair for pair in sketch.headers if not pair[0].lower().startswith(_NOT_SENT)]
    sent = [message for message in messages if message.strip()]
    given = {
        "protocols": re.findall(r"[^\s,]+", offered),
        "send": sent[0] if len(sent) == 1 else sent,
        "wait": _LISTEN_SECONDS,
    }
    sketch.method, sketch.text = "WS", None
    sketch.keys["websocket"] = {key: value for key, value in given.items() if value}
