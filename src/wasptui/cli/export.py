"""`wasptui export`."""

import argparse
import sys
from collections.abc import Sequence

from wasptui.cli import arguments
from wasptui.cli.output import Output
from wasptui.core import selection
from wasptui.core.errors import LoadError, Problem, suggest
from wasptui.core.exporters.curl_script import Export
from wasptui.core.model.steps import Collection, Step


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_paths(parser)
    parser.add_argument("--step", metavar="NAME", help="only this step, by its name or its number")
    arguments.add_environment(parser)


def execute(options: argparse.Namespace) -> int:
    workspace, found = selection.find(options.paths)
    target = arguments.open_target(workspace, options, found)
    export = Export(target)
    problems = found.problems
    if options.step is None:
        chosen: Sequence[tuple[Collection, Step | None]] = [(each, None) for each in found.collections]
    else:
        chosen = [_step_named(options.step, found.collections)] if found.collections else []
    for collection, step in chosen:
        try:
            export.add(collection, step)
        except LoadError as error:
            problems += error.problems
    sys.stdout.write(export.text())
    problems += export.problems
    Output(sys.stderr).problems(problems, target.masker)
    return 2 if problems else 0


def _step_named(wanted: str, collections: Sequence[Collection]) -> tuple[Collection, Step]:
    steps = [(collection, step) for collection in collections for step in collection.steps]
    by_name = [each for each in steps if each[1].name.casefold() == wanted.casefold()]
    found = by_name or [each for each in steps if str(each[1].index + 1) == wanted]
    if not found:
        hint = suggest(wanted, (step.name for _, step in steps))
        raise LoadError(Problem(f"there is no step `{wanted}`{hint}"))
    if len(found) > 1:
        raise LoadError(Problem(f"{len(found)} steps fit `{wanted}`; give one file, and the step's number"))
    return found[0]
