"""The difference between two texts, masked, for a person to approve."""

from bisect import bisect
from collections import Counter
from collections.abc import Callable, Iterator
from difflib import Match, SequenceMatcher
from operator import itemgetter

_ROLES = {"+": "passed", "-": "failed", "@": "dim"}
_LINES_IN_A_PART = 150


def diff_lines(before: str, after: str, hide: Callable[[str], str]) -> list[tuple[str, str]]:
    """Each line with the role in which to show it."""
    old, new = (
        hide(text).replace("\r\n", "\n").removesuffix("\n").split("\n") if text else []
        for text in (before, after)
    )
    return [(line.expandtabs(4), _ROLES.get(line[:1], "plain")) for line in _unified(old, new)]


def _unified(old: list[str], new: list[str]) -> Iterator[str]:
    for hunk in _Matcher(old, new).get_grouped_opcodes(2):
        yield f"@@ -{_range(hunk[0][1], hunk[-1][2])} +{_range(hunk[0][3], hunk[-1][4])} @@"
        for kind, start, end, new_start, new_end in hunk:
            yield from ((" " if kind == "equal" else "-") + line for line in old[start:end])
            yield from ("+" + line for line in new[new_start:new_end] if kind != "equal")


def _range(start: int, end: int) -> str:
    return str(end) if end - start == 1 else f"{start + (end > start)},{end - start}"


class _Matcher(SequenceMatcher[str]):
    """difflib's time grows with the lines times the changes, so it is given a long text in parts."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__()
        self._old, self._new = old, new

    def get_matching_blocks(self) -> list[Match]:
        blocks: list[Match] = []
        old_at = new_at = 0
        ends = len(self._old), len(self._new)
        for old_end, new_end in (*_anchors(self._old, self._new), ends):
            if old_end - old_at < _LINES_IN_A_PART and (old_end, new_end) != ends:
                continue
            part = SequenceMatcher(None, self._old[old_at:old_end], self._new[new_at:new_end])
            for a, b, size in part.get_matching_blocks()[:-1]:
                if blocks and not (a or b) and _end_of(blocks[-1]) == (old_at, new_at):
                    blocks[-1] = blocks[-1]._replace(size=blocks[-1].size + size)
                else:
                    blocks.append(Match(old_at + a, new_at + b, size))
            old_at, new_at = old_end, new_end
        return [*blocks, Match(*ends, 0)]


def _end_of(block: Match) -> tuple[int, int]:
    return block.a + block.size, block.b + block.size


def _anchors(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """The places of lines that each text has once: the longest series of them that is in the same order in both."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: at for at, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    lasts: list[tuple[int, int]] = []  # of the best series of each length
    earlier: dict[tuple[int, int], tuple[int, int] | None] = {}
    for pair in ((at, places[line]) for at, line in enumerate(old) if line in places):
        length = bisect(lasts, pair[1], key=itemgetter(1))
        earlier[pair] = lasts[length - 1] if length else None
        lasts[length : length + 1] = [pair]
    series = lasts[-1:]
    while series and (before := earlier[series[-1]]):
        series.append(before)
    return series[::-1]
