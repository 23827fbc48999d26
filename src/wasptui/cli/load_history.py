"""The load runs in `wasptui history`."""

import argparse
import shutil
import sys

from wasptui.cli.output import Output
from wasptui.core.collection.workspace import Workspace
from wasptui.core.load import view
from wasptui.core.load.snapshot import to_record
from wasptui.core.load.store import LoadHistory, LoadSummary
from wasptui.core.reports import json_report


def list_load_runs(runs: list[LoadSummary], output: Output, is_first: bool) -> None:
    if runs and not is_first:
        output.line()
    if runs:
        output.line(("Load runs", "strong"))
    for run in runs:
        output.line((f"{run.run_id[:8]} ", "dim"), *view.summary_row(run))


def show_load_run(workspace: Workspace, options: argparse.Namespace, output: Output) -> bool:
    """False if there is none with that id. `last` is the newest."""
    history = LoadHistory(workspace)
    ids = [each.run_id for each in history.runs(1, options.env)] if options.what == "last" else [options.what]
    if not (run := ids and history.run(ids[0])):
        return False
    if options.json:
        sys.stdout.buffer.write(json_report.render(to_record(run)))
    else:
        for line in view.draw(run, shutil.get_terminal_size((120, 0)).columns):
            output.line(*line)
    return True
