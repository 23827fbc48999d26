"""A run in flight, and the slots that its events fill."""

from __future__ import annotations

from collections import deque
from collections.abc import Callable, Mapping, Sequence

from wasptui.core.collection.model import Collection
from wasptui.core.run.events import Event, StepFinished, StepProgressed
from wasptui.core.run.results import MARKS
from wasptui.core.run.runner import Job, Run, RunOptions
from wasptui.core.run.session import Session
from wasptui.state.engine import Engine
from wasptui.state.sheet import Sheet, Slot

Plan = Mapping[Sheet, Sequence[Slot]]


class LiveRun:
    def __init__(self, engine: Engine, session: Session, plan: Plan, wake: Callable[[], None]) -> None:
        self.plan = plan
        self.latest: dict[Sheet, Slot] = {}
        self._events: deque[Event] = deque()
        self._slots: dict[Collection, tuple[Sheet, dict[int, Slot]]] = {}
        jobs = []
        for sheet, slots in plan.items():
            assert sheet.collection
            self._slots[sheet.collection] = sheet, {slot.step.index: slot for slot in slots}
            jobs.append(Job(sheet.collection, tuple(slot.step for slot in slots), sheet.scope))
            for slot in slots:
                slot.result, slot.state = None, "waiting"
                sheet.vouch_for(slot)

        def listen(event: Event) -> None:
            self._events.append(event)
            wake()

        self.run = Run(session, jobs, listen, RunOptions())
        self._future = engine.submit(self.run.execute())
        self._future.add_done_callback(lambda _: wake())

    @property
    def slots(self) -> list[Slot]:
        return [slot for slots in self.plan.values() for slot in slots]

    def drain(self) -> bool:
        """Apply what has happened since the last call. True once the run is over."""
        is_over = self._future.done()
        for _ in range(len(self._events)):
            event = self._events.popleft()
            if (
                isinstance(event, StepProgressed | StepFinished)
                and event.collection.collection in self._slots
            ):
                sheet, slots = self._slots[event.collection.collection]
                slot = slots[event.result.step.index]
                if slot.state == "waiting":
                    self.latest[sheet] = slot
                slot.result = event.result
                slot.state = event.phase if isinstance(event, StepProgressed) else event.result.outcome
        if is_over:
            self._future.result()
        return is_over

    def cancel(self) -> None:
        """Nothing that the run does after this is shown."""
        self.drain()
        self._future.cancel()
        for slot in self.slots:
            if slot.state not in MARKS:
                slot.result, slot.state = None, "" if slot.state == "waiting" else "cancelled"
