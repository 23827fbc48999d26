"""A run that is compared with its baseline as it goes, and stored when it ends. Every front end uses this one."""

import json
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import batched, cycle, islice
from pathlib import Path
from typing import Any

from wasptui.core.database import DatabaseError
from wasptui.core.engine.events import Event, Listener, RunFinished, RunStarted, StepFinished
from wasptui.core.engine.results import BAILED, CollectionResult, StepResult
from wasptui.core.engine.scheduler import Job, Run, RunOptions
from wasptui.core.engine.target import Session
from wasptui.core.errors import Problem
from wasptui.core.history.keys import Baseline, Identity, identify
from wasptui.core.history.regressions import further_failures, regressions, snapshot_of, succeeding
from wasptui.core.history.store import History
from wasptui.core.history.structure import without_secrets
from wasptui.core.model.variables import Binding
from wasptui.core.reports.records import run_record

_MOST_EDITED_STEPS_CARRIED = 200


def _cells(row: Mapping[str, Binding]) -> dict[str, Any]:
    return {name: binding.value for name, binding in row.items()}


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
        self._of_missing_files: list[Baseline] = []
        self._history = History(session.workspace)
        self._identities: dict[CollectionResult, list[Identity]] = {}

    def abandon(self) -> None:
        """In place of `execute`: record it as interrupted, with nothing sent."""
        self._load_baselines()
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
        paths = {each.path for each in self.result.collections if each.is_whole}
        root, environment = self._session.workspace.root, self.result.environment
        try:
            if not self._has_own_baselines:
                self._baselines = self._history.baselines(paths, environment)
            if paths - self._baselines.keys():  # a file that is new here may have been renamed
                known = (
                    self._baselines if self._has_own_baselines else self._history.baseline_paths(environment)
                )
                gone = [path for path in known if not (root / path).exists()]
                stored = (
                    self._baselines if self._has_own_baselines else self._history.baselines(gone, environment)
                )
                self._of_missing_files = [stored[path] for path in gone if path in stored]
        except DatabaseError as error:
            self.result.is_baseline_unreadable = True
            self.result.warnings.append(str(error))

    def _identity(self, outcome: CollectionResult, result: StepResult) -> Identity:
        if outcome not in self._identities:
            collection, session = outcome.collection, self._session
            passes = self._plan.passes[collection.path]
            rows = [
                (_cells(each.scope.row), _cells(session.columns(collection, each.scope.row)))
                for each in passes
            ]
            overridden = {*session.environment.vars, *session.environment.secrets}
            found = identify(collection, rows, overridden, self._baselines.get(outcome.path, {}))
            if outcome.path not in self._baselines:
                renamed = (identify(collection, rows, overridden, each) for each in self._of_missing_files)
                found = next(
                    (
                        each
                        for each in renamed
                        if all(
                            one.stored
                            for one, step in zip(each, cycle(collection.steps), strict=False)
                            if not (step.mock or step.skip)
                        )
                    ),
                    found,
                )
            self._identities |= zip(
                passes, map(list, batched(found, len(collection.steps), strict=True)), strict=True
            )
        return self._identities[outcome][result.step.index]

    def _compare(self, outcome: CollectionResult, result: StepResult) -> None:
        if result.step.mock or result.skipped is not None or result.is_kept_from_running:
            return
        identity = self._identity(outcome, result)
        result.snapshot, old = snapshot_of(result, identity), identity.stored
        has_failed_before = self.result.accepts
        if old and not self.result.accepts:
            has_failed_before = old["outcome"] == "failed"
            result.regressions = regressions(old, result.snapshot)
            if has_failed_before and not result.regressions and old["status"] is not None:
                result.regressions = further_failures(old, result)
            elif has_failed_before and further_failures(old, result):
                has_failed_before = False
            self.result.compared += 1
        is_unjudged = result.verdict is not None and result.verdict.outcome == "unjudged"
        result.is_known_failure = (
            result.outcome == "failed" and has_failed_before and not (result.regressions or is_unjudged)
        )

    def _whole_steps(self) -> Iterator[tuple[CollectionResult, StepResult]]:
        return ((each, step) for each in self.result.collections if each.is_whole for step in each.steps)

    def _move_baselines(self) -> dict[str, Baseline]:
        """Tell each step what the next run is to be held against. Gives the baselines that have moved."""
        run, masker = self.result, self._session.masker
        regressed = {outcome.path for outcome, step in self._whole_steps() if step.regressions}
        unused = {path: dict(baseline) for path, baseline in self._baselines.items()}
        moved: dict[str, Baseline] = {}
        for outcome, step in self._whole_steps():
            key, hints, old = self._identity(outcome, step)
            if old:
                unused.get(outcome.path, {}).pop(old["key"], None)
                step.baseline = {**old, "key": key, "hints": hints}
            new = step.snapshot
            if new and len(masker) and masker.spans(json.dumps(new["structure"])):
                new = step.snapshot = {**new, "structure": without_secrets(new["structure"], masker.spans)}
            # Or running it again would open the gate.
            is_stopped = run.gate == "regression" and step.outcome == "failed" and not step.is_known_failure
            if (
                new
                and run.status == "completed"
                and not is_stopped
                and not (outcome.path in regressed and old)
            ):
                step.baseline = new if run.accepts else succeeding(old, new)
            if step.baseline:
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
        cut_short = {outcome.path for outcome, step in self._whole_steps() if step.skipped == BAILED}
        for outcome, step in self._whole_steps():
            if step.outcome == "failed" or step.regressions:
                has_failed[outcome.path] = True
            elif step.outcome == "passed" and run.status == "completed" and outcome.path not in cut_short:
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
