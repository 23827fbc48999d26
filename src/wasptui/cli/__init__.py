"""The command line. Each command is a module with `configure` and `execute`, imported only when it runs."""

from __future__ import annotations

import argparse
import importlib
import io
import sys
from collections.abc import Sequence

from wasptui import __version__

COMMANDS = {
    "run": "run collections and report, for you or for CI",
    "validate": "find mistakes without sending anything",
    "init": "start a workspace in this folder",
    "demo": "try the examples on a built-in shop API",
}


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else None
    parser = _command_parser(name) if name else _top_parser()
    try:
        module = importlib.import_module(f"wasptui.cli.{(name or 'workbench').replace('-', '_')}")
        module.configure(parser)
        options = parser.parse_intermixed_args(arguments)
        from wasptui.cli.output import Output, print_error
        from wasptui.core.errors import LoadError, Problem, WasptuiError

        try:
            exit_code: int = module.execute(options)
            sys.stdout.flush()
            return exit_code
        except WasptuiError as error:
            print_error(error)
            return 2
        except BrokenPipeError:
            Output(sys.stdout).discard_the_rest()
            return 130
        except OSError as error:  # even asking whether a path exists can be refused
            print_error(LoadError(Problem(str(error))))
            return 2
    except KeyboardInterrupt:
        return 130


def _command_parser(name: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(f"wasptui {name}", description=COMMANDS[name], allow_abbrev=False)


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "wasptui",
        usage="wasptui [PATH] [--env NAME]\n       wasptui COMMAND ...",
        description="Open the workbench on the collections in PATH.",
        epilog="commands:\n" + "\n".join(f"  {name:12}{job}" for name, job in COMMANDS.items()),
        formatter_class=argparse.RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"wasptui {__version__}")
    return parser
