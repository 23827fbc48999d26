"""From the text of a JSON or YAML file to plain JSON values."""

import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any

lazy import yaml

from wasptui.core import coerce, limits, values
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import BOM

MOST_ALIASED_VALUES = 1_000_000

_TOO_DEEP = f"it is nested more than {limits.NESTING} deep"
_WORDS: dict[str, Any] = {
    **dict.fromkeys(("", "~", "null", "Null", "NULL")),
    **dict.fromkeys(("true", "True", "TRUE"), True),
    **dict.fromkeys(("false", "False", "FALSE"), False),
}
_NUMBER = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,99})(\.[0-9]*)?([eE][-+]?[0-9]{1,2})?")
_MERGE = "<<"


def parse_document(text: str, path: Path | None) -> Any:
    if len(text) > limits.FILE_BYTES:
        raise LoadError(Problem(f"larger than the limit of {limits.FILE_BYTES // limits.MB} MB", path))
    text = text.removeprefix(BOM)
    if not text.lstrip().startswith(("{", "[", "//", "/*")):
        return _from_yaml(text, path)
    try:
        document = json.loads(text, parse_constant=str)
    except json.JSONDecodeError as error:
        if re.match(r"\s*\{\s*\w", text):  # YAML, in its flow style
            return _from_yaml(text, path)
        raise refusal_at(f"not valid JSON: {error.msg}", path, error.lineno) from None
    except RecursionError:
        raise refusal_at(_TOO_DEEP, path) from None
    except ValueError:
        raise refusal_at("it holds a number with too many digits", path) from None
    if values.is_deeper(document, limits.NESTING):
        raise refusal_at(_TOO_DEEP, path)
    return document


def refusal_at(message: str, path: Path | None, line: int | None = None) -> LoadError:
    return LoadError(Problem(f"line {line}: {message}" if line and not path else message, path, line))


@dataclass(slots=True)
class _Node:
    """A mapping or a list whose end has not been read yet."""

    value: Any
    anchor: str | None
    key: str | None = None
    size: int = 1  # with its aliases written out
    height: int = 1


def _from_yaml(text: str, path: Path | None) -> Any:
    """Built from the parser's events: the library's loader recurses without limit, and reads YAML 1.1.

    There `no`, `12:30` and `2024-01-01` are not text, and the status `200:` is a number.
    """
    stack = [_Node([], None)]
    anchors: dict[str, _Node] = {}
    aliased = 0
    event: Any

    def refusal(message: str) -> LoadError:
        return refusal_at(message, path, event.start_mark.line + 1)

    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            kind, top = type(event), stack[-1]
            is_key = top.key is None and type(top.value) is dict
            if kind is yaml.ScalarEvent:
                is_text = is_key or event.style or event.tag in ("!", "tag:yaml.org,2002:str")
                done = _Node(event.value if is_text else _plain_scalar(event.value), event.anchor, height=0)
            elif kind is yaml.MappingStartEvent or kind is yaml.SequenceStartEvent:
                if len(stack) > limits.NESTING:
                    raise refusal(_TOO_DEEP)
                stack.append(_Node({} if kind is yaml.MappingStartEvent else [], event.anchor))
                continue
            elif kind is yaml.MappingEndEvent or kind is yaml.SequenceEndEvent:
                done, top = stack.pop(), stack[-1]
                is_key = top.key is None and type(top.value) is dict
                if type(done.value) is dict and _MERGE in done.value:
                    done.value = _merged(done.value)
            elif kind is yaml.AliasEvent:
                if event.anchor not in anchors:
                    raise refusal(f"the alias *{event.anchor} has no finished anchor above it")
                done = anchors[event.anchor]
                aliased += done.size + (len(done.value) // 100 if isinstance(done.value, str) else 0)
                if aliased > MOST_ALIASED_VALUES:
                    raise refusal(f"its aliases stand for more than {MOST_ALIASED_VALUES:,} values")
                if len(stack) + done.height > limits.NESTING + 1:
                    raise refusal(_TOO_DEEP)
            else:
                continue
            if done.anchor:
                anchors[done.anchor] = done
            top.size += done.size
            if done.height >= top.height:
                top.height = done.height + 1
            if is_key:
                if done.height:
                    raise refusal("a key must be text; put {braces} and [brackets] in quotes")
                top.key = str(done.value)
            elif top.key is None:
                top.value.append(done.value)
            else:
                top.value[top.key], top.key = done.value, None
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise refusal_at(f"not valid YAML: {error.problem}", path, line) from None
    except (yaml.YAMLError, UnicodeError) as error:
        raise refusal_at(f"not valid YAML: {str(error).splitlines()[0]}", path) from None
    documents = [each for each in stack[0].value if each is not None]
    if len(documents) > 1:
        raise refusal_at("it holds several YAML documents; keep one", path)
    return documents[0] if documents else None


def _plain_scalar(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if number := _NUMBER.fullmatch(text):
        return float(text) if number.lastindex else int(text)
    return text


def _merged(mapping: dict[str, Any]) -> dict[str, Any]:
    sources = mapping.pop(_MERGE)
    merged: dict[str, Any] = {}
    for source in reversed(coerce.items(sources) or [sources]):
        merged |= coerce.table(source)
    return merged | mapping
