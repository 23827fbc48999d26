"""Describing what a TOML value may look like, and finding where a file departs from that."""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from datetime import date, time
from typing import Any, Literal

from wasptui.core import limits
from wasptui.core.errors import LoadError, ParseError, suggest
from wasptui.core.expressions import template
from wasptui.core.model.frozen import frozen
from wasptui.core.model.source import KeyPath, Source

Fault = tuple[KeyPath, str, str]  # with its message, and the text to point at
# sent: part of the request. credential: that too, and secret. judged: looks at the response.
# label: never evaluated. setting: says how or whether to send.
type Role = Literal["sent", "credential", "judged", "label", "setting"]

_MOST_FAULTS = 50
_TYPE_WORDS = {str: "text", bool: "true or false", int: "a number", list: "a list", dict: "a table"}


@frozen
class Shape:
    """What a key may hold, and what it is for."""

    types: tuple[type, ...]
    says: str
    keys: Mapping[str, Shape] | None = None  # a table of known keys
    required: tuple[str, ...] = ()
    items: Shape | None = None  # the items of a list, or the values of a table of free keys
    rule: Callable[[Any], object] | None = None  # raises ParseError
    name_rule: Callable[[str], object] | None = None  # the same, for free keys
    doc: str = ""
    bounds: Mapping[str, Any] | None = None  # as much of the rule as JSON Schema can say
    role: Role = "setting"

    def about(self, doc: str) -> Shape:
        return replace(self, doc=doc)

    def with_role(self, role: Role) -> Shape:
        return replace(self, role=role)

    def keys_for(self, *roles: Role) -> frozenset[str]:
        return frozenset(key for key, inner in (self.keys or {}).items() if inner.role in roles)


def table(keys: Mapping[str, Shape], *required: str, rule: Callable[[Any], object] | None = None) -> Shape:
    return Shape((dict,), "a table", keys, required, rule=rule)


def mapping(of: Shape, name_rule: Callable[[str], object] | None = None) -> Shape:
    return Shape((dict,), "a table", items=of, name_rule=name_rule)


def one_or_list(of: Shape) -> Shape:
    says = f"{of.says}, or a list of that"
    return Shape((*of.types, list), says, of.keys, items=of, rule=_unless_list(of.rule))


def text(rule: Callable[[str], object] | None = None) -> Shape:
    return Shape((str,), "text in quotes", rule=rule)


def number(low: float, high: float, *, whole: bool = False) -> Shape:
    says = f"a {'whole ' if whole else ''}number from {low:.15g} to {high:.15g}"

    def in_range(value: float) -> None:
        if not low <= value <= high:
            raise ParseError(f"{value} is not {says}")

    return Shape(
        (int,) if whole else (int, float), says, rule=in_range, bounds={"minimum": low, "maximum": high}
    )


def choice(*options: str) -> Shape:
    def is_listed(value: str) -> None:
        if value not in options:
            raise ParseError(f"`{value}` is not one of {', '.join(options)}{suggest(value, options)}")

    return Shape((str,), f"one of {', '.join(options)}", rule=is_listed, bounds={"enum": [*options]})


def not_empty(value: Any) -> None:
    if not value:
        raise ParseError("it is empty")


def _unless_list(rule: Callable[[Any], object] | None) -> Callable[[Any], object] | None:
    return rule and (lambda value: isinstance(value, list) or rule(value))


def _json_rule(value: Any, depth: int = 0) -> None:
    if isinstance(value, str):
        template.parse(value)
    elif isinstance(value, dict | list):
        if depth > limits.NESTING:
            raise ParseError(f"the value is nested more than {limits.NESTING} deep")
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            _json_rule(item, depth + 1)
    elif isinstance(value, float) and not math.isfinite(value):
        raise ParseError(f"JSON has no {value}")


TEXT = text()
TEMPLATE = text(template.parse)
FLAG = Shape((bool,), "true or false")
SCALAR = Shape((str, int, float, bool, date, time), "text, a number or a boolean", rule=_json_rule)
JSON = Shape((object,), "a value", rule=_json_rule)


def listed(value: Any) -> tuple[Any, ...]:
    """The items of a key that takes one or a list."""
    if value is None:
        return ()
    return tuple(value) if isinstance(value, list) else (value,)


def dates_as_text(value: Any) -> Any:
    """TOML has dates and JSON has not."""
    if isinstance(value, dict):
        return {key: dates_as_text(item) for key, item in value.items()}
    if isinstance(value, list):
        return [dates_as_text(item) for item in value]
    return value.isoformat().replace("+00:00", "Z") if isinstance(value, date | time) else value


def validate(source: Source, data: dict[str, Any], shape: Shape) -> None:
    if found := faults(data, shape):
        problems = (source.problem(*fault) for fault in found[:_MOST_FAULTS])
        raise LoadError(*sorted(problems, key=lambda problem: problem.line or 0))


def faults(value: Any, shape: Shape, key: KeyPath = ()) -> list[Fault]:
    if not isinstance(value, shape.types) or (type(value) is bool and not {bool, object} & {*shape.types}):
        name = next((part for part in reversed(key) if isinstance(part, str)), "")
        found = _TYPE_WORDS.get(type(value), "a number" if isinstance(value, float) else "a date")
        return [(key, f"`{name}` must be {shape.says}, not {found}", "")]
    found_faults: list[Fault] = []
    if shape.keys is not None and isinstance(value, dict):
        for name, item in value.items():
            if name in shape.keys:
                found_faults += faults(item, shape.keys[name], (*key, name))
            else:
                found_faults.append(((*key, name), _unknown_key(name, shape.keys, key), ""))
        if shape.required and not found_faults:
            found_faults += (
                (key, f"`{name}` is missing", "") for name in shape.required if name not in value
            )
    elif shape.items is not None and isinstance(value, dict | list):
        for part, item in value.items() if isinstance(value, dict) else enumerate(value):
            found_faults += faults(item, shape.items, (*key, part))
            if shape.name_rule:
                found_faults += _broken(shape.name_rule, part, (*key, part))
    return found_faults or (_broken(shape.rule, value, key) if shape.rule else [])


def _broken(rule: Callable[[Any], object], value: Any, key: KeyPath) -> list[Fault]:
    try:
        rule(value)
    except ParseError as error:
        return [(key, str(error), error.mark)]
    return []


def _unknown_key(name: str, known: Mapping[str, Shape], parent: KeyPath) -> str:
    place = ".".join(part for part in parent if isinstance(part, str))
    hint = suggest(name, known) or f"; the keys here are {', '.join(known)}"
    return f"unknown key `{name}`{f' in {place}' if place else ''}{hint}"
