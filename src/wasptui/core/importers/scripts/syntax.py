"""The part of JavaScript that test scripts are written in. Any other statement comes back as `other`."""

import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wasptui.core import coerce, values
from wasptui.core.importers.shell import unescape

# ("const", value), ("name", name), ("regex", text), ("member", owner, key), ("call", callee, arguments),
# ("unary", operator, operand), ("binary", operator, left, right), ("array", items), ("object", pairs),
# ("function", statements)
Node = tuple[Any, ...]

_SPACE = re.compile(r"(?:\s+|//[^\n]*|/\*.*?(?:\*/|\Z))*+", re.DOTALL)
_REGEX = re.compile(r"(?P<regex>/(?:[^/\\\[\n]|\\.|\[(?:[^\]\\\n]|\\.){0,200}+\]){1,2000}+/[a-z]*)")
_TOKEN = re.compile(
    r"""(?P<name>(?:[^\W\d]|\$)[\w$]*) | (?P<number>[0-9][\w.]*)
      | (?P<string>"(?:[^"\\\n]|\\.)*+" | '(?:[^'\\\n]|\\.)*+' | `(?:[^`\\]|\\.)*+`)
      | (?P<sign>[=!]==? | => | [<>+*/%-]= | && | \|\| | \?\?| \?\. | \+\+ | -- | .)""",
    re.VERBOSE | re.DOTALL,
)
_LEVELS = ("=", "|| ??", "&&", "== != === !==", "< <= > >= in", "+ -")
_PRECEDENCE = {sign: level for level, signs in enumerate(_LEVELS, 1) for sign in signs.split()}
_CONSTANTS = {"true": True, "false": False, "null": None}
_KEYWORDS = coerce.word_set("for while do switch throw break continue class delete await else catch finally")
_NESTING = {"(": 1, "[": 1, "{": 1, ")": -1, "]": -1, "}": -1}
_DEEPEST = 40


class Token(NamedTuple):
    """One token of JavaScript."""

    kind: str
    text: str
    start: int
    starts_line: bool


class Statement(NamedTuple):
    """A parsed statement, with its source text."""

    kind: str  # expression, if, try or other
    text: str
    node: Node = ()
    body: tuple[Statement, ...] = ()
    otherwise: tuple[Statement, ...] = ()


class Unreadable(Exception):
    """This piece of a script cannot be converted."""


def parse(source: str) -> tuple[Statement, ...]:
    return _Parser(source).statements("")


def _tokens(source: str) -> Iterator[Token]:
    at, follows_value = 0, False
    while (space := _SPACE.match(source, at)) and space.end() < len(source):
        regex = None if follows_value else _REGEX.match(source, space.end())
        match = regex or _TOKEN.match(source, space.end())
        assert match and match.lastgroup
        yield Token(match.lastgroup, match[0], match.start(), "\n" in space[0])
        at, follows_value = match.end(), match.lastgroup != "sign" or match[0] in ")]"
    yield Token("end", "", len(source), True)


