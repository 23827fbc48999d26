"""Reading an expression: values, variables, arithmetic, functions and pipes."""

import json
import re
from collections.abc import Callable
from decimal import Decimal

from wasptui.core import limits, values
from wasptui.core.errors import ParseError
from wasptui.core.expressions.nodes import Call, ListOf, Literal, Name, Node, ObjectOf
from wasptui.core.lazy_regex import lazy_regex
lazy from wasptui.core.expressions.functions import FUNCTIONS

NAME = r"\d*[^\W\d][\w.-]*"

_SPACE = lazy_regex(r"\s*")
_TOKEN = lazy_regex(
    rf"""(?P<number>{values.NUMBER.pattern})(?P<unit>ms|[smhdw])?(?![\w.-])|(?P<name>\$?{NAME})"""
    r"""|(?P<string>'[^']*'|"(?:[^"\\]|\\.)*+")""",
    re.DOTALL,
)
_AFTER_A_VALUE = lazy_regex(r"\s*\|(?!\|)|\s+[-+*/%]\s")
_PIPE = lazy_regex(r"\s*\|(?!\|)\s*")
_FUNCTION = lazy_regex(r"[^\W\d]\w*")
_SUM, _PRODUCT = lazy_regex(r"\s+([-+])\s+"), lazy_regex(r"\s+([*/%])\s+")
_FIELD = lazy_regex(r"\.([\w-]+)")
_SECONDS: dict[str, Decimal | int] = {
    "ms": Decimal("0.001"),
    "s": 1,
    "m": 60,
    "h": 3600,
    "d": 86400,
    "w": 604800,
}
_WORDS = {"true": True, "false": False, "null": None}


