"""`wasptui import`."""

import argparse
import sys
from pathlib import Path

from wasptui.cli import arguments
from wasptui.cli.output import Output
from wasptui.core import limits
from wasptui.core.collection.workspace import default_collections_folder
from wasptui.core.drafts.model import Imported
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import read_text
from wasptui.core.importers.curl_start import starts_with_curl
from wasptui.core.importers.pipeline import import_text, joined
from wasptui.core.importers.writer import write_imported


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("sources", nargs="+", metavar="SOURCE", help="a file, or - for standard input")
    parser.add_argument("--out", type=arguments.absolute, metavar="DIR", help="where (collections/)")
    parser.add_argument("--env", metavar="NAME", help="the environment that gets the secrets")


def execute(options: argparse.Namespace) -> int:
    out = options.out or default_collections_folder()
    written = write_imported(joined([_read(source, out) for source in options.sources]), out, options.env)
    output = Output(sys.stdout)
    for line in written.lines():
        output.line(line)
    if written.left_out:
        output.line(("Not converted, or to look at:", "skipped"))
        for line in written.left_out:
            output.line(f"  {line}")
    return 0


def _read(source: str, out: Path) -> Imported:
    if source == "-":
        return import_text(_standard_input(), None, out)
    if starts_with_curl(source):
        return import_text(source, None, out)
    if source.startswith(("http://", "https://")):
        raise LoadError(Problem("nothing is fetched; download it first, or pipe it to `wasptui import -`"))
    path = arguments.absolute(source)
    return import_text(read_text(path), path, out)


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
