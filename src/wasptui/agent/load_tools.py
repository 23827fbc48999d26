"""Tools that read load runs. None starts one."""

from typing import Any

from pydantic import Field

from wasptui.agent.context import ToolContext
from wasptui.agent.results import UNTRUSTED, Paged, Result
from wasptui.agent.tool import tool
from wasptui.core import limits
from wasptui.core.errors import WasptuiError
from wasptui.core.load.snapshot import to_record
from wasptui.core.load.store import LoadHistory

_MOST_CAUSES = 20
_MOST_POINTS = 20
_MOST_THRESHOLDS = 20


class ToListLoads(Paged):
    """Which load runs to list."""

    env: str | None = Field(default=None, description="Only runs on this environment.")


class LoadRuns(Result):
    """Past load runs."""

    paged = "runs"
    runs: list[dict[str, str | int | float | None]]


@tool()
def list_load_runs(context: ToolContext, given: ToListLoads) -> LoadRuns:
    """List past load runs, newest first. Only a person can start one."""
    runs = LoadHistory(context.workspace).runs(limits.HISTORY_RUNS, given.env)
    return LoadRuns(runs=[run._asdict() for run in runs])


class ToGetLoad(Paged):
    """Which load run to get."""

    run_id: str = Field(default="", description="The latest load run if omitted.")


class PastLoad(Result):
    """A stored load run."""

    paged = "steps"
    untrusted: str = UNTRUSTED
    run: dict[str, Any]
    steps: list[dict[str, Any]]

    def how_to_go_on(self, offset: int) -> str:
        return f"call again with run_id={self.run['run_id']} and offset={offset}"


@tool()
def get_load_run(context: ToolContext, given: ToGetLoad) -> PastLoad:
    """Get a load run's figures (times in ms), thresholds, commonest causes of failure, and a sample of its seconds."""
    run = LoadHistory(context.workspace).run(given.run_id)
    if run is None:
        raise WasptuiError(
            "there is no such load run; list_load_runs has them"
            if given.run_id
            else "there is no load run yet"
        )
    record = to_record(run)
    steps = record.pop("steps")
    if earlier := record["earlier"]:
        steps = [
            step | {"earlier_p95": p95} for step, p95 in zip(steps, earlier.pop("step_p95"), strict=True)
        ]
    record["causes"] = record["causes"][:_MOST_CAUSES]
    record["thresholds"] = sorted(record["thresholds"], key=lambda each: each["passed"])[:_MOST_THRESHOLDS]
    record["series"] = record["series"][:: len(run.series) // _MOST_POINTS + 1]
    return PastLoad(run=record, steps=steps)
