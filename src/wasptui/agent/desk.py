"""What a tool works with during one call: the workspace as it is now, seen through the guardrails."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from functools import cached_property
from pathlib import Path

from wasptui.agent.keys import Caller
from wasptui.core.collection.discovery import Found, find_collections
from wasptui.core.collection.loading import parse_collection
from wasptui.core.collection.model import Collection
from wasptui.core.collection.source import Source
from wasptui.core.collection.workspace import WORKSPACE_FILE, Workspace
from wasptui.core.convert.writing import create_files
from wasptui.core.editing.changes import change_head, with_keys
from wasptui.core.editing.literals import find_literals
from wasptui.core.errors import LoadError, Problem, StepError, WasptuiError, suggest
from wasptui.core.files import read_text
from wasptui.core.masking import MASK, Masker
from wasptui.core.run import confinement
from wasptui.core.run.session import Session
from wasptui.core.run.validation import find_mistakes

PRODUCTION_VARIABLE = "WASPTUI_ALLOW_PRODUCTION_RUNS"


class Refused(WasptuiError):
    """By a guardrail."""


class Desk:
    def __init__(
        self,
        workspace: Workspace,
        folder: Path,
        caller: Caller,
        masker: Masker,
        notify: Callable[[str], object],
    ) -> None:
        self.workspace = workspace
        self.folder = folder
        self.caller = caller
        self.masker = masker
        self.notify = notify  # reaches the person, where there is one

    @cached_property
    def found(self) -> Found:
        found = find_collections([self.folder] if self.folder.exists() else [])
        for path in [path for path in found.broken if not self._may_read(path)]:
            found.broken[path] = (Problem("an agent may not read this file", path),)
        for collection in found.collections:
            tables = (collection.written, *(step.written for step in collection.steps))
            self.masker.add([literal.value for table in tables for literal in find_literals(table)])
        return found

    def _may_read(self, path: Path) -> bool:
        try:
            confinement.admit_file(self.workspace, path)
        except StepError:
            return False
        return True

    def name_of(self, path: Path) -> str:
        return os.path.relpath(path, self.folder).removesuffix(".toml")

    def path_of(self, name: str) -> Path:
        """Of a collection that exists, by its id, its path in the workspace, or its own name."""
        by_name = {collection.name: collection.path for collection in self.found.collections}
        by_id: dict[str, Path] = {}
        for path in (*self.found.broken, *(collection.path for collection in self.found.collections)):
            by_id[self.name_of(path)] = by_name[self.workspace.relative(path).removesuffix(".toml")] = path
        if found := by_id.get(name.removesuffix(".toml")) or by_name.get(name.removesuffix(".toml")):
            return found
        raise WasptuiError(
            f"there is no collection `{name}`{suggest(name, by_id) or '; list_collections has them'}"
        )

    def collection(self, name: str) -> Collection:
        path = self.path_of(name)
        if path in self.found.broken:
            raise LoadError(*self.found.broken[path])
        return next(collection for collection in self.found.collections if collection.path == path)

    def readable(self, path: Path) -> Path:
        if not self._may_read(path):
            raise Refused(
                "an agent reads only ordinary files inside the workspace, and no hidden or key file"
            )
        return path

    def masked_text(self, path: Path) -> tuple[str, str]:
        """A collection's text, and the same as an agent may see it."""
        text = read_text(self.readable(path))
        self.masker.learn_text(text)
        return text, self.masker.mask(text)

    def session(self, environment: str | None = None, allow_production: bool = False) -> Session:
        session = Session(self.workspace, self.workspace.environment(environment), masker=self.masker)
        session.lock.how_to_open = f"it takes run_tests with allow_production, and {PRODUCTION_VARIABLE}=true"
        if allow_production:
            if os.environ.get(PRODUCTION_VARIABLE, "").strip().lower() != "true":
                raise Refused(
                    f"production is locked: the server was not started with {PRODUCTION_VARIABLE}=true"
                )
            session.lock.opened.update(self.workspace.environments)
        return session

    def new_path(self, name: str) -> Path:
        relative = Path(name.removesuffix(".toml") + ".toml")
        is_plain = (
            name.isprintable() and len(name) <= 200 and not any(part[0] == "." for part in relative.parts)
        )
        path = self.folder / relative
        if (
            not is_plain
            or relative.name.lower() == WORKSPACE_FILE
            or not path.resolve().is_relative_to(self.folder.resolve())
        ):
            raise Refused(
                "a collection's name is a plain path below the collections' folder, such as orders/create"
            )
        return self.readable(path)

    def confined(self, path: Path, text: str) -> Collection:
        """Raises LoadError."""
        collection = parse_collection(Source(path, text.encode(errors="replace").decode()))
        return change_head(
            collection, with_keys(collection.written, {"confined": True}, (*collection.written, "confined"))
        )

    def mistakes(self, collections: Iterable[Collection]) -> list[str]:
        return [
            self.say(problem) for problem in dict.fromkeys(find_mistakes(self.session(), list(collections)))
        ]

    def say(self, problem: Problem) -> str:
        message, path, line, _ = self.masker.mask_problem(problem)
        return f"{self.name_of(path)}{f', line {line}' if line else ''}: {message}" if path else message

    def add_collections(self, texts: Mapping[str, str]) -> list[Collection]:
        """The one way by which an agent writes. Every file is new, and is confined."""
        collections = [self.confined(self.new_path(name), text) for name, text in texts.items()]
        for collection in collections:
            if os.path.lexists(collection.path):
                raise Refused(
                    f"`{self.name_of(collection.path)}` exists, and an agent never changes a file; use propose_change"
                )
            if MASK in collection.source.text:
                raise WasptuiError(f"{MASK} is a mask, not a value; use the secret's <<variable>>")
        for collection in collections:
            collection.path.parent.mkdir(parents=True, exist_ok=True)
        create_files({collection.path: collection.source.text for collection in collections})
        return collections
