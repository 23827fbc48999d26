"""A virtual user: it runs what the collections need once, and then goes through them until the time is up."""

import asyncio
from collections import defaultdict
from copy import copy
from pathlib import Path
from typing import Protocol

from wasptui.core.engine.connections import Connections
from wasptui.core.engine.context import StepContext
from wasptui.core.engine.looping import Loop
from wasptui.core.engine.planning import Pass, inherit
from wasptui.core.engine.results import BAILED, StepResult
from wasptui.core.engine.step import execute_step, failed_by_todo, skip_step
from wasptui.core.engine.target import Scope
from wasptui.core.load.counting import Tally
from wasptui.core.load.late_masker import LateMasker
from wasptui.core.load.workload import Entry, Part, Workload
from wasptui.core.model.steps import Collection
from wasptui.core.protocols.network.transports import Transports
from wasptui.core.protocols.open_channels import Channels


class Crowd(Protocol):
    """What the users of one worker share."""

    workload: Workload
    connections: Connections
    tally: Tally
    is_paced: bool
    is_ending: bool  # no pass begins
    is_over: bool  # no step begins, but for `always` ones

    def next_pass(self, part: Part) -> Pass: ...

    async def turn(self) -> float | None: ...

    def used_more_turns(self, count: int) -> None: ...

    async def pause(self, seconds: float) -> None: ...


class _OwnConnections(Connections):
    """A user's own sockets and streams, on the worker's pools and OAuth tokens."""

    def __init__(self, shared: Connections) -> None:
        vars(self).update(vars(shared))
        self.channels = defaultdict(Channels)
        self._shared = shared

    @property
    def transports(self) -> Transports:
        return self._shared.transports


class User:
    """Each pass starts from what its needs left, as it does in `wasptui run`."""

    def __init__(self, crowd: Crowd) -> None:
        self.busy_with: Entry | None = None  # the last step that it sent
        self._crowd = crowd
        self._workload = workload = crowd.workload
        self._target = copy(workload.target)  # for a masker of its own
        self._connections = _OwnConnections(crowd.connections)
        self._connections.on_sent = self._count_request
        self._needed: dict[Path, tuple[Collection, Scope]] = {}
        self._learnt = LateMasker(workload.target.masker, crowd.connections.logins)
        self._requests = 0  # of the step under way
        self._has_sent = False
        self._held_ms: float | None = None  # while it has a turn that it has not used

    async def run(self) -> bool:
        """False if it gave up, because it has nothing that it can send."""
        crowd, workload = self._crowd, self._workload
        for path, part in workload.once.items():
            if not crowd.is_over:
                scope = await self._run_pass(part, part.passes[0], self._learnt)
                self._needed[path] = part.passes[0].collection, scope
        self._learnt.settle()
        rows, idle_rounds, has_ever_sent = max(len(part.passes) for part in workload.looped), 0, False
        while not crowd.is_ending:
            self._has_sent = False
            for part in workload.looped:
                if not crowd.is_ending:
                    masker = LateMasker(workload.target.masker, crowd.connections.logins, self._learnt)
                    await self._run_pass(part, crowd.next_pass(part), masker)
            has_ever_sent |= self._has_sent
            idle_rounds = 0 if self._has_sent else idle_rounds + 1
            if idle_rounds >= rows:
                if not has_ever_sent:
                    return crowd.is_ending
                await crowd.pause(1)
        return True

    def _count_request(self) -> None:
        self._requests += 1

    async def _run_pass(self, part: Part, current: Pass, masker: LateMasker) -> Scope:
        collection, crowd, target = current.collection, self._crowd, self._target
        target.masker = masker
        masker.follows_words = collection.confined  # what that may see and send depends on them
        scope = Scope(row=current.cells)
        if part.needs:
            inherit(target, scope, [self._needed[path] for path in part.needs])
        context = StepContext.of(target, self._workload.policy, self._connections, collection, scope)
        has_begun = False
        try:
            for entry in part.entries:
                step, id = entry.step, current.id_of(entry.step)
                if crowd.is_paced and entry.sends:
                    await self._wait_for_turn(entry)
                if crowd.is_over and not (step.always and has_begun):
                    skip_step(id, step, context, BAILED)
                    continue
                has_begun = True
                if step.skip:
                    self._count(entry, skip_step(id, step, context, step.skip), masker)
                elif step.when or step.collect or step.is_looped:
                    await self._run_loop(entry, current, context, masker)
                else:
                    self._count(entry, await execute_step(StepResult(id, step), context), masker)
                    await asyncio.sleep(0)  # answers that have come are read, and timed, before more is built
        finally:
            if self._connections.channels:
                await self._connections.close_channels(collection.path)
        return scope

    async def _run_loop(self, entry: Entry, current: Pass, context: StepContext, masker: LateMasker) -> None:
        crowd, step = self._crowd, entry.step
        loop = Loop(current.id_of(step), step, context, None, lambda: crowd.is_over and not step.always)
        async for result, is_last in loop.results():
            if result.skipped != BAILED:
                self._count(entry, result, masker, is_last)
            if crowd.is_paced and entry.sends and not is_last:
                await self._wait_for_turn(entry)
        await asyncio.sleep(0)  # a row that `when` skips must not keep the others waiting

    async def _wait_for_turn(self, entry: Entry) -> None:
        if self._held_ms is None:
            self._held_ms = await self._crowd.turn()
        self.busy_with = entry

    def _count(self, entry: Entry, result: StepResult, masker: LateMasker, is_last: bool = True) -> None:
        if is_last and result.step.todo:
            result = failed_by_todo(result)
        # An attempt that got no connection, or went out on an open socket, is a request too.
        tried = len(result.attempts) if entry.sends and not result.is_kept_from_running else 0
        requests, held_ms, self._requests = max(self._requests, tried), 0.0, 0
        if requests:
            self._has_sent = True
            held_ms, self._held_ms = self._held_ms or 0, None
            if requests > 1:
                self._crowd.used_more_turns(requests - 1)
        if result.response:
            masker.note_body(len(result.response.content))
        self._crowd.tally.add(entry, result, requests, held_ms, masker)
