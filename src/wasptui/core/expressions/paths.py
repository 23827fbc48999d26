"""Paths into a JSON value, by themselves: `data.items.0.id` and `$.data.items[?@.n > 1].id`."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from typing import Any, NamedTuple

from wasptui.core.errors import ParseError
from wasptui.core.expressions import template
from wasptui.core.expressions.evaluation import Evaluation, Lookup
from wasptui.core.expressions.nodes import Member, Node, Path, variables_of
from wasptui.core.expressions.response_parser import SUBJECTS, ResponseParser, text_node
from wasptui.core.lazy_regex import lazy_regex

_IS_JSONPATH = lazy_regex(r"\$(?:$|[.\[\s|])")
_IS_EXPRESSION = lazy_regex(r"@|[^\W\d]\w*\(|\(")
_DOT_PATH = lazy_regex(r"(?:<<[^<>]*+>>|(?!\s\|\s).)*", re.DOTALL)
_FILTER = lazy_regex(r"\[\s*\?[^\]]*\]")
_PLAIN_NAME = lazy_regex(r"[^\W\d][\w-]*")


class _Document(NamedTuple):
    """A JSON value, where a response is wanted."""

    json: Any
    content: bytes = b"json"
    exact_body: str = ""
    outline: None = None

    def subject(self, kind: str, name: str) -> Any:
        return None

    def names_of(self, kind: str) -> Iterable[str]:
        return ()


@lru_cache(maxsize=4096)
def parse_extraction(text: str) -> Node:
    """A dot path, a JSONPath or a subject such as `@header.Location`, and any functions after it."""
    text = text.strip()
    parser = ResponseParser(text)
    if _IS_JSONPATH.match(text) or _IS_EXPRESSION.match(text):
        if text[0] == "@" and not text[1:].startswith(SUBJECTS):
            raise ParseError(f"`{text}` is not understood; after @ comes one of {', '.join(SUBJECTS)}", text)
        node = parser.expression()
    else:
        head = parser.take(_DOT_PATH)
        assert head
        node = parser.piped(_dot_path(head[0].rstrip()), 0)
    if rest := text[parser.at :].strip():
        raise ParseError(f"`{rest}` is not understood in `{text}`", rest)
    return node


@lru_cache(maxsize=4096)
def variables_in_extraction(text: str) -> tuple[str, ...]:
    return tuple(variables_of(parse_extraction(text)))


def _dot_path(text: str) -> Path:
    bare = template.substitute(text, lambda marker: "x" * len(marker.text))
    if "[" in bare or "*" in bare:
        return parse(f"$.{text}")
    ends = [at for at, letter in enumerate(bare + ".") if letter == "."]
    keys = [text[start + 1 : end] for start, end in zip([-1, *ends], ends, strict=False)]
    if "" in keys:
        raise ParseError(f"`{text}` is not a path; write one like data.items.0.id or $.data.id")
    return Path(text, tuple(Member(text_node(key, key), True) for key in keys))


def parse(text: str) -> Path:
    """A whole JSONPath or dot path."""
    if not isinstance(path := parse_extraction(text), Path):
        raise ParseError(f"`{text}` is not a path")
    return path


def find(path: Path, document: Any, lookup: Lookup) -> list[Any]:
    return Evaluation(lookup, _Document(document)).matches(path, document)


def spell(keys: Iterable[str | int]) -> str:
    """The JSONPath that leads through these keys and indexes."""
    return "$" + "".join(
        f".{key}"
        if isinstance(key, str) and _PLAIN_NAME.fullmatch(key)
        else f"[{template.quote(json.dumps(key, ensure_ascii=False))}]"
        for key in keys
    )


@lru_cache(maxsize=1024)
def last_name(text: str) -> str:
    """The name that the values of a path, or of a subject such as header.ETag, stand under."""
    source = _FILTER.sub("", text).partition(" | ")[0]
    return str(next(reversed(_PLAIN_NAME.findall(source)), ""))


def as_subject(text: str) -> str:
    """An extraction, in the form that a check takes."""
    text = text.strip()
    return text.removeprefix("@") if _IS_JSONPATH.match(text) or _IS_EXPRESSION.match(text) else f"$.{text}"


def as_extraction(subject: str) -> str:
    return f"@{subject}" if subject.startswith(SUBJECTS) else subject
