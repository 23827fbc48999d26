"""Talking to an MCP server over streamable HTTP: the handshake, the session, and one request's answer."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import count
from time import monotonic
from typing import Any

from wasptui.core import limits
from wasptui.core.errors import StepError
from wasptui.core.model.messages import Request, Response, header
from wasptui.core.model.steps import Step
from wasptui.core.protocols.http import compression
from wasptui.core.protocols.http.auth import with_header
from wasptui.core.protocols.http.events import MEDIA_TYPE, Listening
from wasptui.core.protocols.http.sender import HttpSender
from wasptui.core.protocols.network.failures import SendError
from wasptui.core.protocols.rpc import building
from wasptui.core.protocols.rpc.building import Message, in_revision, message
from wasptui.core.protocols.rpc.replies import McpResponse, as_content, document_in
from wasptui.core.protocols.rpc.revisions import LISTS, STATELESS, WITH_HANDSHAKE
from wasptui.core.protocols.sender import SendContext
from wasptui.core.secrets.names import is_credential_header

_CLOSING_SECONDS = 3
_SECONDS_OF_A_LIST = 5
_SECONDS_BEFORE_RESUMING = 1


@dataclass
class Session:
    """What outlasts a step. In the stateless revision, the server knows nothing of it."""

    version: str | None = None
    id: str | None = None
    tools: dict[str, dict[str, Any]] = field(default_factory=dict)  # by name, as they were last listed
    listed_at: float = 0
    ids: Iterator[int] = field(default_factory=lambda: count(1))

    def knows(self, tool: str) -> bool:
        """The list is trusted only briefly, since in the workbench a session outlasts changes to the server."""
        return tool in self.tools and monotonic() - self.listed_at < _SECONDS_OF_A_LIST


class HandshakeRefused(Exception):
    """The server answered, and gave no session."""

    def __init__(self, response: McpResponse) -> None:
        self.response = replace(response, is_handshake=True)


def session_key(request: Request, auth: Any, step: Step) -> tuple[Any, ...]:
    """Steps share a session if they have the same URL, credentials and revision."""
    credentials = sorted(
        (name.lower(), value)
        for name, value in building.for_the_session(request).headers
        if is_credential_header(name)
    )
    return "mcp", request.url, repr(auth), *credentials, step.sends_cookies, wanted_version(step)


def wanted_version(step: Step) -> str | None:
    version: str | None = step.written["mcp"].get("version")
    return version


class McpClient:
    """One step's requests. Each is sent as the step's own would be, with its headers, auth and guards."""

    def __init__(self, step: Step, request: Request, context: SendContext) -> None:
        self.sent = request  # the latest
        self.was_answered = False
        self.session = Session()
        self._step = step
        self._request = building.for_the_session(request)
        self._context = context
        self._key = session_key(request, context.auth, step)

    async def connect(self) -> None:
        """Take up the collection's session, or begin one. Raises HandshakeRefused and StepError."""
        kept, wanted = self._context.channels.kept, wanted_version(self._step)
        if self._key in kept:
            self.session = kept[self._key]
            return
        self.session = Session(STATELESS)
        if not (wanted == STATELESS if wanted else await self._is_stateless()):
            await self.initialize()
        kept[self._key] = self.session

    async def _is_stateless(self) -> bool:
        """Earlier servers refuse the question in many ways, so any answer but yes means no."""
        answer = await self.call("server/discover")
        if answer.status == 401:
            raise HandshakeRefused(answer)
        versions = answer.json.get("supportedVersions") if answer.has_result else None
        return isinstance(versions, list) and STATELESS in versions

    async def initialize(self) -> McpResponse:
        """Begin a session, and give the server's first answer."""
        self.session = session = Session()
        wanted = wanted_version(self._step)
        answer = await self.call("initialize", building.initialize_params(wanted or WITH_HANDSHAKE[-1]))
        if not answer.has_result:
            raise HandshakeRefused(answer)
        asked, session.id = self.sent, header(answer.headers, building.SESSION_HEADER)
        version, known = answer.json.get("protocolVersion"), (wanted,) if wanted else WITH_HANDSHAKE
        session.version = version if version in WITH_HANDSHAKE else None
        if session.id:
            self._context.channels.on_close(lambda: self._end(session))
        if version not in known:
            chosen = self._context.masker.preview(version)
            fault = f"the server chose the revision {chosen}, and not {' or '.join(known)}"
            raise HandshakeRefused(replace(answer, fault=fault))
        confirmed = await self.call("notifications/initialized", is_notification=True)
        if confirmed.status >= 300:
            raise HandshakeRefused(confirmed)
        self.sent = asked
        return answer

    async def _end(self, session: Session) -> None:
        """A server may refuse, and ends an idle session itself, so a failure here fails nothing."""
        if session.id:
            request = in_revision(self._request, None, session.version, session.id)
            context = replace(self._context, on_notice=lambda _: None)  # its step is over
            async with asyncio.timeout(_CLOSING_SECONDS):
                await HttpSender(self._step, replace(request, method="DELETE"), context).send()

    async def has_lost_session(self, refusal: McpResponse) -> bool:
        """Whether a request was refused unread because its session is over. If so, `connect` begins another.

        A 404 says so, and some servers send a 400. Either could also be the answer of something that has
        acted, so the session must refuse a ping in the same way.
        """
        if not self.session.id or refusal.status not in (400, 404) or refusal.hops or refusal.events:
            return False
        sent = self.sent
        try:
            ping = await self.call("ping")
            errors = document_in(ping).get("error"), document_in(refusal).get("error")
            is_lost = ping.status == refusal.status and errors[0] == errors[1]
        except StepError:
            is_lost = False
        self.sent = sent
        if is_lost:
            self.session.id = None
            self._context.channels.kept.pop(self._key, None)
        return is_lost

    async def list_all(
        self, method: str, params: Message | None = None, request: Request | None = None
    ) -> McpResponse:
        """The last page, with the items of every page. One that is refused is given as it is."""
        key, items, cursors = LISTS[method], [], set[str]()
        size, spent = 0, 0.0
        while True:
            page = await self.call(method, params, request)
            if not page.has_result:
                return page
            if not isinstance(page.json.get(key), list):
                return replace(page, fault=f"the result has no list `{key}`")
            items += page.json[key]
            size, spent = size + len(page.content), spent + page.duration_ms
            compression.refuse_beyond_limit(size)
            cursor = page.json.get("nextCursor")
            if not (cursor and isinstance(cursor, str)):
                break
            if cursor in cursors or len(cursors) + 1 == limits.LOOP_ITEMS:
                why = (
                    "a `nextCursor` came twice"
                    if cursor in cursors
                    else f"it has over {limits.LOOP_ITEMS} pages"
                )
                return replace(page, fault=f"the list does not end: {why}")
            cursors.add(cursor)
            params = (params or {}) | {"cursor": cursor}
        if method == "tools/list":
            named = (each for each in items if isinstance(each, dict) and isinstance(each.get("name"), str))
            self.session.tools = {each["name"]: each for each in named}
            self.session.listed_at = monotonic()
        if not cursors:
            return page
        return replace(page, content=as_content(page.json | {key: items}), duration_ms=spent, timing=None)

    async def call(
        self,
        method: str,
        params: Message | None = None,
        request: Request | None = None,
        *,
        input_schema: Any = None,
        is_notification: bool = False,
    ) -> McpResponse:
        """`request` is the step's, where this is the step's own call."""
        session = self.session
        id = None if is_notification else next(session.ids)
        document = message(method, params, id)
        outgoing = in_revision(request or self._request, document, session.version, session.id, input_schema)
        stream = _Stream(self._step, self._request, self._context, session)
        sender = HttpSender(self._step, outgoing, self._context, stream.listening)
        try:
            response = await sender.send()
            if response.media_type == MEDIA_TYPE and id is not None and response.status < 300:
                response = await stream.finish(response)
        finally:
            stream.close()
            self.sent, self.was_answered = sender.sent, sender.was_answered
        answer = McpResponse.of(response, method, id)
        if response.media_type == MEDIA_TYPE and answer.fault and not document_in(response):
            return replace(answer, fault="the event stream ended without a reply")
        return answer


