"""`wasptui history`."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

from wasptui.cli import arguments
from wasptui.cli.load_history import list_load_runs, show_load_run
from wasptui.cli.output import Output
from wasptui.core import text
from wasptui.core.collection.workspace import find_workspace
from wasptui.core.errors import LoadError, Problem
from wasptui.core.history.flakiness import FlakyStep, flaky_steps
from wasptui.core.history.store import History
from wasptui.core.history.summaries import local_time, step_rows, summary_row, totals
from wasptui.core.load.store import LoadHistory
from wasptui.core.reports import json_report
from wasptui.core.reports.records import Record, problem_text

_MOST_FLAKY = 20


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "what", nargs="?", metavar="RUN|PATH", help="a run's id, or `last`, to show; or a workspace"
    )
    parser.add_argument("--env", metavar="NAME", help="only runs on this environment")
    parser.add_argument(
        "-n", type=arguments.whole_number, default=20, metavar="N", help="how many runs to list (20)"
    )
    parser.add_argument("--json", action="store_true", help="write JSON")


def execute(options: argparse.Namespace) -> int:
    is_path = options.what is not None and Path(options.what).exists()
    start = arguments.absolute(options.what) if is_path else Path.cwd()
    workspace = find_workspace(start)
    history, output = History(workspace), Output(sys.stdout)
    if options.what and not is_path:
        report = history.report(_last(history, options.env) if options.what == "last" else options.what)
        if report is None and show_load_run(workspace, options, output):
            return 0
        if report is None:
            raise LoadError(
                Problem(f"no run `{options.what}` is in the history; `wasptui history` lists them")
            )
        if options.json:
            sys.stdout.buffer.write(json_report.render(report))
        else:
            _show(report, output)
        return 0
    runs = history.runs(options.n, options.env)
    flaky = flaky_steps(history, runs)
    loads = LoadHistory(workspace).runs(options.n, options.env)
    if options.json:
        rated = [asdict(step) | {"rate": round(step.rate, 4)} for step in flaky]
        listed = {"runs": [run._asdict() for run in runs], "loads": [run._asdict() for run in loads]}
        sys.stdout.buffer.write(json_report.render(listed | {"flaky": rated}))
        return 0
    for run in runs:
        output.line((f"{run.run_id[:8]} ", "dim"), *summary_row(run))
    list_load_runs(loads, output, is_first=not runs)
    if not (runs or loads):
        output.line(f"No runs on `{options.env}`." if options.env else "No runs yet.")
    if flaky:
        _show_flaky(flaky, output)
    return 0


def _show_flaky(steps: list[FlakyStep], output: Output) -> None:
    output.line()
    output.line(("Flaky steps in these runs", "strong"))
    for step in steps[:_MOST_FLAKY]:
        counts = ((step.failed, "failed"), (step.retried, "passed on a retry"))
        said = " and ".join(f"{number:,} {words}" for number, words in counts if number)
        output.line(
            (f"{max(step.rate, 0.01):5.0%}  ", "skipped"),
            f"{step.path}: {text.shorten(step.name, 60)}",
            (f"  {said}, of {step.times:,}" + (f" on {step.environment}" if step.environment else ""), "dim"),
        )
    if more := len(steps[_MOST_FLAKY:]):
        output.line((f"and {more:,} more; --json lists all", "dim"))


def _last(history: History, environment: str | None) -> str:
    return next((run.run_id for run in history.runs(1, environment)), "none")


def _show(report: Record, output: Output) -> None:
    environment = f" on {report['environment']}" if report["environment"] else ""
    title = f"Run {report['run_id']}{environment}, {local_time(report['started'])}, {report['status']}"
    output.line((title, "dim"))
    for problem in report["problems"]:
        output.line(("error: ", "failed"), problem_text(problem))
    for collection in report["collections"]:
        output.line((collection["name"], "strong"), (f"  {collection['path']}", "dim"))
        for step in collection["steps"]:
            for row in step_rows(step, collection["path"]):
                output.line(*row)
    output.line()
    output.line(*totals(report))
