"""Tables as the lines a person types: `Name: value`, `name = value` and JSON."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from wasptui.core import values
from wasptui.core.editing.toml_writer import fits_toml
from wasptui.core.errors import ParseError
from wasptui.core.expressions import template
from wasptui.core.model.shapes import dates_as_text, listed
from wasptui.core.protocols.http.bodies import looks_like_json

Table = dict[str, Any]

_NOT_JSON = object()


def filled_lines(text: str) -> list[str]:
    return [line.strip() for line in text.split("\n") if line.strip()]


def _json_or_not(text: str) -> Any:
    try:
        return values.loads(text)
    except ValueError:
        return _NOT_JSON


def _needs_quotes(text: str) -> bool:
    return text != text.strip() or not text.isprintable() or unquoted(text) != text


def unquoted(text: str) -> str:
    """Quotes are syntax only around text that needs them, so `"a phrase"` is sent with its quotes."""
    inner = _json_or_not(text) if text.startswith('"') else None
    return inner if isinstance(inner, str) and _needs_quotes(inner) else text


def show_text(value: Any) -> str:
    text = values.as_text(dates_as_text(value))
    return values.dumps(text) if _needs_quotes(text) else text


def show_pairs(table: Table, separator: str = " = ", show: Callable[[Any], str] = show_text) -> str:
    return "\n".join(
        f"{name}{separator}{show(item)}" for name, value in table.items() for item in listed(value)
    )


def split_lines(text: str, separator: str) -> Iterator[tuple[str, str]]:
    for line in filled_lines(text):
        spaced = f" {separator} "
        name, found, value = line.partition(spaced if separator == "=" and spaced in line else separator)
        if not found or not name.strip():
            example = "Name: value" if separator == ":" else "name = value"
            raise ParseError(f"write each line as `{example}`; `{line.split()[0]}` is not")
        yield name.strip(), value.strip()


def read_pairs(
    text: str,
    old: Table,
    separator: str = "=",
    read: Callable[[str], Any] = unquoted,
    show: Callable[[Any], str] = show_text,
) -> Table:
    """A repeated name makes a list. A value that was not retyped keeps its TOML type."""
    gathered: dict[str, list[Any]] = {}
    for name, value in split_lines(text, separator):
        unchanged = [item for item in listed(old.get(name)) if show(item) == value]
        gathered.setdefault(name, []).append(unchanged[0] if unchanged else read(value))
    return {
        name: items if len(items) > 1 or isinstance(old.get(name), list) else items[0]
        for name, items in gathered.items()
    }


def show_value(value: Any) -> str:
    """Plain text where that cannot be mistaken for JSON."""
    if isinstance(value, str) and _json_or_not(value) is _NOT_JSON and not _needs_quotes(value):
        return value
    return values.dumps(dates_as_text(value), spaced=True)


def read_value(text: str) -> Any:
    value = _json_or_not(text)
    return text if value is _NOT_JSON else value


def show_values(table: Table) -> str:
    return "\n".join(f"{name} = {show_value(value)}" for name, value in table.items())


def read_values(text: str, old: Table, read: Callable[[str], Any] = read_value) -> Table:
    table: Table = {}
    for name, typed in split_lines(text, "="):
        if name in table:
            raise ParseError(f"`{name}` is given twice")
        table[name] = old[name] if name in old and show_value(old[name]) == typed else read(typed)
        if not fits_toml(table[name]):
            raise ParseError(f"TOML cannot hold the value of `{name}`; put it in quotes")
    return table


def show_json(value: Any) -> str:
    line = values.dumps(dates_as_text(value), spaced=True)
    return line if len(line) <= 66 else values.dumps(dates_as_text(value), indent=2)


def body_keys(text: str, must_be_json: bool = False) -> Table:
    """`json` where a table can say the same, else `body`. Broken JSON is refused only if JSON was asked for."""
    value = _json_or_not(text) if must_be_json or looks_like_json(text) else _NOT_JSON
    if value is not _NOT_JSON and fits_toml(value):
        return {"json": value}
    if must_be_json:
        require_json(text)
    return {"body": text}


def require_json(text: str) -> None:
    try:
        values.loads(template.render_json_text(text, lambda _: 0))
    except ValueError as error:
        reason = re.sub(r" \(char \d+\)", "", str(error))
        raise ParseError(f"not JSON: {reason}; for other text, set Body as to text in the editor") from None
