"""From a step and its variables to a request, or to its mock's response."""

from functools import lru_cache

from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import Request, Response, header, usual_reason
from wasptui.core.model.steps import Body, Mock, Pairs
from wasptui.core.protocols.http import bodies
from wasptui.core.protocols.http.keys import HTTP_TOKEN

_CONTROL = lazy_regex(r"[\x00-\x08\x0a-\x1f\x7f]")


def build_request(
    method: str, url: str, headers: Pairs, body: Body | None, lookup: Lookup, attachments: Attachments
) -> Request:
    headers, content = _headers_and_content(headers, body, lookup, attachments)
    return Request(method=method, url=url, headers=headers, content=content)


def build_mock_response(mock: Mock, lookup: Lookup) -> Response:
    headers, content = _headers_and_content(mock.headers, mock.body, lookup, None)
    return Response(status=mock.status, reason=usual_reason(mock.status), headers=headers, content=content)


@lru_cache(maxsize=256, typed=True)  # step after step sends the same ones
def checked_header(name: str, value: str) -> tuple[str, str]:
    if not HTTP_TOKEN.fullmatch(name):
        raise StepError(f"`{name}` is not a header name")
    if _CONTROL.search(value):
        raise StepError(f"the header `{name}` would hold a line break or another control character")
    return name, value.strip(" \t")


def _headers_and_content(
    typed: Pairs, body: Body | None, lookup: Lookup, attachments: Attachments | None
) -> tuple[Pairs, bytes]:
    headers = tuple(
        [
            checked_header(template.render(name, lookup), template.render(value, lookup))
            for name, value in typed
        ]
    )
    if body is None:
        return headers, b""
    typed_type = header(headers, "content-type")
    content, content_type = bodies.encode(body, typed_type, lookup, attachments)
    if content_type != typed_type:
        headers = (
            *(pair for pair in headers if pair[0].lower() != "content-type"),
            ("Content-Type", content_type),
        )
    return headers, content
