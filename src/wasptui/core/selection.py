"""Choosing what to run: collections by path, tag, shard or last outcome, and the target."""

import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from copy import copy
from dataclasses import astuple
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core.collection.discovery import Found, find_collections, toml_files
from wasptui.core.collection.workspace import Workspace, default_collections_folder, find_workspace
from wasptui.core.engine.planning import Job
from wasptui.core.engine.target import Target
from wasptui.core.errors import LoadError, Problem, StepError, suggest
from wasptui.core.expressions import template
from wasptui.core.model.steps import Collection
from wasptui.core.protocols.network import urls
from wasptui.core.text import count, display_path
lazy from wasptui.core.engine.validation import files_of
lazy from wasptui.core.history.store import History


class Selection(NamedTuple):
    """What a run is to do, and against what."""

    target: Target
    jobs: Sequence[Job]
    broken: Mapping[Path, tuple[Problem, ...]] = (
        frozendict()
    )  # a key that is not absolute stands for an option
    spare_shard: str | None = None  # says so, if the other shards have all the collections


def with_local_origins(selection: Selection) -> Selection:
    """For load and security runs. With no environment at all, a `base_url` on loopback is the user's own."""
    if selection.target.workspace.environments or selection.target.forced_base_url:
        return selection
    target = copy(selection.target)
    collections, needs = [job.collection for job in selection.jobs], target.needs()
    for job in selection.jobs:
        with suppress(LoadError):  # the plan will say so
            collections += needs.all(job.collection)
    written = (each.base_url for each in collections if not each.confined)
    origins = map(urls.origin, target.environments.whole_urls(target.environment, *written))
    target.local_origins = frozenset(each for each in origins if urls.is_loopback(each[1]))
    return selection._replace(target=target)


def find(paths: Sequence[Path]) -> tuple[Workspace, Found]:
    """The collections at these paths, or in the default folder. Raises LoadError."""
    given = paths or [default_collections_folder()]
    if not paths and not given[0].exists():
        raise LoadError(Problem("no such folder; give a PATH, or start one with `wasptui init`", given[0]))
    workspaces = [find_workspace(path) for path in (given if paths else [Path.cwd()])]
    if len({each.root if each.has_file else None for each in workspaces}) > 1:
        roots = " and ".join(dict.fromkeys(display_path(each.root) for each in workspaces))
        raise LoadError(
            Problem(f"the paths are in different workspaces ({roots}); give each its own command")
        )
    found = find_collections(given)
    files = [*found.broken, *(each.path for each in found.collections)]
    for path in given:
        if not (any(file.is_relative_to(path) for file in files) or _leads_to_any(path, files)):
            is_one_of_many = path.is_file() and len(given) > 1  # wasptui.toml, swept up by *.toml
            if not is_one_of_many:
                found.broken[path] = (Problem("no collections here", path),)
    existing = next(filter(Path.exists, given), Path.cwd())
    return workspaces[0] if workspaces[0].has_file else find_workspace(existing), found


def _leads_to_any(path: Path, files: list[Path]) -> bool:
    """For a path whose files were all found under other names, because of links."""
    own = toml_files(path) if path.is_dir() else [path]
    return not set(map(os.path.realpath, own)).isdisjoint(map(os.path.realpath, files))


def files_behind(target: Target, collections: Iterable[Collection]) -> set[Path]:
    """Those that a run of these collections reads, as far as that is known before it."""
    workspace, needs = target.workspace, target.needs()
    paths = {workspace.file, *workspace.dotenv_files, *filter(None, (workspace.functions, workspace.openapi))}
    for collection in collections:
        with suppress(LoadError, StepError):  # the run says why
            for each in (collection, *needs.all(collection)):
                names = (each.data, *(name for step in each.steps for _, name in files_of(step)))
                paths |= {each.path, *map(target.attachments(each).path, filter(None, names))}
    return paths


def open_target(
    workspace: Workspace,
    found: Found,
    env: str | None = None,
    base_url: str | None = None,
    variables: Mapping[str, Any] = frozendict(),
) -> Target:
    """Raises LoadError, also for a variable that nothing uses: a misspelt one would leave the default in force."""
    target = Target(workspace, workspace.environment(env), given=variables, base_url=base_url)
    if not variables or found.broken:  # a broken file's variables are unknown, and it fails the run by itself
        return target
    used = set(template.variables((base_url, [astuple(each) for each in workspace.environments.values()])))
    used = used.union(*(each.used_names for each in found.collections))
    if variables.keys() - used:  # one pipeline may pass the same options to every part of the workspace
        used = used.union(*(each.used_names for each in find_collections([workspace.root]).collections))
    if unused := [name for name in variables if name not in used]:
        hints = {name: suggest(name, used) or "; leave it out" for name in unused}
        raise LoadError(
            *(
                Problem(f"nothing in the workspace uses the variable `{name}`{hint}")
                for name, hint in hints.items()
            )
        )
    return target


def select(
    target: Target,
    found: Found,
    tags: Iterable[str] = (),
    shard: tuple[int, int] | None = None,
    only_failed: bool = False,
) -> Selection:
    """Where a choice leaves nothing, `broken` says why."""
    broken = dict(found.broken)
    chosen = [collection for collection in found.collections if collection.steps]
    if not chosen:
        broken |= {
            each.path: (Problem("there is no [[step]] to run", each.path),) for each in found.collections
        }
    if chosen and (wanted := set(tags)):
        known = {tag for collection in chosen for tag in collection.tags}
        for tag in sorted(wanted - known):  # a typo must not quietly drop a part of the suite
            broken[Path("--tag", tag)] = (Problem(f"no collection has the tag `{tag}`{suggest(tag, known)}"),)
        chosen = [collection for collection in chosen if wanted.intersection(collection.tags)]
    number, total = shard or (1, 1)
    share = chosen[number - 1 :: total]
    if chosen and only_failed:
        failed = History(target.workspace).failed_paths(target.environment.name)
        chosen, share = (
            [each for each in part if target.workspace.relative(each.path) in failed]
            for part in (chosen, share)
        )
        if not chosen:
            why = "no collection failed the last time that it ran, so there is nothing to run"
            broken[Path("--")] = (Problem(why),)
    spare = (
        f"shard {number}/{total} has nothing to run: other shards take the {count(len(chosen), 'collection')}"
    )
    return Selection(target, [*map(Job, share)], broken, spare if chosen and not share else None)
