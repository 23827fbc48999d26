"""The exceptions. Anything a user can cause is a WasptuiError; anything else is a bug."""

from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
lazy from difflib import get_close_matches

from wasptui.core.text import display_path


class Problem(NamedTuple):
    """A message for the user, with the file and line that it is about."""

    message: str
    path: Path | None = None
    line: int | None = None
    source: str | None = None

    @property
    def place(self) -> str:
        if self.path is None:
            return ""
        return display_path(self.path) + (f":{self.line}" if self.line else "")

    def __str__(self) -> str:
        return f"{self.place}: {self.message}" if self.path else self.message


class WasptuiError(Exception):
    """An error that is shown as a message, with no traceback."""


class LoadError(WasptuiError):
    """A file cannot be used. It carries every Problem found."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class ParseError(WasptuiError):
    """A check, path, template or typed field is malformed."""


class StepError(WasptuiError):
    """A step cannot be sent, or cannot go on."""


class Incomparable(WasptuiError):
    """A check makes no sense for its values, so it fails with or without `not`."""


def suggest(word: str, known: Iterable[str]) -> str:
    """The tail of a message that names the nearest right name, or "" when none is near."""
    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower()[:100], by_lower, n=1)
    return f"; did you mean `{by_lower[nearest[0]]}`?" if nearest else ""
