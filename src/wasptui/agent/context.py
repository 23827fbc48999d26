"""What a tool works with during one call: the workspace as it is now, seen through the guardrails."""

import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from wasptui.agent.catalogue import Catalogue, learn_credentials
from wasptui.agent.keys import Caller
from wasptui.agent.waiting import LeftRunning, Wait
from wasptui.core.collection.discovery import Found
from wasptui.core.collection.loading import parse_collection
from wasptui.core.collection.workspace import WORKSPACE_FILE, Workspace
from wasptui.core.editing.changes import change_head, with_keys
from wasptui.core.engine.target import Target
from wasptui.core.engine.validation import find_mistakes
from wasptui.core.errors import LoadError, Problem, StepError, WasptuiError, suggest
from wasptui.core.files import read_text
from wasptui.core.importers.writer import create_files
from wasptui.core.model.source import Source
from wasptui.core.model.steps import Collection
from wasptui.core.policy import confinement
from wasptui.core.policy.rules import Policy
from wasptui.core.secrets.masker import MASK, Masker

PRODUCTION_VARIABLE = "WASPTUI_ALLOW_PRODUCTION_RUNS"


class Refused(WasptuiError):
    """A guardrail forbids the call."""


class ToolContext:
    """The workspace, the caller and the masker of one call."""

    def __init__(
        self,
        workspace: Workspace,
        catalogue: Catalogue,
        caller: Caller,
        masker: Masker,
        notify: Callable[[str], object],
        wait: Wait,
        left_running: LeftRunning,
    ) -> None:
        self.workspace = workspace
        self._catalogue = catalogue
        self.folder = catalogue.folder
        self.caller = caller
        self.masker = masker
        self.notify = notify  # reaches the person, where there is one
        self.wait = wait
        self.left_running = left_running

    @cached_property
    def found(self) -> Found:
        collections, broken = self._catalogue.look()
        folder = self.folder.resolve()
        linked = [each.path for each in collections if not each.path.resolve().is_relative_to(folder)]
        closed = dict.fromkeys(path for path in (*broken, *linked) if not self._may_read(path))
        links = map(self._way_out, closed)
        refusals = {link: (Problem("an agent may not read this file", link),) for link in links}
        return Found(
            [each for each in collections if each.path not in closed],
            {path: problems for path, problems in broken.items() if path not in closed} | refusals,
        )

    def _way_out(self, path: Path) -> Path:
        """The linked folder by which the path leaves the workspace, so that no name outside is shown; else the path."""
        inside = self.workspace.root.resolve(), self.folder.resolve()
        for folder in reversed(path.parents):
            if folder.is_relative_to(self.folder) and not any(map(folder.resolve().is_relative_to, inside)):
                return folder
        return path

    def _may_read(self, path: Path) -> bool:
        try:
            confinement.admit_file(self.workspace, path)
        except StepError:
            return False
        return True

    def name_of(self, path: Path) -> str:
        return os.path.relpath(path, self.folder).removesuffix(".toml")

    @cached_property
    def _by_id(self) -> dict[str, Path]:
        paths = (*self.found.broken, *(collection.path for collection in self.found.collections))
        return {self.name_of(path): path for path in paths}

    def path_of(self, name: str) -> Path:
        """Of a collection that exists, by its id, its path in the workspace, or its own name."""
        name = name.removesuffix(".toml")
        if name in self._by_id:
            return self._by_id[name]
        others = {collection.name: collection.path for collection in self.found.collections}
        others |= {self.workspace.relative(path).removesuffix(".toml"): path for path in self._by_id.values()}
        if name in others:
            return others[name]
        hint = suggest(name, self._by_id) or "; list_collections has them"
        raise WasptuiError(f"there is no collection `{self.masker.excerpt(name, 200)}`{hint}")

    def paths_of(self, names: Iterable[str]) -> set[Path]:
        """A folder stands for the collections in it."""
        paths = set()
        for name in names:
            below = [path for each, path in self._by_id.items() if each.startswith(name.rstrip("/") + "/")]
            paths.update(below if below and name not in self._by_id else [self.path_of(name)])
        return paths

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

    def text_of(self, path: Path) -> str:
        """A collection's text. From now on its credentials are masked."""
        text = read_text(self.readable(path))
        learn_credentials(Source(path, text), self.masker)
        return text

    def target(self, environment: str | None = None) -> Target:
        return Target(self.workspace, self.workspace.environment(environment), masker=self.masker)

    def policy(self, allow_production: bool = False) -> Policy:
        if allow_production and os.environ.get(PRODUCTION_VARIABLE, "").strip().lower() != "true":
            raise Refused(f"production is locked: the server was not started with {PRODUCTION_VARIABLE}=true")
        return Policy(
            allowed_production=frozenset(self.workspace.environments if allow_production else ()),
            how_to_allow=f"it takes run_tests with allow_production, and {PRODUCTION_VARIABLE}=true",
            secret_paths=frozenset(self._catalogue.secret_paths),
        )

    def new_path(self, name: str) -> Path:
        relative = Path(name.removesuffix(".toml") + ".toml")
        is_hidden = any(part.startswith(".") for part in relative.parts)
        is_plain = name.isprintable() and len(name) <= 200 and not is_hidden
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

    def draft(self, path: Path, text: str) -> Collection:
        """Confined, with its lines where the agent wrote them. Raises LoadError."""
        return replace(parse_collection(Source(path, text.encode(errors="replace").decode())), confined=True)

    def mistakes(self, collections: Iterable[Collection], environment: str | None) -> list[str]:
        found = find_mistakes(self.target(environment), list(collections))
        advice = "define it in [vars], or give the `env` that has it"
        return [self.say(each).replace("define it, or pass --var", advice) for each in dict.fromkeys(found)]

    def say(self, problem: Problem) -> str:
        message, path, line, *_ = self.masker.mask_problem(problem)
        if not path:
            return message
        name = WORKSPACE_FILE if path == self.workspace.file else self.name_of(path)
        return f"{name}{f', line {line}' if line else ''}: {message}"

    def add_collections(self, texts: Mapping[str, str]) -> list[Collection]:
        """The one way by which an agent writes. Every file is new, and is confined."""
        drafts = [self.draft(self.new_path(name), text) for name, text in texts.items()]
        collections = [
            change_head(each, with_keys(each.written, {"confined": True}, (*each.written, "confined")))
            for each in drafts
        ]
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
