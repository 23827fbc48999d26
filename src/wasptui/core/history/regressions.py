"""Comparing a step with its baseline."""

import json
from collections import Counter
from collections.abc import Iterable
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any, NamedTuple

from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import read_bytes
from wasptui.core.history.structure import losses, remembering, structure_of
from wasptui.core.http.messages import UnreadableBody
from wasptui.core.masking import Masker
from wasptui.core.reports.records import REPORT_VERSION
from wasptui.core.run.results import CollectionResult, StepResult

Snapshot = dict[str, Any]  # key, outcome, status, structure
Baseline = dict[str, Snapshot]  # by key

_MOST_A_STEP = 20
_LARGEST_REPORT = 500 * 1024 * 1024


def step_keys(outcome: CollectionResult) -> list[str]:
    """By step index. A key follows a step that is moved, and changes when the step or its inputs are edited."""
    collection = outcome.collection
    head = {
        key: value for key, value in collection.written.items() if key not in ("name", "tags", "exclusive")
    }
    shared = repr((head, [(name, binding.value) for name, binding in outcome.scope.row.items()]))
    seen: Counter[str] = Counter()
    keys = []
    for step in collection.steps:
        digest = sha256((shared + step.fingerprint).encode(errors="replace")).hexdigest()[:12]
        seen[digest] += 1
        keys.append(f"{digest}-{seen[digest]}")
    return keys


def snapshot_of(result: StepResult, key: str, masker: Masker) -> Snapshot:
    response, structure = result.response, None
    if response and response.content and not response.is_binary:
        try:
            structure = structure_of([response.json], masker.mask)
        except UnreadableBody:
            structure = None
    return {
        "key": key,
        "outcome": result.outcome,
        "status": response and response.status,
        "structure": structure,
    }


def regressions(old: Snapshot, new: Snapshot) -> list[str]:
    found = ["it passed, and now fails"] if (old["outcome"], new["outcome"]) == ("passed", "failed") else []
    if old["status"] != new["status"]:
        is_mended = old["status"] is None or (old["outcome"], new["outcome"]) == ("failed", "passed")
        return found + [f"the status was {old['status']}, and is now {new['status'] or 'missing'}"] * (
            not is_mended
        )
    if old["structure"] == new["structure"]:
        return found
    if old["structure"] and not new["structure"]:
        return [*found, "the body was JSON, and no longer is"]
    return found + (
        list(islice(losses(old["structure"], new["structure"]), _MOST_A_STEP)) if old["structure"] else []
    )


def succeeding(old: Snapshot | None, new: Snapshot) -> Snapshot:
    """The baseline after a run with no regression."""
    if old and old != new and old["structure"] and new["structure"] and old["status"] == new["status"]:
        return {**new, "structure": remembering(old["structure"], new["structure"])}
    return new


def baselines_in_reports(paths: Iterable[Path], environment: str) -> dict[str, Baseline]:
    """By the collection's path in the workspace. A folder stands for its JSON files, such as several shards'."""
    files = []
    for path in paths:
        files += (inside := sorted(path.rglob("*.json")) if path.is_dir() else [path])
        if not inside:
            raise LoadError(Problem("there is no JSON report in this folder", path))
    reports = sorted(
        (_read(file, environment) for file in files), key=lambda each: each.started, reverse=True
    )
    found: dict[str, Baseline] = {}
    # What a run saw for itself beats what another only handed on, and the newer beats the older.
    for pairs in (*(each.own for each in reports), *(each.handed_on for each in reports)):
        for name, snapshot in pairs:
            found.setdefault(name, {}).setdefault(snapshot["key"], snapshot)
    return found


class _Report(NamedTuple):
    started: str
    own: list[tuple[str, Snapshot]]
    handed_on: list[tuple[str, Snapshot]]


def _read(path: Path, environment: str) -> _Report:
    try:
        data = json.loads(read_bytes(path, _LARGEST_REPORT))
        if data["version"] > REPORT_VERSION:
            raise LoadError(Problem("it was written by a newer wasptui", path))
        if not data["collections"] and "other_baselines" not in data:
            raise LoadError(Problem("it is the report of a run that could not start", path))
        own = [(each["path"], step["baseline"]) for each in data["collections"] for step in each["steps"]]
        report = _Report(
            str(data["started"]),
            [(name, snapshot) for name, snapshot in own if snapshot],
            [(name, each) for name, snapshots in data["other_baselines"].items() for each in snapshots],
        )
        for name, each in (*report.own, *report.handed_on):  # refused now, not in the middle of the run
            regressions(each, each)
            if structure := each["structure"]:
                list(losses(structure, remembering(structure, structure)))
            if not (isinstance(name, str) and isinstance(each["key"], str)):
                raise TypeError
        ran_on = data["environment"] or ""
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise LoadError(Problem("not a report written by `wasptui run --report-json`", path)) from None
    if ran_on != environment:
        raise LoadError(
            Problem(f"it is from the environment `{ran_on}`, and this run is on `{environment}`", path)
        )
    return report
