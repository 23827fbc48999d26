"""Running collections side by side, and each one's steps in order."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path

from wasptui.core.engine.connections import Connections, load_for_requests
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.events import PassStarted, Phase, Sink, StepProgressed
from wasptui.core.engine.planning import Pass, Plan, inherit
from wasptui.core.engine.progress import OnProgress
from wasptui.core.engine.results import BAILED, INTERRUPTED, StepResult
from wasptui.core.engine.sentences import judge_step, needs_verdict
from wasptui.core.engine.step import (
    execute_step,
    failed_by_todo,
    skip_step,
)
from wasptui.core.engine.target import Scope
from wasptui.core.model.steps import Collection, Step
from wasptui.core.policy.rules import Policy
lazy from wasptui.core.engine.looping import Loop
lazy from wasptui.core.engine.strictness import objection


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


class Scheduler:
    """Runs each step of a plan once, and keeps none of their results."""

    def __init__(
        self,
        plan: Plan,
        policy: Policy,
        connections: Connections,
        emit: Sink,
        on_result: Callable[[Pass, StepResult, bool], object],
    ) -> None:
        """`on_result` is also told whether that is the step's last."""
        self._plan = plan
        self._policy = policy
        self._connections = connections
        self._emit = emit
        self._on_result = on_result
        self._has_bailed = False
        self._unbegun = dict.fromkeys(plan.passes)
        self._unfinished: dict[Pass, set[int]] = {}  # step indexes
        self._first_scopes: dict[Path, tuple[Collection, Scope]] = {}

    async def run(self) -> None:
        """If it is cancelled, call `skip_unfinished`."""
        self._connections.start_afresh(self._policy)
        if len(self._plan.by_file) > 1:
            load_for_requests()
        turns = _Turns(max(1, min(self._policy.at_once, len(self._plan.by_file))))
        finished = {path: asyncio.Event() for path in self._plan.by_file}
        async with asyncio.TaskGroup() as self._tasks:
            for path in self._plan.by_file:
                self._tasks.create_task(self._run_collection(path, turns, finished))

    def skip_unfinished(self) -> None:
        for each in (*self._unfinished, *self._unbegun):
            for step in each.steps:
                if each in self._unbegun or step.index in self._unfinished[each]:
                    self._on_result(each, StepResult(each.id_of(step), step, skipped=INTERRUPTED), True)

    async def _run_collection(
        self, path: Path, turns: _Turns, finished: Mapping[Path, asyncio.Event]
    ) -> None:
        passes, needed = self._plan.by_file[path], self._plan.needs.get(path, [])
        for other in needed:
            await finished[other].wait()
        async with turns.take(passes[0].collection.exclusive):
            for each in passes:
                scope = each.scope or Scope(row=each.cells)
                self._first_scopes.setdefault(path, (each.collection, scope))
                if needed:
                    inherit(self._plan.target, scope, [self._first_scopes[other] for other in needed])
                if not each.scope:  # those that the workbench has kept from an earlier run
                    await self._connections.close_channels(path)
                is_kept = False
                try:
                    await self._run_pass(each, scope)
                    is_kept = self._policy.keeps_channels
                finally:
                    if not is_kept:
                        await self._connections.close_channels(path)
        finished[path].set()

    async def _run_pass(self, current: Pass, scope: Scope) -> None:
        def on_progress(result: StepResult, phase: Phase) -> None:
            self._emit(StepProgressed(current, result, phase))

        policy = self._policy
        context = StepContext.of(self._plan.target, policy, self._connections, current.collection, scope)
        del self._unbegun[current]
        self._unfinished[current] = {step.index for step in current.steps}
        self._emit(PassStarted(current, scope))
        has_begun = not self._has_bailed  # one that never began has nothing to clean up
        if self._will_ask_model(current):
            self._connections.model.warm_up()
        for step in current.steps:
            if step.skip:
                result = skip_step(current.id_of(step), step, context, step.skip)
            elif self._has_bailed and not (step.always and has_begun):
                result = skip_step(current.id_of(step), step, context, BAILED)
            elif step.when or step.collect or step.is_looped:
                await self._run_loop(current, step, context, on_progress)
                continue
            else:
                result = await execute_step(StepResult(current.id_of(step), step), context, on_progress)
            if not needs_verdict(result, policy.judge):
                self._finish(current, result)
            elif policy.bail:
                await self._judge(current, result, context, on_progress)
            else:  # the next request does not wait for this verdict
                self._tasks.create_task(self._judge(current, result, context, on_progress))

    async def _run_loop(
        self, current: Pass, step: Step, context: StepContext, on_progress: OnProgress
    ) -> None:
        loop = Loop(
            current.id_of(step), step, context, on_progress, lambda: self._has_bailed and not step.always
        )
        async for result, is_last in loop.results():
            is_judged = needs_verdict(result, self._policy.judge)
            self._finish(
                current, await judge_step(result, context, on_progress) if is_judged else result, is_last
            )

    def _will_ask_model(self, current: Pass) -> bool:
        mode = self._policy.judge
        asked = (step for step in current.steps if step.sentence and not step.skip)
        return mode != "never" and any(mode == "always" or not step.is_pinned for step in asked)

    async def _judge(
        self, current: Pass, result: StepResult, context: StepContext, on_progress: OnProgress
    ) -> None:
        self._finish(current, await judge_step(result, context, on_progress))

    def _finish(self, current: Pass, result: StepResult, is_last: bool = True) -> None:
        if is_last and result.step.todo:
            result = failed_by_todo(result)
        if self._policy.bail and (
            result.outcome == "failed" or (self._policy.is_strict and objection(result))
        ):
            self._has_bailed = True
        if is_last:
            self._unfinished[current].discard(result.step.index)
            if not self._unfinished[current]:
                del self._unfinished[current]
        self._on_result(current, result, is_last)
