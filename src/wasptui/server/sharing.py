"""The part of a run that one collection's slug may see, and the verdict on it."""

from collections import Counter

from wasptui.core.reports.records import Record, is_incomplete, steps_of


def narrowed(run: Record, path: str) -> Record:
    """The collections that it needs count towards its totals, and show nothing else."""
    everything = list(run["collections"])
    needs = {each["path"]: each["needs"] for each in everything}
    counted = [path]
    for each in counted:
        counted += (other for other in needs.get(each, ()) if other not in counted)
    collections = [each for each in everything if each["path"] in counted]
    steps = steps_of({"collections": collections})
    totals = _totals(steps)
    problems = [each for each in run["problems"] if each["path"] == path]
    if run["status"] == "interrupted":
        exit_code = 130
    elif problems or _has_nothing_to_go_by(steps, [each for each in collections if each["path"] == path]):
        exit_code = 2
    else:
        exit_code = int(totals["failed"] > 0)
    is_all = len(collections) == len(everything)
    return run | {
        "passed": exit_code == 0,
        "gate": "failure",
        "exit_code": exit_code,
        "steps_total": len(steps),
        "steps_passed": totals["passed"],
        "steps_failed": totals["failed"],
        "steps_skipped": totals["skipped"],
        "issues_found": totals["failed"] + bool(problems),
        "regressions_found": totals["regressed"],
        "steps_compared": run["steps_compared"] if is_all else None,
        "judge": run["judge"] if is_all else None,
        "problems": problems,
        "collections": [each for each in collections if each["path"] == path],
        "needed": [
            {"path": each["path"], **_totals(each["steps"])} for each in collections if each["path"] != path
        ],
    }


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
        was_answered = any(step["status"] for step in steps_of(run))
        is_new = any(step["outcome"] == "failed" and not step.get("known_failure") for step in steps_of(run))
        return was_answered and not (
            is_new or could_not_run(run) or run["regressions_found"] or run["baseline_unreadable"]
        )
    return bool(run["passed"])
