"""`wasptui audit`."""

import argparse
import sys

from wasptui.agent import audit
from wasptui.cli import arguments
from wasptui.cli.output import Output
from wasptui.core.reports import json_report


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_folder(parser)
    parser.add_argument(
        "-n", type=arguments.whole_number, default=100, metavar="N", help="the latest N calls (100)"
    )
    parser.add_argument("--json", action="store_true", help="write JSON")


def execute(options: argparse.Namespace) -> int:
    entries, output = audit.entries(arguments.locate(options.path)[0], options.n)[::-1], Output(sys.stdout)
    if options.json:
        sys.stdout.buffer.write(json_report.render({"calls": [entry._asdict() for entry in entries]}))
        return 0
    for entry in entries:
        output.line(*entry.row())
    if not entries:
        output.line("No agent has called yet.")
    return 0
