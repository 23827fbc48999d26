"""Where each key and value of a TOML text stands. The text is known to be valid TOML."""

import re
from typing import NamedTuple

import tomli

from wasptui.core.lazy_regex import lazy_regex

KeyPath = tuple[str | int, ...]

TOKEN = lazy_regex(
    r'"""(?:[^"\\]|\\.|"(?!""))*+"{3,5}|' + r"'''.*?'{3,5}|"
    r""""(?:[^"\\]|\\.)*+"|'[^']*'|#[^\n]*|[\n\[\]{}=,.]|[^\s\ufeff\[\]{}=,.#"']+""",
    re.DOTALL,
)


class Token(NamedTuple):
    """A key, or the start of a value, with its path."""

    path: KeyPath
    is_key: bool
    text: str
    start: int
    line: int  # from 0


def string_in(token: str) -> str:
    """What a key, or a value in quotes, says."""
    return str(tomli.loads(f"k={token}")["k"]) if token[0] in "\"'" else token


def placed_tokens(text: str) -> list[Token]:
    return _Reader(text).read()


class _Reader:
    """Follows TOML's nesting, and no more."""

    def __init__(self, text: str) -> None:
        self._found: list[Token] = []
        self._pending: list[tuple[str, int, int]] = []  # text, start and line; the next is last
        self._last_index: dict[KeyPath, int] = {}
        line = 0
        for match in TOKEN.finditer(text):
            if match[0][0] != "#":
                self._pending.append((match[0], match.start(), line))
            line += match[0].count("\n")
        self._pending.append(("\n", len(text), line))
        self._pending.reverse()

    @property
    def _next(self) -> str:
        return self._pending[-1][0]

    def _skip(self, *skipped: str) -> None:
        while self._pending and self._next in skipped:
            self._pending.pop()

    def read(self) -> list[Token]:
        table: KeyPath = ()
        self._skip("\n")
        while self._pending:
            if self._next == "[":
                opener, is_list = self._pending[-1], self._pending[-2][0] == "["
                self._skip("[")
                table = self._read_key((), is_header=True)
                if is_list:
                    self._last_index[table] = self._last_index.get(table, -1) + 1
                    table += (self._last_index[table],)
                    self._found.append(Token(table, False, *opener))
            else:
                self._read_value(self._read_key(table))
            self._skip("\n", "]")
        return self._found

    def _read_key(self, path: KeyPath, is_header: bool = False) -> KeyPath:
        while (token := self._pending.pop())[0] not in "=]":
            if token[0] != ".":
                if is_header and path in self._last_index:
                    path += (self._last_index[path],)
                path += (string_in(token[0]),)
                self._found.append(Token(path, True, *token))
        return path

    def _read_value(self, path: KeyPath) -> None:
        self._found.append(opener := Token(path, False, *self._pending.pop()))
        index = 0
        while opener.text in "[{":
            self._skip("\n", ",")
            if self._next in "]}":
                self._pending.pop()
                return
            self._read_value((*path, index) if opener.text == "[" else self._read_key(path))
            index += 1
        while self._next not in "\n,]}":
            self._pending.pop()
