"""Where a collection's expressions stand, and which of their calls cannot be made."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from wasptui.core.collection import format
from wasptui.core.errors import LoadError, ParseError, Problem
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import as_check, calls_in, parse_check
from wasptui.core.expressions.paths import parse_extraction
from wasptui.core.model.calling import Caller
from wasptui.core.model.source import KeyPath, Source
from wasptui.core.model.steps import Collection
from wasptui.core.model.variables import Variables

_CONDITIONS = (
    ("pages", "while"),
    ("poll", "while"),
    ("websocket", "until"),
    ("stream", "until"),
    ("inconclusive", "if"),
)
LABELS = format.STEP.keys_for("label") | format.COLLECTION.keys_for("label")


def expressions_in(table: dict[str, Any]) -> Iterator[tuple[KeyPath, object]]:
    """Of a step or a collection's head: each key that is evaluated, and its syntax tree."""
    for key, text in _texts(table, ()):
        if key[0] not in LABELS and key not in (("pin", "for"), ("inconclusive", "reason")):
            yield key, syntax_of(key, text) or tuple(template.markers(text))


def syntax_of(key: KeyPath, text: str) -> object | None:
    """The check or the extraction that stands at this key of a step. None for text with markers."""
    if key in (("assert",), ("pin", "for")):
        return as_check(text)
    if key[0] in ("check", "when", "pin") or key in _CONDITIONS:
        return parse_check(text)
    return parse_extraction(text) if key[0] in ("extract", "collect", "pages") else None


def _texts(value: Any, key: KeyPath) -> Iterator[tuple[KeyPath, str]]:
    if isinstance(value, str):
        yield key, value
    elif isinstance(value, dict | list):
        for name, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _texts(item, (*key, name))


def wrong_calls(collection: Collection, variables: Variables) -> Iterator[Problem]:
    """Unknown functions, and the workspace's own with the wrong arguments. The parser knows the built-in ones'."""
    tables: list[tuple[KeyPath, dict[str, Any]]] = [((), collection.written)]
    tables += ((("step", step.index), step.written) for step in collection.steps if not step.skip)
    for place, table in tables:
        yield from wrong_calls_in(collection.source, place, table, variables.caller)


def wrong_calls_in(
    source: Source, place: KeyPath, table: dict[str, Any], caller: Caller
) -> Iterator[Problem]:
    for key, parsed in expressions_in(table):
        for call in calls_in(parsed):
            try:
                with suppress(LoadError):  # a broken file fails the steps that use it
                    caller.function_for(call)
            except ParseError as error:
                yield source.problem((*place, *key), str(error), error.mark)
