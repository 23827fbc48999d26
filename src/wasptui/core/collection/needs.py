"""Resolving `needs`: the collections that run first."""

import os
from collections.abc import Callable
from pathlib import Path

from wasptui.core.errors import LoadError, StepError, suggest
from wasptui.core.model.steps import Collection

_LONGEST_CHAIN = 50


class Needs:
    """Each file is loaded once. Make a new one to see changes."""

    def __init__(self, load: Callable[[Path], Collection], admit: Callable[[Collection, Path], None]) -> None:
        self._admit = admit
        self._load = load
        self._loaded: dict[Path, Collection] = {}
        self._direct: dict[Collection, list[Collection]] = {}

    def know(self, collection: Collection) -> None:
        self._loaded[collection.path] = collection

    def direct(self, collection: Collection, chain: tuple[Path, ...] = ()) -> list[Collection]:
        """Raises LoadError if any collection up the chain is missing, broken or circular."""
        if collection not in self._direct:
            chain = (*chain, collection.path)
            self._direct[collection] = [
                self._resolve(collection, at, chain) for at in range(len(collection.needs))
            ]
        return self._direct[collection]

    def all(self, collection: Collection) -> list[Collection]:
        """In an order in which they can run."""
        ordered: dict[Collection, None] = {}

        def visit(current: Collection) -> None:
            for needed in self.direct(current):
                if needed not in ordered:
                    visit(needed)
                    ordered[needed] = None

        visit(collection)
        return list(ordered)

    def _resolve(self, collection: Collection, at: int, chain: tuple[Path, ...]) -> Collection:
        def refusal(message: str) -> LoadError:
            return LoadError(collection.source.problem(("needs", at), message))

        name, folder = collection.needs[at], collection.path.parent
        path = Path(os.path.normpath(folder / (name.replace("\\", "/").removesuffix(".toml") + ".toml")))
        try:
            self._admit(collection, path)
        except StepError as error:
            raise refusal(str(error)) from None
        if len(chain) > _LONGEST_CHAIN:
            raise refusal(f"the chain of `needs` is longer than the limit of {_LONGEST_CHAIN}")
        if path in chain:
            cycle = (*chain[chain.index(path) :], path)
            raise refusal(f"collections need each other: {' → '.join(each.name for each in cycle)}")
        if path not in self._loaded:
            try:
                self._loaded[path] = self._load(path)
            except LoadError as error:
                if path.exists():
                    raise LoadError(
                        *refusal(f"it needs `{name}`, which has an error").problems, *error.problems
                    ) from None
                hint = suggest(path.name, (each.name for each in folder.glob("*.toml")))
                raise refusal(
                    f"it needs `{name}`, which is not there{hint or '; the path starts at this file'}"
                ) from None
        needed = self._loaded[path]
        if needed.data:
            raise refusal(
                f"it needs `{name}`, which runs once a row, so it has no one set of variables to give"
            )
        self.direct(needed, chain)
        return needed