class ExpressionParser:
    """Reads from `at` on, and leaves `at` after what it has read. Raises ParseError."""

    def __init__(self, text: str, at: int = 0) -> None:
        self.text = text
        self.at = at
        self.unit_seconds: Decimal | int = 1  # the unit in which a duration such as `2s` is given
        self._depth = 0

    def take(self, pattern: re.Pattern[str]) -> re.Match[str] | None:
        if match := pattern.match(self.text, self.at):
            self.at = match.end()
        return match

    def takes(self, symbol: str) -> bool:
        """After any spaces."""
        before = self.at
        self.take(_SPACE)
        if self.text.startswith(symbol, self.at):
            self.at += len(symbol)
            return True
        self.at = before
        return False

    def expect(self, symbol: str) -> None:
        if not self.takes(symbol):
            raise self.unexpected(f"`{symbol}`")

    def unexpected(self, wanted: str) -> ParseError:
        rest = self.text[self.at :].strip()
        found = re.split(r"\s|(?<=.)>>", rest)[0][:40]
        if not found:
            return ParseError(f"{wanted} must follow `{self.text.strip()[-60:]}`")
        hint = ""
        if found[0] in "“‘”":
            hint = "; use straight quotes"
        elif found[0] in "'\"":
            hint = "; is a quote left open?"
        elif found[0] in "+-*/%":
            hint = "; put spaces around + - * / %"
        return ParseError(f"`{found}` stands where {wanted} should{hint}", found)

    def since(self, start: int) -> str:
        return self.text[start : self.at].strip()

    def nested[T](self, read: Callable[[], T]) -> T:
        self._depth += 1
        if self._depth > limits.NESTING:
            raise ParseError(f"it is nested more than {limits.NESTING} deep")
        result = read()
        self._depth -= 1
        return result

    def expression(self) -> Node:
        self.take(_SPACE)
        start = self.at
        node = self._indexed(start)
        if not _AFTER_A_VALUE.match(self.text, self.at):
            return node
        return self.piped(self._sum(node, start), start)

    def piped(self, node: Node, start: int) -> Node:
        while self.take(_PIPE):
            stage = self.at
            if not (name := self.take(_FUNCTION)):
                raise self.unexpected("a function's name")
            further = self._listed(")") if self.takes("(") else ()
            node = self.call(name[0], (node, *further), start, stage)
        if operator := _SUM.match(self.text, self.at) or _PRODUCT.match(self.text, self.at):
            raise ParseError(f"a pipe binds loosest, so write `({node.text}) {operator[1]} …`", operator[0])
        return node

    def _sum(self, first: Node, start: int) -> Node:
        node = self._product(first, start)
        while operator := self.take(_SUM):
            right = self._product(self._indexed(self.at), operator.end())
            node = self.call(operator[1], (node, right), start, operator.start())
        return node

    def _product(self, node: Node, start: int) -> Node:
        while operator := self.take(_PRODUCT):
            node = self.call(operator[1], (node, self._indexed(self.at)), start, operator.start())
        return node

    def _indexed(self, start: int) -> Node:
        node = self.value()
        while self.text[self.at : self.at + 1] in ("[", ".") and not isinstance(node, Literal):
            stage = self.at
            if field := self.take(_FIELD):
                key: Node = Literal(field[1], field[1])
            else:
                self.expect("[")
                key = self.nested(self.expression)
                self.expect("]")
            node = self.call("[]", (node, key), start, stage)
        return node

    def value(self) -> Node:
        start = self.at
        if token := self.take(_TOKEN):
            if token["string"]:
                return self.string(token[0])
            if token["name"]:
                return self.word(token[0], start)
            if len(token[0]) > 1000:
                raise ParseError("the number has too many digits")
            if token["unit"]:
                seconds = Decimal(token["number"]) * _SECONDS[token["unit"]] / self.unit_seconds
                return Literal(token[0], values.from_exact(seconds))
            return Literal(token[0], int(token[0]) if token[0].isdigit() else values.loads(token[0]))
        if self.takes("("):
            node = self.nested(self.expression)
            self.expect(")")
            return node
        if self.takes("["):
            items = self._listed("]")
            return ListOf(self.since(start), items)
        if self.takes("{"):
            return self.nested(lambda: self._object(start))
        raise self.unexpected("a value")

    def word(self, word: str, start: int) -> Node:
        if word in _WORDS:
            return Literal(word, _WORDS[word])
        if self.text.startswith("(", self.at) and _FUNCTION.fullmatch(word):
            self.at += 1
            return self.call(word, self._listed(")"), start, start)
        return Name(word, start)

    def string(self, quoted: str) -> Node:
        """In 'single quotes' a backslash is only a backslash."""
        if quoted[0] == "'":
            return Literal(quoted, quoted[1:-1])
        try:
            return Literal(quoted, json.loads(quoted, strict=False))
        except ValueError:
            advice = "put a pattern in 'single quotes', where a backslash is only a backslash"
            raise ParseError(f"{quoted} has an escape that JSON does not know; {advice}", quoted) from None

    def _listed(self, closer: str) -> tuple[Node, ...]:
        items: list[Node] = []
        while not self.takes(closer):
            if items and not self.takes(","):
                raise self.unexpected(f"`,` or `{closer}`")
            items.append(self.nested(self.expression))
        return tuple(items)

    def _object(self, start: int) -> Node:
        keys: list[Node] = []
        items = []
        while not self.takes("}"):
            if keys and not self.takes(","):
                raise self.unexpected("`,` or `}`")
            self.take(_SPACE)
            if not self.text.startswith(("'", '"'), self.at):
                raise self.unexpected("a name in quotes")
            keys.append(self.value())
            self.expect(":")
            items.append(self.expression())
        return ObjectOf(self.since(start), tuple(keys), tuple(items))

    def call(self, name: str, arguments: tuple[Node, ...], start: int, stage: int) -> Node:
        """A name that is not built in may be one of the workspace's own functions, so it is looked up later."""
        depth, inner = 1, arguments[:1]
        while inner and isinstance(inner[0], Call):
            depth, inner = depth + 1, inner[0].arguments[:1]
        if depth + self._depth > limits.NESTING:
            raise ParseError(f"it has more than {limits.NESTING} functions and operators in a row")
        if function := FUNCTIONS.get(name):
            function.check_arguments(arguments)
        return Call(self.since(start), name, arguments, self.since(stage))
