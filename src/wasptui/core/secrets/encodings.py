"""Finding a secret in text that may have escaped or encoded it."""

import base64
import re
from collections.abc import Iterator
from functools import lru_cache

from wasptui.core.lazy_regex import lazy_regex

PLAIN_RUN = lazy_regex(r"[A-Za-z0-9_.-]+")  # characters that no encoding changes
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", "\xa0": "nbsp"}
_PERCENT = "%(?:25){0,3}"
_BACKSLASH = rf"(?:\\|{_PERCENT}5[Cc])"
_ESCAPE = f"{_BACKSLASH}{{1,15}}"  # each further JSON encoding doubles them
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}
_MOST_SPELLED = 400  # characters that have escapes


def base64_forms(text: str) -> set[str]:
    """The secret encoded alone, and its unchanging middle at each alignment inside a longer text."""
    content = text.encode(errors="replace")
    if len(content) < 6:
        return set()
    forms = {base64.b64encode(content).decode().rstrip("=")}
    for offset, mixed in ((0, 0), (1, 2), (2, 3)):
        forms.add(
            base64.b64encode(bytes(offset) + content).decode()[mixed : (offset + len(content)) * 4 // 3]
        )
    return forms | {form.replace("+", "-").replace("/", "_") for form in forms}


def occurrences(secret: str, text: str) -> Iterator[tuple[int, int]]:
    if len(secret) >= 6 and PLAIN_RUN.fullmatch(secret):
        start = text.find(secret)
        while start >= 0:
            yield start, start + len(secret)
            start = text.find(secret, start + 1)
    else:
        yield from (match.span() for match in _any_spelling(secret).finditer(text))


@lru_cache(maxsize=1024)
def _any_spelling(secret: str) -> re.Pattern[str]:
    """Servers escape different characters, so each one may come raw, escaped, or escaped again."""
    pieces = re.findall(r"\\*[^\\]|\\+", secret)
    if len(PLAIN_RUN.sub("", secret)) > _MOST_SPELLED and (between := len(pieces) - _MOST_SPELLED) > 0:
        # Slow to compile whole, so it is known by its two ends.
        start, end = (
            "".join(map(_spellings, part))
            for part in (pieces[: _MOST_SPELLED // 2], pieces[-_MOST_SPELLED // 2 :])
        )
        return re.compile(f"{start}(?s:.{{{between},{40 * len(secret)}}}?{end}|.{{0,{len(secret)}}})")
    pattern = "".join(map(_spellings, pieces))
    if len(secret) < 6:  # a short one inside a longer word or number is chance
        pattern = rf"(?:(?<![A-Za-z0-9])|(?<=%[0-9A-Fa-f]{{2}})|(?<=\\[nrt])){pattern}(?![A-Za-z0-9])"
    return re.compile(pattern)


def _spellings(piece: str) -> str:
    """Of one character and the backslashes before it."""
    if PLAIN_RUN.match(piece):
        return re.escape(piece)
    character = piece.lstrip("\\")
    if count := len(piece) - len(character):  # their run takes in the backslash of an escape that follows
        backslash = f"(?:{_BACKSLASH}(?i:u005c)?|{_entity(piece[0])})"
        pattern = f"{backslash}{{{count},{8 * len(piece)}}}{character and _forms(character, '')}"
    else:
        pattern = _forms(character, _ESCAPE)
    # Going back into every piece would make a near miss take for ever. Only these begin their own escapes.
    return pattern if character in ("%", "&") else f"(?>{pattern})"


def _forms(character: str, escape: str) -> str:
    if PLAIN_RUN.match(character):
        return re.escape(character)
    code, utf16 = ord(character), character.encode("utf-16-be", errors="replace").hex(" ", 2).split()
    escaped = [_ESCAPE.join(f"(?i:u{unit})" for unit in utf16), f"(?i:x{code:02x}|U{code:08x})"]
    escaped += _SHORT_ESCAPES.get(character, "")
    plain = [_entity(character), *map(_or_percent, " +" if character in " +" else character)]
    if not character.isascii():  # its bytes one by one, which is also what a Latin-1 reader makes of it
        plain.insert(
            0,
            "".join(
                f"(?:{_or_percent(chr(byte))}|{_ESCAPE if at else escape}(?i:u00{byte:x}|x{byte:x}))"
                for at, byte in enumerate(character.encode(errors="replace"))
            ),
        )
    quoting = f"(?:{escape})?" if escape and character in "\"'/" else ""
    return f"(?:{quoting}(?:{'|'.join(plain)})|{escape}(?:{'|'.join(escaped)}))"


def _or_percent(character: str) -> str:
    encoded = "".join(f"{_PERCENT}{byte:02x}" for byte in character.encode(errors="replace"))
    return f"(?:(?i:{encoded})|{re.escape(character)})"


def _entity(character: str) -> str:
    start, end, code = f"(?:{_or_percent('&')}|{_ESCAPE}u0026)", _or_percent(";"), ord(character)
    names = [f"{_or_percent('#')}(?i:0*{code}|x0*{code:x})", *_ENTITIES.get(character, "").split()]
    return f"{start}(?:amp{end})?(?:{'|'.join(names)}){end}"
