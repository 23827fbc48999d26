"""The part of a run that the slug of one collection or folder may see, and the verdict on it."""

from collections import Counter
from collections.abc import Iterable

from wasptui.core.reports.causes import first_failure
from wasptui.core.reports.records import Record, is_incomplete, steps_of


def covers(path: str, other: str | None) -> bool:
    """Whether `other` is this collection, or lies in this folder."""
    return other is not None and (path in (".", other) or other.startswith(f"{path}/"))


def counted(collections: list[Record], path: str) -> list[Record]:
    """Those that the path covers, and those that they need."""
    needs = {each["path"]: each["needs"] for each in collections}
    pending = [each for each in needs if covers(path, each)]
    found = set(pending)
    while pending:
        further = set(needs.get(pending.pop(), ())) - found
        found |= further
        pending += further
    return [each for each in collections if each["path"] in found]


def narrowed(run: Record, path: str) -> Record:
    """Collections that are only needed count towards the totals, and show nothing else but why they failed."""
    everything = list(run["collections"])
    collections = counted(everything, path)
    own = [each for each in collections if covers(path, each["path"])]
    steps = steps_of({"collections": collections})
    totals = _totals(steps)
    problems = [_without_foreign_line(each) for each in run["problems"] if covers(path, each["path"])]
    if run["status"] == "interrupted":
        exit_code = 130
    elif problems or _has_nothing_to_go_by(steps, own):
        exit_code = 2
    else:
        exit_code = int(totals["failed"] > 0)
    is_all = len(collections) == len(everything)
    return run | {
        "passed": exit_code == 0,
        "exit_code": exit_code,
        "steps_total": len(steps),
        "steps_passed": totals["passed"],
        "steps_failed": totals["failed"],
        "steps_skipped": totals["skipped"],
        "steps_mocked": sum(step["mocked"] for step in steps),
        "steps_retried": sum(bool(step.get("retries")) for step in steps),
        "issues_found": totals["failed"] + len({each["path"] for each in problems}),
        "regressions_found": totals["regressed"],
        "steps_compared": run["steps_compared"] if is_all else None,
        "judge": run["judge"] if is_all else None,
        "problems": problems,
        "collections": own,
        "needed": _needed(each for each in collections if not covers(path, each["path"])),
    }


def narrowed_progress(progress: Record, path: str) -> Record:
    """As `narrowed`, for a run that has not ended."""
    collections = counted(progress["collections"], path)
    names = ("total", "passed", "failed", "skipped")
    totals = {f"steps_{name}": sum(each[name] for each in collections) for name in names}
    return progress | totals | {"collections": [each for each in collections if covers(path, each["path"])]}


def _without_foreign_line(problem: Record) -> Record:
    """A collection cannot run if one that it needs is broken. That one's text is not for this slug."""
    file, own = f"/{problem['file']}", f"/{problem['path']}"  # the first is relative to where the run began
    return problem if file.endswith(own) or own.endswith(file) else problem | {"source": None}


def _needed(collections: Iterable[Record]) -> list[Record]:
    by_path: dict[str, list[Record]] = {}  # the rows of one count as one
    for each in collections:
        by_path.setdefault(each["path"], []).extend(each["steps"])
    return [{"path": path, "why": first_failure(steps), **_totals(steps)} for path, steps in by_path.items()]


def _totals(steps: list[Record]) -> dict[str, int]:
    outcomes = Counter(step["outcome"] for step in steps)
    counts = {outcome: outcomes[outcome] for outcome in ("passed", "failed", "skipped")}
    return counts | {"regressed": sum(bool(step["regressions"]) for step in steps)}


def _has_nothing_to_go_by(steps: list[Record], own: list[Record]) -> bool:
    if is_incomplete(steps) or any(step["kept_from_running"] for step in steps):
        return True
    return all(step["outcome"] == "skipped" for step in steps_of({"collections": own}))


def could_not_run(run: Record) -> bool:
    return bool(run["exit_code"] > 1)


def clears(run: Record, gate: str) -> bool:
    if gate == "regression":
        steps = steps_of(run)
        was_answered = any(step["status"] for step in steps)
        is_new = any(step["outcome"] == "failed" and not step.get("known_failure") for step in steps)
        is_blind = could_not_run(run) or run["baseline_unreadable"] or run.get("left_out")
        return was_answered and not (is_new or is_blind or run["regressions_found"])
    return bool(run["passed"])
