"""`wasptui import`."""

import argparse
import sys
from pathlib import Path

from wasptui.cli import arguments
from wasptui.cli.output import Output, print_error
from wasptui.core import limits
from wasptui.core.collection.workspace import default_collections_folder
from wasptui.core.drafts.model import Imported
from wasptui.core.errors import LoadError, Problem
from wasptui.core.importers.pipeline import import_source, import_text, joined
from wasptui.core.importers.writer import write_imported


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "sources", nargs="+", metavar="SOURCE", help="a file, a folder, a URL, or - for standard input"
    )
    parser.add_argument("--out", type=arguments.absolute, metavar="DIR", help="where (collections/)")
    parser.add_argument("--env", metavar="NAME", help="the environment for secrets and URLs")
    parser.add_argument(
        "--split", action="store_true", help="write a file for each top folder of a collection"
    )


def execute(options: argparse.Namespace) -> int:
    out = options.out or default_collections_folder()
    imported = joined([_read(source, out, options.env) for source in options.sources])
    if not (imported.collections or imported.environments):
        raise LoadError(*imported.problems or [Problem("there is no request to import")])
    try:
        written = write_imported(imported, out, options.env, split=options.split)
    except LoadError as error:
        raise LoadError(*imported.problems, *error.problems) from None
    output = Output(sys.stdout)
    for line in written.lines():
        output.line(line)
    if written.left_out:
        output.line(("Not converted, or to look at:", "skipped"))
        for line in written.left_out:
            output.line(f"  {line}")
    for piece in written.account.lines():
        output.line(piece)
    if imported.problems:
        sys.stdout.flush()
        print_error(LoadError(*imported.problems))
    return 1 if imported.problems else 0


def _read(source: str, out: Path, env: str | None) -> Imported:
    try:
        return import_text(_standard_input(), None, out) if source == "-" else import_source(source, out, env)
    except LoadError as error:
        return Imported(problems=[*error.problems])


def _standard_input() -> str:
    content = sys.stdin.buffer.read(limits.FILE_BYTES + 1)
    if len(content) > limits.FILE_BYTES:
        raise LoadError(
            Problem(f"standard input is larger than the limit of {limits.FILE_BYTES // limits.MB} MB")
        )
    try:
        return content.decode()
    except UnicodeDecodeError:
        raise LoadError(Problem("standard input is not UTF-8 text")) from None
