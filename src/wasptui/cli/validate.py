"""`wasptui validate`."""

import argparse
import sys

from wasptui.cli import selection
from wasptui.cli.output import Output
from wasptui.core.engine.validation import find_mistakes
from wasptui.core.text import count


def configure(parser: argparse.ArgumentParser) -> None:
    selection.add_paths(parser)
    selection.add_environment(parser)


def execute(options: argparse.Namespace) -> int:
    workspace, found = selection.select(options.paths)
    session = selection.open_session(workspace, options, found)
    problems = list(dict.fromkeys([*found.problems, *find_mistakes(session, found.collections)]))
    Output(sys.stderr).problems(problems, session.masker)
    selection.mention_the_empty(found)
    steps = sum(len(collection.steps) for collection in found.collections)
    verdict = (count(len(problems), "problem"), "failed") if problems else ("no problems", "passed")
    Output(sys.stdout).line(
        f"{count(len(found.collections), 'collection')}, {count(steps, 'step')}: ", verdict
    )
    return 2 if problems else 0
