"""Each kind of request body as text to type, and back."""

import re
from typing import Any

from wasptui.core import values
from wasptui.core.editing import lines
from wasptui.core.errors import ParseError, suggest
from wasptui.core.protocols.http.bodies import looks_like_json

Table = dict[str, Any]

KINDS = ("json", "text", "form", "multipart", "file", "graphql")


def show_kind(table: Table) -> str:
    """Empty where the body's look already says it."""
    if "json" in table:
        return "" if looks_like_json(show_body(table)) else "json"
    if "body" in table:
        try:
            return "" if "body" in read_body(table["body"], "", {}) else "text"
        except ParseError:
            return "text"
    return next((kind for kind in KINDS if kind in table), "")


def show_body(table: Table) -> str:
    if "json" in table:
        return lines.show_json(table["json"])
    if "form" in table:
        return lines.show_pairs(table["form"])
    if "multipart" in table:
        return lines.show_pairs(table["multipart"], show=_show_part)
    if "graphql" in table:
        variables = table["graphql"].get("variables")
        return str(table["graphql"]["query"]) + (f"\n\n{lines.show_json(variables)}" if variables else "")
    return str(table.get("body", table.get("file", "")))


def _show_part(part: Any) -> str:
    """As curl writes it: `@a.png;type=image/png`."""
    if not isinstance(part, dict):
        return values.dumps(part) if str(part).startswith("@") else lines.show_text(part)
    options = "".join(f";{key}={part[key]}" for key in ("type", "filename") if key in part)
    return (f"@{part['file']}" if "file" in part else lines.show_text(part["value"])) + options


def _read_part(text: str) -> Any:
    content, *options = re.split(r";\s*(type|filename)=", text)
    given = dict(zip(options[::2], options[1::2], strict=True))
    if content.startswith("@"):
        return {"file": content[1:], **given}
    value = lines.read_value(content) if content.startswith('"@') else lines.unquoted(content)
    return {"value": value, **given} if given else value


def _read_graphql(text: str, old: Table) -> Table:
    """The query and then, after an empty line, its variables as JSON."""
    query, *rest = re.split(r'\n\s*\n(?=\{\s*")', text, maxsplit=1)
    kept = {key: value for key, value in old.items() if key != "variables"}
    if not rest:
        return kept | {"query": query}
    variables = lines.body_keys(rest[0], must_be_json=True).get("json")
    if variables is None:
        raise ParseError('the variables must be JSON with no null; put a variable in quotes, as "<<id>>"')
    return kept | {"query": query, "variables": variables}


def read_body(text: str, kind: str, old: Table) -> Table:
    kind = kind.strip().lower()
    if kind and kind not in KINDS:
        hint = suggest(kind, KINDS) or f"; use {', '.join(KINDS)}"
        raise ParseError(f"`{kind}` is not a kind of body{hint}")
    if not text.strip():
        return {}
    if kind == "form":
        return {"form": lines.read_pairs(text, old.get("form", {}))}
    if kind == "multipart":
        return {"multipart": lines.read_pairs(text, old.get("multipart", {}), "=", _read_part, _show_part)}
    if kind == "graphql":
        return {"graphql": _read_graphql(text, old.get("graphql", {}))}
    if kind == "file":
        return {"file": text.strip()}
    if kind == "text":
        return {"body": text}
    return lines.body_keys(text, must_be_json=kind == "json" or looks_like_json(text))
