"""The options that choose collections and an environment, shared by the commands that read them."""

import argparse
import os
import sys
from dataclasses import astuple
from pathlib import Path
from typing import NamedTuple

from wasptui.cli import COMMANDS
from wasptui.cli.output import Output
from wasptui.core.collection.discovery import Found, find_collections, toml_files
from wasptui.core.collection.workspace import (
    Workspace,
    default_collections_folder,
    find_workspace,
)
from wasptui.core.engine.target import Session
from wasptui.core.errors import LoadError, ParseError, Problem, suggest
from wasptui.core.expressions import template
from wasptui.core.text import display_path


class Selection(NamedTuple):
    workspace: Workspace
    found: Found


def absolute(text: str) -> Path:
    return Path(os.path.abspath(text))


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=absolute, metavar="PATH", help="files or folders (collections/)"
    )


def add_folder(parser: argparse.ArgumentParser, flag: str | None = None) -> None:
    """For `locate`."""
    nargs = None if flag else "?"
    parser.add_argument(
        flag or "path", nargs=nargs, metavar="PATH", help="the collections' folder (collections/)"
    )


def add_environment(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--env", metavar="NAME", help="an environment of wasptui.toml")
    parser.add_argument(
        "--base-url", type=_base_url, metavar="URL", help="use this in place of every base_url"
    )
    parser.add_argument(
        "--var", action="append", default=[], type=_assignment, metavar="K=V", help="set a variable"
    )


def add_production(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--allow-production", action="store_true", help="let requests reach production")


def whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def _base_url(text: str) -> str:
    if not text.strip():  # an unset variable in a pipeline must not send the run to the default server
        raise argparse.ArgumentTypeError("is empty")
    try:
        template.parse(text)
    except ParseError as error:
        raise argparse.ArgumentTypeError(str(error)) from None
    return text


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals or not template.is_name(name):
        raise argparse.ArgumentTypeError("must look like name=value")  # not quoted: it may be a secret
    return name, value


def select(paths: list[Path]) -> Selection:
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
    return Selection(workspaces[0] if workspaces[0].has_file else find_workspace(existing), found)


def _leads_to_any(path: Path, files: list[Path]) -> bool:
    """For a path whose files were all found under other names, because of links."""
    own = toml_files(path) if path.is_dir() else [path]
    return not set(map(os.path.realpath, own)).isdisjoint(map(os.path.realpath, files))


def locate(given: str | None) -> tuple[Workspace, Path]:
    """For a command that works in one place, which may have no collections yet."""
    if given:
        if not (path := absolute(given)).exists():
            if given in COMMANDS:
                raise LoadError(Problem(f"the command comes first: wasptui {given} [OPTIONS]"))
            raise LoadError(Problem(f"no such file, folder or command{suggest(given, COMMANDS)}", path))
        return find_workspace(path), path
    workspace, path = find_workspace(Path.cwd()), default_collections_folder()
    if workspace.has_file:
        return workspace, path
    path = Path.cwd() if not path.exists() and _holds_a_collection(Path.cwd()) else path
    return find_workspace(path), path


def _holds_a_collection(folder: Path) -> bool:
    return any(each.steps for each in find_collections(folder.glob("*.toml")).collections)


def mention_the_empty(found: Found) -> None:
    """One that others need may hold only variables. Any other was probably meant to test something."""
    needed = {Path(name).stem for collection in found.collections for name in collection.needs}
    if any(collection.steps for collection in found.collections):
        for path in (
            each.path for each in found.collections if not each.steps and each.path.stem not in needed
        ):
            Output(sys.stderr).line(("warning: ", "skipped"), f"{display_path(path)} has no [[step]]")


def refuse_unused_variables(workspace: Workspace, found: Found, options: argparse.Namespace) -> None:
    """A misspelt --var would leave the default in force, and the run green."""
    if not options.var:
        return
    used = set(
        template.variables((options.base_url, [astuple(each) for each in workspace.environments.values()]))
    )
    used = used.union(*(each.used_names for each in found.collections))
    if (
        dict(options.var).keys() - used
    ):  # one pipeline may pass the same options to every part of the workspace
        others = find_collections([workspace.root])
        used = used.union(*(each.used_names for each in others.collections))
        if found.broken:  # its variables are unknown, and it fails the run by itself
            return
    if unused := [name for name in dict(options.var) if name not in used]:
        hints = {name: suggest(name, used) or "; leave it out" for name in unused}
        raise LoadError(
            *(Problem(f"nothing in the workspace uses --var {name}{hint}") for name, hint in hints.items())
        )


def open_session(workspace: Workspace, options: argparse.Namespace, found: Found | None = None) -> Session:
    refuse_unused_variables(workspace, found or Found([], {}), options)
    environment = workspace.environment(options.env)
    session = Session(workspace, environment, given=dict(options.var), base_url=options.base_url)
    if getattr(options, "allow_production", False):
        session.lock.opened.update(workspace.environments)
    return session
