"""The keys `websocket` and `stream`."""

import re
from collections.abc import Mapping
from typing import Any

from wasptui.core import limits
from wasptui.core.errors import ParseError
from wasptui.core.expressions.checks import parse_check
from wasptui.core.model.shapes import FLAG, JSON, mapping, number, one_or_list, table, text
from wasptui.core.model.steps import Listen

BINARY = "$base64"  # the one key of a table that stands for a binary message
GRAPHQL_PROTOCOLS = ("graphql-transport-ws", "graphql-ws")  # the second is the older


def _name(name: str) -> None:
    if not re.fullmatch(r"[\w.-]+", name):
        raise ParseError(f"`{name}` is not a name; use letters, digits, `_`, `-` and `.`")


def _subprotocol(name: str) -> None:
    if not name or re.search(r"[,\s]", re.sub("<<.*?>>", "", name)):
        raise ParseError(f"`{name}` is not one subprotocol; give several as a list")


def _one_way_to_stop(keys: dict[str, Any]) -> None:
    if "until" in keys and (count := keys.keys() & {"receive", "events"}):
        raise ParseError(f"`until` and `{min(count)}` both say when to stop; keep one")


def _stream(keys: dict[str, Any]) -> None:
    _one_way_to_stop(keys)
    if not (keys.keys() & {"name", "until", "wait"} or keys.get("events")):
        raise ParseError("`stream` needs `events`, with a count of 1 or more; or `until`, `wait` or `name`")


_LISTENING = {
    "name": text(_name).about("Keep it open under this name, for later steps, which then need no `url`."),
    "until": text(parse_check).about("Read up to the first message for which this check holds."),
    "wait": number(0, 86400).about("Go on reading for this many seconds."),
    "close": FLAG.about("Close it after this step."),
}

WEBSOCKET = table(
    {
        **_LISTENING,
        "send": JSON.about(f'A message or a list of them: text, a table as JSON, or {{ "{BINARY}" = "…" }}.'),
        "receive": number(0, limits.CHANNEL_MESSAGES, whole=True).about("Read this many messages."),
        "protocols": one_or_list(text(_subprotocol)).about("The subprotocols to offer."),
        "init": mapping(JSON).about("For `graphql`: the payload of connection_init."),
    },
    rule=_one_way_to_stop,
).about("Talk over a WebSocket. The body is the list of the messages that are read.")

STREAM = table({"events": number(0, limits.STREAM_EVENTS, whole=True), **_LISTENING}, rule=_stream).about(
    "Read server-sent events or lines of NDJSON; the body is then their list."
)


def describe_close(code: int | None, reason: str | None) -> str:
    return f"{code} “{reason}”" if reason else str(code)


def listen_of(step: Mapping[str, Any]) -> Listen | None:
    """None also for a stream that is only read up to a count, as part of its one response."""
    keys = step.get("websocket")
    if keys is None and ((keys := step.get("stream")) is None or keys.keys() <= {"events"}):
        return None
    count = keys.get("receive", keys.get("events", 0))
    return Listen(
        "url" in step or "grpc" in step,
        keys.get("name"),
        count,
        keys.get("until"),
        keys.get("wait", 0),
        keys.get("close", False),
    )
