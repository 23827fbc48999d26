"""`wasptui [PATH]`."""

from __future__ import annotations

import argparse
import gc
import os
import sys


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="a file or folder (collections/)")
    parser.add_argument("--env", metavar="NAME", help="an environment of wasptui.toml")


def execute(options: argparse.Namespace) -> int:
    gc.disable()  # start-up makes only objects that stay; the app turns it on again once it has drawn
    from wasptui.cli.selection import locate
    from wasptui.core.errors import LoadError, Problem

    workspace, path = locate(options.path)
    environment = workspace.environment(options.env)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LoadError(
            Problem("the workbench needs a terminal (over SSH, use ssh -t); in a script, use `wasptui run`")
        )

    os.environ.setdefault("ESCDELAY", "30")  # with Textual's 100 ms, a quick key after Esc swallows the Esc
    from wasptui.app import open_workbench

    return open_workbench(path, workspace, environment)
