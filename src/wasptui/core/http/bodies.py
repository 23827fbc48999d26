"""A step's body, or a mock's, as bytes."""

from __future__ import annotations

import re
from typing import NamedTuple

from wasptui.core import values
from wasptui.core.collection.model import Body
from wasptui.core.errors import StepError
from wasptui.core.http import urls
from wasptui.core.language import template
from wasptui.core.language.template import Lookup

JSON_TYPE = "application/json"
FORM_TYPE = "application/x-www-form-urlencoded"

_XML_ESCAPES = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;", "'": "&#39;"})


class Encoded(NamedTuple):
    content: bytes
    content_type: str


def encode(body: Body, typed_type: str | None, lookup: Lookup) -> Encoded:
    """`typed_type` is the Content-Type that the user gave, if any."""
    if body.kind == "json":
        text, content_type = (
            values.dumps(template.render_value(body.content, lookup)),
            typed_type or JSON_TYPE,
        )
    elif body.kind == "form":
        text, content_type = urls.encode_pairs(body.content, lookup), typed_type or FORM_TYPE
    else:
        content_type = typed_type or _type_of_text(body.content, lookup)
        text = _render_text(body.content, content_type.lower(), lookup)
    charset = re.search(r"charset=\"?([\w-]+)", content_type, re.IGNORECASE)
    try:
        # A lone surrogate can only have come from a JSON escape, and goes back out as one.
        return Encoded(
            text.encode(charset[1]) if charset else text.encode(errors="backslashreplace"), content_type
        )
    except (LookupError, UnicodeError):
        raise StepError(f"the body cannot be written as `{content_type}`") from None


def looks_like_json(text: str) -> bool:
    start = template.parse(text.lstrip()[:200])[:1]
    return bool(start) and isinstance(start[0], str) and re.match(r'\{\s*("|\}|$)|\[', start[0]) is not None


def _type_of_text(text: str, lookup: Lookup) -> str:
    parts = template.parse(text.strip())
    if len(parts) == 1 and isinstance(parts[0], template.Variable):
        text = values.as_text(lookup(parts[0].name))
    if looks_like_json(text):
        return JSON_TYPE
    return "application/xml" if re.match(r"\s*<(\?xml|\w)", text) else "text/plain; charset=utf-8"


def _render_text(text: str, content_type: str, lookup: Lookup) -> str:
    if "json" in content_type or looks_like_json(text):
        return template.render_json_text(text, lookup)
    if len(template.parse(text.strip())) > 1:  # a body that is one variable is a whole document
        if "xml" in content_type or "html" in content_type:
            return template.render(text, lookup, lambda value: value.translate(_XML_ESCAPES))
        if FORM_TYPE in content_type:
            return template.render(text, lookup, urls.encode)
    return template.render(text, lookup)
