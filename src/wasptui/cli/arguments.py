"""The arguments that choose collections and an environment, shared by the commands that read them."""

import argparse
import os
import sys
from pathlib import Path

from wasptui.cli import COMMANDS
from wasptui.cli.output import Output
from wasptui.core import limits
from wasptui.core.collection.discovery import Found, find_collections
from wasptui.core.collection.workspace import (
    Workspace,
    default_collections_folder,
    find_workspace,
)
from wasptui.core.engine.target import Target
from wasptui.core.errors import LoadError, ParseError, Problem, suggest
from wasptui.core.expressions import template
from wasptui.core.text import display_path
from wasptui.core.values import UntypedText
lazy from wasptui.core import selection


def absolute(text: str) -> Path:
    return Path(os.path.abspath(text))


def add_paths(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "paths", nargs="*", type=absolute, metavar="PATH", help="files or folders (collections/)"
    )


def add_folder(parser: argparse.ArgumentParser, flag: str | None = None) -> None:
    """The argument that `locate` takes."""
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


def add_tags(parser: argparse.ArgumentParser) -> None:
    help = "only collections with this tag; repeat it for any of several"
    parser.add_argument("--tag", action="append", default=[], help=help)


def whole_number(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError("must be a whole number, 1 or more")
    return int(text)


def retry_count(text: str) -> int:
    if not text.isdecimal() or int(text) > limits.RETRIES:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to {limits.RETRIES}")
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
        for each in found.collections:
            if not each.steps and each.path.stem not in needed:
                warning = f"{display_path(each.path)} has no [[step]]"
                Output(sys.stderr).line(("warning: ", "skipped"), warning)


def given_variables(options: argparse.Namespace) -> dict[str, UntypedText]:
    return {name: UntypedText(value) for name, value in options.var}


def open_target(workspace: Workspace, options: argparse.Namespace, found: Found) -> Target:
    return selection.open_target(workspace, found, options.env, options.base_url, given_variables(options))


def tags(options: argparse.Namespace) -> list[str]:
    return [tag.strip() for each in options.tag for tag in each.split(",")]


def warn_of_production(output: Output, target: Target) -> None:
    output.line((f"PRODUCTION: requests go to `{target.environment.name}`", "failed"))


def allowed_production(workspace: Workspace, options: argparse.Namespace) -> frozenset[str]:
    return frozenset(workspace.environments if options.allow_production else ())
