"""The command line. Each command is a module with `configure` and `execute`, imported only when it runs."""

import argparse
import gc
import importlib
import io
import sys
from collections.abc import Sequence
from functools import partial
from types import ModuleType

from wasptui.cli.imports import OptionalImportSkipper
from wasptui.version import __version__
lazy from wasptui.cli.output import Output, print_error
lazy from wasptui.core.errors import LoadError, Problem, WasptuiError

COMMANDS = {
    "run": "run collections and report, for you or for CI",
    "load": "run collections as many users at once, and measure the server",
    "security": "check your own API for holes, with the same collections",
    "validate": "find mistakes without sending anything",
    "pin": "turn English assertions into exact checks",
    "judge-test": "measure the configured model on built-in cases",
    "history": "list past runs, or show one",
    "import": "bring in requests from Postman, Bruno, Hurl, OpenAPI, curl and others",
    "export": "write steps as curl commands",
    "coverage": "show what an OpenAPI spec leaves untested",
    "generate": "write the tests that an OpenAPI spec lacks",
    "serve": "serve trigger URLs and shared reports",
    "links": "list or rotate those URLs",
    "mcp": "serve guarded tools to an agent, over stdio",
    "keys": "create, list or revoke agents' keys",
    "ask": "have Claude work on the tests, with the same tools",
    "proposals": "review the changes that agents have proposed",
    "audit": "list agents' calls",
    "init": "start a workspace in this folder",
    "demo": "try the examples on a built-in shop API",
    "schema": "print a JSON Schema of the files, for your editor",
    "completion": "print a completion script for your shell",
}

_HELP_WIDTH = 78  # to ask the terminal, argparse would load shutil and three compressors at every start


def launch() -> int:
    """`main`, in a process of its own. Most of what it makes stays to the end, so collecting often is waste."""
    is_run = sys.argv[1:2] == ["run"]  # nobody waits for a key there, so a pause may be longer
    gc.set_threshold(200_000 if is_run else 50_000, 20, 100)
    sys.meta_path.insert(0, OptionalImportSkipper())
    try:
        return main()
    finally:
        gc.freeze()  # or Python would sweep it all once more on its way out


def main(arguments: Sequence[str] | None = None) -> int:
    arguments = list(sys.argv[1:] if arguments is None else arguments)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    name = arguments.pop(0) if arguments and arguments[0] in COMMANDS else None
    parser = _command_parser(name) if name else _top_parser()
    try:
        module = command_module(name)
        module.configure(parser)
        options = parser.parse_intermixed_args(arguments)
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


def command_module(name: str | None) -> ModuleType:
    file = "import_" if name == "import" else (name or "workbench").replace("-", "_")
    return importlib.import_module(f"wasptui.cli.{file}")


def _command_parser(name: str) -> argparse.ArgumentParser:
    return argparse.ArgumentParser(
        f"wasptui {name}",
        description=COMMANDS[name],
        formatter_class=partial(argparse.HelpFormatter, width=_HELP_WIDTH),
        allow_abbrev=False,
    )


def _top_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "wasptui",
        usage="wasptui [PATH] [--env NAME]\n       wasptui COMMAND ...",
        description="Open the workbench on the collections in PATH.",
        epilog="commands:\n" + "\n".join(f"  {name:12}{job}" for name, job in COMMANDS.items()),
        formatter_class=partial(argparse.RawDescriptionHelpFormatter, width=_HELP_WIDTH),
        allow_abbrev=False,
    )
    parser.add_argument("--version", action="version", version=f"wasptui {__version__}")
    return parser
