"""Putting an import on disk. Nothing that is there is overwritten."""

import os
import posixpath
import re
import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from wasptui.core import limits
from wasptui.core.collection import format
from wasptui.core.collection.loading import parse_collection
from wasptui.core.collection.workspace import COLLECTIONS_FOLDER, Workspace, find_workspace
from wasptui.core.drafts.model import DraftCollection, DraftStep, Imported
from wasptui.core.editing.toml_writer import fits_toml
from wasptui.core.errors import LoadError, Problem
from wasptui.core.importers.account import Account, account_of
from wasptui.core.importers.merge_workspace import WorkspaceMerge
from wasptui.core.importers.source import name_as_text
from wasptui.core.importers.splitting import split_by_folder
from wasptui.core.importers.todos import as_todo
from wasptui.core.model import shapes
from wasptui.core.model.shapes import listed
from wasptui.core.model.source import Source
from wasptui.core.text import count, display_path

# Names that mean something else in a workspace, or that Windows cannot check out.
_RESERVED = re.compile(r"(?i)wasptui|pyproject|cargo|node_modules|site-packages|con|prn|aux|nul|(com|lpt)\d")


class Written(NamedTuple):
    """What an import put on disk."""

    files: dict[Path, int]  # each new collection, and how many steps it has
    workspace: Path  # the wasptui.toml that has the environments and declares the secrets
    environments: list[str]
    secrets: list[str]  # their names in .env
    unset: list[str]  # names in .env that the user has yet to give
    left_out: list[str]
    account: Account

    def lines(self) -> list[str]:
        """What was done, for a person."""
        dotenv = display_path(self.workspace.with_name(".env"))
        lines = [
            f"Created {display_path(path)}, {count(steps, 'step')}" for path, steps in self.files.items()
        ]
        lines += (
            f"Environment {name} is in {display_path(self.workspace)}; --env {name} chooses it"
            for name in self.environments
        )
        if self.secrets:
            lines.append(f"Stored in {dotenv}, which git ignores: {', '.join(self.secrets)}")
        if self.unset:
            lines.append(f"Give a value in {dotenv} to: {', '.join(self.unset)}")
        return lines


def write_imported(
    imported: Imported,
    out: Path,
    env: str | None = None,
    taken: Sequence[Path] = (),
    root: Path | None = None,
    split: bool = False,
) -> Written:
    """Raises LoadError before it writes a collection.

    `env` declares the secrets, `taken` are names to avoid, and `root` gets a wasptui.toml if there is none.
    With `split`, each top folder of a collection gets a file.
    """
    out = Path(os.path.abspath(out))
    for draft in imported.collections:
        replace_unsound(draft)
        if fault := _fault(draft.head, format.COLLECTION):
            raise LoadError(Problem(f"{draft.file} cannot be converted: {fault}"))
    imported.collections = [draft for draft in imported.collections if draft.steps]
    try:
        workspace = _workspace_for(out, root)
        merge = WorkspaceMerge(imported, workspace, out, env)
        if split:
            split_by_folder(imported)
        texts = placed_texts(imported.collections, out, taken)
        for path in texts:
            path.parent.mkdir(parents=True, exist_ok=True)
        merge.store()
        create_files(texts)
    except OSError as error:
        raise LoadError(Problem(f"cannot be written: {error.strerror}", out)) from None
    return Written(
        {path: len(draft.steps) for path, draft in zip(texts, imported.collections, strict=True)},
        workspace.file,
        list(imported.environments),
        list(merge.stored),
        merge.unset,
        list(dict.fromkeys([*imported.left_out, *merge.notes])),
        account_of(dict(zip(texts, imported.collections, strict=True)), imported.environments),
    )


def replace_unsound(draft: DraftCollection) -> None:
    """A step that would not load becomes a todo, which has all that it did."""
    for at, step in enumerate(draft.steps):
        if fault := _fault(step.table, format.STEP):
            draft.steps[at] = as_todo(step, fault)


