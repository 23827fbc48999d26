"""Tools that send requests, all through our own runner, and that read past runs."""

import asyncio
from collections import deque
from collections.abc import Callable, Coroutine
from contextlib import suppress
from typing import Any

from pydantic import BaseModel, Field

from wasptui.agent.context import Refused, ToolContext
from wasptui.agent.results import UNTRUSTED, Arguments, Paged, Result
from wasptui.agent.tool import tool
from wasptui.agent.waiting import RunProgress
from wasptui.core import api, limits
from wasptui.core.engine.events import Event, Sink, StepFinished, StepProgressed
from wasptui.core.engine.results import StepResult
from wasptui.core.errors import LoadError, WasptuiError, suggest
from wasptui.core.history.store import History
from wasptui.core.model.messages import UnreadableBody, header
from wasptui.core.model.steps import Collection, Step
from wasptui.core.reports.records import Record

_ENV = "An environment's name; the default one if omitted."


class StepOutcome(BaseModel):
    """One step of a run."""

    collection: str
    number: int
    name: str
    request: str
    outcome: str
    status: int | None
    badges: list[str]
    errors: list[str]
    regressions: list[str]


class RunReport(Result):
    """A run, with the steps that need attention first."""

    paged = "steps"
    untrusted: str = UNTRUSTED
    run_id: str
    environment: str | None
    status: str = Field(description="If it is `running`, call get_run with the run_id until it is not.")
    passed: bool
    steps_total: int
    steps_passed: int
    steps_failed: int
    steps_skipped: int
    regressions_found: int
    problems: list[str]
    steps: list[StepOutcome] = Field(description="Failures and regressions first.")

    def how_to_go_on(self, offset: int) -> str:
        return f"call get_run with run_id={self.run_id} and offset={offset}"

    def summary(self) -> str:
        problems = f"; {self.problems[0]}" if self.problems else ""
        return f"run {self.run_id}: {self.steps_passed} passed, {self.steps_failed} failed{problems}"


def _report(context: ToolContext, record: Record) -> RunReport:
    steps = [
        StepOutcome(
            collection=context.name_of(context.workspace.root / each["path"])
            + (f" [row {each['row']}]" if each["row"] else ""),
            request=f"{step['method']} {step['url']}",
            errors=[step["skipped"]] if step["skipped"] else step["errors"],
            name=f"{step['name']} [{step['iteration']}]" if step.get("iteration") else step["name"],
            **{key: step[key] for key in ("number", "outcome", "status", "badges", "regressions")},
        )
        for each in record["collections"]
        for step in each["steps"]
    ]
    steps.sort(key=lambda step: (step.outcome != "failed" and not step.regressions, step.outcome == "passed"))
    problems = [
        f"{each['file']}: {each['message']}" if each["file"] else each["message"]
        for each in record["problems"]
    ]
    totals = {key: record[key] for key in RunReport.model_fields.keys() & record.keys() - {"problems"}}
    return RunReport(**totals, problems=problems, steps=steps)


def _report_so_far(progress: RunProgress) -> RunReport:
    outcomes = progress.outcomes
    return RunReport(
        run_id=progress.run_id,
        environment=progress.environment or None,
        status="running",
        passed=False,
        steps_total=outcomes.total(),
        steps_passed=outcomes["passed"],
        steps_failed=outcomes["failed"],
        steps_skipped=outcomes["skipped"],
        regressions_found=progress.regressed,
        problems=[how_to_wait(progress)],
        steps=[],
    )


def how_to_wait(progress: RunProgress) -> str:
    return f"still going ({progress}); call {progress.tool} with run_id={progress.run_id}, which waits for it"


async def _run(context: ToolContext, selection: api.Selection, policy: api.Policy, *sinks: Sink) -> api.Run:
    locked: list[str] = []

    def listen(event: Event) -> None:
        if isinstance(event, StepProgressed) and event.phase == "logging in":
            context.notify(str(event.result.notice))
        elif isinstance(event, StepFinished) and event.result.locked:
            locked.append(event.result.errors[0])

    if refusal := selection.target.lock.refusal_of_everything(policy):
        raise Refused(refusal)
    progress = context.wait.progress = RunProgress()
    run = api.Run(selection, policy, [listen, progress, *sinks], source=f"agent {context.caller.name}")
    progress.run_id = run.id
    with suppress(TimeoutError):
        async with asyncio.timeout(limits.AGENT_RUN_SECONDS):
            await run.execute()
    if locked:
        raise Refused(f"{locked[0]} (the rest is in run {run.id})")
    return run


