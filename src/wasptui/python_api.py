"""Running collections from Python."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

lazy import httpx

from wasptui.core import api
from wasptui.core.engine.connections import Connections
from wasptui.core.history.summaries import step_rows
from wasptui.core.reports.records import Record, problem_text
from wasptui.core.text import visible

type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]

IN_PROCESS_URL = "http://testserver"


@dataclass(frozen=True)
class CheckReport:
    """One exact check of a step."""

    check: str
    passed: bool
    actual: str
    expected: str


@dataclass(frozen=True)
class StepReport:
    """What one step did. Secrets are masked."""

    file: str
    row: int | None
    number: int
    name: str
    outcome: Literal["passed", "failed", "skipped"]
    method: str
    url: str
    status: int | None
    duration_ms: float | None
    checks: tuple[CheckReport, ...]
    extracted: Mapping[str, Any]
    errors: tuple[str, ...]


@dataclass(frozen=True)
class Result:
    """A finished run. It is true if it passed, and `str` gives its failures as the console shows them."""

    passed: bool
    exit_code: int
    steps: tuple[StepReport, ...] = field(repr=False)
    problems: tuple[str, ...]  # what kept something from running
    report: Mapping[str, Any] = field(repr=False)  # as `--report-json` writes it

    def __bool__(self) -> bool:
        return self.passed

    def __str__(self) -> str:
        lines = [f"error: {problem}" for problem in self.problems]
        for collection in self.report["collections"]:
            if failed := [step for step in collection["steps"] if step["outcome"] == "failed"]:
                lines.append(collection["name"])
                rows = (row for step in failed for row in step_rows(step, collection["file"]))
                lines += ("".join(text for text, _ in row).rstrip() for row in rows)
        counts = (
            f"{self.report[f'steps_{outcome}']} {outcome}" for outcome in ("passed", "failed", "skipped")
        )
        return "\n".join(map(visible, [*lines, ", ".join(counts)]))


async def run_async(
    path: Paths = (),
    *,
    env: str | None = None,
    base_url: str | None = None,
    vars: Mapping[str, Any] = frozendict(),
    transport: httpx.AsyncBaseTransport | None = None,
    allow_production: bool = False,
    judge: Literal["auto", "always", "never"] = "auto",
    history: bool = False,
) -> Result:
    """Run the collections in a file or folder, or in several; by default, the workspace's.

    `transport` takes the network's place: with `httpx.ASGITransport(app)`, the app is tested in this process.
    `history` stores the run and compares it with its baseline, as `wasptui run` does. A failure is a Result.
    An unknown environment, a broken wasptui.toml or a variable that nothing uses raises LoadError.
    """
    paths = [path] if isinstance(path, str | os.PathLike) else path
    workspace, found = api.find([Path(os.path.abspath(each)) for each in paths])
    if transport and not base_url:
        has_one = workspace.environment(env).base_url or any(each.base_url for each in found.collections)
        base_url = None if has_one else IN_PROCESS_URL
    target = api.open_target(workspace, found, env, base_url, vars)
    policy = api.Policy(
        allowed_production=frozenset(workspace.environments if allow_production else ()), judge=judge
    )
    connections = Connections(target, transport)
    run = api.Run(
        api.select(target, found), policy, source="python" if history else None, connections=connections
    )
    try:
        await run.execute()
    finally:
        await connections.close()
    return _result_of(run.record())


def run(
    path: Paths = (),
    *,
    env: str | None = None,
    base_url: str | None = None,
    vars: Mapping[str, Any] = frozendict(),
    transport: httpx.AsyncBaseTransport | None = None,
    allow_production: bool = False,
    judge: Literal["auto", "always", "never"] = "auto",
    history: bool = False,
) -> Result:
    """As `run_async`, for code that has no event loop running."""
    with asyncio.Runner(loop_factory=asyncio.new_event_loop) as runner:  # leaves the thread's own loop alone
        return runner.run(
            run_async(
                path,
                env=env,
                base_url=base_url,
                vars=vars,
                transport=transport,
                allow_production=allow_production,
                judge=judge,
                history=history,
            )
        )


def _result_of(report: Record) -> Result:
    report["collections"] = list(report["collections"])
    steps = tuple(_step_report(each, step) for each in report["collections"] for step in each["steps"])
    problems = tuple(map(problem_text, report["problems"]))
    return Result(report["passed"], report["exit_code"], steps, problems, report)


def _step_report(collection: Record, step: Record) -> StepReport:
    checks = tuple(
        CheckReport(each["check"], each["passed"], each["actual"], each["expected"])
        for each in step["checks"]
    )
    same = ("number", "name", "outcome", "method", "url", "status", "duration_ms", "extracted")
    return StepReport(
        file=collection["file"],
        row=collection["row"],
        checks=checks,
        errors=tuple(step["errors"]),
        **{key: step[key] for key in same},
    )
