"""Tools that read security runs, and start one."""

import asyncio
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any

from pydantic import BaseModel, Field

from wasptui.agent.context import Refused, ToolContext
from wasptui.agent.results import UNTRUSTED, Arguments, Paged, Result
from wasptui.agent.run_tools import how_to_wait, selection_of, start, still_going
from wasptui.agent.tool import tool
from wasptui.agent.waiting import RunProgress
from wasptui.core import api, limits
from wasptui.core.errors import WasptuiError
from wasptui.core.security import store
from wasptui.core.security.findings import Finding, Progress, SecurityReport
from wasptui.core.security.repeating import as_toml
from wasptui.core.text import count
lazy from wasptui.core.security.run import SecurityRun

_NEVER = "no agent can start a security run there"


class Found(BaseModel):
    """One finding."""

    rule: str
    severity: str
    owasp: str
    collection: str
    step: str
    request: str
    evidence: str
    accepted: str | None
    repeating_step: str = Field(
        description="TOML that goes before the step, and fails while the hole is there."
    )


class SecurityResult(Result):
    """A security run."""

    paged = "findings"
    untrusted: str = UNTRUSTED
    run_id: str
    status: str = Field(
        description="If it is `running`, call get_security_run with the run_id until it is not."
    )
    environment: str
    problems: list[str] = Field(description="Why the run is incomplete.")
    left_behind: list[str] = []
    not_tested: list[str] = []
    findings: list[Found] = Field(default=[], description="The worst first.")
    exchanges: dict[str, Any] | None = None

    def how_to_go_on(self, offset: int) -> str:
        return f"call get_security_run with run_id={self.run_id} and offset={offset}"

    def summary(self) -> str:
        return f"security run {self.run_id}: {self.status}"


class _Progress(RunProgress):
    """How far a security run has come."""

    tool = "get_security_run"
    latest: Progress | None = None

    def note(self, progress: Progress) -> None:
        self.latest = progress

    def __str__(self) -> str:
        done = f": {self.latest.done} of {self.latest.total} steps" if self.latest else ""
        return f"security run {self.run_id}{done}"


def _so_far(progress: RunProgress) -> SecurityResult:
    return SecurityResult(
        run_id=progress.run_id,
        status="running",
        environment=progress.environment,
        problems=[how_to_wait(progress)],
    )


def _result(context: ToolContext, report: SecurityReport) -> SecurityResult:
    def found(each: Finding) -> Found:
        return Found(
            collection=context.name_of(context.workspace.root / each.path),
            request=f"{each.method} {each.url}",
            repeating_step=as_toml(each.repeat),
            **{
                key: getattr(each, key)
                for key in ("rule", "severity", "owasp", "step", "evidence", "accepted")
            },
        )

    return SecurityResult(
        run_id=report.run_id,
        status=report.verdict.lower(),
        environment=report.environment,
        problems=[*report.problems, *report.warnings],
        left_behind=[each.what for each in report.leftovers],
        not_tested=report.not_tested_in_brief(),
        findings=[*map(found, (*report.findings, *report.accepted))],
    )


class ToCheck(Arguments):
    """What to check."""

    collections: list[str] | None = Field(default=None, description="Ids or folders; all if omitted.")
    env: str | None = Field(default=None, description="An environment's name; the default one if omitted.")
    other_env: str | None = Field(
        default=None, description="An environment for the same API as another user."
    )


@tool("security")
async def run_security(context: ToolContext, given: ToCheck) -> SecurityResult:
    """Run collections, and repeat their requests with one thing changed: no credentials, another user's, bad input.
    It never reaches production."""
    selection = selection_of(context, given.env, given.collections)
    for name in (given.env, *filter(None, [given.other_env])):
        if (environment := context.workspace.environment(name)).production:
            raise Refused(f"`{environment.name}` is a production environment, and {_NEVER}")
    task = await start(context, _run, selection, given.other_env)
    if not task.done() and context.wait.progress:
        return _so_far(context.wait.progress)
    return _result(context, await task)


async def _run(context: ToolContext, selection: api.Selection, other_env: str | None) -> SecurityReport:
    progress, source = _Progress(), f"agent {context.caller.name}"
    policy = replace(context.policy(), how_to_allow=_NEVER)
    run = SecurityRun(selection, policy, source=source, other_env=other_env, on_progress=progress.note)
    progress.run_id, progress.environment = run.id, selection.target.environment.name
    context.wait.progress = progress
    with suppress(TimeoutError):
        async with asyncio.timeout(limits.AGENT_RUN_SECONDS):
            await run.execute()
    assert run.report
    return run.report


class ToListChecks(Paged):
    """Which security runs to list."""

    env: str | None = Field(default=None, description="Only runs on this environment.")


class SecurityRuns(Result):
    """Past security runs."""

    paged = "runs"
    runs: list[dict[str, str | int]]


@tool()
def list_security_runs(context: ToolContext, given: ToListChecks) -> SecurityRuns:
    """List past security runs, newest first."""
    return SecurityRuns(runs=[run._asdict() for run in store.runs(context.workspace, given.env)])


class ToGetCheck(Paged):
    """Which security run to get."""

    run_id: str = Field(default="", description="The latest one if omitted.")
    finding: int | None = Field(
        default=None, ge=1, description="Only this finding, from 1, with both exchanges."
    )


@tool()
async def get_security_run(context: ToolContext, given: ToGetCheck) -> SecurityResult:
    """Get a security run's findings, and what it did not test. Given the id of one that is still going, it first waits
    a while for that to end."""
    if progress := await still_going(context, _Progress.tool, given.run_id):
        return _so_far(progress)
    report = await asyncio.to_thread(store.report, context.workspace, given.run_id)
    if report is None:
        raise WasptuiError("there is no such security run; list_security_runs has them")
    result, findings = _result(context, report), (*report.findings, *report.accepted)
    if given.finding:
        if given.finding > len(findings):
            raise WasptuiError(f"that run has {count(len(findings), 'finding')}")
        one = asdict(findings[given.finding - 1])
        result.findings, result.not_tested = [result.findings[given.finding - 1]], []
        result.exchanges = {key: one[key] for key in ("original", "probe")}
    return result
