"""Noticing that files have changed, for a run that repeats."""

import os
from collections.abc import Iterable, Iterator
from math import inf
from pathlib import Path
from time import monotonic, thread_time

from wasptui.core import limits
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import Stamp, is_searched, stamp
from wasptui.core.text import display_path

_RUNS_IN_A_ROW = 4
_SECONDS_AFTER_A_RUN = 5  # in which a change may still be its doing
_SLOW_LOOK_SECONDS = 0.05  # of processor time
_REST_FACTOR = 5  # after a slow look, so that many files do not keep a core busy


class Watch:
    """Polls files, and the files below folders, but for hidden ones and logs. Raises LoadError past the limit.

    A file that each run causes to change, such as the server's database, would start runs without end. So one that
    has changed during or just after several runs in a row counts again only when it changes later than that.
    """

    def __init__(self, paths: Iterable[Path], ignored: Iterable[Path] = ()) -> None:
        self.note: str | None = None  # about a change that was passed over; whoever shows it clears it
        self._paths = set(paths)
        self._ignored = set(ignored)
        self._streaks: dict[
            Path, int
        ] = {}  # with how many runs in a row each file has changed, before the last
        self._changed_with_run: set[Path] = set()
        self._run_ended = -inf
        self._pending: set[Path] = set()
        self._rests_until = -inf
        self._stamps = self._look()

    def add(self, paths: Iterable[Path]) -> None:
        if new := set(paths) - self._paths:
            self._paths |= new
            self._stamps = self._look() | self._stamps

    def settled_changes(self) -> list[Path]:
        """What has changed, once one poll has found nothing further: a save may take several writes."""
        if not self._pending and monotonic() < self._rests_until:
            return []
        started = thread_time()
        changed = self._counting(self._changes())
        if (spent := thread_time() - started) > _SLOW_LOOK_SECONDS:
            self._rests_until = monotonic() + _REST_FACTOR * spent
        if changed:
            self._pending |= changed
            return []
        settled, self._pending = sorted(self._pending), set()
        return settled

    def after_run(self) -> None:
        self._streaks = {path: self._streaks.get(path, 0) + 1 for path in self._changed_with_run}
        self._changed_with_run, self._run_ended = set(), monotonic()
        self._pending |= self._counting(self._changes())

    def _counting(self, changed: set[Path]) -> set[Path]:
        changed -= self._ignored
        if monotonic() > self._run_ended + _SECONDS_AFTER_A_RUN:
            return changed
        suspects = {path for path in changed if path.suffix != ".toml"}
        by_the_run = {path for path in suspects if self._streaks.get(path, 0) >= _RUNS_IN_A_ROW}
        if first_seen := by_the_run - self._changed_with_run:
            self.note = f"{display_path(min(first_seen))} changes with every run, so this change starts none"
        self._changed_with_run |= suspects
        return changed - by_the_run

    def _changes(self) -> set[Path]:
        before, self._stamps = self._stamps, self._look()
        return {path for path, _ in before.items() ^ self._stamps.items()}

    def _look(self) -> dict[Path, Stamp]:
        stamps: dict[Path, Stamp] = {}
        for given in self._paths:
            for path in _files_below(given):
                if len(stamps) == limits.WATCHED_FILES:
                    raise LoadError(
                        Problem(f"there are more than {limits.WATCHED_FILES:,} files to watch", given)
                    )
                if found := stamp(path):
                    stamps[path] = found
        return stamps


def _files_below(path: Path) -> Iterator[Path]:
    if not os.path.isdir(path):
        yield path
    for parent, folders, names in os.walk(path):
        folders[:] = filter(is_searched, folders)
        yield from (
            Path(parent, name)
            for name in names
            if is_searched(name) and not name.endswith(("~", ".log", "nohup.out"))
        )
