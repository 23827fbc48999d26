"""Finding many secrets in a text, in time that grows with the text and not with their number."""

from collections.abc import Iterator
from typing import NamedTuple

from wasptui.core.secrets.encodings import PLAIN_RUN, occurrences

type Span = tuple[int, int]

FEW = 200  # up to this many, looking for each in turn is quickest
_ENDING = 8  # anchors are indexed by their end, since tokens of one kind begin alike
_LONGEST_ESCAPE = 40


class _Entry(NamedTuple):
    """One secret in the index."""

    secret: str
    anchor: str  # its longest part that no encoding changes


class SecretIndex:
    """The secrets that are hidden wherever they occur. It only grows, so threads may share it."""

    def __init__(self) -> None:
        self._by_ending: dict[str, list[_Entry]] = {}
        self._endings: list[str] = []  # another thread may add to a list while it is gone through
        self._ending_lengths: set[int] = set()
        self._by_anchor: dict[str, list[_Entry]] = {}  # many secrets may end alike too
        self._anchor_lengths: dict[str, tuple[int, ...]] = {}  # by ending

    def add(self, secret: str) -> None:
        anchor = max(PLAIN_RUN.findall(secret), key=len, default="")
        entry, ending = _Entry(secret, anchor), anchor[-_ENDING:]
        self._by_anchor.setdefault(anchor, []).append(entry)
        self._anchor_lengths[ending] = (*{*self._anchor_lengths.get(ending, ()), len(anchor)},)
        self._ending_lengths.add(len(ending))
        if ending not in self._by_ending:
            self._endings.append(ending)
        self._by_ending.setdefault(ending, []).append(entry)

    def may_be_in(self, text: str) -> bool:
        """Quick, and true of all that `find` finds something in."""
        endings = self._endings
        return len(endings) > FEW or any(map(text.__contains__, endings))

    def find(self, text: str) -> Iterator[Span]:
        is_few = len(self._by_ending) <= FEW
        endings = [each for each in self._endings if each in text] if is_few else [""]
        for ending in endings:
            entries = self._by_ending.get(ending, [])
            if ending and len(entries) > FEW:
                is_few = False
                continue
            for secret, anchor in entries:
                if anchor in text:
                    yield from occurrences(secret, text)
        if not is_few:
            yield from self._find_many(text)

    def _find_many(self, text: str) -> Iterator[Span]:
        anchored = {run: hits for run in set(PLAIN_RUN.findall(text)) if (hits := self._anchors_in(run))}
        if not anchored:
            return
        for run in PLAIN_RUN.finditer(text):
            for offset, (secret, anchor) in anchored.get(run[0], ()):
                at = run.start() + offset
                start = at - secret.index(anchor)
                if len(secret) >= 6 and start >= 0 and text.startswith(secret, start):
                    yield start, start + len(secret)
                else:
                    reach = _LONGEST_ESCAPE * (len(secret) - len(anchor)) + 3
                    start = max(0, at - reach)
                    around = text[start : at + len(anchor) + reach]
                    yield from ((start + left, start + right) for left, right in occurrences(secret, around))

    def _anchors_in(self, run: str) -> list[tuple[int, _Entry]]:
        return [
            (end - whole, entry)
            for length in list(self._ending_lengths)
            if length
            for end in range(length, len(run) + 1)
            for whole in self._anchor_lengths.get(run[end - length : end], ())
            if whole <= end
            for entry in self._by_anchor.get(run[end - whole : end], ())
        ]
