"""`wasptui [PATH]`."""

import argparse
import gc
import os
import sys

lazy from wasptui.app import open_workbench
lazy from wasptui.cli.arguments import locate
lazy from wasptui.core.errors import LoadError, Problem


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("path", nargs="?", metavar="PATH", help="a file or folder (collections/)")
    parser.add_argument("--env", metavar="NAME", help="an environment of wasptui.toml")


def execute(options: argparse.Namespace) -> int:
    gc.disable()  # start-up makes only objects that stay; the app turns it on again once it has drawn
    workspace, path = locate(options.path)
    environment = workspace.environment(options.env)
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise LoadError(
            Problem("the workbench needs a terminal (over SSH, use ssh -t); in a script, use `wasptui run`")
        )

    os.environ.setdefault("ESCDELAY", "30")  # with Textual's 100 ms, a quick key after Esc swallows the Esc
    return open_workbench(path, workspace, environment)
