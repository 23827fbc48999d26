"""`wasptui run`."""

import argparse
import asyncio
import importlib
import re
import sys
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TextIO

from wasptui.cli import selection
from wasptui.cli.console import Console
from wasptui.cli.output import Output, print_error
from wasptui.core.collection.discovery import Found
from wasptui.core.engine.results import RunResult
from wasptui.core.engine.scheduler import JUDGE_MODES, Job, RunOptions
from wasptui.core.engine.target import Session
from wasptui.core.errors import LoadError, Problem, suggest
from wasptui.core.files import is_stream, write_output
from wasptui.core.history.recording import RecordedRun
from wasptui.core.history.regressions import baselines_in_reports
from wasptui.core.history.store import History
from wasptui.core.model.steps import Collection
from wasptui.core.reports.records import Record, run_record
from wasptui.core.secrets.masker import Masker
from wasptui.core.signals import on_stop_signal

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
    stop = _Stop()
    # A pipe can block for ever, so it is written only once signals end the process again.
    streams = {kind: target for kind, target in targets.items() if target == "-" or is_stream(Path(target))}
    files = {kind: target for kind, target in targets.items() if kind not in streams}
    with ExitStack() as signals:
        signals.enter_context(on_stop_signal(stop.ask))
        try:
            run, session = _prepare(options, sys.stderr if "-" in targets.values() else sys.stdout)
        except LoadError as error:
            _write_refusal(files, error, options)
            signals.close()
            _write_refusal(streams, error, options)
            raise
        asyncio.run(_run_until_stopped(run, session, stop))
        failures = _write_reports(files, run.result, session.masker)
    failures += _write_reports(streams, run.result, session.masker)
    if run.result.is_baseline_unreadable and options.gate == "regression":
        failures.append(Problem("the gate cannot be kept, because the baseline cannot be read"))
    if failures:
        print_error(LoadError(*failures))
    return 2 if failures and run.result.status != "interrupted" else run.result.exit_code


def _prepare(options: argparse.Namespace, stream: TextIO) -> tuple[RecordedRun, Session]:
    workspace, found = selection.select(options.paths)
    session = selection.open_session(workspace, options, found)
    baselines = options.baseline and baselines_in_reports(options.baseline, session.environment.name)
    output = Output(stream)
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
    return run, session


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


class _Stop:
    """A request to stop, which may come before the run has begun or after it has ended."""

    def __init__(self) -> None:
        self.is_asked = False
        self.task: asyncio.Task[RunResult] | None = None

    def ask(self) -> None:
        self.is_asked = True
        if self.task and not self.task.done():
            self.task.get_loop().call_soon_threadsafe(self.task.cancel)


async def _run_until_stopped(run: RecordedRun, session: Session, stop: _Stop) -> None:
    stop.task = asyncio.create_task(run.execute())
    if stop.is_asked:
        stop.task.cancel()
    try:
        with suppress(asyncio.CancelledError):
            await stop.task
        if run.result.status == "running":  # it was cancelled before it began
            run.abandon()
    finally:
        await session.close()


def _write_refusal(targets: dict[str, str], error: LoadError, options: argparse.Namespace) -> None:
    """An earlier run's green report must not be left to stand for one that could not start."""
    refused = RunResult("", broken={Path("--"): error.problems}, status="completed", gate=options.gate)
    for kind, target in targets.items():
        if not any(selection.absolute(target).is_relative_to(each) for each in options.baseline or ()):
            _write_report(kind, target, run_record(refused, Masker(), with_baselines=False))


def _write_reports(targets: dict[str, str], result: RunResult, masker: Masker) -> list[Problem]:
    problems = (
        _write_report(kind, target, run_record(result, masker, with_messages=kind == "html"))
        for kind, target in targets.items()
    )
    return [problem for problem in problems if problem]


def _write_report(kind: str, target: str, record: Record) -> Problem | None:
    content: bytes = importlib.import_module(f"wasptui.core.reports.{kind}_report").render(record)
    if target == "-":
        return _print_report(content)
    path = Path(target)
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_output(path, content)
    except OSError as error:
        return Problem(f"the report cannot be written: {error.strerror}", path)
    return None


def _print_report(content: bytes) -> Problem | None:
    try:
        sys.stdout.buffer.write(content)
        sys.stdout.flush()
    except BrokenPipeError:
        raise
    except OSError as error:
        Output(sys.stdout).discard_the_rest()
        return Problem(f"the report cannot be written to standard output: {error.strerror}")
    return None
