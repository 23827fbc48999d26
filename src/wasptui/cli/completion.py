"""`wasptui completion`."""

import argparse
from typing import Any

lazy import shtab

from wasptui.cli import COMMANDS, command_module

_TAKES_A_FILE = ("PATH", "FILE", "DIR", "SPEC", "SOURCE", "REPORT")


class CompletingParser(argparse.ArgumentParser):
    """Tells shtab which of its arguments take a file."""

    def add_argument(self, *names: Any, **settings: Any) -> argparse.Action:
        action = super().add_argument(*names, **settings)
        if action.metavar in _TAKES_A_FILE:
            action.complete = shtab.FILE  # type: ignore[attr-defined]
        return action


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def execute(options: argparse.Namespace) -> int:
    parser = argparse.ArgumentParser("wasptui")
    parser.add_argument("--version", action="store_true", help="show the version")
    parser.add_argument("--env", help="an environment of wasptui.toml")
    commands = parser.add_subparsers(parser_class=CompletingParser)
    for name, job in COMMANDS.items():
        command = commands.add_parser(name, help=job, description=job)
        command_module(name).configure(command)
    print(shtab.complete(parser, options.shell))
    return 0
