"""Running collections side by side, and each one's steps in order."""

from __future__ import annotations

import asyncio
from collections.abc import Iterable, Mapping
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from wasptui.core.collection.model import Collection, Step
from wasptui.core.errors import Problem
from wasptui.core.run.events import (
    CollectionFinished,
    Listener,
    Phase,
    RunFinished,
    RunStarted,
    StepFinished,
    StepProgressed,
)
from wasptui.core.run.results import CollectionResult, RunResult, StepResult
from wasptui.core.run.session import Scope, Session
from wasptui.core.run.step import StepRun


class Job(NamedTuple):
    collection: Collection
    steps: tuple[Step, ...] | None = None  # None is all of them
    scope: Scope | None = None  # to go on from what an earlier run captured


class RunOptions(NamedTuple):
    at_once: int = 8


class Run:
    """Cancel the task that awaits `execute` to stop it; `result` then holds what had finished."""

    def __init__(
        self,
        session: Session,
        jobs: Iterable[Job],
        listener: Listener = lambda _: None,
        options: RunOptions = RunOptions(),  # noqa: B008
        broken: Mapping[Path, tuple[Problem, ...]] | None = None,
    ) -> None:
        self._session = session
        self._emit = listener
        self._options = options
        self._jobs = {
            CollectionResult(job.collection, job.collection.steps if job.steps is None else job.steps): job
            for job in jobs
        }
        self.result = RunResult(session.environment.name, list(self._jobs), dict(broken or {}))

    async def execute(self) -> RunResult:
        started = perf_counter()
        self._emit(RunStarted(self.result))
        slots = asyncio.Semaphore(self._options.at_once)
        try:
            async with asyncio.TaskGroup() as group:
                for outcome, job in self._jobs.items():
                    group.create_task(self._run_collection(outcome, job.scope or Scope(), slots))
            self.result.status = "completed"
        finally:
            if self.result.status != "completed":
                self._skip_unfinished()
            self.result.duration_ms = (perf_counter() - started) * 1000
            self._emit(RunFinished(self.result))
        return self.result

    async def _run_collection(
        self, outcome: CollectionResult, scope: Scope, slots: asyncio.Semaphore
    ) -> None:
        def report(result: StepResult, phase: Phase) -> None:
            self._emit(StepProgressed(outcome, result, phase))

        async with slots:
            variables = self._session.variables(outcome.collection, scope)
            for step in outcome.planned:
                step_run = StepRun(self._session, outcome.collection, scope, variables, step, report)
                await step_run.send_and_check()
                if step_run.needs_model:
                    await step_run.ask_model()
                outcome.finished[step.index] = step_run.result
                self._emit(StepFinished(outcome, step_run.result))
                if step_run.result.mocked:
                    await asyncio.sleep(0)  # a run of mocks must still notice a cancel
        self._emit(CollectionFinished(outcome))

    def _skip_unfinished(self) -> None:
        self.result.status = "interrupted"
        for outcome in self.result.collections:
            for step in outcome.planned:
                outcome.finished.setdefault(step.index, StepResult(step, skipped="the run was interrupted"))
