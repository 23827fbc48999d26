"""One call on the wire: framed messages in an HTTP/2 request, and a status in the response's trailers."""

import struct
from collections.abc import Callable, Iterable
from dataclasses import replace
from time import perf_counter
from urllib.parse import unquote

from wasptui.core import limits
from wasptui.core.errors import StepError
from wasptui.core.expressions.grpc_statuses import GRPC_STATUSES
from wasptui.core.model.messages import Request, Response, header
from wasptui.core.model.steps import Pairs
from wasptui.core.protocols.http import compression
from wasptui.core.protocols.http.receiving import ReceivedBody
from wasptui.core.protocols.http.sending import Exchange
from wasptui.core.protocols.http.signers import Signer
from wasptui.core.protocols.network.curl import Transfer
from wasptui.core.protocols.network.failures import SendError
from wasptui.core.protocols.network.transport import Head, Incoming
from wasptui.core.protocols.sender import SendContext
from wasptui.core.secrets import scanning
from wasptui.version import __version__

_MEDIA_TYPE = "application/grpc"
_FRAME = struct.Struct(">?I")  # whether the message is compressed, and its length
_BY_CODE = {str(code): name for code, name in enumerate(GRPC_STATUSES)}
# What gRPC's clients make of an answer that has no status of theirs, such as a gateway's.
_BY_HTTP_STATUS = {400: "INTERNAL", 401: "UNAUTHENTICATED", 403: "PERMISSION_DENIED", 404: "UNIMPLEMENTED"}
_BY_HTTP_STATUS |= dict.fromkeys((429, 502, 503, 504), "UNAVAILABLE")


class Call(Exchange):
    """Its response has no body yet: what came is in `received`, and the words of a failure in `explanation`."""

    is_grpc = True
    default_headers = (("User-Agent", f"wasptui/{__version__}"),)

    def __init__(
        self,
        request: Request,
        messages: Iterable[bytes],
        context: SendContext,
        signer: Signer | None,
        is_enough: Callable[[list[bytes]], bool] | None = None,
    ) -> None:
        """It sends all its messages at once. `is_enough` is asked after each that comes, and may cancel the call."""
        self._seconds = context.settings.timeout or 0
        own = {
            "content-type": _MEDIA_TYPE,
            "te": "trailers",
            "grpc-timeout": f"{round(self._seconds * 1000)}m",
            "grpc-accept-encoding": "gzip,deflate",
        }
        headers = (*(pair for pair in request.headers if pair[0].lower() not in own), *own.items())
        content = b"".join(_FRAME.pack(False, len(each)) + each for each in messages)
        super().__init__(
            Request(method="POST", url=request.url, headers=headers, content=content),
            replace(context, settings=context.settings._replace(follow_redirects=False)),
            signer,
        )
        self.received: list[bytes] = []
        self.explanation = ""
        self.has_enough = False
        self._is_enough = is_enough
        self._headers: Pairs = ()  # and then the trailers
        self._is_cut_off = False

    async def send(self) -> Response:
        started = perf_counter()
        try:
            return await super().send()
        except SendError as error:
            # The server ends the call at the deadline too, and which side is first must not matter.
            took = perf_counter() - started
            if took < self._seconds or not error.may_have_arrived:
                raise self._in_grpc_terms(error) from None
            cut = Response(status=0, version="HTTP/2", headers=self._headers, duration_ms=took * 1000)
            explanation = (
                f"the call did not end within {self._seconds:g} s; raise `timeout` if it needs longer"
            )
            return self._with_status(cut, "DEADLINE_EXCEEDED", explanation)

    def _in_grpc_terms(self, error: SendError) -> SendError:
        message = str(error).replace("try http:// instead of https://", "try grpc:// instead of grpcs://")
        if error.may_have_arrived and error.retryable and not self._headers:
            hop = self._transports.first_hop(self._origin)
            wish = "a client certificate" if self._origin[0] == "https" else "grpcs://"
            advice = f"look at its log, and check that this is its gRPC port and whether it wants {wish}"
            message = f"{self._place} gave no answer in gRPC{f' through {hop}' if hop else ''}; {advice}"
        error.args = (message,)
        return error

    async def _round_trip(self, request: Request, signer: Signer | None, is_first: bool) -> Response:
        """The status is settled here, so that a signer takes UNAUTHENTICATED for a 401."""
        response = replace(await super()._round_trip(request, signer, is_first), headers=self._headers)
        if self.has_enough:
            return self._with_status(response, "OK", "")
        if (code := header(self._headers, "grpc-status")) is not None:
            if code == "0" and self._is_cut_off:
                raise StepError(f"{self._place} ended the call in the middle of a message")
            explanation = unquote(header(self._headers, "grpc-message") or "")
            return self._with_status(response, _BY_CODE.get(code, "UNKNOWN"), explanation)
        what = f"{self._place} answered HTTP {response.summary} with no gRPC status"
        if response.status not in _BY_HTTP_STATUS:
            raise StepError(
                f"{what}; check that it is a gRPC server, and that a proxy before it passes trailers on"
            )
        return self._with_status(response, _BY_HTTP_STATUS[response.status], what)

    def _with_status(self, response: Response, name: str, explanation: str) -> Response:
        self.explanation = explanation
        return replace(response, status=GRPC_STATUSES[name], reason=name, grpc_status=name)

    async def _can_answer(self, signer: Signer, request: Request, refusal: Response) -> bool:
        return not self.received and await super()._can_answer(signer, request, refusal)

    async def _read_body(self, incoming: Incoming, head: Head) -> ReceivedBody:
        transfer, headers = incoming, head.headers
        self._headers = headers
        assert isinstance(transfer, Transfer)
        if (header(headers, "content-type") or "").lower().startswith(_MEDIA_TYPE):
            await self._read_messages(transfer, header(headers, "grpc-encoding"))
        if not self.has_enough:
            trailers = transfer.trailers
            self._context.masker.learn(scanning.in_headers(trailers))
            self._headers += trailers
        return ReceivedBody(b"", events=len(self.received))

    async def _read_messages(self, transfer: Transfer, encoding: str | None) -> None:
        pending, size = bytearray(), 0
        async for chunk in transfer:
            pending += chunk
            while len(pending) >= _FRAME.size:
                is_compressed, length = _FRAME.unpack_from(pending)
                compression.refuse_beyond_limit(size + length)
                if len(pending) < (end := _FRAME.size + length):
                    break
                message = bytes(pending[_FRAME.size : end])
                del pending[:end]
                message = _decompressed(message, encoding) if is_compressed else message
                size += len(message)
                if len(self.received) == limits.GRPC_MESSAGES:
                    raise StepError(
                        f"the stream has more than the limit of {limits.GRPC_MESSAGES:,} messages"
                    )
                self.received.append(message)
                if self._is_enough and self._is_enough(self.received):
                    self.has_enough = True
                    return
        self._is_cut_off = bool(pending)


def _decompressed(message: bytes, encoding: str | None) -> bytes:
    if encoding not in ("gzip", "deflate"):
        raise StepError(f"a message is compressed as `{encoding}`, and only gzip and deflate were offered")
    content, error = compression.decompress(message, encoding)
    if error:
        raise StepError(error)
    return content
