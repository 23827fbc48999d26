"""The exceptions. Anything a user can cause is a WasptuiError; anything else is a bug."""

import re
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple
lazy import json
lazy import shlex
lazy from difflib import get_close_matches
lazy from importlib import metadata

from wasptui.core.text import display_path


class Problem(NamedTuple):
    """A message for the user, with the file and line that it is about."""

    message: str
    path: Path | None = None
    line: int | None = None
    source: str | None = None
    mark: str = ""  # the part of the source to point at

    @property
    def pointer(self) -> str:
        """A line to put below the source, or "" if there is nothing to point at."""
        source = self.source or ""
        whole_word = re.compile(rf"(?<![\w-]){re.escape(self.mark)}(?![\w-])")
        found = self.mark and whole_word.search(source, source.find("=") + 1)
        return " " * found.start() + "^" * len(self.mark) if found else ""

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
    """A check, a path, a template or a typed field is malformed."""

    def __init__(self, message: str, mark: str = "") -> None:
        super().__init__(message)
        self.mark = mark  # the text at which it goes wrong


class StepError(WasptuiError):
    """A step cannot be sent, or cannot go on."""


class KeptFromRunning(StepError):
    """What stops the step is on this side, so its failure says nothing about the API."""


class Incomparable(StepError):
    """An expression or a check makes no sense for its values, so it fails with or without `not`."""


class OutOfTime(Incomparable):
    """A search ran past its limit. It ends a check on many items, each of which might take as long."""


class Missing(StepError):
    """A value is not there. `default` and `exists` allow for that; anything else fails."""

    def __init__(self, message: str, *searched: object) -> None:
        super().__init__(message)
        self.searched = searched  # the value that it was looked for in, if that is worth showing


class NotNow(StepError):
    """An expression has a value only while its step is being sent."""


def lacks_extra(what: str, extra: str) -> str:
    """The message for a feature whose libraries are not installed."""
    if command := _command_to_add(extra):
        return f"{what} needs an extra; run {shlex.join(command)}"
    advice = f"pipx install --force '.[{extra}]' (or the same with uv tool, or pip)"
    return f"{what} needs an extra; in wasptui's source folder, run {advice}"


def _command_to_add(extra: str) -> list[str] | None:
    """With the tool that installed wasptui, and from the same folder, wheel or commit."""
    try:
        installed = metadata.distribution("wasptui")
        source = json.loads(installed.read_text("direct_url.json") or "")
    except metadata.PackageNotFoundError, ValueError:
        return None
    if source.get("dir_info", {}).get("editable"):
        return None
    vcs = source.get("vcs_info")
    url = f"{vcs['vcs']}+{source['url']}@{vcs['commit_id']}" if vcs else source["url"]
    if Path(sys.prefix, "pipx_metadata.json").exists():
        tool = ["pipx", "install", "--force"]
    elif Path(sys.prefix, "uv-receipt.toml").exists():
        tool, extra = ["uv", "tool", "install", "--force"], "all"  # it removes the extras that are not named
    elif (installed.read_text("INSTALLER") or "").strip() == "uv":
        tool = ["uv", "pip", "install", "--python", sys.executable]
    else:
        tool = [sys.executable, "-m", "pip", "install"]
    return [*tool, f"wasptui[{extra}] @ {url}"]


def suggest(word: str, known: Iterable[str], closeness: float = 0.6) -> str:
    """The tail of a message that names the nearest right name, or "" when none is near."""
    by_lower = {name.lower(): name for name in known}
    nearest = get_close_matches(word.lower()[:100], by_lower, n=1, cutoff=closeness)
    return f"; did you mean `{by_lower[nearest[0]]}`?" if nearest else ""
