"""Holding a run's steps against their baselines, and working out the baselines for the run after it."""

import json
from collections.abc import Iterable, Mapping
from itertools import cycle, islice
from typing import Any

from wasptui.core.engine.planning import Pass, Plan
from wasptui.core.engine.results import StepId, StepResult
from wasptui.core.engine.target import Row, Target
from wasptui.core.history.keys import Baseline, Identity, Snapshot, identify
from wasptui.core.history.regressions import (
    STRUCTURE_KEYS,
    for_iteration,
    further_failures,
    joined,
    regressions,
    snapshot_of,
    succeeding,
)
from wasptui.core.history.store import History
from wasptui.core.history.structure import without_secrets
from wasptui.core.policy.rules import Policy
from wasptui.core.secrets.masker import Masker

_MOST_EDITED_STEPS_CARRIED = 200


def stored_baselines(history: History, plan: Plan) -> dict[str, Baseline]:
    """Those of the plan's collections and, in case one has been renamed, of files that are gone."""
    root, environment = plan.target.workspace.root, plan.target.environment.name
    paths = {passes[0].path for passes in plan.by_file.values() if passes[0].is_whole}
    found = history.baselines(paths, environment)
    if paths - found.keys():
        gone = [path for path in history.baseline_paths(environment) if not (root / path).exists()]
        found |= history.baselines(gone, environment)
    return found


