"""The one place where a run is put together. Every front end makes a Selection and a Policy, and executes a Run."""

import asyncio
import os
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path
from time import perf_counter

from wasptui.core.database import DatabaseError
from wasptui.core.engine.connections import Connections
from wasptui.core.engine.events import Event, RepetitionFinished, RunFinished, RunStarted, Sink, StepFinished
from wasptui.core.engine.planning import Job, Pass, Plan
from wasptui.core.engine.results import RunResult, StepResult, Tally, new_id
from wasptui.core.engine.scheduler import Scheduler
from wasptui.core.errors import LoadError
from wasptui.core.history.comparison import Comparison, stored_baselines
from wasptui.core.history.keys import Baseline
from wasptui.core.history.latest import LatestOutcomes
from wasptui.core.history.store import History
from wasptui.core.policy.rules import Policy
from wasptui.core.reports.records import Record, step_record
from wasptui.core.reports.run_report import Baselines, RunReport
from wasptui.core.secrets.masker import Masker
from wasptui.core.selection import Selection, find, open_target, select
lazy from wasptui.core.engine.strictness import held_strictly
lazy from wasptui.core.reports.progress import progress_record, publish
lazy from wasptui.core.reports.repetitions import Repetitions

__all__ = ["Job", "Policy", "Run", "Selection", "find", "open_target", "refusal_record", "select"]


