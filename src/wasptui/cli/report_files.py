"""The --report-* options, and writing where they point."""

import argparse
import sys
from collections.abc import Iterable
from functools import partial
from pathlib import Path

from wasptui.cli.output import Output, report_without_commands
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import Content, is_stream, pieces_of, write_output

_NAMES = {"json": "JSON", "junit": "JUnit XML", "html": "HTML", "sarif": "SARIF"}


def add_reports(parser: argparse.ArgumentParser, kinds: Iterable[str]) -> None:
    for kind in kinds:
        parser.add_argument(
            f"--report-{kind}",
            type=_target,
            metavar="FILE",
            help=f"write a report as {_NAMES[kind]}; - is standard output",
        )


def _target(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("is empty")
    return text


def report_targets(
    options: argparse.Namespace, kinds: Iterable[str]
) -> tuple[dict[str, str], dict[str, str]]:
    """The files and the streams, by kind. A pipe can block for ever, so write it only once signals end the process."""
    targets = {kind: target for kind in kinds if (target := getattr(options, f"report_{kind}"))}
    if len(set(targets.values())) < len(targets):
        raise LoadError(Problem("two reports cannot go to the same place"))
    streams = {kind: target for kind, target in targets.items() if target == "-" or is_stream(Path(target))}
    return {kind: target for kind, target in targets.items() if kind not in streams}, streams


def write_report(kind: str, target: str, content: Content) -> Problem | None:
    path = Path(target)
    if target == "-" or is_stream(path):  # it may end up in a CI server's log
        content = partial(report_without_commands, pieces_of(content), kind)
    if target == "-":
        return _print_report(content)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_output(path, content)
    except OSError as error:
        return Problem(f"the report cannot be written: {error.strerror}", path)
    return None


def _print_report(content: Content) -> Problem | None:
    try:
        sys.stdout.buffer.writelines(pieces_of(content))
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        Output(sys.stdout).discard_the_rest()
        return Problem(f"the report cannot be written to standard output: {error.strerror}")
    return None
