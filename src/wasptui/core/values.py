"""JSON values that keep what the sender wrote: every digit, and members that repeat a name."""

import json
from collections.abc import Callable, Iterable, Iterator
from decimal import Decimal
from functools import partial
from typing import Any, NoReturn

from wasptui.core import limits
from wasptui.core.lazy_regex import lazy_regex

NUMBER = lazy_regex(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]{1,9})?")

_quote = json.JSONEncoder(ensure_ascii=False, separators=(",", ":")).encode
_TYPE_NAMES = {
    type(None): "null",
    bool: "boolean",
    str: "string",
    int: "number",
    float: "number",
    list: "array",
    dict: "object",
}


class ExactFloat(float):
    """A number that `float` would print with other digits, such as 5.00."""

    __slots__ = ("text",)
    text: str

    def __repr__(self) -> str:
        return self.text


class UntypedText(str):
    """Text from a source that has no types: a CSV cell, a --var, a header. A check gives it the other side's."""

    __slots__ = ()


class HiddenText(str):
    """Stands for a value that holds a secret, which a confined collection may therefore not compare."""

    real: Any


class BinaryText(str):
    """Bytes that read as text: a hash as hex, or a body as it decodes. Encoding it gives the bytes back."""

    content: bytes

    @classmethod
    def of(cls, content: bytes, text: str | None = None) -> BinaryText:
        made = cls(content.hex() if text is None else text)
        made.content = content
        return made


class TimeText(str):
    """An ISO 8601 time that a function has made. It equals any other spelling of that moment."""

    __slots__ = ()


class DuplicateKeyDict(dict[str, Any]):
    """An object that names a member twice. The last one wins; `members` has them all."""

    members: list[tuple[str, Any]]


_PLAIN_SCALARS = frozenset({str, int, float, bool, type(None), UntypedText})
_DEEPEST_PLAIN = 50


def parse_float(text: str) -> float:
    number = float(text)
    if repr(number) == text or not NUMBER.fullmatch(text):
        return number
    spelled = ExactFloat(text)
    spelled.text = text
    return spelled


def _parse_object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    plain = dict(pairs)
    if len(plain) == len(pairs):
        return plain
    repeating = DuplicateKeyDict(pairs)
    repeating.members = pairs
    return repeating


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_decoder_with = partial(json.JSONDecoder, parse_float=parse_float, parse_constant=_refuse_constant)
_decoder = _decoder_with(object_pairs_hook=_parse_object)


def loads(
    text: str,
    deepest: int = limits.RESPONSE_NESTING,
    make_object: Callable[[dict[str, Any]], Any] | None = None,
) -> Any:
    """Raises ValueError for anything that is not JSON. Python's own limit on depth varies, so we set one."""
    decoder = _decoder_with(object_hook=make_object) if make_object else _decoder
    try:
        value = decoder.decode(text)
        may_be_deeper = len(text) > deepest and text.count("[") + text.count("{") > deepest
        if not (may_be_deeper and is_deeper(value, deepest)):
            return value
    except RecursionError:
        pass
    raise ValueError(f"it is nested too deeply: the limit is {deepest} levels")


def is_deeper(value: Any, depth: int) -> bool:
    containers = (dict, list)
    level = [value] if isinstance(value, containers) else []
    while level and depth:
        depth -= 1
        level = [
            child
            for parent in level
            for child in (parent.values() if isinstance(parent, dict) else parent)
            if isinstance(child, containers)
        ]
    return bool(level)


def members(value: dict[str, Any]) -> Iterable[tuple[str, Any]]:
    return value.members if isinstance(value, DuplicateKeyDict) else value.items()


