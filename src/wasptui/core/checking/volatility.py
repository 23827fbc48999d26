"""Telling which values will be different on the next run, and so must not be written into a check."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from wasptui.core import values
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import Check, StatusClass

_NAME = re.compile(
    r"(?:^|[._\"'-])(?i:ids?|uuid|date|etag|time|timestamp|nonce|created|updated)\W*$|(?:[a-z](?:Ids?|At)|_at)\W*$"
)
_VALUE = re.compile(
    r"(?i)[0-9a-f]{8}-[0-9a-f]{4}-|\d{4}-\d\d-\d\d|\d\d:\d\d:\d\d|(?=[a-f]*\d)[0-9a-f]{16}|(?<![\d.])1\d{9}(?:\d{3})?(?!\d)"
)
# `@.id == 5` in a filter, or `"id": 5` in quoted JSON, where a pattern may stand in place of the value.
_NAMED_VALUE = re.compile(r"""([\w.@]+)["'\]]*\s*(?:==\s*["']?|:\s*["']?(?![\[({\\]))([^\s\]&|),}'"]+)""")
_EXACT = ("==", "in", "contains", "ends_with")


def name_changes_each_run(subject: str) -> bool:
    return _NAME.search(subject) is not None


def value_changes_each_run(value: Any) -> bool:
    """It holds a UUID, a date, a time, a hash or a Unix timestamp."""
    return _VALUE.search(values.as_text(value)[:10_000]) is not None


def holds_a_changing_value(check: Check, sentence: str, known: Mapping[str, Any]) -> bool:
    """A value that the sentence itself states does not count."""
    path = template.without_markers(check.subject.name)
    if value_changes_each_run(path) or (check.subject.kind == "duration" and check.operator == "=="):
        return True
    has_value = not (
        check.operator in ("is", "exists") or check.subject.kind in ("status", "duration") or check.of_length
    )
    literals = list(_literals(check.operand, check.subject.name)) if has_value else []
    texts = [text for _, text in literals]
    exact = [pair for text in (path, *texts) for pair in _NAMED_VALUE.findall(text[:10_000])]
    exact += literals if check.operator in _EXACT and not check.negated else []
    changing = [text for name, text in exact if _is_an_id(name, text)]
    changing += (text for text in texts if value_changes_each_run(text) or _copies_a_variable(text, known))
    return any(not re.search(rf"(?<!\w){re.escape(text)}(?!\w)", sentence) for text in changing)


def _is_an_id(name: str, text: str) -> bool:
    return name_changes_each_run(name) or (name.lower() == "location" and bool(re.search(r"/\d", text)))


def _copies_a_variable(text: str, known: Mapping[str, Any]) -> bool:
    """Words and short numbers coincide by chance."""
    return any(
        len(part) >= shortest and part in whole and re.search(r"\d", part)
        for value in map(values.as_text, known.values())
        for part, whole, shortest in ((value, text, 4), (text, value, 8))
    )


def _literals(operand: Any, name: str) -> Iterator[tuple[str, str]]:
    """Each number and text in a check's value, less its variables, with the name that it stands under."""
    if isinstance(operand, dict):
        for key, item in operand.items():
            yield from _literals(item, key)
    elif isinstance(operand, list):
        for item in operand:
            yield from _literals(item, name)
    elif not isinstance(operand, template.Marker | StatusClass | bool | None) and (
        text := template.without_markers(values.as_text(operand))
    ):
        yield name, text
