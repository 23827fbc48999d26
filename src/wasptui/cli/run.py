"""`wasptui run`."""

from __future__ import annotations

import argparse
import asyncio
import signal
import sys
from contextlib import suppress
from pathlib import Path

from wasptui.cli import selection
from wasptui.cli.console import Console
from wasptui.cli.output import Output
from wasptui.core.errors import LoadError, Problem
from wasptui.core.reports import json_report
from wasptui.core.reports.records import run_record
from wasptui.core.run.runner import Job, Run, RunOptions
from wasptui.core.run.session import Session


def configure(parser: argparse.ArgumentParser) -> None:
    selection.add_paths(parser)
    selection.add_environment(parser)
    parser.add_argument(
        "-j", type=selection.whole_number, default=8, metavar="N", help="collections at once (8)"
    )
    parser.add_argument("--report-json", metavar="FILE", help="write a JSON report; - is standard output")


def execute(options: argparse.Namespace) -> int:
    workspace, found = selection.select(options.paths)
    session = selection.open_session(workspace, options)
    for collection in found.collections if not any(each.steps for each in found.collections) else ():
        found.broken[collection.path] = (Problem("there is no [[step]] to run", collection.path),)
    Output(sys.stderr).problems(
        (each for problems in found.broken.values() for each in problems), session.masker
    )
    console = Console(Output(sys.stderr if options.report_json == "-" else sys.stdout), session.masker)
    run = Run(session, map(Job, found.collections), console, RunOptions(at_once=options.j), found.broken)
    run_until_interrupted(run, session)
    if options.report_json:
        _write_report(options.report_json, json_report.render(run_record(run.result, session.masker)))
    return run.result.exit_code


def run_until_interrupted(run: Run, session: Session) -> None:
    async def main() -> None:
        task = asyncio.ensure_future(run.execute())
        for number in (signal.SIGINT, signal.SIGTERM):  # CI cancels a job with SIGTERM
            asyncio.get_running_loop().add_signal_handler(number, task.cancel)
        try:
            with suppress(asyncio.CancelledError):
                await task
        finally:
            await session.close()

    asyncio.run(main())


def _write_report(target: str, content: bytes) -> None:
    if target == "-":
        sys.stdout.buffer.write(content)
        return
    path = Path(target)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content)
    except OSError as error:
        raise LoadError(Problem(f"the report cannot be written: {error.strerror}", path)) from None