class Comparison:
    """One run against one set of baselines. Only whole passes take part."""

    def __init__(self, plan: Plan, policy: Policy, baselines: Mapping[str, Baseline]) -> None:
        self._plan = plan
        self._policy = policy
        self._baselines = baselines
        self._whole = {passes[0].path: passes for passes in plan.by_file.values() if passes[0].is_whole}
        self._identities: dict[str, list[Identity]] = {}  # by path; for each step of each row in turn
        self._candidates: dict[tuple[str, str], Snapshot] = {}  # by path and key
        self._loops: dict[tuple[str, str], Snapshot] = {}  # the same, of the pages or items so far
        self._earlier_failures: dict[tuple[str, str], Snapshot] = {}  # the same, of earlier repetitions
        self._stopped: set[tuple[str, str]] = set()
        self._regressed: set[str] = set()
        self._last_structures: dict[tuple[str, int], Any] = {}
        self.next: dict[str, Baseline] = {}  # once the run has ended

    def review(self, current: Pass, result: StepResult) -> StepResult:
        """The result, with what its baseline says of it."""
        if result.skipped and result.response and result.step.inconclusive and current.is_whole:
            stored = self._identity(result.id).stored
            if stored and stored["outcome"] == "passed":  # it has been conclusive, so something broke
                result = result.changed(skipped=None)
        if not current.is_whole or not result.can_be_compared:
            return result
        identity = self._identity(result.id)
        if result.is_unreachable and identity.stored and identity.stored["status"] is not None:
            return result  # it fails, but a server that is down says nothing about the API
        # A missing verdict says nothing about the API either, so only the rest is compared.
        is_unjudged = result.verdict is not None and result.verdict.outcome == "unjudged"
        compared = result.changed(verdict=None) if is_unjudged else result
        new, old = self._sharing_structure(snapshot_of(compared, identity), result.id), identity.stored
        place, kept = (current.path, identity.key), new
        if result.id.iteration:
            earlier = self._loops.get(place)
            kept = self._loops[place] = joined(earlier, new)
            old = old and for_iteration(old, new, earlier)
        found: list[str] = []
        is_known = self._policy.accepts
        if old and not self._policy.accepts:
            found = regressions(old, new)
            further = further_failures(old, compared) if old["outcome"] == "failed" else []
            if not found and old["status"] is not None:
                found = further
            is_known = old["outcome"] == "failed" and not (found or further)
        has_failed = new["outcome"] == "failed"
        is_known = is_known and has_failed and not is_unjudged
        if found:
            self._regressed.add(current.path)
        # A failure that the gate stops must not enter the baseline, or running again would open the gate.
        if is_unjudged or (has_failed and self._policy.gate == "regression" and not is_known):
            self._stopped.add(place)
        self._candidates[place] = kept
        return result.changed(
            snapshot=kept,
            baseline=None if self._policy.accepts else old,
            regressions=tuple(found),
            is_known_failure=is_known,
        )

    def _sharing_structure(self, snapshot: Snapshot, id: StepId) -> Snapshot:
        """Rows of data mostly get one structure, which is then held once."""
        if id.row:
            last = self._last_structures.get((id.path, id.step))
            if last == snapshot["structure"]:
                snapshot["structure"] = last
            self._last_structures[id.path, id.step] = snapshot["structure"]
        return snapshot

    def _identity(self, id: StepId) -> Identity:
        step_count = len(self._whole[id.path][0].steps)
        return self._identities_in(id.path)[((id.row or 1) - 1) * step_count + id.step]

    def _identities_in(self, path: str) -> list[Identity]:
        if path not in self._identities:
            self._identities[path] = self._identify(path)
        return self._identities[path]

    def _identify(self, path: str) -> list[Identity]:
        target, passes = self._plan.target, self._whole[path]
        collection = passes[0].collection
        rows = [(_values(each.cells), _values(target.columns(collection, each.cells))) for each in passes]
        overridden = {*target.environment.vars, *target.environment.secrets}
        if path not in self._baselines:
            for other, baseline in self._baselines.items():
                if other not in self._whole and not (target.workspace.root / other).exists():
                    found = identify(collection, rows, overridden, baseline)
                    pairs = zip(found, cycle(collection.steps), strict=False)
                    if all(each.stored or step.mock or step.skip for each, step in pairs):
                        return found  # the file has been renamed
        return identify(collection, rows, overridden, self._baselines.get(path, {}))

    def begin_repetition(self) -> None:
        """A later pass does not take the place of a failure."""
        self._loops.clear()
        failed = {place: each for place, each in self._candidates.items() if each["outcome"] == "failed"}
        self._earlier_failures = failed | self._earlier_failures

    def finish(self, is_completed: bool) -> None:
        """Work out `next`."""
        masker = self._plan.target.masker
        self._candidates |= self._earlier_failures
        for path in self._whole:
            following = self.next[path] = {}
            for key, hints, old in self._identities_in(path):
                new = self._candidates.pop((path, key), None)
                if (
                    new
                    and is_completed
                    and (path, key) not in self._stopped
                    and not (old and path in self._regressed)
                ):
                    following[key] = _storable(new if self._policy.accepts else succeeding(old, new), masker)
                elif old:
                    following[key] = {**old, "key": key, "hints": hints}

    def next_of(self, id: StepId) -> Snapshot | None:
        return self.next[id.path].get(self._identity(id).key) if id.path in self.next else None

    def untouched(self) -> dict[str, list[Snapshot]]:
        """The baselines of steps that were not in the run, which a chain of reports must not forget."""
        root, others = self._plan.target.workspace.root, {}
        for path, baseline in self._baselines.items():
            used = {each.stored["key"] for each in self._identities.get(path, ()) if each.stored}
            unused = (snapshot for key, snapshot in baseline.items() if key not in used)
            kept = [*islice(unused, _MOST_EDITED_STEPS_CARRIED if path in self._whole else None)]
            if kept and (root / path).exists():
                others[path] = kept
        return others


def _values(row: Row) -> dict[str, Any]:
    return {name: binding.value for name, binding in row.items()}


def _storable(snapshot: Snapshot, masker: Masker) -> Snapshot:
    for key in STRUCTURE_KEYS:
        if len(masker) and snapshot.get(key) and masker.spans(json.dumps(snapshot[key])):
            snapshot = {**snapshot, key: without_secrets(snapshot[key], masker.spans)}
    return snapshot


def accept(target: Target, path: str, results: Iterable[StepResult]) -> None:
    """Make these results the baseline. Raises DatabaseError."""
    snapshots = (_storable(result.snapshot, target.masker) for result in results if result.snapshot)
    History(target.workspace).set_baselines(
        target.environment.name, {path: {each["key"]: each for each in snapshots}}
    )
