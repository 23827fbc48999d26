"""Finding the collections under some paths."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core.collection import format
from wasptui.core.collection.loading import parse_collection
from wasptui.core.collection.model import Collection
from wasptui.core.collection.source import Source
from wasptui.core.collection.workspace import WORKSPACE_FILE
from wasptui.core.errors import LoadError, Problem, suggest
from wasptui.core.files import read_text

_NEVER_OURS = frozenset({"node_modules", "__pycache__", "site-packages"})
_OTHER_TOOLS_FILES = frozenset({"pyproject.toml", "Cargo.toml"})


class Found(NamedTuple):
    collections: list[Collection]
    broken: dict[Path, tuple[Problem, ...]]

    @property
    def problems(self) -> list[Problem]:
        return [problem for each in self.broken.values() for problem in each]


def toml_files(folder: Path, unreadable: Callable[[OSError], object] | None = None) -> Iterator[Path]:
    """Candidates below a folder, in the order a person would number them."""
    for parent, folders, names in os.walk(folder, onerror=unreadable):
        folders[:] = sorted(
            (name for name in folders if name[0] != "." and name not in _NEVER_OURS), key=natural_order
        )
        for name in sorted(names, key=natural_order):
            if name.lower().endswith(".toml") and name != WORKSPACE_FILE and name[0] != ".":
                yield Path(parent, name)


def natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name.lower())]


def is_something_else(path: Path, data: dict[str, Any]) -> bool:
    """Doubt counts as a collection, because skipping one with a typo would be a false pass."""
    if not data or "step" in data:
        return False
    if path.name in _OTHER_TOOLS_FILES:
        return True
    assert format.COLLECTION.keys
    return not (
        data.keys() <= format.COLLECTION.keys.keys()
        or data.keys() & {"base_url", "check", "assert", "extract", "method"}
        or any(suggest(key, ["step"]) and isinstance(value, dict | list) for key, value in data.items())
        or any(_looks_like_steps(value) for value in data.values())
    )


def _looks_like_steps(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    if not (isinstance(first, dict) and "url" in first):
        return False
    is_all_ours = first.keys() <= (format.STEP.keys or {}).keys() and str(first["url"]).startswith(
        ("/", "<<", "{{")
    )
    return is_all_ours or bool(first.keys() & {"method", "check", "assert"})


def find_collections(paths: Iterable[Path]) -> Found:
    found = Found([], {})
    seen: set[Path] = set()

    def unreadable(error: OSError) -> None:
        found.broken[Path(error.filename)] = (
            Problem(f"cannot be read: {error.strerror}", Path(error.filename)),
        )

    for given in paths:
        is_folder = given.is_dir()
        for path in toml_files(given, unreadable) if is_folder else [given]:
            if path in seen or (path.name == WORKSPACE_FILE and path.exists()):
                continue
            seen.add(path)
            try:
                source = Source(path, read_text(path))
                data = source.parse()
                if not (is_folder and is_something_else(path, data)):
                    found.collections.append(parse_collection(source, data))
            except LoadError as error:
                found.broken[path] = error.problems
    return found
