"""Runs that last longer than a client will wait for one call."""

import asyncio
from collections import Counter
from dataclasses import dataclass

from wasptui.core.engine.events import Event, RunStarted, StepFinished


class RunProgress:
    """A sink that counts how far a run has come."""

    tool = "get_run"  # that waits for it

    def __init__(self) -> None:
        self.run_id = ""
        self.environment = ""
        self.outcomes: Counter[str] = Counter()
        self.regressed = 0
        self._finished = self._planned = 0  # steps, however many pages or items each has

    def __call__(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self.environment = event.plan.target.environment.name
            self._planned = sum(len(each.steps) for each in event.plan.passes)
        elif isinstance(event, StepFinished):
            self.outcomes[event.result.outcome] += 1
            self.regressed += bool(event.result.regressions)
            self._finished += event.is_last

    def __str__(self) -> str:
        return (
            f"run {self.run_id}: {self._finished} of {self._planned} steps, {self.outcomes['failed']} failed"
        )


@dataclass
class Wait:
    """How long one call may wait for a run, and the run that it waits for."""

    seconds: float | None = None
    progress: RunProgress | None = None


type LeftRunning = dict[asyncio.Task[object], RunProgress]  # runs whose call has returned
