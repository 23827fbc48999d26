"""One worker's share of a load run: its virtual users on one event loop, and its report of each second."""

import asyncio
import selectors
from collections.abc import Callable
from contextlib import suppress
from itertools import count, cycle
from time import perf_counter, process_time
from typing import Any, NamedTuple

from wasptui.core.engine.connections import Connections
from wasptui.core.engine.planning import Pass
from wasptui.core.load.counting import Tally
from wasptui.core.load.pacing import Timetable
from wasptui.core.load.users import User
from wasptui.core.load.workload import Part, Workload

FINISHING_SECONDS = 3  # for a pass that is under way at the end
STOPPING_SECONDS = 5  # for requests that are under way when the run is stopped early

_PROBE_SECONDS = 0.02
_MOST_UNSENT_TIMES = 10_000


class Share(NamedTuple):
    """All that a worker is told. `users` and `rate` are the whole run's."""

    worker: int  # from 0
    workers: int
    users: int
    adds_users: bool  # only as the rate needs them
    duration: float
    ramp: float
    rate: float | None


class Tick(NamedTuple):
    """What a worker has seen since its last one."""

    elapsed: float
    seconds: float
    steps: dict[int, list[Any]]
    users: int
    busy: float  # the share of the time in which it was not waiting for the server or the clock
    lag_ms: float  # how late, on average, it got to what was due
    held: int  # requests that began late because every user was busy
    unsent: int
    idle_users: int  # that gave up
    problem: str | None
    was_stopped: bool
    is_last: bool


class _Selector(selectors.DefaultSelector):
    """Knows how long the loop has had nothing to do."""

    waited = 0.0

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        if timeout == 0:
            return super().select(0)
        began = perf_counter()
        ready = super().select(timeout)
        self.waited += perf_counter() - began
        return ready


