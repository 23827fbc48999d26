"""`wasptui load`."""

import argparse
import os
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, replace

from wasptui.cli import arguments
from wasptui.cli.output import Output, print_error
from wasptui.cli.report_files import add_reports, report_targets, write_report
from wasptui.core import selection, text
from wasptui.core.errors import LoadError, ParseError, Problem, WasptuiError
from wasptui.core.load import view
from wasptui.core.load.joining import join
from wasptui.core.load.options import DEFAULT_USERS, LoadOptions, parse_address, parse_seconds
from wasptui.core.load.run import LoadRun, cores, refused
from wasptui.core.load.snapshot import Snapshot, to_record
from wasptui.core.load.thresholds import parse_threshold
from wasptui.core.load.workload import Workload
from wasptui.core.policy.rules import Policy
from wasptui.core.reports import json_report
from wasptui.core.secrets.masker import Masker
from wasptui.core.signals import on_stop_signal
lazy from wasptui.core.load import html_report

_REPORTS = ("json", "html")
_LOG_WIDTH = 120
_SECONDS_A_LOG_LINE = 10
_WAKING_SECONDS = 0.2
_OPTIONS = [each.name for each in fields(LoadOptions)]


def configure(parser: argparse.ArgumentParser) -> None:
    arguments.add_paths(parser)
    arguments.add_environment(parser)
    arguments.add_production(parser)
    arguments.add_tags(parser)
    add, seconds, address = parser.add_argument, _typed(parse_seconds), _typed(parse_address)
    add(
        "--users",
        type=arguments.whole_number,
        metavar="N",
        help=f"virtual users ({DEFAULT_USERS}; with --rate, as many as that needs)",
    )
    add("--duration", type=seconds, metavar="TIME", help="such as 90s or 10m (30s)")
    add("--ramp", type=seconds, metavar="TIME", help="rise evenly over this much of the duration")
    add("--rate", type=float, metavar="N", help="requests a second, of all users together")
    add("--workers", type=int, metavar="N", help="processes on this machine (one for each core)")
    add(
        "--threshold",
        dest="thresholds",
        type=_typed(parse_threshold),
        action="append",
        metavar="LIMIT",
        help="such as 'p95 < 200', 'errors < 1%%', 'Log in: p99 < 1s' or, for each step, '*: p95 < 200'; "
        "it can be repeated",
    )
    add("--listen", type=address, metavar="HOST:PORT", help="let other machines join at this address")
    add("--machines", type=arguments.whole_number, metavar="N", help="wait for this many to join")
    add("--join", type=address, metavar="HOST:PORT", help="work for the run that listens there")
    add_reports(parser, _REPORTS)


def _typed[T](parse: Callable[[str], T]) -> Callable[[str], T]:
    def typed(given: str) -> T:
        try:
            return parse(given)
        except ParseError as error:
            raise argparse.ArgumentTypeError(str(error)) from None

    return typed


def execute(options: argparse.Namespace) -> int:
    given = {name: value for name in _OPTIONS if (value := getattr(options, name)) is not None}
    files, streams = report_targets(options, _REPORTS)
    if options.join:
        if files or streams or given.keys() - {"workers"}:
            raise LoadError(Problem("with --join, the load and the reports are up to the run that listens"))
        return _join(options, LoadOptions(**given).workers or cores())
    display = _Display(Output(sys.stderr if "-" in streams.values() else sys.stdout))
    try:
        given["thresholds"] = tuple(options.thresholds or ())
        load = LoadOptions(**given)
        run = LoadRun(*_chosen(options), load)
    except WasptuiError as error:  # an earlier run's green report must not stand for this one
        problems = error.problems if isinstance(error, LoadError) else [Problem(str(error))]
        _write_reports(files | streams, refused(map(Masker().mask_problem, problems)))
        raise
    with on_stop_signal(run.stop):
        run.start()
        try:
            while not (final := run.wait(_WAKING_SECONDS)).has_ended:
                display.show(final)
        except BaseException:
            run.stop()
            raise
        finally:
            failures = _write_reports(files, run.wait())
        display.finish(final)
    failures += _write_reports(streams, final)
    if failures:
        print_error(LoadError(*failures))
    assert final.exit_code is not None
    return 2 if failures and final.status == "completed" else final.exit_code


def _chosen(options: argparse.Namespace) -> tuple[selection.Selection, Policy]:
    workspace, found = selection.find(options.paths)
    target = arguments.open_target(workspace, options, found)
    policy = Policy(allowed_production=arguments.allowed_production(workspace, options))
    if target.environment.production and options.allow_production:
        arguments.warn_of_production(Output(sys.stderr), target)
    return selection.select(target, found, arguments.tags(options)), policy


def _join(options: argparse.Namespace, workers: int) -> int:
    workload, output, stop = Workload(*_chosen(options)), Output(sys.stdout), threading.Event()
    said = {"joined": "Joined; waiting for the run to start", "started": f"Running {workload.title}"}

    def say(line: str) -> None:
        output.line(line)
        sys.stdout.flush()

    say(f"Looking for the run at {options.join}, with {text.count(workers, 'worker')}")
    with on_stop_signal(stop.set):
        failures = join(workload, options.join, workers, lambda news: say(said[news]), stop.is_set)
    if failures:
        raise LoadError(*map(Problem, failures))
    say("Stopped" if stop.is_set() else "Done; the run that listens has the figures")
    return 130 if stop.is_set() else 0


def _write_reports(targets: dict[str, str], run: Snapshot) -> list[Problem]:
    problems = (
        write_report(
            kind, target, json_report.render(to_record(run)) if kind == "json" else html_report.render(run)
        )
        for kind, target in targets.items()
    )
    return [problem for problem in problems if problem]


class _Display:
    """A view that is drawn over itself on a terminal, and otherwise a line now and then."""

    def __init__(self, output: Output) -> None:
        self._output = output
        self._shown: object = None
        self._height = 0  # of what is to be drawn over

    def show(self, run: Snapshot) -> None:
        if self._output.is_fancy:
            size = self._size()
            if (run, size) != self._shown:
                self._shown = run, size
                self._draw(view.draw(run, size.columns, size.lines - 1))
        elif self._shown != (progress := run.waiting or run.elapsed // _SECONDS_A_LOG_LINE):
            self._shown = progress
            if progress:
                self._draw([[(run.waiting, "dim")] if run.waiting else view.progress_line(run)])

    def finish(self, run: Snapshot) -> None:
        if not self._output.is_fancy:  # a log has no use for plots
            run = replace(run, series=())
        self._draw(view.draw(run, self._size().columns))

    def _size(self) -> os.terminal_size:
        with suppress(OSError, ValueError):
            if all(size := os.get_terminal_size(self._output.stream.fileno())):
                return size
        return os.terminal_size((_LOG_WIDTH, 24))

    def _draw(self, lines: list[view.Line]) -> None:
        output = self._output
        with suppress(
            OSError
        ):  # the run goes on without its terminal or its reader, and its reports are written
            drawn = [output.format(*line) for line in lines]
            if output.is_fancy:
                up = f"\x1b[{self._height}A" if self._height else ""
                drawn = [f"\r{up}", *(f"\x1b[2K{line}" for line in drawn), "\x1b[J"]
                self._height = len(lines)
            output.stream.write("".join(drawn))
            output.stream.flush()
