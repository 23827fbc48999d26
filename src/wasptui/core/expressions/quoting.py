"""Quoted names and strings in a path."""

import json
import re

from wasptui.core.errors import ParseError

QUOTED = r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'"""
VARIABLE = r"<<[^<>]*>>|\{\{[^{}]*\}\}"


def unquote(quoted: str) -> str:
    inner = quoted[1:-1]
    if quoted[0] == "'":
        inner = re.sub(r"""\\.|\"""", lambda match: {"\\'": "'", '"': '\\"'}.get(match[0], match[0]), inner)
    try:
        return str(json.loads(f'"{inner}"', strict=False))
    except ValueError:
        raise ParseError(f"{quoted} has an escape that JSON does not know") from None
