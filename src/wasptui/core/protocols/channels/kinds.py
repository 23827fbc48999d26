"""The kinds of step that listen: a WebSocket, and an event stream that stays open."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from wasptui.core import values
from wasptui.core.errors import ParseError
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Request, Response, header
from wasptui.core.model.shapes import dates_as_text, listed
from wasptui.core.model.steps import Body, Pairs, Step
from wasptui.core.protocols.graphql import graphql_document, reported_errors
from wasptui.core.protocols.http.bodies import looks_like_json
from wasptui.core.protocols.http.building import build_request
from wasptui.core.protocols.http.keys import BODIES
from wasptui.core.protocols.http.kind import Http
from wasptui.core.protocols.kind import Heeded
from wasptui.core.protocols.listening import GRAPHQL_PROTOCOLS, WEBSOCKET, describe_close, listen_of
from wasptui.core.secrets.masker import Masker
lazy from wasptui.core.protocols.channels.event_stream import EventStream
lazy from wasptui.core.protocols.channels.sender import ChannelSender
lazy from wasptui.core.protocols.channels.subscriptions import GraphQlSocket
lazy from wasptui.core.protocols.channels.websocket import Socket
lazy from wasptui.core.protocols.sender import SendContext, Sender

_OF_THE_OPENING = ("method", "query", "headers", "auth", "cookies", "follow_redirects", *BODIES)
_ORDINARY_CLOSES = (None, 1000, 1001, 1005, 1006)  # many servers just hang up, which is 1006
_ERRORS_OF_A_MESSAGE = lazy_regex(r"\$\[[^]]*\]\W+errors\b")


class _Listening(Http):
    """What the two have in common."""

    key: str
    keys = {}
    body_keys = ()

    def place(self, table: Mapping[str, Any]) -> str:
        return super().place(table) if "url" in table else f"({table[self.key].get('name')})"

    def check(self, table: Mapping[str, Any]) -> None:
        if "pages" in table:
            raise ParseError(f"`pages` and `{self.key}` do not go together")
        if "url" in table:
            return
        if "name" not in table[self.key]:
            raise ParseError(
                "`url` is missing; to go on with what an earlier step has opened, give its `name`"
            )
        of_the_opening = (
            *(key for key in _OF_THE_OPENING if key in table),
            *table[self.key].keys() & {"protocols", "init"},
        )
        if of_the_opening:
            raise ParseError(f"`{of_the_opening[0]}` belongs to the step that has the `url`")

    def is_plain_http(self, step: Step) -> bool:
        return False

    def objections(
        self, step: Step, response: Response, heeded: Iterable[Heeded], masker: Masker
    ) -> Iterator[str]:
        yield from super().objections(step, response, heeded, masker)
        if response.unmet:
            yield response.unmet


class OpenStream(_Listening):
    """Server-sent events or NDJSON, read until a check holds, for a time, or across steps."""

    name = "open stream"
    key = "stream"

    def claims(self, table: Mapping[str, Any]) -> bool:
        return "stream" in table and listen_of(table) is not None

    def check(self, table: Mapping[str, Any]) -> None:
        super().check(table)
        Http.check(self, table)

    def method(self, table: Mapping[str, Any]) -> str:
        if "url" not in table:
            return "READ"
        return super().method({"method": "POST", **table} if "graphql" in table else table)

    def build(
        self, step: Step, url: str, headers: Pairs, lookup: Lookup, attachments: Attachments
    ) -> Request:
        body = step.body
        if body and body.kind == "graphql":
            body = Body("encoded json", values.dumps(graphql_document(body.content, lookup)))
        return build_request(step.method, url, headers, body, lookup, attachments)

    def sender(self, step: Step, request: Request, context: SendContext) -> Sender:
        return ChannelSender(step, request, context, EventStream)


class WebSocket(_Listening):
    """The request's content is the list of the messages to send."""

    name = key = "websocket"
    keys = {"websocket": WEBSOCKET.with_role("sent")}
    word = "WS"
    starter = {"websocket": {"name": "socket"}}

    def claims(self, table: Mapping[str, Any]) -> bool:
        return "websocket" in table

    def check(self, table: Mapping[str, Any]) -> None:
        super().check(table)
        if stray := table.keys() & {"method", "stream", "grpc", "jsonrpc", "mcp", *BODIES}:
            advice = "; put its messages in `websocket.send`" if stray & {*BODIES} else ""
            raise ParseError(f"a WebSocket step has no `{min(stray)}`{advice}")
        if "graphql" in table and "send" in table["websocket"]:
            raise ParseError("`graphql` and `websocket.send` both say what to send; keep one")
        if "graphql" not in table and "init" in table["websocket"]:
            raise ParseError("`init` is for a step with `graphql`; to send a first message, use `send`")

    def build(
        self, step: Step, url: str, headers: Pairs, lookup: Lookup, attachments: Attachments
    ) -> Request:
        keys = dates_as_text(step.written["websocket"])
        messages = [render_message(each, lookup) for each in listed(keys.get("send"))]
        protocols = listed(keys.get("protocols"))
        if step.body:
            protocols = protocols or GRAPHQL_PROTOCOLS
            messages = [{"type": "subscribe", "payload": graphql_document(step.body.content, lookup)}]
            if "url" in step.written:
                init = template.render_value(keys.get("init", {}), lookup)
                messages.insert(0, {"type": "connection_init", "payload": init})
        if protocols:
            headers = (*headers, ("Sec-WebSocket-Protocol", ", ".join(protocols)))
        handshake = build_request("GET", url, headers, None, lookup, attachments)
        content = values.dumps(messages).encode(errors="backslashreplace") if messages else b""
        return Request(method="WS", url=url, headers=handshake.headers, content=content)

    def sender(self, step: Step, request: Request, context: SendContext) -> Sender:
        return ChannelSender(step, request, context, GraphQlSocket if step.body else Socket)

    def is_repeatable(self, request: Request) -> bool:
        """A failure that could be retried is one of the handshake, before any message has gone."""
        return True

    def objections(
        self, step: Step, response: Response, heeded: Iterable[Heeded], masker: Masker
    ) -> Iterator[str]:
        heeded = [*heeded]
        yield from super().objections(step, response, heeded, masker)
        kinds = {each.claim.kind for each in heeded}
        if 200 <= response.status < 300 and not step.mock and "status" not in kinds:
            yield f"the server answered {response.summary}, and did not switch to WebSocket; check the URL"
        if not (
            response.close_code in _ORDINARY_CLOSES
            or response.unmet
            or kinds & {"close_code", "close_reason"}
        ):
            how = describe_close(response.close_code, response.close_reason)
            yield f"the server closed the socket with {how}; if that is right, check `close_code`"
        is_graphql = header(response.headers, "sec-websocket-protocol") in GRAPHQL_PROTOCOLS
        looks_at_errors = any(_ERRORS_OF_A_MESSAGE.match(each.claim.subject.text) for each in heeded)
        results = response.json if is_graphql and response.events and not looks_at_errors else ()
        if said := next(filter(None, (reported_errors(each, masker) for each in results)), None):
            yield f"GraphQL reports {said}; if that is right, check `$[-1].errors`"


def render_message(written: Any, lookup: Lookup) -> Any:
    """In text that looks like JSON, a variable's value is escaped as JSON."""
    if isinstance(written, str) and looks_like_json(written):
        return template.render_json_text(written, lookup)
    return template.render_value(written, lookup)
