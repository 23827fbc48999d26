"""The secret trigger token and the report slug of each collection and folder."""

import fcntl
import json
import os
import re
import secrets
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from hmac import compare_digest
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wasptui.core.collection.workspace import Workspace
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import read_bytes, write_atomically

FORMAT_VERSION = 1
DEFAULT_PORT = 8765
TOKEN = re.compile(r"wt_[0-9a-f]{48}")

Kind = Literal["token", "slug"]

_FILE = "links.json"
_SHAPES: dict[Kind, re.Pattern[str]] = {"token": TOKEN, "slug": re.compile(r"[0-9a-f]{32}")}


class Urls(NamedTuple):
    """Builds the trigger, report and status URLs from a base URL."""

    base: str

    def trigger(self, token: str) -> str:
        return f"{self.base}/api-test-trigger/{token}"

    def report(self, slug: str) -> str:
        return f"{self.base}/api-report/{slug}"

    def status(self, slug: str) -> str:
        return f"{self.base}/api/api-tests/{slug}/status"


class Link(NamedTuple):
    """The trigger token and report slug of one collection or folder."""

    path: str  # within the workspace
    token: str
    slug: str


def _new(kind: Kind) -> str:
    return f"wt_{secrets.token_hex(24)}" if kind == "token" else secrets.token_hex(16)


class Links:
    """The stored links. Each call reads the file, so a rotation counts at once, and may raise LoadError."""

    def __init__(self, workspace: Workspace) -> None:
        self._workspace = workspace
        self.file = workspace.state_folder / _FILE

    def find(self, kind: Kind, offered: str) -> Link | None:
        content, found = offered.encode(errors="replace"), None
        for path, entry in self._read()["collections"].items():  # all of them, against timing attacks
            if compare_digest(entry[kind].encode(), content):
                found = Link(path, entry["token"], entry["slug"])
        return found

    def ensure(self, files: Iterable[Path], rotate: Iterable[Kind] = ()) -> list[Link]:
        kinds, links = tuple(rotate), []
        with self._changing() as data:
            for path in map(self._workspace.relative, files):
                entry = data["collections"].setdefault(path, {})
                entry |= {kind: _new(kind) for kind in _SHAPES if kind in kinds or kind not in entry}
                links.append(Link(path, entry["token"], entry["slug"]))
        return links

    def forget_missing(self) -> None:
        with self._changing() as data:
            root, entries = self._workspace.root, data["collections"]
            data["collections"] = {path: each for path, each in entries.items() if (root / path).exists()}

    @property
    def base_url(self) -> str:
        """Where the server last was."""
        return str(self._read().get("base_url") or f"http://127.0.0.1:{DEFAULT_PORT}")

    def remember(self, base_url: str) -> None:
        with self._changing() as data:
            data["base_url"] = base_url

    def _read(self) -> dict[str, Any]:
        if not self.file.exists():
            return {"version": FORMAT_VERSION, "collections": {}}
        try:
            data = dict(json.loads(read_bytes(self.file)))
            if data["version"] > FORMAT_VERSION:
                raise LoadError(Problem("it was written by a newer wasptui", self.file))
            entries = data["collections"].values()
            if not all(shape.fullmatch(entry[kind]) for entry in entries for kind, shape in _SHAPES.items()):
                raise ValueError
        except ValueError, LookupError, TypeError, AttributeError, RecursionError:
            raise LoadError(Problem("it is damaged; delete it to make new links", self.file)) from None
        return data

    @contextmanager
    def _changing(self) -> Iterator[dict[str, Any]]:
        try:
            # The folder takes the lock, because the file is replaced.
            folder = os.open(self._workspace.make_state_folder(), os.O_RDONLY)
            try:
                fcntl.flock(folder, fcntl.LOCK_EX)
                data = self._read()
                before = json.dumps(data, indent=1)
                yield data
                if self.file.exists() and self.file.stat().st_mode & 0o077:
                    self.file.chmod(0o600)
                if (after := json.dumps(data, indent=1)) != before:
                    write_atomically(self.file, f"{after}\n".encode(), mode=0o600)
            finally:
                os.close(folder)
        except OSError as error:
            raise LoadError(Problem(f"cannot be written: {error.strerror}", self.file)) from None
