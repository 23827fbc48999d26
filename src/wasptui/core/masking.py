"""Hiding secrets by value. Whatever shows, stores or forwards text passes it through a Masker."""

import base64
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from typing import Any
from urllib.parse import unquote

from wasptui.core import values
from wasptui.core.credentials import is_credential_name, named_credentials
from wasptui.core.errors import Problem
from wasptui.core.text import shorten

MASK = "••••••"

_PLAIN_RUN = re.compile(r"[A-Za-z0-9_.-]+")
SCHEME = re.compile(r"(?i)(?:bearer|basic|token|jwt|apikey|digest|aws4-hmac-sha256) +")
USERINFO = re.compile(r"://[^/?#:@\s]*:([^/?#\s]+)@")
_ENTITIES = {"&": "amp", "<": "lt", ">": "gt", '"': "quot", "'": "apos", "\xa0": "nbsp"}
_PERCENT = "%(?:25){0,3}"
_BACKSLASH = rf"(?:\\|{_PERCENT}5[Cc])"
_ESCAPE = f"{_BACKSLASH}{{1,15}}"  # each further JSON encoding doubles them
_SHORT_ESCAPES = {"\n": "n", "\r": "r", "\t": "t", "\b": "b", "\f": "f"}

_WINDOW = 8  # anchors are indexed by this many leading characters
SHORTEST_GUESS = 4  # a value that is only guessed to be secret must be this long, or it would hide noise
_FEW = 200
_LONGEST_SECRET = 100_000
_MOST_SPELLED = 400  # characters that have escapes


