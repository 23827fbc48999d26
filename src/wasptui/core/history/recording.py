"""A run that is compared with its baseline as it goes, and stored when it ends. Every front end uses this one."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from pathlib import Path

from wasptui.core.errors import Problem
from wasptui.core.history.regressions import Baseline, regressions, snapshot_of, step_keys, succeeding
from wasptui.core.history.store import History, HistoryError
from wasptui.core.reports.records import run_record
from wasptui.core.run.events import Event, Listener, RunFinished, RunStarted, StepFinished
from wasptui.core.run.results import CollectionResult, StepResult
from wasptui.core.run.runner import Job, Run, RunOptions
from wasptui.core.run.session import Session


class RecordedRun(Run):
    def __init__(
        self,
        session: Session,
        jobs: Iterable[Job],
        listener: Listener = lambda _: None,
        options: RunOptions = RunOptions(),  # noqa: B008
        broken: Mapping[Path, tuple[Problem, ...]] | None = None,
        *,
        source: str,
        baselines: Mapping[str, Baseline] | None = None,
        accepts: bool = False,
    ) -> None:
        """`source` names the front end. `baselines` stands in for those in the history."""
        super().__init__(session, jobs, self._observe, options, broken)
        self._listener = listener
        self._source = source
        self._baselines = baselines
        self._accepts = accepts
        self._history = History(session.workspace)
        self._keys: dict[CollectionResult, list[str]] = {}
        self.is_baseline_unreadable = False

    def _observe(self, event: Event) -> None:
        if isinstance(event, RunStarted) and self._baselines is None:
            try:
                paths = {each.path for each in self.result.collections if each.is_whole}
                self._baselines = self._history.baselines(paths, self.result.environment)
            except HistoryError as error:
                self.is_baseline_unreadable = True
                self.result.warnings.append(str(error))
        elif isinstance(event, StepFinished) and event.collection.is_whole:
            self._compare(event.collection, event.result)
        elif isinstance(event, RunFinished):
            self._store()
        self._listener(event)

    def _compare(self, outcome: CollectionResult, result: StepResult) -> None:
        if outcome not in self._keys:
            self._keys[outcome] = step_keys(outcome)
        key = self._keys[outcome][result.step.index]
        result.baseline = (self._baselines or {}).get(outcome.path, {}).get(key)
        if result.step.mock or result.skipped is not None or result.locked:
            return
        result.snapshot = snapshot_of(result, key, self._session.masker)
        if result.baseline and not self._accepts:
            result.regressions = regressions(result.baseline, result.snapshot)
            self.result.compared += 1

    def _store(self) -> None:
        run = self.result
        whole = [each for each in run.collections if each.is_whole] if run.status == "completed" else []
        regressed = {each.path for each in whole if any(step.regressions for step in each.steps)}
        baselines: dict[str, Baseline] = {}
        verdicts: dict[str, bool] = {}
        for outcome in whole:
            if any(step.skipped is None for step in outcome.steps):
                has_failed = any(step.outcome == "failed" or step.regressions for step in outcome.steps)
                verdicts[outcome.path] = verdicts.get(outcome.path, False) or has_failed
            for step in outcome.steps:
                if step.snapshot and (outcome.path not in regressed or step.baseline is None):
                    step.baseline = (
                        step.snapshot if self._accepts else succeeding(step.baseline, step.snapshot)
                    )
                    baselines.setdefault(outcome.path, {})[step.baseline["key"]] = step.baseline
        try:
            if run.collections:
                report = run_record(run, self._session.masker, with_messages=True, with_baselines=False)
                self._history.add(report, self._source, baselines, verdicts)
        except HistoryError as error:
            run.warnings += [] if self.is_baseline_unreadable else [str(error)]


def accept(session: Session, path: str, results: Iterable[StepResult]) -> None:
    """Make these results the baseline. Raises HistoryError."""
    accepted = [result for result in results if result.snapshot]
    snapshots = {result.snapshot["key"]: result.snapshot for result in accepted if result.snapshot}
    History(session.workspace).set_baselines(session.environment.name, {path: snapshots})
    for result in accepted:
        result.regressions = []
