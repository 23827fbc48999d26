"""Each kind of request body as text to type, and back."""

from __future__ import annotations

from typing import Any

from wasptui.core.editing import lines
from wasptui.core.errors import ParseError, suggest
from wasptui.core.http.bodies import looks_like_json

Table = dict[str, Any]

KINDS = ("json", "text", "form")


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
    return str(table.get("body", ""))


def read_body(text: str, kind: str, old: Table) -> Table:
    kind = kind.strip().lower()
    if kind and kind not in KINDS:
        raise ParseError(
            f"`{kind}` is not a kind of body{suggest(kind, KINDS) or '; use ' + ', '.join(KINDS)}"
        )
    if not text.strip():
        return {}
    if kind == "form":
        return {"form": lines.read_pairs(text, old.get("form", {}))}
    if kind == "text":
        return {"body": text}
    return lines.body_keys(text, must_be_json=kind == "json" or looks_like_json(text))
