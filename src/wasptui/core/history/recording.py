"""A run that is compared with its baseline as it goes, and stored when it ends. Every front end uses this one."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from wasptui.core.database import DatabaseError
from wasptui.core.errors import Problem
from wasptui.core.history.regressions import Baseline, regressions, snapshot_of, step_keys, succeeding
from wasptui.core.history.store import History
from wasptui.core.reports.records import run_record
from wasptui.core.run.events import Event, Listener, RunFinished, RunStarted, StepFinished
from wasptui.core.run.results import CollectionResult, StepResult
from wasptui.core.run.runner import Job, Run, RunOptions
from wasptui.core.run.session import Session

_MOST_EDITED_STEPS_CARRIED = 200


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
        relative = session.workspace.relative
        self.result.accepts = accepts
        self.result.needs = {
            relative(path): [*map(relative, needed)] for path, needed in self._plan.needs.items()
        }
        # A key that is not a path stands for an option, such as a tag that nothing has.
        self.result.broken_paths = {path: relative(path) for path in self.result.broken if path.is_absolute()}
        self.is_stored = False
        self._listener = listener
        self._source = source
        self._has_own_baselines = baselines is not None
        self._baselines = baselines or {}
        self._history = History(session.workspace)
        self._keys: dict[CollectionResult, list[str]] = {}

    def abandon(self) -> None:
        """In place of `execute`: record it as interrupted, with nothing sent."""
        self._skip_unfinished()
        self._observe(RunFinished(self.result))

    def _observe(self, event: Event) -> None:
        if isinstance(event, RunStarted):
            self.result.started = datetime.now(UTC)  # it may have waited in a queue
            self._load_baselines()
        elif isinstance(event, StepFinished) and event.collection.is_whole:
            self._compare(event.collection, event.result)
        elif isinstance(event, RunFinished):
            self._store(self._move_baselines())
        self._listener(event)

    def _load_baselines(self) -> None:
        if self._has_own_baselines:
            return
        try:
            paths = {each.path for each in self.result.collections if each.is_whole}
            self._baselines = self._history.baselines(paths, self.result.environment)
        except DatabaseError as error:
            self.result.is_baseline_unreadable = True
            self.result.warnings.append(str(error))

    def _key(self, outcome: CollectionResult, result: StepResult) -> str:
        if outcome not in self._keys:
            self._keys[outcome] = step_keys(outcome)
        return self._keys[outcome][result.step.index]

    def _compare(self, outcome: CollectionResult, result: StepResult) -> None:
        if result.step.mock or result.skipped is not None or result.is_kept_from_running:
            return
        key = self._key(outcome, result)
        result.snapshot = snapshot_of(result, key, self._session.masker)
        baseline = self._baselines.get(outcome.path, {}).get(key)
        if baseline and not self.result.accepts:
            result.regressions = regressions(baseline, result.snapshot)
            self.result.compared += 1

    def _whole_steps(self) -> Iterator[tuple[CollectionResult, StepResult]]:
        return ((each, step) for each in self.result.collections if each.is_whole for step in each.steps)

    def _move_baselines(self) -> dict[str, Baseline]:
        """Tell each step what the next run is to be held against. Gives the baselines that have moved."""
        run, masker = self.result, self._session.masker
        regressed = {outcome.path for outcome, step in self._whole_steps() if step.regressions}
        unused = {path: dict(baseline) for path, baseline in self._baselines.items()}
        moved: dict[str, Baseline] = {}
        for outcome, step in self._whole_steps():
            key = self._key(outcome, step)
            step.baseline = self._baselines.get(outcome.path, {}).get(key)
            unused.get(outcome.path, {}).pop(key, None)
            if step.snapshot and len(masker) and masker.spans(json.dumps(step.snapshot["structure"])):
                step.snapshot = snapshot_of(step, key, masker)  # a field's name has turned out to be a secret
            if (
                step.snapshot
                and run.status == "completed"
                and not (outcome.path in regressed and step.baseline)
            ):
                step.baseline = step.snapshot if run.accepts else succeeding(step.baseline, step.snapshot)
                moved.setdefault(outcome.path, {})[key] = step.baseline
        if self._has_own_baselines:  # or a chain of reports would forget what one run left out
            ran = {outcome.path for outcome in run.collections}
            run.other_baselines = {
                path: [*islice(baseline.values(), _MOST_EDITED_STEPS_CARRIED if path in ran else None)]
                for path, baseline in unused.items()
                if baseline and (self._session.workspace.root / path).exists()
            }
        return moved

    def _store(self, baselines: Mapping[str, Baseline]) -> None:
        run, workspace = self.result, self._session.workspace
        if not (
            run.collections or (run.broken_paths and (workspace.has_file or workspace.state_folder.exists()))
        ):
            return
        has_failed = dict.fromkeys(run.broken_paths.values(), True)
        for outcome, step in self._whole_steps():
            if step.outcome == "failed" or step.regressions:
                has_failed[outcome.path] = True
            elif step.outcome == "passed" and run.status == "completed":
                has_failed.setdefault(outcome.path, False)
        # A run that was not held against the history's baselines must not replace them.
        was_held = not (self._has_own_baselines or run.is_baseline_unreadable)
        try:
            report = run_record(run, self._session.masker, with_messages=True, with_baselines=False)
            self._history.add(report, self._source, baselines if was_held or run.accepts else {}, has_failed)
            self.is_stored = True
        except DatabaseError as error:
            run.warnings += [] if run.is_baseline_unreadable else [str(error)]


def accept(session: Session, path: str, results: Iterable[StepResult]) -> None:
    """Make these results the baseline. Raises DatabaseError."""
    accepted = [result for result in results if result.snapshot]
    snapshots = {result.snapshot["key"]: result.snapshot for result in accepted if result.snapshot}
    History(session.workspace).set_baselines(session.environment.name, {path: snapshots})
    for result in accepted:
        result.regressions = []
