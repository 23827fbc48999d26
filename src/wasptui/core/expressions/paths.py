"""Paths into a JSON value: `data.items.0.id` and `$.data.items[?@.n > 1].id`.

Names, indexes and wildcards are plain walks, so any key works and the usual path costs no import.
Filters are handed to jsonpath-ng, in `filters`.
"""

import json
import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache, partial
from typing import Any, NamedTuple

from wasptui.core.errors import ParseError
from wasptui.core.expressions import template
from wasptui.core.expressions.quoting import QUOTED, VARIABLE, unquote
from wasptui.core.expressions.template import Lookup
lazy from wasptui.core.expressions.filters import compile_filter

# A selector takes (value, whole document, variables) and gives the children that it picks.
Selector = Callable[[Any, Any, Lookup], Iterable[Any]]

_DOT_NAME = re.compile(rf"(?:{VARIABLE}|[\w@$:#-])++")
_BRACKET_TOKEN = re.compile(rf"{QUOTED}|[\[\]]|[\"'].*", re.DOTALL)  # an open quote takes the rest
_UNION_MEMBER = re.compile(rf"\s*({QUOTED}|{VARIABLE}|-?\d{{1,18}}(?![\d:])|[-\d ]*+:[-\d: ]*+|\*)\s*(?:,|$)")
_FILTER = re.compile(r"\[\s*\?[^\]]*\]")
_INDEX = re.compile(r"-?[0-9]{1,18}")
_PLAIN_NAME = re.compile(r"[^\W\d][\w-]*")


class JsonPath(NamedTuple):
    selectors: tuple[Selector, ...]
    plural: tuple[int, ...] = ()  # the places of the selectors that may pick several values

    @property
    def yields_list(self) -> bool:
        return bool(self.plural)

    def find(self, document: Any, lookup: Lookup) -> list[Any]:
        return self.walk(document, lookup)[0]

    def walk(self, document: Any, lookup: Lookup) -> tuple[list[Any], int | None]:
        """The values and, where a name led nowhere or a wildcard met no list or object, that selector's place."""
        found = [document]
        for at, select in enumerate(self.selectors):
            parents, found = found, [child for value in found for child in select(value, document, lookup)]
            if not found:
                is_empty = at in self.plural and any(isinstance(each, dict | list) for each in parents)
                return [], None if is_empty else at
        return found, None


def scan(text: str) -> tuple[JsonPath, int]:
    """Read the `$` path at the start of the text; also gives where it ends."""
    selectors: list[Selector] = []
    plural, at = [], 1
    while text[at : at + 1] in (".", "["):
        if text.startswith("..", at):
            plural.append(len(selectors))
            selectors.append(_descendants)
            at += 1
        if text[at] == "." and text[at + 1 : at + 2] == "[":
            at += 1
        if text[at] == "[":
            end = _closing_bracket(text, at)
            selector, is_plural = _bracket(text[at + 1 : end].strip())
            at = end + 1
        elif text.startswith(".*", at):
            selector, is_plural, at = _children, True, at + 2
        elif name := _DOT_NAME.match(text, at + 1):
            selector, is_plural, at = partial(_member, name[0], True), False, name.end()
        else:
            raise ParseError(f'a name must follow `{text[: at + 1]}`; write an unusual one as ["a name"]')
        if is_plural:
            plural.append(len(selectors))
        selectors.append(selector)
    return JsonPath(tuple(selectors), tuple(plural)), at


@lru_cache(maxsize=4096)
def parse(text: str) -> JsonPath:
    """A whole JSONPath or dot path."""
    text = text.strip()
    if not re.match(r"\$(?:$|[.\[])", text):
        if "[" not in text and "*" not in text:
            if "" in (keys := text.split(".")):
                raise ParseError(f"`{text}` is not a path; write one like data.items.0.id or $.data.id")
            return JsonPath(tuple(partial(_member, key, True) for key in keys))
        text = "$." + text
    path, end = scan(text)
    if end < len(text):
        raise ParseError(f"`{text[end:].strip()}` is not understood in the path `{text}`")
    return path


def spell(keys: Iterable[str | int]) -> str:
    """The JSONPath that leads through these keys and indexes."""
    return "$" + "".join(
        f".{key}"
        if isinstance(key, str) and _PLAIN_NAME.fullmatch(key)
        else f"[{template.quote(json.dumps(key, ensure_ascii=False))}]"
        for key in keys
    )


def last_name(text: str) -> str:
    """The name that the values of a path, or of a subject such as header.ETag, stand under."""
    return str(next(reversed(_PLAIN_NAME.findall(_FILTER.sub("", text))), ""))


def as_jsonpath(text: str) -> str:
    """A path that `parse` takes, in the `$` form that a check takes."""
    text = text.strip()
    return text if re.match(r"\$(?:$|[.\[])", text) else f"$.{text}"


def _closing_bracket(text: str, start: int) -> int:
    depth = 0
    for token in _BRACKET_TOKEN.finditer(text, start):
        depth += {"[": 1, "]": -1}.get(token[0], 0)
        if depth == 0:
            return token.start()
    raise ParseError(f"the `[` in `{text}` is never closed; check its brackets and quotes")


def _bracket(inside: str) -> tuple[Selector, bool]:
    if inside.startswith("?"):
        return compile_filter(inside), True
    parts: list[tuple[Selector, bool]] = []
    at = 0
    while at < len(inside) or not parts:
        member = _UNION_MEMBER.match(inside, at)
        if not member:
            raise ParseError(f"`[{inside}]` is not an index, a quoted name, a slice, `*` or a `?` filter")
        parts.append(_union_member(member[1].strip()))
        at = member.end()
    if len(parts) == 1:
        return parts[0]
    return (lambda *context: [child for select, _ in parts for child in select(*context)]), True


def _union_member(text: str) -> tuple[Selector, bool]:
    if text == "*":
        return _children, True
    if text[0] in "\"'":
        return partial(_member, unquote(text), False), False
    if text[0] in "<{" or ":" not in text:
        return partial(_member, text, True), False
    try:
        window = slice(*(int(bound) if bound.strip() else None for bound in text.split(":")))
        window.indices(0)
    except ValueError, TypeError:
        raise ParseError(f"`[{text}]` is not a slice; write one like [1:3]") from None
    return (lambda value, *_: value[window] if isinstance(value, list) else ()), True


def _member(name: str, may_index: bool, value: Any, _document: Any, lookup: Lookup) -> Iterable[Any]:
    key = template.render(name, lookup)
    if isinstance(value, dict):
        return (value[key],) if key in value else ()
    if may_index and isinstance(value, list) and _INDEX.fullmatch(key):
        return (value[int(key)],) if -len(value) <= int(key) < len(value) else ()
    return ()


def _children(value: Any, *_: Any) -> Iterable[Any]:
    if isinstance(value, dict):
        return value.values()
    return value if isinstance(value, list) else ()


def _descendants(value: Any, *_: Any) -> Iterator[Any]:
    pending = [value]
    while pending:
        value = pending.pop()
        yield value
        pending += reversed([child for child in _children(value) if isinstance(child, dict | list)])
