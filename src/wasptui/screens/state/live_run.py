"""A run in flight, and the slots that its events fill."""

from collections import deque
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from wasptui.core.engine.events import Event, StepFinished, StepProgressed
from wasptui.core.engine.results import MARKS, CollectionResult
from wasptui.core.engine.scheduler import Job
from wasptui.core.engine.target import Session
from wasptui.core.errors import LoadError
from wasptui.core.history.recording import RecordedRun
from wasptui.core.reports.records import step_record
from wasptui.screens.state.engine_thread import EngineThread
from wasptui.screens.state.open_collection import OpenCollection, StepState

Plan = Mapping[OpenCollection, Sequence[StepState]]


class LiveRun:
    def __init__(
        self,
        engine: EngineThread,
        session: Session,
        plan: Plan,
        by_path: Mapping[Path, OpenCollection],
        wake: Callable[[], None],
        *,
        afresh: bool,
        with_needs: bool = True,
    ) -> None:
        """`sheets` has the other open collections, whose steps show their results if they are needed."""
        self._events: deque[Event] = deque()
        self.latest: dict[OpenCollection, StepState] = {}
        self.notice: str | None = None
        self._masker = session.masker
        jobs = []
        for opened, step_states in plan.items():
            is_whole = (
                afresh
                and len(step_states) == len(opened.without_scratch.steps)
                and not opened.is_scratch(step_states[-1])
            )
            steps = None if is_whole else tuple(step_state.step for step_state in step_states)
            collection = opened.without_scratch if is_whole or not opened.collection else opened.collection
            jobs.append(Job(collection, steps, None if afresh else opened.scope, with_needs))

        def listen(event: Event) -> None:
            self._events.append(event)
            wake()

        self.run = RecordedRun(session, jobs, listen, source="workbench")
        if not self.run.result.collections:
            raise LoadError(
                *(problem for problems in self.run.result.broken.values() for problem in problems)
            )
        known = {**by_path, **{opened.path: opened for opened in plan}}
        self._places: dict[CollectionResult, tuple[OpenCollection, list[StepState]]] = {}
        self.plan: dict[OpenCollection, list[StepState]] = {}
        for outcome in self.run.result.collections:
            if (found := known.get(outcome.collection.path)) and found.collection:
                self._enlist(outcome, found)
        self._future = engine.submit(self.run.execute())
        self._future.add_done_callback(lambda _: wake())

    def _enlist(self, outcome: CollectionResult, opened: OpenCollection) -> None:
        self._places[outcome] = opened, opened.step_states
        if opened not in self.plan:
            self.plan[opened] = [opened.step_states[step.index] for step in outcome.planned]
            opened.scope = outcome.scope
            for step_state in self.plan[opened]:
                step_state.result, step_state.status, step_state.row, step_state.rows = (
                    None,
                    "waiting",
                    None,
                    [],
                )
                step_state.run_id = self.run.result.run_id
                opened.mark_result_current(step_state)

    @property
    def step_states(self) -> list[StepState]:
        return [step_state for step_states in self.plan.values() for step_state in step_states]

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
        opened, step_states = self._places[event.collection]
        step_state, row = step_states[event.result.step.index], event.collection.row
        if isinstance(event, StepFinished):
            step_state.rows.append(event.result)
        if (
            step_state.row != row
            and step_state.result
            and (step_state.status == "failed" or step_state.result.regressions)
        ):
            return  # of all the rows of data, the first that went wrong stays on show
        if step_state.result is not event.result:
            self.latest[opened] = step_state
            if row and not any(each.status == "failed" for each in step_states):
                opened.scope = event.collection.scope
        step_state.result, step_state.row = event.result, row
        step_state.status = event.phase if isinstance(event, StepProgressed) else event.result.outcome

    def cancel(self) -> None:
        """Nothing that the run does after this is shown."""
        self.drain()
        self._future.cancel()
        for step_state in self.step_states:
            if step_state.status not in MARKS:
                step_state.result, step_state.status = (
                    None,
                    "" if step_state.status == "waiting" else "cancelled",
                )
