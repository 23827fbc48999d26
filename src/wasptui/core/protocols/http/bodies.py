"""A step's body, or a mock's, as bytes."""

import re
from typing import Any, NamedTuple
lazy import mimetypes

lazy import httpx

from wasptui.core import values
from wasptui.core.errors import StepError
from wasptui.core.expressions import template
from wasptui.core.expressions.template import Lookup
from wasptui.core.model.attachments import Attachments
from wasptui.core.model.messages import charset_in
from wasptui.core.model.shapes import listed
from wasptui.core.model.steps import Body
from wasptui.core.protocols.network import urls

JSON_TYPE = "application/json"
FORM_TYPE = "application/x-www-form-urlencoded"

_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"})


class Encoded(NamedTuple):
    """A body, ready to send."""

    content: bytes
    content_type: str


def encode(
    body: Body, typed_type: str | None, lookup: Lookup, attachments: Attachments | None = None
) -> Encoded:
    """`typed_type` is the Content-Type that the user gave, if any."""
    if body.kind == "file":
        assert attachments
        name = attachments.named_by(body.content, lookup)
        return Encoded(attachments.read(name), typed_type or type_of_file(name))
    if body.kind == "multipart":
        assert attachments
        return _multipart(body.content, typed_type, lookup, attachments)
    try:
        charset = charset_in(typed_type)
        text, content_type = _text(body, typed_type, lookup, charset)
        # A lone surrogate can only have come from a JSON escape, and goes back out as one.
        return Encoded(
            text.encode(charset) if charset else text.encode(errors="backslashreplace"), content_type
        )
    except LookupError, UnicodeError:
        raise StepError(f"the body cannot be written as `{typed_type}`") from None


def _text(body: Body, typed_type: str | None, lookup: Lookup, charset: str | None) -> tuple[str, str]:
    """With its content type."""
    if body.kind == "encoded json":
        return body.content, typed_type or JSON_TYPE
    if body.kind == "json":
        return values.dumps(template.render_value(body.content, lookup)), typed_type or JSON_TYPE
    if body.kind == "form":
        return urls.encode_pairs(body.content, lookup, charset), typed_type or FORM_TYPE
    content_type = typed_type or _type_of_text(body.content, lookup)
    return _render_text(body.content, content_type.lower(), lookup, charset), content_type


def type_of_file(name: str) -> str:
    return mimetypes.guess_type(name)[0] or "application/octet-stream"


def _multipart(
    parts: dict[str, Any], typed_type: str | None, lookup: Lookup, attachments: Attachments
) -> Encoded:
    def encoded(part: Any) -> tuple[str | None, bytes, str | None]:
        given = part if isinstance(part, dict) else {"value": values.as_text(part)}
        filename, kind = (
            template.render(given[key], lookup) if key in given else None for key in ("filename", "type")
        )
        if kind and not kind.isprintable():
            raise StepError("a part's `type` would hold a line break or another control character")
        if "value" in given:
            return (
                filename,
                _render_text(given["value"], (kind or "").lower(), lookup).encode(errors="replace"),
                kind,
            )
        name = attachments.named_by(given["file"], lookup)
        return filename or attachments.path(name).name, attachments.read(name), kind or type_of_file(name)

    files = [
        (template.render(name, lookup), encoded(part))
        for name, value in parts.items()
        for part in listed(value)
    ]
    request = httpx.Request("POST", "http://unsent", files=files)
    if not typed_type or not typed_type.lower().startswith("multipart/"):
        return Encoded(request.read(), request.headers.get("Content-Type", ""))
    kept = re.sub(r"(?i);\s*boundary=[^;]*", "", typed_type).rstrip("; ")
    return Encoded(request.read(), f"{kept};{request.headers.get('Content-Type', '').partition(';')[2]}")


def looks_like_json(text: str) -> bool:
    start = template.parse(text.lstrip())[:1]
    return bool(start) and isinstance(start[0], str) and re.match(r'\{\s*("|\}|$)|\[', start[0]) is not None


def _type_of_text(text: str, lookup: Lookup) -> str:
    parts = template.parse(text.strip())
    if len(parts) == 1 and isinstance(parts[0], template.Marker):
        text = values.as_text(template.value_of(parts[0], lookup))
    if looks_like_json(text):
        return JSON_TYPE
    return "application/xml" if re.match(r"\s*<(\?xml|\w)", text) else "text/plain; charset=utf-8"


def _render_text(text: str, content_type: str, lookup: Lookup, charset: str | None = None) -> str:
    if "json" in content_type or looks_like_json(text):
        return template.render_json_text(text, lookup)
    if len(template.parse(text.strip())) > 1:  # a body that is one variable is a whole document
        if "xml" in content_type or "html" in content_type:
            return template.render(text, lookup, lambda value: value.translate(_XML_ESCAPES))
        if FORM_TYPE in content_type:
            return template.render(text, lookup, lambda value: urls.encode(value, charset))
    return template.render(text, lookup)
