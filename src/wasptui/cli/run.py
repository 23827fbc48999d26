"""`wasptui run`."""

import argparse
import asyncio
import importlib
import re
import signal
import sys
from contextlib import suppress
from pathlib import Path

from wasptui.cli import selection
from wasptui.cli.console import Console
from wasptui.cli.output import Output
from wasptui.core.collection.discovery import Found
from wasptui.core.collection.model import Collection
from wasptui.core.errors import LoadError, Problem, suggest
from wasptui.core.files import write_output
from wasptui.core.history.recording import RecordedRun
from wasptui.core.history.regressions import baselines_in_reports
from wasptui.core.history.store import History
from wasptui.core.reports.records import Record, run_record
from wasptui.core.run.results import RunResult
from wasptui.core.run.runner import JUDGE_MODES, Job, Run, RunOptions
from wasptui.core.run.session import Session
from wasptui.core.secrets.masker import Masker

_REPORTS = {"json": "JSON", "junit": "JUnit XML", "html": "HTML"}


def configure(parser: argparse.ArgumentParser) -> None:
    selection.add_paths(parser)
    selection.add_environment(parser)
    selection.add_production(parser)
    add = parser.add_argument
    add(
        "--tag",
        action="append",
        default=[],
        help="only collections with this tag; repeat it for any of several",
    )
    add("--shard", type=_shard, metavar="I/N", help="only the Ith of N equal shares of the collections")
    add("--failed", action="store_true", help="only collections that failed or regressed the last time")
    add("-j", type=selection.whole_number, default=8, metavar="N", help="collections at once (8)")
    add("--bail", action="store_true", help="stop at the first failure, but for `always` steps")
    add(
        "--judge",
        choices=JUDGE_MODES,
        default="auto",
        help="ask the model: for unpinned sentences, for all, or never",
    )
    add("--gate", choices=("failure", "regression"), default="failure", help="what makes the exit code 1")
    add(
        "--baseline",
        type=selection.absolute,
        action="append",
        metavar="REPORT",
        help="compare with this JSON report, or folder of them, not the history; it can be repeated",
    )
    add("--accept", action="store_true", help="make this run the baseline, whatever has changed")
    for kind, name in _REPORTS.items():
        add(
            f"--report-{kind}",
            type=_target,
            metavar="FILE",
            help=f"write a report as {name}; - is standard output",
        )


def _target(text: str) -> str:
    if not text:
        raise argparse.ArgumentTypeError("is empty")
    return text


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("must look like 1/4, counting from 1")
    return int(match[1]), int(match[2])


def execute(options: argparse.Namespace) -> int:
    targets = {kind: target for kind in _REPORTS if (target := getattr(options, f"report_{kind}"))}
    if len(set(targets.values())) < len(targets):
        raise LoadError(Problem("two reports cannot go to the same place"))
    try:
        workspace, found = selection.select(options.paths)
        session = selection.open_session(workspace, options, found)
        baselines = options.baseline and baselines_in_reports(options.baseline, session.environment.name)
    except LoadError as error:  # an earlier run's green report must not be left to stand for this one
        refused = RunResult("", broken={Path("--"): error.problems}, status="completed", gate=options.gate)
        for kind, target in targets.items():
            is_baseline = any(
                selection.absolute(target).is_relative_to(each) for each in options.baseline or ()
            )
            if not is_baseline:
                _write_report(kind, target, run_record(refused, Masker(), with_baselines=False))
        raise
    output = Output(sys.stderr if "-" in targets.values() else sys.stdout)
    console = Console(output, session.masker)
    jobs = [Job(collection) for collection in _chosen(found, session, options)]
    run_options = RunOptions(options.j, options.bail, options.judge, options.gate)
    run = RecordedRun(
        session,
        jobs,
        console,
        run_options,
        found.broken,
        source="run",
        baselines=baselines,
        accepts=options.accept,
    )
    problems = dict.fromkeys(each for problems in run.result.broken.values() for each in problems)
    Output(sys.stderr).problems(problems, session.masker)
    if session.environment.production and run.result.collections:
        output.line((f"PRODUCTION: requests go to `{session.environment.name}`", "failed"))
    run_until_interrupted(run, session)
    failures = [
        problem
        for kind, target in targets.items()
        if (
            problem := _write_report(
                kind, target, run_record(run.result, session.masker, with_messages=kind == "html")
            )
        )
    ]
    if run.result.is_baseline_unreadable and options.gate == "regression":
        failures.append(Problem("the gate cannot be kept, because the baseline cannot be read"))
    if failures:
        raise LoadError(*failures)
    return run.result.exit_code


def _chosen(found: Found, session: Session, options: argparse.Namespace) -> list[Collection]:
    """Where a choice leaves nothing, `found.broken` is told why."""
    selection.mention_the_empty(found)
    chosen = [collection for collection in found.collections if collection.steps]
    for collection in () if chosen else found.collections:
        found.broken[collection.path] = (Problem("there is no [[step]] to run", collection.path),)
    why_none = ""
    if chosen and (wanted := {tag.strip() for text in options.tag for tag in text.split(",")}):
        known = {tag for collection in chosen for tag in collection.tags}
        for tag in sorted(wanted - known):  # a typo must not quietly drop a part of the suite
            found.broken[Path("--tag", tag)] = (
                Problem(f"no collection has the tag `{tag}`{suggest(tag, known)}"),
            )
        chosen = [collection for collection in chosen if wanted.intersection(collection.tags)]
    if chosen and options.shard:
        number, total = options.shard
        why_none = f"shard {number}/{total} is empty: there are only {len(chosen)} collections"
        chosen = chosen[number - 1 :: total]
    if chosen and options.failed:
        failed = History(session.workspace).failed_paths(session.environment.name)
        why_none = "no collection failed the last time that it ran, so there is nothing to run"
        chosen = [
            collection for collection in chosen if session.workspace.relative(collection.path) in failed
        ]
    if why_none and not chosen:
        found.broken[Path("--")] = (Problem(why_none),)
    return chosen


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


def _write_report(kind: str, target: str, record: Record) -> Problem | None:
    content: bytes = importlib.import_module(f"wasptui.core.reports.{kind}_report").render(record)
    if target == "-":
        sys.stdout.buffer.write(content)
        return None
    path = Path(target)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_output(path, content)
    except OSError as error:
        return Problem(f"the report cannot be written: {error.strerror}", path)
    return None
