"""A short text that a regular expression may match. The caller checks that it does."""

import re
import string
import warnings
from re import _parser  # type: ignore[attr-defined]
from typing import Any

_LONGEST = 2000
_CANDIDATES = string.ascii_lowercase + "1234567890" + string.ascii_uppercase + string.punctuation + " "
_CATEGORIES = {"DIGIT": r"\d", "SPACE": r"\s", "WORD": r"\w", "NOT_DIGIT": r"\D", "NOT_SPACE": r"\S"}


def text_matching(pattern: str, repeats: int = 1) -> str | None:
    """Whatever may repeat does so this often, as far as its own bounds allow."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return _spell(_parser.parse(re.sub(r"\\p\{\w+\}", "a", pattern)), repeats)
    except re.error, RecursionError, OverflowError:
        return None


def _spell(nodes: Any, repeats: int) -> str:
    text = ""
    for code, argument in nodes:
        kind = str(code)
        if kind == "LITERAL":
            text += chr(argument)
        elif kind in ("IN", "ANY", "NOT_LITERAL"):
            members = argument if kind == "IN" else [("NEGATE", None), ("LITERAL", argument)]
            text += next((each for each in _CANDIDATES if _is_member(each, members)), "")
        elif kind == "BRANCH":
            text += _spell(argument[1][0], repeats)
        elif kind == "SUBPATTERN":
            text += _spell(argument[-1], repeats)
        elif kind.endswith("_REPEAT"):
            piece, times = _spell(argument[2], repeats), min(max(argument[0], repeats), argument[1])
            text += piece * min(times, _LONGEST + 1)
        if len(text) > _LONGEST:
            raise OverflowError
    return text


def _is_member(character: str, members: Any) -> bool:
    is_negated = found = False
    for code, argument in members:
        kind = str(code)
        if kind == "NEGATE":
            is_negated = True
        elif kind == "LITERAL":
            found |= ord(character) == argument
        elif kind == "RANGE":
            found |= argument[0] <= ord(character) <= argument[1]
        elif kind == "CATEGORY":
            pattern = _CATEGORIES.get(str(argument).removeprefix("CATEGORY_"), r"\W")
            found |= re.match(pattern, character) is not None
    return found != is_negated
