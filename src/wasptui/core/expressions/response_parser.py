"""Reading expressions that may look at a response: JSONPaths, their filters, and subjects such as `status`."""

import json
import re
from collections.abc import Callable

from wasptui.core import limits
from wasptui.core.errors import ParseError
from wasptui.core.expressions import markers
from wasptui.core.expressions.nodes import (
    Call,
    Condition,
    Descendants,
    Filter,
    Literal,
    Member,
    Name,
    Node,
    Path,
    Selector,
    Subject,
    Text,
    Union,
)
from wasptui.core.expressions.parser import ExpressionParser
from wasptui.core.lazy_regex import lazy_regex

SUBJECTS = (
    "status",
    "duration",
    "body",
    "header.",
    "cookie.",
    "link.",
    "certificate.days_left",
    "grpc_status",
    "close_code",
    "close_reason",
)
FILTER_FUNCTIONS = {
    "count": 1,
    "value": 1,
    "length": 1,
    "match": 2,
    "search": 2,
}  # RFC 9535's, with their arity

_MARKER = r"<<[^<>]*>>|\{\{[^{}]*\}\}"
_SUBJECT = lazy_regex(
    rf"@?(?:(header|cookie|link)\.((?:{_MARKER}|[^\s=<>!|,()\]}}])+)"
    r"|((?:grpc_)?status|duration|body|certificate\.days_left|close_code|close_reason)(?![\w.(-]))"
)
_ROOT = lazy_regex(r"\$(?![^\W\d])")
_SEGMENT = lazy_regex(r"\s*(?:\.\.|\.?\[|\.)")
_DOT_NAME = lazy_regex(rf"(?:{_MARKER}|[\w@$:#-]|[^\x00-\xa0“”‘’])++")
_QUOTED = lazy_regex(r""""(?:[^"\\]|\\.)*+"|'(?:[^'\\]|\\.)*+'""", re.DOTALL)
_BOUND = r"\s*(-?\d{1,18})?\s*"
_SLICE = lazy_regex(rf"{_BOUND}:{_BOUND}(?::{_BOUND})?")
_INDEX = lazy_regex(r"\s*(-?\d{1,18})")
_COMPARISON = lazy_regex(r"\s*([=!<>]=|<(?!<[^<])|>)")
_SPACE = lazy_regex(r"\s*")
_NO_NAME = Literal("", "")


def text_node(written: str, content: str) -> Node:
    """A string, which may hold markers."""
    parts = markers.split(content) if "<<" in content or "{{" in content else (content,)
    if all(isinstance(part, str) for part in parts):
        return Literal(written, "".join(map(str, parts)))
    return Text(written, parts)