def selection_of(context: ToolContext, env: str | None, collections: list[str] | None) -> api.Selection:
    target, found = context.target(env), context.found
    paths = None if collections is None else context.paths_of(collections)
    jobs = [
        api.Job(each) for each in found.collections if each.steps and (paths is None or each.path in paths)
    ]
    broken = {path: problems for path, problems in found.broken.items() if paths is None or path in paths}
    if not (jobs or broken):
        raise WasptuiError("there is nothing to run")
    return api.Selection(target, jobs, broken)


async def start[T](
    context: ToolContext, run: Callable[..., Coroutine[Any, Any, T]], *arguments: Any
) -> asyncio.Task[T]:
    """Wait for the run as long as the call may. One that is not done by then is left running."""
    for progress in context.left_running.values():  # starting again would send its writes twice
        raise WasptuiError(f"an earlier run is {how_to_wait(progress)}")
    task = asyncio.create_task(run(context, *arguments))
    task.add_done_callback(lambda _: task.cancelled() or task.exception())  # nobody may be left to see it
    try:
        await asyncio.wait([task], timeout=context.wait.seconds)
    except asyncio.CancelledError:
        task.cancel()
        await asyncio.wait([task])
        raise
    if not task.done() and context.wait.progress:
        context.left_running[task] = context.wait.progress
        task.add_done_callback(context.left_running.pop)
    return task


async def still_going(context: ToolContext, tool: str, run_id: str) -> RunProgress | None:
    """That run, if it was left running and outlasts this call's wait. With no id, the call does not wait."""
    for task, progress in [*context.left_running.items()]:
        if progress.tool == tool and progress.run_id.startswith(run_id):
            context.wait.progress = progress
            await asyncio.wait([task], timeout=context.wait.seconds if run_id else 0)
            if not task.done():
                return progress
    return None


class ToRun(Arguments):
    """Which collections to run."""

    collections: list[str] | None = Field(default=None, description="Ids or folders; all if omitted.")
    env: str | None = Field(default=None, description=_ENV)
    allow_production: bool = Field(default=False, description="Only if the user asked for production.")


@tool("run")
async def run_tests(context: ToolContext, given: ToRun) -> RunReport:
    """Run collections and report each step. Production is refused unless both this call and the server allow it.
    A long run goes on after the call returns with the status `running`; get_run then waits for it."""
    policy = context.policy(given.allow_production)
    task = await start(context, _run, selection_of(context, given.env, given.collections), policy)
    if not task.done() and context.wait.progress:
        return _report_so_far(context.wait.progress)
    report = _report(context, (await task).record())
    if report.status == "interrupted":
        report.problems.append(f"stopped at the limit of {limits.AGENT_RUN_SECONDS} s")
    return report


class ToCall(Arguments):
    """Which step to send."""

    collection: str = Field(description="A collection's id.")
    step: int | str = Field(description="The step's number, from 1, or its name.")
    env: str | None = Field(default=None, description=_ENV)


class Called(Result):
    """The response to a step."""

    paged = "data"
    untrusted: str = UNTRUSTED
    statusCode: int | None = None
    statusText: str | None = None
    headers: dict[str, str] = {}
    data: Any = Field(
        default=None, description="Parsed JSON, or text. Where it is cut, the start of its text."
    )
    error: str | None = Field(default=None, description="Why there is no response.")
    mocked: bool = False
    sent_first: list[str] = Field(
        default=[], description="Earlier steps that ran to give this one its variables."
    )
    run_id: str

    def how_to_go_on(self, offset: int) -> str:
        return f"for the body in pages, call get_run with run_id={self.run_id}, collection and step"

    def summary(self) -> str:
        return str(self.statusCode or self.error)


def _step(collection: Collection, wanted: int | str) -> Step:
    for step in collection.steps:
        if str(wanted) in (str(step.index + 1), step.name):
            return step
    hint = suggest(str(wanted), (step.name for step in collection.steps))
    raise WasptuiError(f"it has no step `{wanted}`{hint or f'; its steps are 1 to {len(collection.steps)}'}")