def pieces(value: Any, indent: int | None = None, spaced: bool = False) -> Iterator[str]:
    """The value as JSON, a piece at a time, so that a preview of a huge one can stop early."""
    comma, colon = (", " if spaced and not indent else ","), (": " if spaced or indent else ":")
    open_containers: list[tuple[Iterator[tuple[str | None, Any]], str]] = []

    def new_line() -> str:
        return "\n" + " " * (indent * len(open_containers)) if indent else ""

    while True:
        is_first = bool(value) and isinstance(value, dict | list)
        if not is_first:
            yield repr(value) if isinstance(value, ExactFloat) else _quote(value)
        elif isinstance(value, dict):
            open_containers.append((iter(members(value)), "}"))
            yield "{"
        else:
            open_containers.append((((None, item) for item in value), "]"))
            yield "["
        while open_containers and (entry := next(open_containers[-1][0], None)) is None:
            closer = open_containers.pop()[1]
            yield new_line() + closer
        if not open_containers or entry is None:
            return
        key, value = entry
        yield ("" if is_first else comma) + new_line() + ("" if key is None else _quote(key) + colon)


def dumps(value: Any, indent: int | None = None, spaced: bool = False) -> str:
    if type(value) is int:
        return str(value)
    if isinstance(value, str) or (not (indent or spaced) and _is_plain(value)):
        return _quote(value)
    return "".join(pieces(value, indent, spaced))


def _is_plain(value: Any) -> bool:
    """Whether the json module, which is far quicker, writes it as `pieces` does."""
    level = [value]
    for _ in range(_DEEPEST_PLAIN):
        below: list[Any] = []
        for each in level:
            if (kind := type(each)) is dict:
                below += each.values()
            elif kind is list:
                below += each
            elif kind not in _PLAIN_SCALARS:
                return False
        if not (level := below):
            return True
    return False


def as_text(value: Any) -> str:
    """A string as it is, anything else as JSON."""
    return value if isinstance(value, str) else dumps(value)


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)


def exact(number: float) -> Decimal:
    return Decimal(repr(number))


def from_exact(number: Decimal) -> int | float:
    """Every digit is kept."""
    if number == number.to_integral_value() and number.adjusted() < 1000:
        return int(number)
    return parse_float(format(number, "f").rstrip("0") if -1000 < number.adjusted() < 1000 else str(number))


def is_too_large(value: Any) -> bool:
    """A part that is shared counts each time that it occurs, but is gone through once a level."""
    if not isinstance(value, list | dict):
        return isinstance(value, str) and len(value) > limits.COMPUTED_SIZE
    room, level = limits.COMPUTED_SIZE, [(value, 1)]
    while level and room >= 0:
        below: dict[int, tuple[Any, int]] = {}
        for container, times in level:
            room -= len(container) * times
            for child in container.values() if isinstance(container, dict) else container:
                if isinstance(child, str):
                    room -= len(child) * times
                elif isinstance(child, list | dict):
                    below[id(child)] = child, below.get(id(child), (child, 0))[1] + times
        level = [*below.values()]
    return room < 0


def type_name(value: Any) -> str:
    if name := _TYPE_NAMES.get(type(value)):
        return name
    if isinstance(value, str):
        return "string"
    if isinstance(value, list):
        return "array"
    return "object" if isinstance(value, dict) else "number"


def equal(left: Any, right: Any, align: Callable[[Any, Any], tuple[Any, Any]] | None = None) -> bool:
    """Strict at every depth: 1, "1" and true differ, and 1 equals 1.0. `align` may first give a pair one type."""
    if type(left) is type(right) and type(left) in (str, int, float, bool):
        return bool(left == right)
    pairs = [(left, right)]
    while pairs:
        left, right = pairs.pop()
        if align and type(left) is not type(right):
            left, right = align(left, right)
        kind = type_name(left)
        if kind != type_name(right):
            return False
        if kind == "array":
            if len(left) != len(right):
                return False
            pairs += zip(left, right, strict=True)
        elif kind == "object":
            if left.keys() != right.keys():
                return False
            pairs += ((item, right[key]) for key, item in left.items())
        elif (exact(left) != exact(right)) if kind == "number" else (left != right):
            return False
    return True


def leaves(value: Any) -> Iterator[Any]:
    """Every scalar inside the value."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, dict):
            pending += value.values()
        elif isinstance(value, list | tuple):
            pending += value
        else:
            yield value
