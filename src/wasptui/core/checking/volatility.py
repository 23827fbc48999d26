"""Telling which values will be different on the next run, and so must not be written into a check."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from wasptui.core import values
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import Claim
from wasptui.core.expressions.nodes import ListOf, Literal, Node, ObjectOf, Text
from wasptui.core.expressions.paths import last_name

_NAME = re.compile(
    r"(?:^|[._\"'-])(?i:ids?|uuid|date|etag|time|timestamp|nonce|created|updated|content-length)\W*$|(?:[a-z](?:Ids?|At)|_at)\W*$"
)
_VALUE = re.compile(
    r"(?i)[0-9a-f]{8}-[0-9a-f]{4}-|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?=[a-f]*\d)[0-9a-f]{16}|(?<![\d.])1\d{9}(?:\d{3})?(?!\d)"
)
# `@.id == 5` in a filter, or `"id": 5` in quoted JSON, where a pattern may stand in place of the value.
_NAMED_VALUE = re.compile(r"""([\w.@]+)["'\]]*\s*(?:==\s*["']?|:\s*["']?(?![\[({\\]))([^\s\]&|),}'"]+)""")
_EXACT = ("==", "in", "contains", "includes", "ends_with")


def name_changes_each_run(subject: str) -> bool:
    return _NAME.search(subject) is not None


def value_changes_each_run(value: Any) -> bool:
    """It holds a UUID, a date, a time, a hash or a Unix timestamp."""
    return _VALUE.search(values.as_text(value)[:10_000]) is not None


def holds_a_changing_value(claim: Claim, sentence: str, known: Mapping[str, Any]) -> bool:
    """A value that the sentence itself states does not count."""
    path = template.without_markers(claim.subject.text)
    if value_changes_each_run(path) or (claim.kind == "duration" and claim.operator == "=="):
        return True
    has_value = not (
        claim.operator in ("is", "exists") or claim.kind in ("status", "duration") or claim.of_length
    )
    literals = list(_literals(claim.operand, claim.subject.text)) if has_value else []
    texts = [text for _, text in literals]
    exact = [pair for text in (path, *texts) for pair in _NAMED_VALUE.findall(text[:10_000])]
    exact += literals if claim.operator in _EXACT and not claim.negated else []
    changing = [text for name, text in exact if _is_an_id(name, text)]
    changing += (text for text in texts if value_changes_each_run(text) or _copies_a_variable(text, known))
    return any(not re.search(rf"(?<!\w){re.escape(text)}(?!\w)", sentence) for text in changing)


def _is_an_id(name: str, text: str) -> bool:
    return name_changes_each_run(name) or (
        last_name(name).lower() == "location" and bool(re.search(r"/\d", text))
    )


def _copies_a_variable(text: str, known: Mapping[str, Any]) -> bool:
    """Words and short numbers coincide by chance."""
    return any(
        len(part) >= shortest and part in whole and re.search(r"\d", part)
        for value in map(values.as_text, known.values())
        for part, whole, shortest in ((value, text, 4), (text, value, 8))
    )


def _literals(operand: Node | None, name: str) -> Iterator[tuple[str, str]]:
    """Each number and text in a check's value, less its variables, with the name that it stands under."""
    match operand:
        case ObjectOf():
            for key, item in zip(operand.keys, operand.items, strict=True):
                yield from _literals(item, key.text.strip("'\""))
        case ListOf():
            for item in operand.items:
                yield from _literals(item, name)
        case Text() if text := "".join(part for part in operand.parts if isinstance(part, str)):
            yield name, text
        case Literal(value=str() | int() | float() as value) if not isinstance(value, bool) and value != "":
            yield name, values.as_text(value)
