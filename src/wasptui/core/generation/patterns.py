"""A short text that a regular expression may match. The caller checks that it does."""

import re
import string
import warnings
from collections import deque

_LONGEST = 2000
_CANDIDATES = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + string.punctuation + " "
_TOKEN = re.compile(
    r"""
    (?: \( (?: \? (?: P<\w+> | <?[=!] | [a-z-]*: | > ) )?    # the start of a group
      | \[ \^? \]? (?: \\. | [^\]\\] )* \]                   # a class
      | \\ (?: x.. | u.{4} | . )                             # an escape
      | \{ (?: \d+ | \d*,\d* ) \} [?+]? | [*+?] [?+]?        # a quantifier
      | . )
    """,
    re.VERBOSE | re.DOTALL,
)
_BOUNDS = re.compile(r"\{(?=[\d,])(\d*)(,?)(\d*)\}")
_SHORT_BOUNDS = {"*": "{0,}", "+": "{1,}", "?": "{0,1}"}
_LOOKAROUNDS = ("(?=", "(?!", "(?<=", "(?<!")


def text_matching(pattern: str, repeats: int = 1) -> str | None:
    """Whatever may repeat does so this often, as far as its own bounds allow."""
    pattern = re.sub(r"\\p\{\w+\}", "a", pattern)
    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
            return _first_branch(deque(_TOKEN.findall(re.sub(r"^\(\?[a-z]+\)", "", pattern))), repeats)
    except re.error, RecursionError, OverflowError:
        return None


def _first_branch(tokens: deque[str], repeats: int) -> str:
    """Takes the tokens up to the end of the group."""
    text = ""
    while tokens and (token := tokens.popleft()) != ")":
        if token == "|":
            _skip_group(tokens)
            break
        if token in _LOOKAROUNDS:
            _skip_group(tokens)
            continue
        piece = _first_branch(tokens, repeats) if token.startswith("(") else _character(token)
        text += piece * _times(tokens, repeats)
        if len(text) > _LONGEST:
            raise OverflowError
    return text


def _skip_group(tokens: deque[str]) -> None:
    while tokens and (token := tokens.popleft()) != ")":
        if token.startswith("("):
            _skip_group(tokens)


def _times(tokens: deque[str], repeats: int) -> int:
    """Takes the next token if it is a quantifier."""
    bounds = _BOUNDS.match(_SHORT_BOUNDS.get(tokens[0][0], tokens[0])) if tokens else None
    if not bounds:
        return 1
    tokens.popleft()
    least, comma, most = bounds.groups()
    times = max(int(least or 0), repeats) if comma else int(least)
    return min(times, int(most or times), _LONGEST + 1)


def _character(token: str) -> str:
    if len(token) == 1 and token not in ".^$":
        return token
    if re.fullmatch(r"\\([xu].+|[fnrtv])", token):
        return token.encode().decode("unicode_escape")
    if re.fullmatch(r"\\\d", token):  # a reference to a group
        return ""
    return next((each for each in _CANDIDATES if re.fullmatch(token, each)), "")