class _Stream:
    """An answer that comes as events: notifications, perhaps the server's own requests, and then the reply."""

    def __init__(self, step: Step, request: Request, context: SendContext, session: Session) -> None:
        self._step = step
        self._request = request
        self._context = context
        self._session = session
        self._reply: Message | None = None
        self._last_id: str | None = None
        self._answers: list[asyncio.Task[None]] = []

    @property
    def listening(self) -> Listening:
        return Listening(None, self._on_event, lambda: self._reply is not None)

    def _on_event(self, event: dict[str, Any]) -> None:
        self._last_id, heard = event.get("id"), event["data"]
        if not isinstance(heard, dict) or event["event"] != "message":
            return
        if "method" not in heard:
            self._reply = heard
        elif "id" in heard:
            self._answers.append(asyncio.create_task(self._answer(heard)))
        elif heard["method"] == "notifications/tools/list_changed":
            self._session.tools = {}

    async def _answer(self, asked: Message) -> None:
        """The server waits for this. We declare no capability, so a ping is all that it may ask."""
        refusal = {"error": {"code": -32601, "message": "wasptui answers only ping"}}
        reply = {
            "jsonrpc": "2.0",
            "id": asked["id"],
            **({"result": {}} if asked["method"] == "ping" else refusal),
        }
        with suppress(StepError):  # then the step's own request times out
            await HttpSender(self._step, self._in_session(reply), self._context).send()

    def _in_session(self, document: Message | None) -> Request:
        return in_revision(self._request, document, self._session.version, self._session.id)

    async def finish(self, response: Response) -> Response:
        """With the reply as its body. A server may end the stream early, and give the rest to a GET."""
        timeout, clock = self._context.settings.timeout, asyncio.get_running_loop().time
        started = clock()
        try:
            async with asyncio.timeout(timeout and timeout - response.duration_ms / 1000):
                while self._reply is None and self._last_id and self._session.version != STATELESS:
                    await asyncio.sleep(_SECONDS_BEFORE_RESUMING)
                    if not await self._resume(self._last_id):
                        break
                    waited = response.duration_ms + (clock() - started) * 1000
                    response, started = replace(response, duration_ms=waited, timing=None), clock()
        except TimeoutError:
            advice = "raise `timeout` if it needs longer"
            raise SendError(
                f"timed out: no reply came within {timeout:g} s; {advice}", may_have_arrived=True
            ) from None
        return replace(response, content=as_content(self._reply)) if self._reply is not None else response

    async def _resume(self, last_id: str) -> bool:
        request = with_header(replace(self._in_session(None), method="GET"), "Last-Event-ID", last_id)
        try:
            rest = await HttpSender(self._step, request, self._context, self.listening).send()
        except SendError as error:  # whatever became of this request, the call had arrived
            raise SendError(str(error), retryable=error.retryable, may_have_arrived=True) from None
        self._last_id = self._last_id or last_id
        return rest.status < 300 and rest.media_type == MEDIA_TYPE

    def close(self) -> None:
        for task in self._answers:
            task.cancel()