class Generator:
    """`run` blocks, and any thread may call `stop`."""

    def __init__(self, workload: Workload, share: Share, report: Callable[[Tick], object]) -> None:
        self.workload = workload
        self.connections = Connections(workload.target)
        self.tally = Tally()
        self.is_paced = share.rate is not None
        self.is_ending = self.is_over = False
        self._share = share
        self._report = report
        self._timetable = Timetable(share.rate or 1, share.ramp, share.worker, share.workers)
        self._rows = {id(part): count(share.worker, share.workers) for part in workload.looped}
        self._numbers = iter(range(share.worker, share.users, share.workers))  # of the users to start
        self._users: set[User] = set()
        self._free_users = 0  # who are waiting for their turn
        self._last_free = 0.0  # when there last was one
        self._is_user_starting = self._was_stopped = False
        self._sleepers: set[asyncio.Future[None]] = set()
        self._held = self._unsent = self._idle_users = 0
        self._lags: list[float] = []
        self._selector = _Selector()
        self._loop = asyncio.SelectorEventLoop(self._selector)
        self._reported = self._began = self._computed = 0.0

    def run(self) -> None:
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._run())

    def stop(self, patience: float = STOPPING_SECONDS) -> None:
        with suppress(RuntimeError):  # it has ended
            self._loop.call_soon_threadsafe(self._stop, patience)

    async def _run(self) -> None:
        share, self._began, self._computed = self._share, self._loop.time(), process_time()
        self._loop.call_later(share.duration, self._end)
        watching = asyncio.create_task(self._watch())
        try:
            async with asyncio.TaskGroup() as self._tasks:
                self._tasks.create_task(self._start_users())
        finally:
            watching.cancel()
            await self.connections.close()
        self._tick(is_last=True)

    def _elapsed(self) -> float:
        return self._loop.time() - self._began

    async def _start_users(self) -> None:
        share = self._share
        if share.adds_users:
            self._add_user()
            return
        for number in self._numbers:
            first_turn = number / share.rate if share.rate else 0  # thousands at once would hold up the loop
            await self.pause(max(first_turn, share.ramp * number / share.users) - self._elapsed())
            if self.is_ending:
                return
            self._tasks.create_task(self._run_user())

    def _add_user(self) -> None:
        if not (self._is_user_starting or self.is_ending) and next(self._numbers, None) is not None:
            self._is_user_starting = True
            self._tasks.create_task(self._run_user())

    async def _run_user(self) -> None:
        self._is_user_starting, self._last_free = False, self._elapsed()
        self._users.add(user := User(self))
        if not await user.run():
            self._idle_users += 1
            self._users.remove(user)

    def next_pass(self, part: Part) -> Pass:
        """Workers take different rows."""
        return part.passes[next(self._rows[id(part)]) % len(part.passes)]

    async def turn(self) -> float | None:
        """Waits until a request is due, and gives the milliseconds for which no user was free to send it."""
        if self.is_over:
            return None
        share, due, now = self._share, self._timetable.take(), self._elapsed()
        held = 0.0
        if due > now or due >= share.duration:
            self._free_users += 1
            await self.pause(due - now if due < share.duration else share.duration)
            self._free_users -= 1
            self._last_free = self._elapsed()
        elif (
            not self._free_users
        ):  # otherwise it is this worker that is behind, which is not the server's fault
            held = now - max(due, self._last_free)
            self._held += held > _PROBE_SECONDS
        if share.adds_users and not self._free_users:
            self._add_user()
        return held * 1000

    def used_more_turns(self, count: int) -> None:
        self._timetable.take(count)

    async def pause(self, seconds: float) -> None:
        """It is cut short by the end of the run."""
        if seconds <= 0 or self.is_ending:
            return
        self._sleepers.add(woken := self._loop.create_future())
        timer = self._loop.call_later(seconds, _wake, woken)
        await woken
        timer.cancel()
        self._sleepers.remove(woken)

    def _end(self) -> None:
        if self.is_ending:
            return
        self.is_ending = True
        if self.is_paced:
            self.is_over = True
            self._charge_for_unsent()
        else:
            self._loop.call_later(FINISHING_SECONDS, setattr, self, "is_over", True)
        for woken in self._sleepers:
            _wake(woken)

    def _charge_for_unsent(self) -> None:
        """Each request that is overdue has waited this long already, for the steps that the users are in."""
        timetable, end = self._timetable, min(self._elapsed(), self._share.duration)
        holders = cycle([each.busy_with for each in self._users if each.busy_with])
        overdue = (end - timetable.next_due) * (self._share.rate or 0) / self._share.workers
        at_once = max(1, int(overdue / _MOST_UNSENT_TIMES))
        while timetable.next_due < end - _PROBE_SECONDS and (entry := next(holders, None)):
            self.tally.by_step[entry.number].times.add((end - timetable.take(at_once)) * 1000, at_once)
            self._unsent += at_once

    def _stop(self, patience: float) -> None:
        self._was_stopped = True
        self._end()
        self._loop.call_later(patience, self._cut_off)

    def _cut_off(self) -> None:
        self.tally.problem = "requests that were under way were cut off, and are not in the figures"
        self._tasks.cancel()

    async def _watch(self) -> None:
        while True:
            due = self._loop.time() + _PROBE_SECONDS
            await asyncio.sleep(_PROBE_SECONDS)
            self._lags.append(self._loop.time() - due)
            if int(self._elapsed()) > int(self._reported):
                self._tick()

    def _tick(self, is_last: bool = False) -> None:
        elapsed = self._elapsed()
        seconds = max(elapsed - self._reported, 1e-6)
        computed = process_time() - self._computed  # on other threads too, as for a spec
        self._computed += computed
        self._report(
            Tick(
                elapsed,
                seconds,
                self.tally.take(),
                len(self._users),
                max(1 - self._selector.waited / seconds, computed / seconds),
                1000 * sum(self._lags) / max(1, len(self._lags)),
                self._held,
                self._unsent,
                self._idle_users,
                self.tally.problem,
                self._was_stopped,
                is_last,
            )
        )
        self._reported, self._selector.waited, self._lags = elapsed, 0, []
        self._held = self._unsent = self._idle_users = 0


def _wake(sleeper: asyncio.Future[None]) -> None:
    if not sleeper.done():
        sleeper.set_result(None)
