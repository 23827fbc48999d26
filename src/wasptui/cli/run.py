"""`wasptui run`."""

import argparse
import asyncio
import importlib
import os
import re
import sys
from collections.abc import Callable
from contextlib import ExitStack, suppress
from functools import partial
from typing import TextIO

from wasptui.cli import arguments, login
from wasptui.cli.console import Console
from wasptui.cli.output import Output, print_error
from wasptui.cli.report_files import add_reports, report_targets, write_report
from wasptui.core import api
from wasptui.core.engine.planning import Plan
from wasptui.core.engine.results import RunResult
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import Content
from wasptui.core.history.regressions import baselines_in_reports
from wasptui.core.policy.rules import GATES, JUDGE_MODES
from wasptui.core.reports.records import Record, problem_record
from wasptui.core.signals import on_stop_signal
lazy from wasptui.cli import github
lazy from wasptui.cli.watch import refuse_production, watch

_REPORTS = ("json", "junit", "html")


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_paths(parser)
    arguments.add_environment(parser)
    arguments.add_production(parser)
    arguments.add_tags(parser)
    add = parser.add_argument
    add("--shard", type=_shard, metavar="I/N", help="only the Ith of N equal shares of the collections")
    add("--failed", action="store_true", help="only collections that failed or regressed the last time")
    add("-j", type=arguments.whole_number, default=8, metavar="N", help="collections at once (8)")
    add(
        "--watch",
        action="store_true",
        help="run again whenever a file changes; a PATH with no collection is only watched",
    )
    add("--bail", action="store_true", help="stop at the first failure, but for `always` steps")
    add("--strict", action="store_true", help="a mock, a skip or a retry fails the run")
    add(
        "--retries",
        type=arguments.retry_count,
        metavar="N",
        help="retry a request at most N times, unless its step says otherwise; 0 retries none",
    )
    add(
        "--repeat",
        type=arguments.whole_number,
        default=1,
        metavar="N",
        help="run everything N times; a step that fails once has failed",
    )
    add(
        "--own-origins-only", action="store_true", help="refuse requests to any but the environment's origins"
    )
    add(
        "--judge",
        choices=JUDGE_MODES,
        default="auto",
        help="ask the model: for unpinned sentences, for all, or never",
    )
    add("--gate", choices=GATES, default="failure", help="what makes the exit code 1")
    add(
        "--baseline",
        type=arguments.absolute,
        action="append",
        metavar="REPORT",
        help="compare with this JSON report, or folder of them, not the history; it can be repeated",
    )
    add("--accept", action="store_true", help="make this run the baseline, whatever has changed")
    add_reports(parser, _REPORTS)


def _shard(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise argparse.ArgumentTypeError("must look like 1/4, counting from 1")
    return int(match[1]), int(match[2])


def execute(options: argparse.Namespace) -> int:
    return watch(options, _run_once) if options.watch else _run_once(options)


def _run_once(options: argparse.Namespace) -> int:
    files, streams = report_targets(options, _REPORTS)
    stop = _Stop()
    console = sys.stderr if "-" in streams.values() else sys.stdout
    with ExitStack() as signals:
        signals.enter_context(on_stop_signal(stop.ask))
        try:
            run = _prepare(options, console)
        except LoadError as error:
            _write_refusal(files, error, options)
            signals.close()
            _write_refusal(streams, error, options)
            _tell_github(partial(_refusal, error, options), None, console)
            raise
        asyncio.run(_run_until_stopped(run, stop))
        failures = _write_reports(files, run)
    failures += _write_reports(streams, run)
    assert run.result
    if run.result.is_baseline_unreadable and options.gate == "regression":
        failures.append(Problem("the gate cannot be kept, because the baseline cannot be read"))
    if failures:
        print_error(LoadError(*failures))
    exit_code = 2 if failures and not run.result.is_interrupted else run.result.exit_code

    def final_record() -> Record:
        record = run.record()
        problems = [*record["problems"], *(problem_record(each, run.target.masker) for each in failures)]
        return record | {"exit_code": exit_code, "problems": problems}

    _tell_github(final_record, run.plan, console)
    return exit_code


def _tell_github(record: Callable[[], Record], plan: Plan | None, stream: TextIO) -> None:
    if os.environ.get("GITHUB_ACTIONS") == "true":
        github.report(record(), plan, Output(stream))


def _prepare(options: argparse.Namespace, stream: TextIO) -> api.Run:
    workspace, found = api.find(options.paths)
    target = arguments.open_target(workspace, options, found)
    if options.watch:
        refuse_production(target)
    baselines = options.baseline and baselines_in_reports(options.baseline, target.environment.name)
    arguments.mention_the_empty(found)
    tags = arguments.tags(options)
    policy = api.Policy(
        allowed_production=arguments.allowed_production(workspace, options),
        on_login=login.on_login(),
        at_once=options.j,
        bail=options.bail,
        is_strict=options.strict,
        retries=options.retries,
        repeat=options.repeat,
        own_origins_only=options.own_origins_only,
        judge=options.judge,
        gate=options.gate,
        accepts=options.accept,
    )
    output = Output(stream)
    selection = api.select(target, found, tags, options.shard, options.failed)
    run = api.Run(selection, policy, [Console(output, target.masker)], source="run", baselines=baselines)
    problems = dict.fromkeys(each for problems in run.broken.values() for each in problems)
    Output(sys.stderr).problems(problems, target.masker)
    if target.environment.production and run.plan.by_file:
        arguments.warn_of_production(output, target)
    return run


class _Stop:
    """A request to stop, which may come before the run has begun or after it has ended."""

    def __init__(self) -> None:
        self.is_asked = False
        self.task: asyncio.Task[RunResult] | None = None

    def ask(self) -> None:
        self.is_asked = True
        if self.task and not self.task.done():
            self.task.get_loop().call_soon_threadsafe(self.task.cancel)


async def _run_until_stopped(run: api.Run, stop: _Stop) -> None:
    stop.task = asyncio.create_task(run.execute())
    if stop.is_asked:
        stop.task.cancel()
    with suppress(asyncio.CancelledError):
        await stop.task
    if run.result is None:  # it was cancelled before it began
        run.abandon()


def _write_refusal(targets: dict[str, str], error: LoadError, options: argparse.Namespace) -> None:
    """An earlier run's green report must not be left to stand for one that could not start."""
    for kind, target in targets.items():
        if not any(arguments.absolute(target).is_relative_to(each) for each in options.baseline or ()):
            _write_report(kind, target, _refusal(error, options))


def _refusal(error: LoadError, options: argparse.Namespace) -> Record:
    return api.refusal_record(error, api.Policy(gate=options.gate, is_strict=options.strict))


def _write_reports(targets: dict[str, str], run: api.Run) -> list[Problem]:
    problems = (
        _write_report(kind, target, run.record(with_messages=kind == "html", with_baselines=kind == "json"))
        for kind, target in targets.items()
    )
    return [problem for problem in problems if problem]


def _write_report(kind: str, target: str, record: Record) -> Problem | None:
    module = importlib.import_module(f"wasptui.core.reports.{kind}_report")
    content: Content = partial(module.encoded_pieces, record) if kind == "json" else module.render(record)
    return write_report(kind, target, content)
