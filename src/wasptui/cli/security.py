"""`wasptui security`."""

import argparse
import asyncio
import shutil
import sys
import textwrap
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wasptui.cli import arguments, login
from wasptui.cli.output import ERASE_LINE, Output, print_error
from wasptui.cli.report_files import add_reports, report_targets, write_report
from wasptui.core import api, text
from wasptui.core.errors import LoadError, Problem
from wasptui.core.security import reports
from wasptui.core.security.findings import Finding, Progress, SecurityReport
from wasptui.core.security.run import SecurityRun, refusal_report
from wasptui.core.signals import on_stop_signal

_REPORTS = ("json", "sarif", "html")
_MOST_LISTED = 10
_ROLES = {"high": "failed", "medium": "skipped", "Passed": "passed", "Interrupted": "skipped"}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It exits 1 on a finding of high severity, and 2 if the check is incomplete."
    arguments.add_paths(parser)
    arguments.add_environment(parser)
    parser.add_argument(
        "--other-env", type=_name, metavar="NAME", help="an environment for the same API as another user"
    )
    arguments.add_production(parser)
    add_reports(parser, _REPORTS)


def _name(given: str) -> str:
    if not given.strip():  # an unset variable in a pipeline must not drop the other user's probes
        raise argparse.ArgumentTypeError("is empty")
    return given


def execute(options: argparse.Namespace) -> int:
    files, streams = report_targets(options, _REPORTS)
    console = _Console(Output(sys.stderr if "-" in streams.values() else sys.stdout))
    try:
        run = _prepare(options, console)
    except LoadError as error:  # an earlier run's green report must not stand for this one
        _write(files | streams, refusal_report(error), Path.cwd())
        raise
    report = asyncio.run(_run_until_stopped(run))
    root = run.target.workspace.root
    failures = _write(files, report, root)
    console.show(report)
    if failures := failures + _write(streams, report, root):
        print_error(LoadError(*failures))
    return report.exit_code or (2 if failures else 0)


def _prepare(options: argparse.Namespace, console: _Console) -> SecurityRun:
    workspace, found = api.find(options.paths)
    target = arguments.open_target(workspace, options, found)
    selection = api.select(target, found)
    Output(sys.stderr).problems(
        (each for problems in selection.broken.values() for each in problems), target.masker
    )
    policy = api.Policy(
        allowed_production=arguments.allowed_production(workspace, options), on_login=login.on_login()
    )
    run = SecurityRun(
        selection, policy, source="security", other_env=options.other_env, on_progress=console.progress
    )
    if target.environment.production:
        arguments.warn_of_production(console.output, target)
    return run


async def _run_until_stopped(run: SecurityRun) -> SecurityReport:
    task = asyncio.current_task()
    assert task
    with (
        on_stop_signal(lambda: task.get_loop().call_soon_threadsafe(task.cancel)),
        suppress(asyncio.CancelledError),
    ):
        await run.execute()
    assert run.report
    return run.report


def _write(targets: dict[str, str], report: SecurityReport, root: Path) -> list[Problem]:
    def rendered(kind: str) -> bytes:
        if kind == "sarif":
            return reports.as_sarif(report, root)
        return reports.as_json(report) if kind == "json" else reports.as_html(report)

    return [*filter(None, (write_report(kind, target, rendered(kind)) for kind, target in targets.items()))]


class _Console:
    """One line of progress, and then the report, with the worst findings last so that they stay on the screen."""

    def __init__(self, output: Output) -> None:
        self.output = output
        self._width = max(40, shutil.get_terminal_size((120, 24)).columns - 1)

    def progress(self, now: Progress) -> None:
        if self.output.is_fancy:
            line = f"{now.done}/{now.total}  {text.count(now.probes, 'probe')}  {text.visible(now.step)}"
            self.output.stream.write(ERASE_LINE + text.shorten(line, self._width))
            self.output.stream.flush()

    def show(self, report: SecurityReport) -> None:
        if self.output.is_fancy:
            self.output.stream.write(ERASE_LINE)
        self._section("Not tested", "dim", report.not_tested_in_brief())
        accepted = (
            f"{each.rule} on {each.step} ({each.path}:{each.line}): {each.accepted}"
            for each in report.accepted
        )
        self._section("Accepted", "", accepted, most=None)
        for each in sorted(report.findings, key=lambda each: each.severity == "high"):
            self._finding(each)
        if any(each.rule == "no-auth" for each in report.findings):
            self._wrapped('If anyone may send a step, give it security = { public = "why" }.', 0, 0, "dim")
        if report.findings:
            self._wrapped(
                "--report-html has both exchanges of each, and a step that repeats it.", 0, 0, "dim"
            )
            self.output.line()
        self._section(
            "Left behind", "skipped", (f"{each.step}: {each.what}" for each in report.leftovers), most=None
        )
        self._section("Warnings", "skipped", report.warnings)
        self._section("Incomplete", "failed", report.problems)
        verdict = (report.verdict, _ROLES.get(report.verdict, "failed"))
        self.output.line(verdict, f": {report.summary}, in {text.duration(report.duration_ms)}")

    def _finding(self, finding: Finding) -> None:
        severity = (f"{finding.severity.upper():7}", _ROLES[finding.severity])
        place = f"  {finding.path}:{finding.line}"
        self.output.line(severity, (finding.rule, "strong"), f"  {finding.step}", (place, "dim"))
        path = "/" + finding.url.partition("://")[2].partition("/")[2]
        also = f" (and on {text.count(finding.also, 'further step')})" if finding.also else ""
        self._wrapped(f"{finding.method} {text.shorten(path, 200)}: {finding.evidence}{also}", 7, 7)

    def _section(
        self, heading: str, role: str, lines: Iterable[str], most: int | None = _MOST_LISTED
    ) -> None:
        if listed := [*lines]:
            self.output.line((heading, role if role in ("failed", "skipped") else "strong"))
            for line in listed[:most]:
                self._wrapped(line, 2, 4, "dim" if role == "dim" else "")
            if most and len(listed) > most:
                self.output.line((f"  and {len(listed) - most:,} more; any --report-… has them all", "dim"))
            self.output.line()

    def _wrapped(self, line: str, first: int, later: int, role: str = "") -> None:
        wrapper = textwrap.TextWrapper(
            self._width, " " * first, " " * later, break_long_words=False, break_on_hyphens=False
        )
        for part in wrapper.wrap(text.visible(line)):
            self.output.line((part, role))
