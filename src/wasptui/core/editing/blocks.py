"""Whole [[step]] blocks as text.

A block owns the comments that touch it, above or below. One with a blank line on both sides, such as a
heading or a step that is commented out, belongs to no step and stays where it is.
"""

from wasptui.core.files import BOM
from wasptui.core.model.source import STEP_HEADER


class Blocks:
    """A collection's text, split into its step blocks."""

    def __init__(self, text: str) -> None:
        self._bom = BOM if text.startswith(BOM) else ""
        self._blank = "\r" if "\r\n" in text else ""
        text = text.removeprefix(BOM)
        self._lines = (text if text.endswith("\n") else f"{text}{self._blank}\n").split("\n")[:-1]
        self._headers = [at for at, line in enumerate(self._lines) if STEP_HEADER.match(line)]

    def inserted(self, index: int, block: str) -> str:
        lines = [line + self._blank for line in block.removesuffix("\n").split("\n")]
        if not self._headers:
            end = len(self._lines) if any(line.strip() for line in self._lines) else 0
            return self._with(end, len(self._lines), [self._blank, *lines] if end else lines)
        if index:
            end = self._end(index - 1)
            return self._with(end, end, [self._blank, *lines])
        return self._with(self._start(0), self._start(0), [*lines, self._blank])

    @property
    def head(self) -> str:
        return "\n".join(self._lines[: self._start(0) if self._headers else None])

    def text_of(self, index: int) -> str:
        """With its comments, and with plain line ends."""
        lines = self._lines[self._start(index) : self._end(index)]
        return "".join(line.removesuffix("\r") + "\n" for line in lines)

    def duplicated(self, index: int) -> str:
        start, end = self._start(index), self._end(index)
        return self._with(end, end, [self._blank, *self._lines[start:end]])

    def deleted(self, *indexes: int) -> str:
        """The indexes are in ascending order."""
        kept, end = list[str](), 0
        for index in indexes:
            kept += self._lines[end : self._start(index)]
            end = self._end(index)
            while end < len(self._lines) and not self._lines[end].strip():
                end += 1
        while end == len(self._lines) and kept and not kept[-1].strip():
            kept.pop()
        return self._with(0, end, kept)

    def swapped(self, index: int) -> str:
        """With the next one."""
        start, gap, second, end = (edge(at) for at in (index, index + 1) for edge in (self._start, self._end))
        lines = self._lines
        return self._with(start, end, [*lines[second:end], *lines[gap:second], *lines[start:gap]])

    def _with(self, start: int, end: int, lines: list[str]) -> str:
        return self._bom + "".join(f"{line}\n" for line in (*self._lines[:start], *lines, *self._lines[end:]))

    def _is_comment(self, at: int) -> bool:
        return self._lines[at].lstrip().startswith("#")

    def _start(self, index: int) -> int:
        start = self._headers[index]
        while start and self._is_comment(start - 1):
            start -= 1
        return start

    def _end(self, index: int) -> int:
        end = limit = self._start(index + 1) if index + 1 < len(self._headers) else len(self._lines)
        while self._is_comment(end - 1) or not self._lines[end - 1].strip():
            end -= 1
        while end < limit and self._is_comment(end):
            end += 1
        return end
