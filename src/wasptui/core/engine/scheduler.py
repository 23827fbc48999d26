"""Running collections side by side, and each one's steps in order."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from time import perf_counter
from typing import NamedTuple

from wasptui.core.engine.events import (
    CollectionFinished,
    Listener,
    Phase,
    RunFinished,
    RunStarted,
    StepFinished,
    StepProgressed,
)
from wasptui.core.engine.planning import Job, Plan, inherit
from wasptui.core.engine.results import BAILED, CollectionResult, RunResult, StepResult
from wasptui.core.engine.step import StepRun
from wasptui.core.engine.target import Session
from wasptui.core.errors import Problem

__all__ = ["JUDGE_MODES", "Job", "Run", "RunOptions"]

JUDGE_MODES = ("auto", "always", "never")


class RunOptions(NamedTuple):
    at_once: int = 8
    bail: bool = False
    judge: str = "auto"
    gate: str = "failure"


class _Turns:
    """Lets a number of collections run at once, or an exclusive one alone."""

    def __init__(self, at_once: int) -> None:
        self._at_once = at_once
        self._slots = asyncio.Semaphore(at_once)
        self._queue = asyncio.Lock()

    @asynccontextmanager
    async def take(self, is_exclusive: bool) -> AsyncIterator[None]:
        taken = 0
        try:
            async with self._queue:
                while taken < (self._at_once if is_exclusive else 1):
                    await self._slots.acquire()
                    taken += 1
            yield
        finally:
            for _ in range(taken):
                self._slots.release()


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
        self._plan = Plan(session, list(jobs))
        self._has_bailed = False
        environment = session.environment
        self.result = RunResult(
            environment.name, self._plan.outcomes, {**(broken or {}), **self._plan.broken}
        )
        self.result.is_insecure, self.result.gate = environment.network.insecure, options.gate

    async def execute(self) -> RunResult:
        started = perf_counter()
        self._emit(RunStarted(self.result))
        self._session.model.start_afresh()
        turns = _Turns(max(1, min(self._options.at_once, len(self._plan.passes))))
        finished = {path: asyncio.Event() for path in self._plan.passes}
        try:
            async with asyncio.TaskGroup() as self._tasks:
                for path in self._plan.passes:
                    self._tasks.create_task(self._run_collection(path, turns, finished))
            self.result.status = "completed"
        finally:
            if self.result.status != "completed":
                self._skip_unfinished()
            self.result.duration_ms = (perf_counter() - started) * 1000
            self._emit(RunFinished(self.result))
        return self.result

    async def _run_collection(
        self, path: Path, turns: _Turns, finished: Mapping[Path, asyncio.Event]
    ) -> None:
        passes, needed = self._plan.passes[path], self._plan.needs.get(path, [])
        for other in needed:
            await finished[other].wait()
        async with turns.take(passes[0].collection.exclusive):
            for outcome in passes:
                if needed:
                    inherit(self._session, outcome.scope, [self._plan.passes[other][0] for other in needed])
                await self._run_steps(outcome)
        finished[path].set()

    async def _run_steps(self, outcome: CollectionResult) -> None:
        def report(result: StepResult, phase: Phase) -> None:
            self._emit(StepProgressed(outcome, result, phase))

        session, collection, options = self._session, outcome.collection, self._options
        variables = session.variables(collection, outcome.scope)
        has_begun = not self._has_bailed  # one that never began has nothing to clean up
        if self._will_ask_model(outcome):
            session.model.warm_up()
        for step in outcome.planned:
            step_run = StepRun(session, collection, outcome.scope, variables, step, report)
            if step.skip:
                step_run.skip(step.skip)
            elif self._has_bailed and not (step.always and has_begun):
                step_run.skip(BAILED)
            else:
                await step_run.send_and_check()
            if not step_run.needs_model(options.judge):
                self._finish(outcome, step_run.result)
            elif options.bail:
                await self._judge(outcome, step_run)
            else:  # the next request does not wait for this verdict
                self._tasks.create_task(self._judge(outcome, step_run))

    def _will_ask_model(self, outcome: CollectionResult) -> bool:
        mode = self._options.judge
        asked = (step for step in outcome.planned if step.sentence and not step.skip)
        return mode != "never" and any(mode == "always" or not step.is_pinned for step in asked)

    async def _judge(self, outcome: CollectionResult, step_run: StepRun) -> None:
        await step_run.ask_model()
        self._finish(outcome, step_run.result)

    def _finish(self, outcome: CollectionResult, result: StepResult) -> None:
        outcome.finished[result.step.index] = result
        self._has_bailed |= self._options.bail and result.outcome == "failed"
        self._emit(StepFinished(outcome, result))
        if len(outcome.finished) == len(outcome.planned):
            self._emit(CollectionFinished(outcome))

    def _skip_unfinished(self) -> None:
        self.result.status = "interrupted"
        for outcome in self.result.collections:
            for step in outcome.planned:
                outcome.finished.setdefault(step.index, StepResult(step, skipped="the run was interrupted"))
