"""`<<name>>` and `{{name}}` in text, and putting values in their place."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.errors import ParseError

Lookup = Callable[[str], Any]

NAME = r"\d*[^\W\d][\w.-]*"
_INSIDE = rf"[ \t]*(\$?{NAME})[ \t]*(?:\|[ \t]*(\w+)[ \t]*)?"
_MARKER = re.compile(rf"<<{_INSIDE}>>|\{{\{{{_INSIDE}\}}\}}|<< *'([^'\n]{{0,2000}})' *>>")
_EXPRESSION = re.compile(rf"<<[ \t]*(?:\$[^\W\d]|{NAME}[ \t]*[|(\[]|{NAME} [-+*/%] )[^\n]{{0,2000}}?>>")
# Also of one that begins inside another.
_MARKER_START = re.compile(rf"(?=[<{{])(?={_MARKER.pattern}|{_EXPRESSION.pattern})..")
_JSON_QUOTE = re.compile(r'\\.|"', re.DOTALL)


class Marker(NamedTuple):
    """A `<<…>>` or `{{…}}` in a text, and where it stands."""

    name: str
    raw: bool = False
    start: int = 0
    end: int = 0

    @property
    def variables(self) -> tuple[str, ...]:
        return (self.name,) if self.name else ()


def is_name(text: str) -> bool:
    return re.fullmatch(NAME, text) is not None


def markers(text: str) -> Iterator[Marker]:
    """Also those that only quote text. It never raises, so it suits text that is still being typed."""
    for match in _MARKER.finditer(text):
        yield Marker(match[1] or match[3] or "", "raw" in (match[2], match[4]), *match.span())


def substitute(text: str, replacement: Callable[[Marker], str]) -> str:
    """The text with each marker rewritten."""
    parts: list[str] = []
    done = 0
    for marker in markers(text):
        parts += (text[done : marker.start], replacement(marker))
        done = marker.end
    return "".join(parts) + text[done:]


def without_markers(text: str) -> str:
    return substitute(text, lambda _: "")


def rename(text: str, names: Mapping[str, str]) -> str:
    """The text with these variables under their new names."""

    def renamed(marker: Marker) -> str:
        written = text[marker.start : marker.end]
        return written.replace(marker.name, names[marker.name], 1) if marker.name in names else written

    return substitute(text, renamed)


def _read_marker(match: re.Match[str]) -> str | Marker:
    if match[5] is not None:
        return match[5]
    modifier = match[2] or match[4]
    if modifier not in (None, "raw"):
        raise ParseError(
            f"`{modifier}` is not a filter (only `raw` is); to send this text, write <<'{match[0]}'>>"
        )
    return Marker(match[1] or match[3], modifier == "raw", *match.span())


def _refuse_expression(literal: str) -> None:
    if found := _EXPRESSION.search(literal):
        raise ParseError(f"`{found[0]}` is not a variable; to send this text, write <<'<<'>>{found[0][2:]}")


def parse(text: str) -> tuple[str | Marker, ...]:
    return _split(text) if "<<" in text or "{{" in text else (text,)


@lru_cache(maxsize=4096)
def _split(text: str) -> tuple[str | Marker, ...]:
    parts: list[str | Marker] = []
    literal, done = "", 0
    for match in _MARKER.finditer(text):
        _refuse_expression(text[done : match.start()])
        literal += text[done : match.start()]
        done = match.end()
        if isinstance(marker := _read_marker(match), str):
            literal += marker
        else:
            parts += (literal, marker)
            literal = ""
    _refuse_expression(text[done:])
    return tuple(part for part in (*parts, literal + text[done:]) if part != "")


def variables(value: Any) -> Iterator[str]:
    """The variables used anywhere in a text, list or table."""
    if isinstance(value, str):
        if "<<" in value or "{{" in value:
            yield from (part.name for part in _split(value) if isinstance(part, Marker))
    elif isinstance(value, dict):
        for pair in value.items():
            yield from variables(pair)
    elif isinstance(value, list | tuple):
        for item in value:
            yield from variables(item)


def quote(text: str) -> str:
    """A template that yields exactly this text."""
    return _MARKER_START.sub(r"<<'\g<0>'>>", text)


def render(text: str, lookup: Lookup, escape: Callable[[str], str] = str) -> str:
    if "<<" not in text and "{{" not in text:
        return text
    return "".join(
        part if isinstance(part, str) else (str if part.raw else escape)(values.as_text(lookup(part.name)))
        for part in parse(text)
    )


def render_value(value: Any, lookup: Lookup) -> Any:
    """Fill a JSON value. A string that is exactly one variable takes that variable's type."""
    if isinstance(value, str):
        parts = parse(value)
        if len(parts) == 1 and isinstance(parts[0], Marker):
            return lookup(parts[0].name)
        return render(value, lookup)
    if isinstance(value, dict):
        return {render(key, lookup): render_value(item, lookup) for key, item in value.items()}
    if isinstance(value, list):
        return [render_value(item, lookup) for item in value]
    return value


def in_json(text: str) -> Iterator[tuple[str | Marker, bool]]:
    """The parts of JSON text, each with whether it begins inside a string."""
    inside = False
    for part in parse(text):
        yield part, inside
        if isinstance(part, str):
            inside ^= _JSON_QUOTE.findall(part).count('"') % 2 == 1


def render_json_text(text: str, lookup: Lookup) -> str:
    output = []
    for part, inside in in_json(text):
        if isinstance(part, str):
            output.append(part)
        else:
            value = values.as_text(lookup(part.name))
            output.append(values.dumps(value)[1:-1] if inside and not part.raw else value)
    return "".join(output)
