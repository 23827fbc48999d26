"""Where a word stands in a text: under which name, or in what kind of spot."""

import re

from wasptui.core.lazy_regex import lazy_regex
from wasptui.core.secrets.names import SCHEME

EVERYWHERE = "*"
CELL = ","  # a cell of a table, or an item of a list
PATH_SEGMENT = "/"

_NAME_BEFORE = lazy_regex(
    rf"""(?<![\w.-])([\w.-]++)(?:\]|%5[Dd])?\\*+["']?\s*+(?:[=!]=|[:=]|%3[Dd])\s*+\\*+["']?"""
    rf"""(?i:{SCHEME.pattern.removeprefix("(?i)")})?\Z"""
)
_ELEMENT_BEFORE = lazy_regex(r"<(?:[\w.-]++:)?([\w.-]++)(?:\s[^<>]*+)?>\s*+(?:<!\[CDATA\[)?\Z")
_PART_BEFORE = lazy_regex(r'\bname="([^"]*+)"(?:\r\n[^\r\n]++)*+\r\n\r\n\Z')
_USER_BEFORE = lazy_regex(r"://[^/?#:@\s]*+:\Z")
_CELL_START = lazy_regex(r"""[,;\t\n\[]\s*+\\*+["']?\Z""")
_CELL_END = lazy_regex(r"""\\*+["']? *+(?:[,;\t\r\n\]]|\\[rn]|\Z)""")
_QUOTE = r"""(?:\\*+["'`]|[‘’“”]|&(?:quot|#39|#x27);|\\u0027)"""
_QUOTE_BEFORE = lazy_regex(rf"(?:([^\W\d]++):? )?{_QUOTE}\Z")
_QUOTE_AFTER = lazy_regex(rf"{_QUOTE}(?: ([^\W\d]++))?")


def of_word(text: str, word: str) -> set[str]:
    """Each place in which the word stands. In running text, that could be anywhere."""
    found = re.finditer(re.escape(word), text)
    return {place_at(text, *match.span()) or EVERYWHERE for match in found}


def in_sentence(text: str, start: int, end: int) -> set[str]:
    """For a word that a sentence quotes, a place for the word before it and one for the word after."""
    after = _QUOTE_AFTER.match(text, end)
    before = after and _QUOTE_BEFORE.search(text[max(0, start - 40) : start])
    if not (before and after):
        return set()
    return {f"{before[1] or ''} '".lower(), f"' {after[1] or ''}".lower()} - {" '", "' "}


def place_at(text: str, start: int, end: int) -> str | None:
    """In lower case. None in running text."""
    before = text[max(0, start - 500) : start]
    near = before[-80:]
    if text.startswith("@", end) and _USER_BEFORE.search(before):
        return "password"
    if named := _NAME_BEFORE.search(near) or _ELEMENT_BEFORE.search(before) or _PART_BEFORE.search(before):
        return named[1].lower()
    if near.lower().endswith("bearer "):
        return "token"
    if near.endswith("/"):
        return PATH_SEGMENT
    return CELL if _CELL_START.search(near) and _CELL_END.match(text, end) else None