@tool("run")
async def call_api(context: ToolContext, given: ToCall) -> Called:
    """Send one step that is already in a collection, and get its response. Earlier steps that extract the
    variables it uses are sent first."""
    target, collection = context.target(given.env), context.collection(given.collection)
    step = _step(collection, given.step)
    earlier = target.usage(collection, target.expected_scope(collection)).producers(
        step, collection.steps[: step.index]
    )
    own: deque[StepResult] = deque(maxlen=1)
    sent_first: list[str] = []

    def keep(event: Event) -> None:
        if isinstance(event, StepFinished) and event.result.step is not step:
            sent_first.append(event.result.step.name)
        elif isinstance(event, StepFinished) and not (own and (event.result.id.row or 1) > 1):
            own.append(event.result)

    run = await _run(
        context, api.Selection(target, [api.Job(collection, (*earlier, step))]), context.policy(), keep
    )
    if not own:
        raise LoadError(*(problem for problems in run.broken.values() for problem in problems))
    result = own[0]
    called = Called(run_id=run.id, mocked=result.mocked, sent_first=sent_first)
    if (response := result.response) is None:
        called.error = result.skipped or "; ".join(result.errors)
        return called
    called.statusCode, called.statusText = response.status, response.reason
    called.headers = {
        context.masker.mask(name).lower(): context.masker.mask(header(response.headers, name) or "", name)
        for name, _ in response.headers
    }
    try:
        called.data = response.json if len(response.content) < limits.AGENT_RESULT_BYTES else None
    except UnreadableBody:
        called.data = None
    if called.data is None:
        text = context.masker.excerpt(response.text, limits.RECORDED_BODY_CHARACTERS)
        called.data = f"({len(response.content)} bytes of binary data)" if response.is_binary else text
    return called


class ToList(Paged):
    """Which runs to list."""

    env: str | None = Field(default=None, description="Only runs on this environment.")


class Runs(Result):
    """Past runs."""

    paged = "runs"
    runs: list[dict[str, str | int | float]]


@tool()
def list_runs(context: ToolContext, given: ToList) -> Runs:
    """List past runs, newest first."""
    return Runs(
        runs=[run._asdict() for run in History(context.workspace).runs(limits.HISTORY_RUNS, given.env)]
    )


class ToGet(Paged):
    """Which run, or which of its responses, to get."""

    run_id: str = Field(default="", description="The latest run if omitted.")
    collection: str | None = Field(
        default=None, description="With `step`, get that step's response body instead."
    )
    step: int | None = Field(default=None, description="The step's number.")


class PastRun(RunReport):
    """A stored run."""

    body: str | None = None

    def how_to_go_on(self, offset: int) -> str:
        return f"call again with run_id={self.run_id} and offset={offset}"


class PastBody(PastRun):
    """A stored run, with one response's body."""

    paged = "body"


@tool()
async def get_run(context: ToolContext, given: ToGet) -> PastRun:
    """Get a run's steps and errors, or the response body of one of its steps. Given the id of a run that is still
    going, it first waits a while for that to end."""
    if progress := await still_going(context, RunProgress.tool, given.run_id):
        return PastRun(**_report_so_far(progress).model_dump())
    return await asyncio.to_thread(_past_run, context, given)


def _past_run(context: ToolContext, given: ToGet) -> PastRun:
    record = History(context.workspace).report(given.run_id)
    if record is None:
        raise WasptuiError(
            "there is no such run; list_runs has them" if given.run_id else "nothing has run yet"
        )
    report = _report(context, record).model_dump()
    if given.step is None:
        return PastRun(**report)
    for each in record["collections"]:
        is_meant = given.collection in (
            None,
            context.name_of(context.workspace.root / each["path"]),
            each["path"],
            each["name"],
        )
        for step in each["steps"] if is_meant else ():
            if step["number"] == given.step and (response := step["response"]):
                body = response["body"] + (" [CUT: the history keeps no more]" if response["is_cut"] else "")
                return PastBody(**{**report, "steps": [], "body": body})
    raise WasptuiError("that run has no response for that step")
