"""Comparing a step with its baseline."""

from __future__ import annotations

import json
from collections import Counter
from hashlib import sha256
from itertools import islice
from pathlib import Path
from typing import Any

from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import read_bytes
from wasptui.core.history.structure import losses, remembering, structure_of
from wasptui.core.http.messages import UnreadableBody
from wasptui.core.masking import Masker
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
    if old["structure"] and not new["structure"]:
        return [*found, "the body was JSON, and no longer is"]
    return found + (
        list(islice(losses(old["structure"], new["structure"]), _MOST_A_STEP)) if old["structure"] else []
    )


def succeeding(old: Snapshot | None, new: Snapshot) -> Snapshot:
    """The baseline after a run with no regression."""
    if old and old["structure"] and new["structure"] and old["status"] == new["status"]:
        return {**new, "structure": remembering(old["structure"], new["structure"])}
    return new


def baselines_in_report(path: Path, environment: str) -> dict[str, Baseline]:
    """By the collection's path in the workspace."""
    try:
        report = json.loads(read_bytes(path, _LARGEST_REPORT))
        found: dict[str, Baseline] = {}
        for collection in report["collections"]:
            snapshots = [step["baseline"] for step in collection["steps"] if step["baseline"]]
            found.setdefault(collection["path"], {}).update((each["key"], each) for each in snapshots)
            for each in snapshots:
                regressions(each, each)  # a damaged one is refused now, not in the middle of the run
        ran_on = report["environment"] or ""
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        raise LoadError(Problem("not a report written by `wasptui run --report-json`", path)) from None
    if ran_on != environment:
        raise LoadError(
            Problem(f"it is from the environment `{ran_on}`, and this run is on `{environment}`", path)
        )
    return found