class _Parser:
    """A recursive-descent parser that skips the statements it does not know."""

    def __init__(self, source: str) -> None:
        self._source = source
        self._tokens = list(_tokens(source))
        self._at = 0
        self._depth = 0

    @property
    def _next(self) -> Token:
        return self._tokens[min(self._at, len(self._tokens) - 1)]

    def _takes(self, *texts: str) -> bool:
        found = self._next.text in texts
        if found:
            self._at += 1
        return found

    def _expect(self, text: str) -> None:
        if not self._takes(text):
            raise Unreadable

    def _text_since(self, first: int) -> str:
        start, last = self._tokens[first].start, self._tokens[min(self._at, len(self._tokens)) - 1]
        before = self._source[self._source.rfind("\n", 0, start) + 1 : start]
        indent = len(before) - len(before.lstrip())
        return re.sub(rf"\n[ \t]{{0,{indent}}}", "\n", self._source[start : last.start + len(last.text)])

    def statements(self, closer: str) -> tuple[Statement, ...]:
        found = []
        while self._next.text not in (closer, ""):
            if not self._takes(";"):
                found.append(self._statement())
        return tuple(found)

    def _statement(self) -> Statement:
        first, depth = self._at, self._depth
        try:
            self._deepen()
            statement = self._known_statement()
        except Unreadable:
            self._at, statement = first, Statement("other", "")
            self._skip_statement()
        self._depth = depth
        return statement._replace(text=self._text_since(first))

    def _deepen(self) -> None:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise Unreadable

    def _known_statement(self) -> Statement:
        if self._takes("if"):
            self._expect("(")
            condition = self._expression()
            self._expect(")")
            return Statement("if", "", condition, self._block(), self._block() if self._takes("else") else ())
        if self._takes("try"):
            body = self._block()
            self._expect("catch")
            if self._takes("("):
                self._items(")")
            return Statement("try", "", (), body, self._block())
        self._takes("var", "let", "const")
        node = self._expression()
        if not (self._takes(";") or self._next.starts_line or self._next.text == "}"):
            raise Unreadable
        return Statement("expression", "", node)

    def _block(self) -> tuple[Statement, ...]:
        if not self._takes("{"):
            return (self._statement(),)
        body = self.statements("}")
        self._expect("}")
        return body

    def _skip_statement(self) -> None:
        depth = 0
        while (token := self._next).text:
            depth += _NESTING.get(token.text, 0)
            self._at += 1
            following = self._next
            if depth > 0 or following.text in ("else", "catch", "finally"):
                continue
            is_whole = token.kind != "sign" or token.text in (")", "]", "}", "++", "--")
            # After `for (...)`, the next line is the loop's body.
            opens_body = token.text in (")", "else") and self._is_header()
            ends_line = following.starts_line and following.kind != "sign" and is_whole and not opens_body
            if token.text == ";" or following.text == "}" or ends_line:
                return

    def _is_header(self) -> bool:
        depth = 0
        for at in range(self._at - 1, 0, -1):
            depth += {")": 1, "(": -1}.get(self._tokens[at].text, 0)
            if not depth:
                return self._tokens[at].text == "else" or self._tokens[at - 1].text in ("for", "while", "if")
        return False

    def _expression(self, weakest: int = 1) -> Node:
        depth = self._depth
        left = self._operand()
        while (level := _PRECEDENCE.get(operator := self._next.text, 0)) >= weakest:
            self._at += 1
            self._deepen()
            left = ("binary", operator, left, self._expression(level if operator == "=" else level + 1))
        self._depth = depth
        return left

    def _operand(self) -> Node:
        self._deepen()
        operator = self._next.text
        if self._takes("!", "-", "typeof"):
            return ("unary", operator, self._operand())
        self._takes("new")
        node = self._primary()
        while True:
            if self._takes("("):
                node = ("call", node, self._items(")"))
            elif self._takes("["):
                node = ("member", node, self._expression())
                self._expect("]")
            elif self._takes(".", "?."):
                if self._next.kind == "name":
                    node = ("member", node, ("const", self._next.text))
                    self._at += 1
            else:
                return node
            self._deepen()

    def _items(self, closer: str) -> list[Node]:
        items = []
        while not self._takes(closer):
            items.append(self._expression())
            if not self._takes(",") and self._next.text != closer:
                raise Unreadable
        return items

    def _primary(self) -> Node:
        token = self._next
        self._at += 1
        if token.text == "function" and self._takes("("):
            self._items(")")
            return ("function", self._block())
        if token.text == "(":
            items = self._items(")")
            if self._takes("=>"):
                return ("function", self._block() if self._next.text == "{" else (self._arrow_value(),))
            if len(items) == 1:
                return items[0]
        elif token.text == "[":
            return ("array", self._items("]"))
        elif token.text == "{":
            return self._object()
        elif token.kind == "string":
            return _string(token.text)
        elif token.kind == "number" and len(token.text) < 30 and values.NUMBER.fullmatch(token.text):
            return ("const", values.loads(token.text))
        elif token.kind == "regex":
            return ("regex", token.text)
        elif token.kind == "name" and token.text not in (*_KEYWORDS, "return", "function"):
            return ("const", _CONSTANTS[token.text]) if token.text in _CONSTANTS else ("name", token.text)
        raise Unreadable

    def _arrow_value(self) -> Statement:
        first = self._at
        node = self._expression()
        return Statement("expression", self._text_since(first), node)

    def _object(self) -> Node:
        pairs = []
        while not self._takes("}"):
            key = self._primary()
            self._expect(":")
            pairs.append((("const", key[1]) if key[0] == "name" else key, self._expression()))
            self._takes(",")
        return ("object", pairs)


def _string(text: str) -> Node:
    def constant(inner: str) -> Node:
        plain = re.sub(r"(?s)\\(.)", lambda match: match[0] if match[1] in "\\nrtbfvu" else match[1], inner)
        if re.search(r"\\x|\\u[dD{]", inner):
            raise Unreadable
        return ("const", unescape(plain))

    pieces = re.split(r"\$\{([^{}`]*)\}", text[1:-1]) if text[0] == "`" else [text[1:-1]]
    if len(pieces) > _DEEPEST or (text[0] == "`" and "${" in "".join(pieces[::2])):
        raise Unreadable
    node = constant(pieces[0])
    for code, after in zip(pieces[1::2], pieces[2::2], strict=True):
        inner = parse(code)
        if [each.kind for each in inner] != ["expression"]:
            raise Unreadable
        node = ("binary", "+", ("binary", "+", node, inner[0].node), constant(after))
    return node
