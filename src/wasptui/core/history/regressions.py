"""Comparing a step with its baseline."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from wasptui.core.engine.results import StepResult
from wasptui.core.errors import LoadError, Problem
from wasptui.core.files import read_bytes
from wasptui.core.history.keys import Baseline, Identity, Snapshot, digest
from wasptui.core.history.structure import in_common, losses, remembering, structure_of
from wasptui.core.model.messages import UnreadableBody
from wasptui.core.reports.records import REPORT_VERSION

# `common` is what all the pages or items of a looped step share, of those with the first one's status.
STRUCTURE_KEYS = ("structure", "common")
NOW_FAILS = "it passed, and now fails"
_MOST_A_STEP = 20
_LARGEST_REPORT = 500 * 1024 * 1024


def failures_of(result: StepResult) -> dict[str, str]:
    """Each way in which the step failed: by a digest that is the same on the next run, in words."""
    found = [(each.check.text, f"`{each.check.text}`") for each in result.checks if each.failed]
    found += ((each.name, f"the extraction of `{each.name}`") for each in result.extractions if each.error)
    if result.verdict and result.verdict.outcome != "pass":
        found.append((f"{result.verdict.outcome} {result.step.sentence}", "the assertion"))
    for error in result.errors:
        # Its start names the kind. Values and numbers follow, and they change from run to run.
        kind = re.split(r'[:;"`]|\. ', re.sub(r"\d+", "", error))[0] if result.response else "no response"
        found.append((kind, f"“{error}”"))
    return {digest(kind): words for kind, words in found}


def snapshot_of(result: StepResult, identity: Identity) -> Snapshot:
    """Not masked, so that masking changes no comparison."""
    response, structure = result.response, None
    if response and response.content and not response.is_binary:
        with suppress(UnreadableBody):
            structure = structure_of([response.outline or response.json])
    return {
        "key": identity.key,
        "hints": identity.hints,
        "outcome": result.outcome,
        "failures": sorted(failures_of(result)),
        "status": response and response.status,
        "structure": structure,
    }


def further_failures(old: Snapshot, result: StepResult) -> list[str]:
    """The ways in which a step fails that its failing baseline does not. 0.1.0 did not record them."""
    failures = failures_of(result)
    known = old.get("failures", failures)
    return [f"it now also fails by {words}" for kind, words in failures.items() if kind not in known]


def regressions(old: Snapshot, new: Snapshot) -> list[str]:
    found = [NOW_FAILS] if (old["outcome"], new["outcome"]) == ("passed", "failed") else []
    if old["status"] != new["status"]:
        is_mended = old["status"] is None or (old["outcome"], new["outcome"]) == ("failed", "passed")
        return found + [f"the status was {old['status']}, and is now {new['status'] or 'missing'}"] * (
            not is_mended
        )
    if old["structure"] == new["structure"]:
        return found
    if old["structure"] and not new["structure"]:
        return [*found, "the body was JSON, and no longer is"]
    lost = list(losses(old["structure"], new["structure"])) if old["structure"] else []
    if len(lost) > _MOST_A_STEP:
        lost[_MOST_A_STEP:] = [f"and {len(lost) - _MOST_A_STEP:,} more"]
    return found + lost


def joined(earlier: Snapshot | None, new: Snapshot) -> Snapshot:
    """One baseline for all pages or items, since they differ from run to run. The structure is the first's."""
    so_far = earlier or {**new, "statuses": [], "failed": 0}
    failed = so_far["failed"] + (new["outcome"] == "failed")
    if earlier and earlier["status"] == new["status"] and earlier["structure"] and new["structure"]:
        so_far = earlier | {
            "common": in_common(earlier.get("common") or earlier["structure"], new["structure"])
        }
    return so_far | {
        "outcome": "failed" if failed else "passed",
        "failed": failed,
        "failures": sorted({*so_far["failures"], *new["failures"]}),
        "statuses": [*dict.fromkeys((*so_far["statuses"], new["status"]))],
    }


def for_iteration(old: Snapshot, new: Snapshot, earlier: Snapshot | None) -> Snapshot:
    """What a looped step's baseline holds one page or item to."""
    if (earlier or new["status"] != old["status"]) and new["status"] in old.get("statuses", [old["status"]]):
        common = old.get("common") if new["status"] == old["status"] else None
        old = old | {"status": new["status"], "structure": common or new["structure"]}
    if earlier and new["outcome"] == "failed" and earlier["failed"] >= old.get("failed", 1):
        old = old | {"outcome": "passed"}  # no more of them may fail than did
    return old


def succeeding(old: Snapshot | None, new: Snapshot) -> Snapshot:
    """The baseline after a run with no regression."""
    if old and old != new and old["structure"] and new["structure"] and old["status"] == new["status"]:
        return new | {
            key: remembering(old[key], new.get(key) or old[key]) for key in STRUCTURE_KEYS if key in old
        }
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
    """The baselines in one JSON report."""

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
            for structure in filter(None, map(each.get, STRUCTURE_KEYS)):
                list(losses(structure, remembering(structure, structure)))
            hints, failures = each.get("hints", [0] * 4), each.get("failures", [])
            if [*map(type, (name, each["key"], failures, *hints))] != [str, str, list, int, int, int, int]:
                raise TypeError
        ran_on = data["environment"] or ""
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        raise LoadError(Problem("not a report written by `wasptui run --report-json`", path)) from None
    if ran_on != environment:
        raise LoadError(
            Problem(f"it is from the environment `{ran_on}`, and this run is on `{environment}`", path)
        )
    return report