class ResponseParser(ExpressionParser):
    """For checks, extractions and paths."""

    _in_filter = False
    _filters = 0

    def value(self) -> Node:
        text, start = self.text, self.at
        first = text[start : start + 1]
        if (first == "$" and _ROOT.match(text, start)) or (first == "@" and self._in_filter):
            return self.path()
        if first in ("<", "{") and (marker := markers.marker_at(text, start)):
            self.at = marker.end
            return marker
        if self._in_filter and (quoted := self.take(_QUOTED)):
            return text_node(quoted[0], _unquote(quoted[0]))
        if subject := self.take(_SUBJECT):
            name = text_node(subject[2], subject[2]) if subject[2] else _NO_NAME
            return Subject(subject[0], subject[1] or subject[3], name)
        if first == "'" and (end := _end_of_raw_string(text, start)):
            self.at = end
            return text_node(text[start:end], text[start + 1 : end - 1])
        return super().value()

    def string(self, quoted: str) -> Node:
        literal = super().string(quoted)
        assert isinstance(literal, Literal)
        return text_node(quoted, literal.value)

    def call(self, name: str, arguments: tuple[Node, ...], start: int, stage: int) -> Node:
        if not (self._in_filter and name in FILTER_FUNCTIONS):
            return super().call(name, arguments, start, stage)
        if arguments and isinstance(arguments[0], Condition) and arguments[0].operator != "value":
            raise ParseError(f"in a filter, `{name}` cannot take what `{arguments[0].operator}` gives", name)
        if len(arguments) != FILTER_FUNCTIONS[name] or (
            name in ("count", "value") and not isinstance(arguments[0], Path)
        ):
            wanted = "a text and a pattern" if FILTER_FUNCTIONS[name] == 2 else "one path"
            raise ParseError(f"in a filter, `{name}` takes {wanted}", name)
        return Condition(self.since(start), name, arguments)

    def path(self) -> Path:
        start = self.at
        self.at += 1
        selectors: list[Selector] = []
        plural = []
        while segment := self.take(_SEGMENT):
            is_deep = segment[0].endswith("..")
            if segment[0].endswith("[") or (is_deep and self.takes("[")):
                selector = self._bracket()
            elif name := self.take(_DOT_NAME):
                selector = Member(text_node(name[0], name[0]), True)
            elif self.text.startswith("*", self.at):
                selector, self.at = None, self.at + 1
            else:
                raise ParseError(
                    f'a name must follow `{self.since(start)}`; write an unusual one as ["a name"]'
                )
            if is_deep or not isinstance(selector, Member | int):
                plural.append(len(selectors))
            selectors.append(Descendants(selector) if is_deep else selector)
        return Path(self.since(start), tuple(selectors), tuple(plural), self.text[start] == "@")

    def _bracket(self) -> Selector:
        selectors = [self._selector()]
        while self.takes(","):
            selectors.append(self._selector())
        if not self.takes("]"):
            if "]" not in self.text[self.at :]:
                raise ParseError(f"a `[` in `{self.text}` is never closed; check its brackets and quotes")
            raise self.unexpected("`]`")
        return selectors[0] if len(selectors) == 1 else Union(tuple(selectors))

    def _selector(self) -> Selector:
        if self.takes("*"):
            return None
        if self.takes("?"):
            return self._filter()
        if bounds := self.take(_SLICE):
            return slice(*(int(bound) if bound else None for bound in bounds.groups()))
        if index := self.take(_INDEX):
            return int(index[1])
        self.take(_SPACE)
        if quoted := self.take(_QUOTED):
            return Member(text_node(quoted[0], _unquote(quoted[0])), False)
        if marker := markers.marker_at(self.text, self.at):
            self.at = marker.end
            return Member(marker, True)
        raise self.unexpected("an index, a quoted name, a slice, `*` or a `?` filter")

    def _filter(self) -> Filter:
        was_in_filter, self._in_filter = self._in_filter, True
        self._filters = self._filters + 1 if was_in_filter else 1
        if self._filters > limits.FILTERS_IN_A_FILTER:  # each one multiplies the work of those around it
            raise ParseError(
                f"a filter may hold at most {limits.FILTERS_IN_A_FILTER} filters, itself included"
            )
        condition = self.nested(self._either)
        self._in_filter = was_in_filter
        return Filter(condition)

    def _either(self) -> Node:
        return self._joined("||", lambda: self._joined("&&", self._test))

    def _joined(self, operator: str, read: Callable[[], Node]) -> Node:
        start, operands = self.at, [read()]
        while self.takes(operator):
            operands.append(read())
        return operands[0] if len(operands) == 1 else Condition(self.since(start), operator, tuple(operands))

    def _test(self) -> Node:
        start = self.at
        if self.takes("!"):
            operand = self.nested(self._test)
            return Condition(self.since(start), "!", (operand,))
        if self.takes("("):
            group = self.nested(self._either)
            self.expect(")")
            return group
        left = self.expression()
        if comparison := self.take(_COMPARISON):
            right = self.expression()
            for side in (left, right):
                if isinstance(side, Name) and not side.text.startswith("$"):
                    advice = f"write @.{side.text} for a field, '{side.text}' for text, or <<{side.text}>>"
                    raise ParseError(f"`{side.text}` is not understood in a filter; {advice}", side.text)
            return Condition(self.since(start), comparison[1], (left, right))
        if isinstance(left, Path) or (isinstance(left, Condition) and left.operator in ("match", "search")):
            return left
        if isinstance(left, Call) and left.name in ("contains", "starts_with", "matches"):
            raise ParseError(f"a filter has no `{left.name}`; use search(@.name, 'pattern')", left.name)
        raise self.unexpected("a comparison such as `== 5`")


_AFTER_A_STRING = lazy_regex(
    r"""'(?=\s*(?:\Z|[,:)\]}|])|\s+(?:[-+*/%]\s|[=!<>]|(?:and|or|if|is|in|not|length|contains|matches|\w+_with)\s))"""
)


def _end_of_raw_string(text: str, start: int) -> int | None:
    """A quote that nothing could follow is an apostrophe, as in 'Ada's'."""
    closer = _AFTER_A_STRING.search(text, start + 1)
    return closer.end() if closer else None


def _unquote(quoted: str) -> str:
    inner = quoted[1:-1]
    if quoted[0] == "'":
        inner = re.sub(r"""\\.|\"""", lambda match: {"\\'": "'", '"': '\\"'}.get(match[0], match[0]), inner)
    try:
        return str(json.loads(f'"{inner}"', strict=False))
    except ValueError:
        raise ParseError(f"{quoted} has an escape that JSON does not know") from None