class Masker:
    """Only ever grows, so one thread may add to it while another masks."""

    def __init__(self) -> None:
        self._known: set[str] = set()
        # An anchor is the part of a secret that no encoding changes: (anchor, secret).
        self._by_window: dict[str, list[tuple[str, str]]] = {}
        self._short: list[tuple[str, str]] = []

    def __len__(self) -> int:
        return len(self._known)

    def add(self, secret: Any) -> None:
        for leaf in values.leaves(secret):
            if leaf is None or isinstance(leaf, bool):
                continue
            text = values.as_text(leaf).strip()
            if text and text not in self._known:
                for form in (text, *_base64_forms(text)):
                    self._index(form)

    def _index(self, form: str) -> None:
        self._known.add(form)
        anchor = max(_PLAIN_RUN.findall(form), key=len, default="")
        if len(anchor) < _WINDOW:
            self._short.append((anchor, form))
        else:
            self._by_window.setdefault(anchor[:_WINDOW], []).append((anchor, form))

    def _guess(self, value: str) -> None:
        scheme = SCHEME.match(value)
        value = value[scheme.end() :] if scheme else value
        if len(value) >= SHORTEST_GUESS and "<<" not in value and "{{" not in value:
            self.add(value)

    def learn_text(self, text: str) -> None:
        for value in named_credentials(text):
            self._guess(value)

    def learn_url(self, url: str) -> None:
        if "=" in url:
            self.learn_text(url)
        if userinfo := USERINFO.search(url):
            self._guess(unquote(userinfo[1]))

    def learn_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        for name, value in headers:
            lowered = name.lower()
            if lowered in ("cookie", "set-cookie"):
                for pair in value.split(";")[: 1 if lowered == "set-cookie" else None]:
                    cookie, _, content = pair.strip().partition("=")
                    if len(content) >= 12 or is_credential_name(cookie):
                        self._guess(content.strip('"'))
            elif is_credential_name(name) and not lowered.startswith("access-control-"):
                self._guess(value)
                if value[:6].lower() == "basic ":
                    self._guess(_basic_password(value[6:]))
            elif "=" in value and "/" in value:
                self.learn_text(value)

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Where the secrets are, in order, with overlapping ones joined."""
        if not self._known:
            return []
        found = sorted(span for secret in self._candidates(text) for span in _occurrences(secret, text))
        joined: list[tuple[int, int]] = []
        for start, end in _without_chance_overlaps(found, text):
            if joined and start < joined[-1][1]:
                joined[-1] = (joined[-1][0], max(end, joined[-1][1]))
            else:
                joined.append((start, end))
        return joined

    def _candidates(self, text: str) -> set[str]:
        index = self._by_window
        if len(index) <= _FEW:
            windows = [window for window in list(index) if window in text]
        else:
            windows = [
                window
                for run in set(_PLAIN_RUN.findall(text))
                for start in range(len(run) - _WINDOW + 1)
                if (window := run[start : start + _WINDOW]) in index
            ]
        entries = [entry for window in set(windows) for entry in index[window]] + self._short
        return {secret for anchor, secret in entries if anchor in text}

    def mask(self, text: str) -> str:
        if not self._known:
            return text
        parts: list[str] = []
        done = 0
        for start, end in self.spans(text):
            parts += (text[done:start], MASK)
            done = end
        return "".join(parts) + text[done:]

    def excerpt(self, text: str, limit: int) -> str:
        """The start of a text, masked. A secret that the cut would halve is masked whole."""
        if len(text) <= limit:
            return self.mask(text)
        spans = self.spans(text[: limit + _LONGEST_SECRET])
        return self.mask(text[: next((end for start, end in spans if start < limit < end), limit)])

    def mask_value(self, value: Any, depth: int = 0) -> Any:
        if isinstance(value, dict | list) and depth > 100:
            return self.mask(values.dumps(value))
        if isinstance(value, dict):
            return {self.mask(key): self.mask_value(item, depth + 1) for key, item in value.items()}
        if isinstance(value, list):
            return [self.mask_value(item, depth + 1) for item in value]
        if values.is_number(value):
            return MASK if self.spans(repr(value)) else value
        return self.mask(value) if isinstance(value, str) else value

    def mask_problem(self, problem: Problem) -> Problem:
        """A file that did not load has told us no secrets yet, so its quoted line is searched for them."""
        source = problem.source or ""
        self.learn_text(source)
        self.learn_url(source)
        message = shorten(self.mask(problem.message), 1000)
        return problem._replace(message=message, source=shorten(self.mask(source), 300) or None)

    def preview(self, value: Any, limit: int = 200) -> str:
        """The start of a value as JSON. It is masked before it is cut, so no half of a secret shows."""
        if not isinstance(value, dict | list):
            return shorten(self.mask(values.dumps(value)), limit)
        parts, length = [], 0
        for piece in values.pieces(value, spaced=True):
            parts.append(self.mask(piece))
            length += len(parts[-1])
            if length > limit:
                break
        return shorten("".join(parts), limit)


def _without_chance_overlaps(spans: list[tuple[int, int]], text: str) -> list[tuple[int, int]]:
    """Drop a match that reaches into the middle of a word of another secret.

    Otherwise whoever can plant a "secret" could spell a real one out, from whether the text beside it vanishes.
    """

    def splits_a_word(at: int) -> bool:
        return text[at - 1].isalnum() and text[at].isalnum()

    dropped = set()
    for at, first in enumerate(spans):
        while (at := at + 1) < len(spans) and (second := spans[at])[0] < first[1]:
            if (
                first[0] < second[0]
                and first[1] < second[1]
                and splits_a_word(first[1]) != splits_a_word(second[0])
            ):
                dropped.add(first if splits_a_word(first[1]) else second)
    return [span for span in spans if span not in dropped]


def _basic_password(encoded: str) -> str:
    try:
        return base64.b64decode(encoded).decode().partition(":")[2]
    except ValueError:
        return ""


def _base64_forms(text: str) -> set[str]:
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


def _occurrences(secret: str, text: str) -> Iterator[tuple[int, int]]:
    if len(secret) >= 6 and _PLAIN_RUN.fullmatch(secret):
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
    if len(_PLAIN_RUN.sub("", secret)) > _MOST_SPELLED and (between := len(pieces) - _MOST_SPELLED) > 0:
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
    if _PLAIN_RUN.match(piece):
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
    if _PLAIN_RUN.match(character):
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
