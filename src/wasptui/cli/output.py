"""Writing to a terminal or a pipe. Every piece of text is made harmless on its way out."""

import errno
import os
import re
import sys
from collections.abc import Iterable, Iterator
from typing import TextIO

from wasptui.core.errors import LoadError, Problem, WasptuiError
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import visible

ERASE_LINE = "\r\x1b[K"
_CODES = {"passed": "32", "failed": "31", "skipped": "33", "badge": "1;35", "strong": "1", "dim": "2"}

# CI servers obey a line that starts with `::`, or holds `##[`. They may pass over characters that take no room.
_UNSEEN = "[^ -~]*+"
_MARKED_COMMAND = rf"#{_UNSEEN}#(?={_UNSEEN}(?:vso|teamcity)?\[)"
_COMMAND = re.compile(rf"^[^!-~]*+(?=:{_UNSEEN}:)|{_MARKED_COMMAND}")

Piece = str | tuple[str, str]  # plain text, or (text, role)


def without_commands(line: str) -> str:
    """A backslash breaks up what a CI server would take for a command."""
    return _COMMAND.sub(r"\g<0>\\", line) if "#" in line or ":" in line else line


def report_without_commands(pieces: Iterable[bytes], kind: str) -> Iterator[bytes]:
    """The same JSON, XML or HTML, with one character of each such command written as an escape."""

    def escaped(match: re.Match[str]) -> str:
        code = ord(match[0][-1])
        return match[0][:-1] + (f"&#{code};" if kind in ("html", "junit") else f"\\u{code:04x}")

    for piece in pieces:
        content = re.sub(_MARKED_COMMAND, escaped, piece.decode())
        yield re.sub(rf"\n[^!-~\n]*+:(?={_UNSEEN}:)", escaped, content).encode()


class Output:
    """Writes lines to a stream, in colour if it is a terminal."""

    def __init__(self, stream: TextIO) -> None:
        self.stream = stream
        is_plain = os.environ.get("NO_COLOR") or os.environ.get("TERM") == "dumb"
        self.is_fancy = stream.isatty() and not is_plain

    def format(self, *pieces: Piece) -> str:
        return without_commands("".join(self._piece(piece) for piece in pieces).rstrip()) + "\n"

    def _piece(self, piece: Piece) -> str:
        if isinstance(piece, str):
            return visible(piece)
        text, role = piece
        if self.is_fancy and text and role in _CODES:
            return f"\x1b[{_CODES[role]}m{visible(text)}\x1b[0m"
        return visible(text)

    def line(self, *pieces: Piece) -> None:
        self.write(self.format(*pieces))

    def write(self, content: str) -> None:
        """As it is."""
        try:
            self.stream.write(content)
        except OSError as error:
            if error.errno != errno.EIO:
                raise
            self.discard_the_rest()  # the terminal is gone, and the command may have files left to write

    def discard_the_rest(self) -> None:
        """For a closed pipe, about which Python would otherwise complain again at exit."""
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.stream.fileno())

    def problems(self, problems: Iterable[Problem], masker: Masker) -> None:
        for problem in problems:
            problem = masker.mask_problem(problem)
            place = f"{problem.place}: " if problem.place else ""
            self.line(("error: ", "failed"), (place, "strong"), problem.message)
            if problem.source:
                self.line((f"  {problem.line:>4} | ", "dim"), problem.source)
            if problem.pointer:
                self.line(("       | ", "dim"), (problem.pointer, "failed"))


def print_error(error: WasptuiError) -> None:
    problems = error.problems if isinstance(error, LoadError) else [Problem(str(error))]
    output = Output(sys.stderr)
    try:
        output.problems(problems, Masker())
        sys.stderr.flush()
    except BrokenPipeError:  # the exit code must still say what happened
        output.discard_the_rest()
