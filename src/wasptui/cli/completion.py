"""`wasptui completion`."""

import argparse

lazy import shtab

from wasptui.cli import COMMANDS, command_module

_TAKES_A_FILE = ("PATH", "FILE", "DIR", "SPEC", "SOURCE", "REPORT")


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def execute(options: argparse.Namespace) -> int:
    parser = argparse.ArgumentParser("wasptui")
    parser.add_argument("--version", action="store_true", help="show the version")
    parser.add_argument("--env", help="an environment of wasptui.toml")
    commands = parser.add_subparsers()
    for name, job in COMMANDS.items():
        command = commands.add_parser(name, help=job, description=job)
        command_module(name).configure(command)
        for action in command._actions:
            if action.metavar in _TAKES_A_FILE:
                action.complete = shtab.FILE  # type: ignore[attr-defined]
    print(shtab.complete(parser, options.shell))
    return 0
