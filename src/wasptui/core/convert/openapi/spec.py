"""Telling a spec from the other things that can be imported."""

from __future__ import annotations

import re

_VERSION = re.compile(
    r"""(?:^\ufeff?(?:\{[ \t]*)?["']?(?:openapi|swagger)["']?|"(?:openapi|swagger)")"""
    r"""[ \t]*:\s*["']?\d+(?:\.\d|["']?\s*$)""",
    re.MULTILINE,
)
_REQUEST_LINE = re.compile(r"^(?:curl\b|[A-Z]{3,7} +(?:https?://|\{\{|/))", re.MULTILINE)


def looks_like_spec(text: str) -> bool:
    """Also a broken one, so that importing it names the mistake. A request may have a spec as its body."""
    version = _VERSION.search(text)
    return version is not None and not _REQUEST_LINE.search(text[: version.start()].lstrip("\ufeff \t"))
