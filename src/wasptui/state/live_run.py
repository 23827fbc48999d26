"""A run in flight, and the slots that its events fill."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from wasptui.core.errors import LoadError
from wasptui.core.history.recording import RecordedRun
from wasptui.core.reports.records import step_record
from wasptui.core.run.events import Event, StepFinished, StepProgressed
from wasptui.core.run.results import MARKS, CollectionResult
from wasptui.core.run.runner import Job
from wasptui.core.run.session import Session
from wasptui.state.engine import Engine
from wasptui.state.sheet import Sheet, Slot

Plan = Mapping[Sheet, Sequence[Slot]]


class LiveRun:
    def __init__(
        self,
        engine: Engine,
        session: Session,
        plan: Plan,
        sheets: Mapping[Path, Sheet],
        wake: Callable[[], None],
        *,
        afresh: bool,
        with_needs: bool = True,
    ) -> None:
        """`sheets` has the other open collections, whose steps show their results if they are needed."""
        self._events: deque[Event] = deque()
        self.latest: dict[Sheet, Slot] = {}
        self.notice: str | None = None
        self._masker = session.masker
        jobs = []
        for sheet, slots in plan.items():
            is_whole = (
                afresh and len(slots) == len(sheet.without_scratch.steps) and not sheet.is_scratch(slots[-1])
            )
            steps = None if is_whole else tuple(slot.step for slot in slots)
            collection = sheet.without_scratch if is_whole or not sheet.collection else sheet.collection
            jobs.append(Job(collection, steps, None if afresh else sheet.scope, with_needs))

        def listen(event: Event) -> None:
            self._events.append(event)
            wake()

        self.run = RecordedRun(session, jobs, listen, source="workbench")
        if not self.run.result.collections:
            raise LoadError(
                *(problem for problems in self.run.result.broken.values() for problem in problems)
            )
        known = {**sheets, **{sheet.path: sheet for sheet in plan}}
        self._places: dict[CollectionResult, tuple[Sheet, list[Slot]]] = {}
        self.plan: dict[Sheet, list[Slot]] = {}
        for outcome in self.run.result.collections:
            if (sheet_or_none := known.get(outcome.collection.path)) and sheet_or_none.collection:
                self._enlist(outcome, sheet_or_none)
        self._future = engine.submit(self.run.execute())
        self._future.add_done_callback(lambda _: wake())

    def _enlist(self, outcome: CollectionResult, sheet: Sheet) -> None:
        self._places[outcome] = sheet, sheet.slots
        if sheet not in self.plan:
            self.plan[sheet] = [sheet.slots[step.index] for step in outcome.planned]
            sheet.scope = outcome.scope
            for slot in self.plan[sheet]:
                slot.result, slot.state, slot.row, slot.rows = None, "waiting", None, []
                slot.run_id = self.run.result.run_id
                sheet.vouch_for(slot)

    @property
    def slots(self) -> list[Slot]:
        return [slot for slots in self.plan.values() for slot in slots]

    @property
    def unseen_failure(self) -> str | None:
        """The first in a needed collection that is not open, and so has no row to show it."""
        for outcome in self.run.result.collections:
            for result in () if outcome in self._places else outcome.steps:
                if result.outcome == "failed":
                    why = step_record(outcome.collection, result, self._masker)["errors"][0]
                    return f"{outcome.collection.path.name} step {result.step.index + 1}: {why}"
        return None

    def drain(self) -> bool:
        """Apply what has happened since the last call. True once the run is over."""
        is_over = self._future.done()
        for _ in range(len(self._events)):
            event = self._events.popleft()
            if isinstance(event, StepProgressed | StepFinished):
                self.notice = event.result.notice or self.notice
                if event.collection in self._places:
                    self._apply(event)
        if is_over:
            self._future.result()
        return is_over

    def _apply(self, event: StepProgressed | StepFinished) -> None:
        sheet, slots = self._places[event.collection]
        slot, row = slots[event.result.step.index], event.collection.row
        if isinstance(event, StepFinished):
            slot.rows.append(event.result)
        if slot.row != row and slot.result and (slot.state == "failed" or slot.result.regressions):
            return  # of all the rows of data, the first that went wrong stays on show
        if slot.result is not event.result:
            self.latest[sheet] = slot
            if row and not any(each.state == "failed" for each in slots):
                sheet.scope = event.collection.scope
        slot.result, slot.row = event.result, row
        slot.state = event.phase if isinstance(event, StepProgressed) else event.result.outcome

    def cancel(self) -> None:
        """Nothing that the run does after this is shown."""
        self.drain()
        self._future.cancel()
        for slot in self.slots:
            if slot.state not in MARKS:
                slot.result, slot.state = None, "" if slot.state == "waiting" else "cancelled"
