"""Running collections from Python."""

import asyncio
import os
from collections.abc import Iterable, Mapping
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from dataclasses import dataclass, field
from datetime import date, time
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

import httpx

from wasptui.core import api, limits, values
from wasptui.core.collection.workspace import Workspace
from wasptui.core.engine.connections import Connections
from wasptui.core.engine.results import MARKS
from wasptui.core.engine.target import Target
from wasptui.core.errors import LoadError
from wasptui.core.history.summaries import step_rows
from wasptui.core.model.steps import Collection
from wasptui.core.policy.rules import JUDGE_MODES
from wasptui.core.reports.records import Record, needs_attention, problem_text
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import visible

type Paths = str | os.PathLike[str] | Iterable[str | os.PathLike[str]]
type Transport = httpx.AsyncBaseTransport | AbstractAsyncContextManager[httpx.AsyncBaseTransport]

IN_PROCESS_URL = "http://testserver"


@dataclass(frozen=True)
class CheckReport:
    """One exact check of a step."""

    check: str
    passed: bool | None  # None where its `if` is false
    actual: str
    expected: str


@dataclass(frozen=True)
class StepReport:
    """What one step did. Secrets are masked."""

    file: str
    row: int | None
    number: int
    name: str
    iteration: str | None  # which page or item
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
            if troubled := [step for step in collection["steps"] if needs_attention(step)]:
                lines.append(collection["name"])
                rows = (row for step in troubled for row in step_rows(step, collection["file"]))
                lines += ("".join(text for text, _ in row).rstrip() for row in rows)
        counts = [
            f"{self.report[f'steps_{word}']} {word}"
            for word in ("passed", "failed", "skipped", "mocked", "retried")
            if word in MARKS or self.report[f"steps_{word}"]
        ]
        return "\n".join(map(visible, [*lines, ", ".join(counts)]))


class _InProcessTarget(Target):
    """An app in this process has no address, so a collection that is given none gets a made-up one."""

    def base_url(self, collection: Collection) -> str:
        return super().base_url(collection) or IN_PROCESS_URL


async def run_async(
    path: Paths = (),
    *,
    env: str | None = None,
    base_url: str | None = None,
    vars: Mapping[str, Any] = frozendict(),
    transport: Transport | None = None,
    allow_production: bool = False,
    judge: Literal["auto", "always", "never"] = "auto",
    history: bool = False,
    strict: bool = False,
    retries: int | None = None,
    repeat: int = 1,
    own_origins_only: bool = False,
) -> Result:
    """Run the collections in a file or folder, or in several; by default, the workspace's.

    `transport` takes the network's place: with `httpx.ASGITransport(app)`, the app is tested in this process.
    It may be an async context manager that gives a transport, to start and stop the app on the run's loop.
    `history` stores the run and compares it with its baseline, as `wasptui run` does. A failure is a Result.
    `strict`, `retries`, `repeat` and `own_origins_only` are as its flags of those names.
    An unknown environment, a broken wasptui.toml or a variable that nothing uses raises LoadError.
    """
    if judge not in JUDGE_MODES:
        raise ValueError(f"`judge` must be one of {', '.join(JUDGE_MODES)}")
    check_counts(retries, repeat)
    paths = [path] if isinstance(path, str | os.PathLike) else path
    try:
        workspace, found = api.find([Path(os.path.abspath(each)) for each in paths])
        api.open_target(workspace, found, env, base_url, vars)  # refuses a variable that nothing uses
    except LoadError as error:
        raise masked(error, Masker()) from None
    policy = api.Policy(
        allowed_production=frozenset(workspace.environments if allow_production else ()),
        how_to_allow="pass allow_production=True",
        judge=judge,
        is_strict=strict,
        retries=retries,
        repeat=repeat,
        own_origins_only=own_origins_only,
    )
    target = make_target(workspace, env, base_url, vars, transport)
    return await execute(api.select(target, found), policy, transport, history)


def run(
    path: Paths = (),
    *,
    env: str | None = None,
    base_url: str | None = None,
    vars: Mapping[str, Any] = frozendict(),
    transport: Transport | None = None,
    allow_production: bool = False,
    judge: Literal["auto", "always", "never"] = "auto",
    history: bool = False,
    strict: bool = False,
    retries: int | None = None,
    repeat: int = 1,
    own_origins_only: bool = False,
) -> Result:
    """As `run_async`, for code that has no event loop running."""
    if is_loop_running():
        raise RuntimeError("an event loop is running in this thread; use `await wasptui.run_async(...)`")
    with new_runner() as runner:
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
                strict=strict,
                retries=retries,
                repeat=repeat,
                own_origins_only=own_origins_only,
            )
        )


def check_counts(retries: int | None, repeat: int) -> None:
    if repeat < 1 or not 0 <= (retries or 0) <= limits.RETRIES:
        raise ValueError(f"`repeat` must be 1 or more, and `retries` from 0 to {limits.RETRIES}")


def is_loop_running() -> bool:
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        return False
    return True


def new_runner() -> asyncio.Runner:
    return asyncio.Runner(loop_factory=asyncio.new_event_loop)  # a factory leaves the thread's own loop alone


def masked(error: LoadError, masker: Masker) -> LoadError:
    return LoadError(*map(masker.mask_problem, error.problems))


def make_target(
    workspace: Workspace,
    env: str | None,
    base_url: str | None,
    variables: Mapping[str, Any],
    transport: Transport | None,
) -> Target:
    given = {name: _as_json(value, name) for name, value in variables.items()}
    kind = Target if transport is None else _InProcessTarget
    return kind(workspace, workspace.environment(env), given=given, base_url=base_url)


async def execute(
    selection: api.Selection, policy: api.Policy, transport: Transport | None, history: bool = False
) -> Result:
    async with AsyncExitStack() as stack:
        connections = Connections(selection.target, await _entered(transport, stack))
        stack.push_async_callback(connections.close)
        source = "python" if history else None
        planned = api.Run(selection, policy, source=source, connections=connections)
        await planned.execute()
    return _result_of(planned.record())


async def _entered(transport: Transport | None, stack: AsyncExitStack) -> httpx.AsyncBaseTransport | None:
    """A plain transport stays its owner's to close."""
    if transport is None or isinstance(transport, httpx.AsyncBaseTransport):
        return transport
    given: object = transport
    if isinstance(given, AbstractAsyncContextManager):
        given = await stack.enter_async_context(given)
    if not isinstance(given, httpx.AsyncBaseTransport):
        raise TypeError(
            "the transport must be an async httpx transport, such as httpx.ASGITransport(app), "
            f"not {type(given).__name__}"
        )
    return given


def _as_json(value: Any, name: str) -> Any:
    """The engine compares, sends and masks only what JSON can hold."""
    match value:
        case None | bool() | int() | float() | str():
            return value
        case Mapping():
            return {str(key): _as_json(item, name) for key, item in value.items()}
        case list() | tuple():
            return [_as_json(item, name) for item in value]
        case Decimal():
            return values.loads(str(value))
        case date() | time():
            return value.isoformat()
        case UUID() | Path():
            return str(value)
    raise TypeError(
        f"the variable `{name}` holds a {type(value).__name__}; give it a value that JSON can hold"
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
    same = ("number", "name", "iteration", "outcome", "method", "url", "status", "duration_ms", "extracted")
    return StepReport(
        file=collection["file"],
        row=collection["row"],
        checks=checks,
        errors=tuple(step["errors"]),
        **{key: step[key] for key in same},
    )
