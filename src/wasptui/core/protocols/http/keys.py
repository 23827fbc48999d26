"""The keys of a step that make an HTTP request."""

from dataclasses import replace
from typing import Any

from wasptui.core.errors import ParseError
from wasptui.core.expressions import template
from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.model.shapes import (
    FLAG,
    JSON,
    SCALAR,
    TEMPLATE,
    Shape,
    mapping,
    not_empty,
    one_or_list,
    text,
)
from wasptui.core.protocols.listening import STREAM

HTTP_TOKEN = lazy_regex(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")


def _method(value: str) -> None:
    if not HTTP_TOKEN.fullmatch(value.strip()):
        raise ParseError(f"`{value}` is not an HTTP method")


def _header_name(name: str) -> None:
    if not HTTP_TOKEN.fullmatch(
        "".join(part if isinstance(part, str) else "x" for part in template.parse(name))
    ):
        raise ParseError(f"`{name}` is not a header name")


def _part(part: Any) -> None:
    if isinstance(part, dict) and ("file" in part) == ("value" in part):
        raise ParseError("a part needs either `file` or `value`")
    if isinstance(part, str):
        template.parse(part)


_PAIRS = mapping(one_or_list(SCALAR), template.parse)
HEADERS = mapping(one_or_list(SCALAR), _header_name).with_role("sent")
_PART = Shape(
    (dict, str, int, float, bool),
    "text or a table",
    {"file": TEMPLATE, "value": TEMPLATE, "type": TEMPLATE, "filename": TEMPLATE},
    rule=_part,
)


BODIES = {
    "json": JSON.about("A JSON body."),
    "body": TEMPLATE.about("A text body."),
    "form": _PAIRS.about("A URL-encoded form body."),
    "multipart": replace(mapping(one_or_list(_PART), template.parse), rule=not_empty).about(
        'A multipart form: name = "text", or name = { file = "a.png" }.'
    ),
    "file": TEMPLATE.about("A file to send as the body, relative to the collection."),
}
_REQUEST = {
    "method": text(_method),
    "url": TEMPLATE.about("Appended to the base URL, unless it starts with http:// or https://."),
    "query": _PAIRS,
    "headers": HEADERS,
}
KEYS = {key: shape.with_role("sent") for key, shape in (_REQUEST | BODIES).items()} | {
    "cookies": FLAG.about("false sends none of the cookies that earlier responses set."),
    "stream": STREAM,
}