def drop_unsound(draft: DraftCollection, left_out: list[str]) -> None:
    """For pasted commands, of which only the requests are wanted."""
    replace_unsound(draft)
    for step in draft.steps:
        if "url" not in step.table:
            left_out += (f"{step.table['name']}: {title}" for title in step.todo_titles)
    draft.steps = [step for step in draft.steps if "url" in step.table]


def is_sound(step: DraftStep, left_out: list[str]) -> bool:
    if fault := _fault(step.table, format.STEP):
        left_out.append(f"{step.table.get('name', 'A request')}: left out, because {fault}")
    return not fault


def _fault(table: dict[str, object], shape: shapes.Shape) -> str | None:
    if found := shapes.faults(table, shape):
        return found[0][1]
    return None if fits_toml(table) else "it holds bytes that are not text, or a value that TOML lacks"


def _workspace_for(out: Path, root: Path | None) -> Workspace:
    found = find_workspace(out / "any.toml")
    usual = Workspace(Path.cwd() / COLLECTIONS_FOLDER)
    if root is None and out.is_relative_to(usual.root):
        # History and drafts live beside wasptui.toml, so it goes where they already are.
        root = usual.root if usual.state_folder.exists() else Path.cwd()
    return found if found.has_file or root is None else Workspace(root)


def placed_texts(drafts: list[DraftCollection], out: Path, taken: Sequence[Path]) -> dict[Path, str]:
    listings: dict[Path, set[str]] = {}
    for path in taken:
        _listing(path.parent, listings).add(_folded(path.name))
    paths = [_free_path(draft.file, out, listings) for draft in drafts]
    moved = {draft.file: path for draft, path in zip(drafts, paths, strict=True)}
    texts = {}
    for draft, path in zip(drafts, paths, strict=True):
        if "needs" in draft.head:
            needs = listed(draft.head["needs"])
            draft.head["needs"] = [_moved_need(name, draft, path, moved) for name in needs]
        texts[path] = draft.text()
        if len(texts[path].encode()) > limits.FILE_BYTES:
            message = f"would be larger than the limit of {limits.FILE_BYTES // limits.MB} MB"
            raise LoadError(Problem(message, path))
        parse_collection(Source(path, texts[path]))
    return texts


def _moved_need(needed: str, draft: DraftCollection, path: Path, moved: dict[str, Path]) -> str:
    file = posixpath.normpath(posixpath.join(posixpath.dirname(draft.file), needed.removesuffix(".toml")))
    if file not in moved:
        return needed
    return name_as_text(Path(os.path.relpath(moved[file], path.parent)).as_posix())


def _free_path(file: str, out: Path, listings: dict[Path, set[str]]) -> Path:
    """A path that is not taken, even on a disk that ignores letter case."""
    parts = [re.sub(r"[^\w.-]+", "-", part)[:60].strip(".-") for part in re.split(r"[/\\]", file)]
    parts = [f"{part}-api" if _RESERVED.fullmatch(part) else part for part in parts if part]
    *folders, stem = (os.fsdecode(part.encode()) for part in parts or ["imported"])  # UTF-8 in any locale
    folder = out.joinpath(*folders)
    if not folder.resolve().is_relative_to(out.resolve()):  # by way of a link
        folder = out
    names = _listing(folder, listings)
    name, number = f"{stem}.toml", 1
    while _folded(name) in names:
        number += 1
        name = f"{stem}-{number}.toml"
    names.add(_folded(name))
    return folder / name


def _listing(folder: Path, listings: dict[Path, set[str]]) -> set[str]:
    key = Path(_folded(str(folder)))
    if key not in listings:
        listings[key] = set(map(_folded, os.listdir(folder))) if folder.is_dir() else set()
    return listings[key]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", name_as_text(name)).casefold()


def create_files(texts: dict[Path, str]) -> None:
    """All of the files, or none."""
    created = []
    try:
        for path, text in texts.items():
            with path.open("xb") as file:
                created.append(path)
                file.write(text.encode())
    except OSError:
        for path in created:
            path.unlink()
        raise
