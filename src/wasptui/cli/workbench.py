"""`wasptui [PATH]`."""

from __future__ import annotations

import argparse
import gc
import os
import sys
from pathlib import Path


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="a file or folder (collections/)")
    parser.add_argument("--env", metavar="NAME", help="an environment of wasptui.toml")


def execute(options: argparse.Namespace) -> int:
    gc.disable()  # start-up makes only objects that stay; the app turns it on again once it has drawn
    from wasptui.cli import COMMANDS
    from wasptui.core.collection.workspace import COLLECTIONS_FOLDER, find_workspace
    from wasptui.core.errors import LoadError, Problem, suggest

    if options.path:
        path = Path(os.path.abspath(options.path))
        if not path.exists():
            raise LoadError(
                Problem(f"no such file, folder or command{suggest(options.path, COMMANDS)}", path)
            )
        workspace = find_workspace(path)
    else:
        workspace = find_workspace(Path.cwd())
        path = workspace.root / COLLECTIONS_FOLDER
        if not workspace.has_file:
            path = Path.cwd() if not path.exists() and _holds_a_collection(Path.cwd()) else path
            workspace = find_workspace(path)
    environment = workspace.environment(options.env)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LoadError(
            Problem("the workbench needs a terminal (over SSH, use ssh -t); in a script, use `wasptui run`")
        )

    os.environ.setdefault("ESCDELAY", "30")  # with Textual's 100 ms, a quick key after Esc swallows the Esc
    from wasptui.app import open_workbench

    return open_workbench(path, workspace, environment)


def _holds_a_collection(folder: Path) -> bool:
    from wasptui.core.collection.discovery import find_collections

    return any(each.steps for each in find_collections(folder.glob("*.toml")).collections)
