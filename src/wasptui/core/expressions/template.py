"""Text with `<<…>>` and `{{…}}` in it, and putting values in their place."""

import re
from collections.abc import Callable, Container, Iterator, Mapping
from contextlib import suppress
from typing import Any

from wasptui.core import values
from wasptui.core.errors import Missing, ParseError
from wasptui.core.expressions import markers as finding
from wasptui.core.expressions.evaluation import Evaluation, Lookup
from wasptui.core.expressions.nodes import Marker, Name, bare_names, walk
from wasptui.core.expressions.parser import NAME
from wasptui.core.lazy_regex import lazy_regex

__all__ = ["NAME", "Lookup", "Marker"]

_JSON_QUOTE = lazy_regex(r'\\.|"', re.DOTALL)


def is_name(text: str) -> bool:
    return re.fullmatch(NAME, text) is not None


def root_of(name: str, known: Container[str]) -> str:
    """The variable that `user.address.city` starts with. One whose own name holds a dot wins over a field."""
    root = name
    while root not in known and "." in root:
        root = root.rpartition(".")[0]
    return root if root in known else name


def parse(text: str) -> tuple[str | Marker, ...]:
    """Raises ParseError."""
    return finding.split(text) if "<<" in text or "{{" in text else (text,)


def markers(text: str) -> Iterator[Marker]:
    """Also those that only quote text. It never raises, so it suits text that is still being typed."""
    return finding.find(text, is_forgiving=True)


def markers_in(value: Any) -> Iterator[Marker]:
    """Anywhere in a text, list or table."""
    pending = [value]
    while pending:
        value = pending.pop()
        if isinstance(value, str):
            if "<<" in value or "{{" in value:
                yield from [part for part in finding.split(value) if not isinstance(part, str)]
        elif isinstance(value, dict):
            pending += reversed(value.items())
        elif isinstance(value, list | tuple):
            pending += reversed(value)


def variables(value: Any) -> Iterator[str]:
    """As they are written, with any fields. See `root_of`."""
    return (name for marker in markers_in(value) for name in marker.variables)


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


def rename(text: str, names: Mapping[str, str], syntax: object = None) -> str:
    """The text with these variables under their new names. A check or an extraction comes with its `syntax`."""
    indent = len(text) - len(text.lstrip())
    places = {indent + name.start: name.text for name in bare_names(syntax)}
    for marker in markers(text):
        places |= {marker.start + each.start: each.text for each in walk(marker) if isinstance(each, Name)}
    for start, name in sorted(places.items(), reverse=True):
        if (root := root_of(name, names)) in names:
            text = text[:start] + names[root] + text[start + len(root) :]
    return text


def quote(text: str) -> str:
    """A template that yields exactly this text."""
    if "<<" not in text and "{{" not in text:
        return text

    def quoted(opener: re.Match[str]) -> str:
        return f"<<'{opener[0]}'>>"

    parts, done = [], 0
    for opener in finding.OPENER.finditer(text):
        with suppress(ParseError):
            if opener.start() < done or not finding.marker_at(text, opener.start()):
                continue
        parts.append(f"{text[done : opener.start()]}<<'{text[opener.start() : opener.start() + 2]}'>>")
        done = opener.start() + 2
    sparing = "".join(parts) + text[done:]
    with suppress(ParseError):
        if parse(sparing) == (text,):
            return sparing
    return re.sub(r"<+|\{\{+", quoted, text)  # a quoting marker's own `>>` has closed something else


def value_of(marker: Marker, lookup: Lookup) -> Any:
    if isinstance(marker.expression, Name):
        return lookup(marker.expression.text)
    try:
        return Evaluation(lookup).value(marker.expression)
    except Missing as missing:
        if type(missing) is not Missing:
            raise
        raise Missing(f"`{marker.text}` is {missing}", *missing.searched) from None


def render(text: str, lookup: Lookup, escape: Callable[[str], str] = str) -> str:
    if "<<" not in text and "{{" not in text:
        return text
    rendered = ""
    for part in finding.split(text):
        if isinstance(part, str):
            rendered += part
        else:
            rendered += (str if part.raw else escape)(values.as_text(value_of(part, lookup)))
    return rendered


def render_value(value: Any, lookup: Lookup) -> Any:
    """Fill a JSON value. A string that is exactly one marker takes its value's type."""
    if isinstance(value, str):
        if "<<" not in value and "{{" not in value:
            return value
        parts = parse(value)
        if len(parts) == 1 and isinstance(parts[0], Marker):
            return value_of(parts[0], lookup)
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
            value = values.as_text(value_of(part, lookup))
            output.append(values.dumps(value)[1:-1] if inside and not part.raw else value)
    return "".join(output)
