"""Unsaved work, kept on disk so that a dropped connection loses nothing.

Each workbench holds a lock on a file of its own. The system frees it however the process ends, so a
draft whose lock is free has lost its owner.
"""

import fcntl
import json
import os
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from wasptui.core.collection.workspace import Workspace
from wasptui.core.files import write_atomically

FORMAT_VERSION = 1


class Draft(NamedTuple):
    """The unsaved changes to one file."""

    file: str  # relative to the workspace
    text: str | None
    saved_text: str | None
    scratch: str | None = None  # a step, as TOML
    typing: dict[str, Any] | None = None  # an open editor: which step, and its fields


class Drafts:
    """Stores and restores one workbench's unsaved changes."""

    def __init__(self, workspace: Workspace, name: str | None = None) -> None:
        """With a `name`, it goes on with the drafts that are stored under it."""
        self._workspace = workspace
        self.name = name or os.urandom(6).hex()
        self._file = workspace.state_folder / "drafts" / f"{self.name}.json"
        self._locks: dict[Path, BinaryIO] = {}
        self._stored: list[Draft] | None = None if name else []
        if name and self._file.exists():
            self._lock(self._file)

    def store(self, drafts: list[Draft]) -> None:
        """Raises OSError."""
        if drafts == self._stored:
            return
        if drafts:
            self._workspace.make_state_folder()
            self._file.parent.mkdir(mode=0o700, exist_ok=True)
            self._lock(self._file)
            content = {"version": FORMAT_VERSION, "drafts": [draft._asdict() for draft in drafts]}
            write_atomically(self._file, json.dumps(content).encode(), mode=0o600, durable=False)
        else:
            self.discard(self._file)
        self._stored = drafts

    @property
    def may_have_orphans(self) -> bool:
        return any(self._file.parent.glob("*.json"))

    def adopt_orphans(self) -> dict[Path, list[Draft]]:
        """Newest first. They stay on disk until each is discarded."""
        orphans = {}
        for file in sorted(self._file.parent.glob("*.json"), key=os.path.getmtime, reverse=True):
            try:
                if file != self._file and self._lock(file):
                    orphans[file] = [Draft(**entry) for entry in json.loads(file.read_bytes())["drafts"]]
            except OSError, ValueError, LookupError, TypeError:
                continue  # left in place: a person may still make something of it
        return orphans

    def discard(self, file: Path) -> None:
        file.unlink(missing_ok=True)
        file.with_suffix(".lock").unlink(missing_ok=True)
        if lock := self._locks.pop(file, None):
            lock.close()

    def release(self) -> None:
        while self._locks:
            self._locks.popitem()[1].close()

    def _lock(self, file: Path) -> bool:
        if file not in self._locks:
            lock = file.with_suffix(".lock").open("ab")
            try:
                fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                lock.close()
                return False
            self._locks[file] = lock
        return True