class Run:
    """A run that is planned, and can be executed once. To stop it, cancel the task that awaits `execute`."""

    def __init__(
        self,
        selection: Selection,
        policy: Policy,
        sinks: Iterable[Sink] = (),
        *,
        source: str | None,
        baselines: Mapping[str, Baseline] | None = None,
        connections: Connections | None = None,
    ) -> None:
        """`source` names the front end in the history; with None, the history is neither read nor written.

        `baselines` stands in for those in the history. `connections` that are given are left open.
        """
        self.id = new_id()
        self.target = target = selection.target
        self.plan = Plan(target, selection.jobs, policy)
        self.broken = {**selection.broken, **self.plan.broken}
        self.result: RunResult | None = None  # once it has ended
        self.is_stored = False
        self._policy = policy
        self._source = source
        self._given_baselines = baselines
        self._given_connections = connections
        self._history = History(target.workspace)
        self._baseline_error: str | None = None
        self._finished: Counter[tuple[str, str, bool]] = Counter()
        self._started = datetime.now(UTC)
        self._spare_shard = selection.spare_shard
        self._repetitions = Repetitions(policy) if policy.repeat > 1 else None
        self._tally, self._latest = Tally(), LatestOutcomes()
        self._report = RunReport(target.masker, self._repetitions)
        self._sinks: tuple[Sink, ...] = (self._report, self._latest, *sinks)

    async def execute(self) -> RunResult:
        connections = self._given_connections or Connections(self.target)
        scheduler, is_completed = self._begin(connections), False
        publishing = asyncio.create_task(self._publish_progress()) if self._source == "run" else None
        try:
            await scheduler.run()
            while self._repetitions and self._goes_on(self._repetitions):
                scheduler = Scheduler(self.plan, self._policy, connections, self._emit, self._on_result)
                await scheduler.run()
            is_completed = True
        finally:
            result = self._end(scheduler, is_completed)
            if publishing:
                publishing.cancel()
            if connections is not self._given_connections:
                await connections.close()
        return result

    def abandon(self) -> RunResult:
        """In place of `execute`: record it as interrupted, with nothing sent."""
        return self._end(self._begin(Connections(self.target)), is_completed=False)

    def record(self, *, with_messages: bool = False, with_baselines: bool = False) -> Record:
        """Masked, as in the JSON report."""
        assert self.result
        baselines = None
        if with_baselines:
            others = {} if self._given_baselines is None else self._comparison.untouched()
            baselines = Baselines(self._comparison.next_of, others)
        return self._report.record(self.result, with_messages=with_messages, baselines=baselines)

    def progress(self) -> Record:
        """Any thread may ask."""
        finished, repeat = dict(self._finished), self._policy.repeat
        return progress_record(self.id, self._started, self.plan, repeat, self.broken, finished)

    async def _publish_progress(self) -> None:
        """For `wasptui serve`. A short run, or one in a workspace with no links, writes and imports nothing."""
        await asyncio.sleep(1)
        while not os.path.exists(self.target.workspace.state_folder / "links.json"):
            await asyncio.sleep(1)
        await publish(self.target.workspace, self.progress)

    def _emit(self, event: Event) -> None:
        for sink in self._sinks:
            sink(event)

    def _begin(self, connections: Connections) -> Scheduler:
        self._started, self._clock = datetime.now(UTC), perf_counter()
        baselines = self._given_baselines
        if baselines is None and self._source and not self._spare_shard:
            try:
                baselines = stored_baselines(self._history, self.plan)
            except DatabaseError as error:
                self._baseline_error = str(error)
        self._comparison = Comparison(self.plan, self._policy, baselines or {})
        self._emit(RunStarted(self.plan))
        return Scheduler(self.plan, self._policy, connections, self._emit, self._on_result)

    def _on_result(self, current: Pass, result: StepResult, is_last: bool) -> None:
        result = self._comparison.review(current, result)
        if self._policy.is_strict:
            result = held_strictly(result, self._tally, self._policy.gate)
        self._tally.add(result)
        record = step_record(current.collection, result, self.target.masker)
        self._finished[current.path, record["outcome"], is_last] += 1
        repetition = 1
        if self._repetitions:
            if not self._repetitions.add(result, record):
                return
            repetition = self._repetitions.number
            is_last = is_last and repetition == 1
        self._emit(StepFinished(current, result, record, is_last, repetition))

    def _goes_on(self, repetitions: Repetitions) -> bool:
        """Ends one repetition and, unless that was the last, begins the next."""
        if not self.plan.by_file:
            return False
        self._emit(RepetitionFinished(repetitions.number, self._policy.repeat, repetitions.failed))
        has_bailed = self._policy.bail and self._tally.outcomes["failed"]
        if repetitions.number == self._policy.repeat or has_bailed or self._tally.kept_from_running:
            return False
        repetitions.begin_next()
        self._comparison.begin_repetition()
        return True

    def _end(self, scheduler: Scheduler, is_completed: bool) -> RunResult:
        if not is_completed:
            scheduler.skip_unfinished()
        environment = self.target.environment
        self.result = RunResult(
            run_id=self.id,
            started=self._started,
            policy=self._policy,
            environment=environment.name,
            is_insecure=environment.network.insecure,
            is_interrupted=not is_completed,
            duration_ms=(perf_counter() - self._clock) * 1000,
            tally=self._repetitions.tally(self._tally) if self._repetitions else self._tally,
            repetitions=self._repetitions.number if self._repetitions else 1,
            is_spare_shard=self._spare_shard is not None,
            broken=self.broken,
            warnings=tuple(filter(None, (self._baseline_error, self._spare_shard))),
            is_baseline_unreadable=self._baseline_error is not None,
        )
        self._comparison.finish(is_completed)
        try:
            self._store(is_completed)
        except DatabaseError as error:
            self.result = replace(self.result, warnings=self.result.warnings or (str(error),))
        self._emit(RunFinished(self.result))
        return self.result

    def _store(self, is_completed: bool) -> None:
        workspace = self.target.workspace
        broken = [workspace.relative(path) for path in self.broken if path.is_absolute()]
        is_known_place = workspace.has_file or workspace.state_folder.exists()
        if not (self._source and (self.plan.by_file or (broken and is_known_place))):
            return
        # A run that was not held against the history's baselines must not replace them.
        was_held = self._given_baselines is None and self._baseline_error is None
        baselines = self._comparison.next if was_held or self._policy.accepts else {}
        has_failed = self._latest.has_failed(is_completed) | dict.fromkeys(broken, True)
        self._history.add(
            self.record(), self._report.encoded_collections(), self._source, baselines, has_failed
        )
        self.is_stored = True


def refusal_record(error: LoadError, policy: Policy) -> Record:
    """The record of a run that could not start."""
    broken = {Path("--"): error.problems}
    return RunReport(Masker()).record(
        RunResult(run_id=new_id(), started=datetime.now(UTC), policy=policy, broken=broken)
    )
