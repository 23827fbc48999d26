"""A past run, or one step of it, in words. The console and the workbench share these."""

from datetime import datetime

from wasptui.core import text
from wasptui.core.engine.results import MARKS
from wasptui.core.history.store import RunSummary
from wasptui.core.reports.records import Record, errors_apart_from_checks

Piece = tuple[str, str]  # text, and the role in which to show it

INDENT = " " * 6


def local_time(started: str) -> str:
    return datetime.fromisoformat(started).astimezone().strftime("%m-%d %H:%M:%S")


def summary_row(run: RunSummary) -> list[Piece]:
    outcome = (
        "failed"
        if run.failed or run.broken or run.regressions
        else "passed"
        if run.status == "completed" and run.passed
        else "skipped"
    )
    counts = [  # the worst first, since a narrow screen cuts the row
        (run.failed, "failed", "failed"),
        (run.regressions, "regressed", "badge"),
        (run.broken, "could not run", "failed"),
        (run.passed, "passed", "passed"),
        (run.skipped, "skipped", "skipped"),
    ]
    title = text.shorten(run.title.removeprefix("collections/").removesuffix(".toml"), 17)
    return [
        (MARKS[outcome], outcome),
        (f" {local_time(run.started)} ", "dim"),
        (f"{run.environment or '-':7} {title:17}", "plain"),
        (" interrupted" * (run.status != "completed"), "skipped"),
        *((f" {number} {word}", role) for number, word, role in counts if number),
        (f"  {text.duration(run.duration_ms)}  {run.source}", "dim"),
    ]


def totals(run: Record) -> list[Piece]:
    """Of a run's record. Each row of data, page and item counts as a step."""
    counts = [
        *((run[f"steps_{outcome}"], outcome, outcome) for outcome in MARKS),
        (run["regressions_found"], "regressed", "badge"),
        *((run.get(f"steps_{word}"), word, "skipped") for word in ("mocked", "retried")),
    ]
    parts = [(f"{number} {word}", role) for number, word, role in counts if number or word == "passed"]
    if files := {problem["file"] for problem in run["problems"] if problem["file"]}:
        parts.append((f"{text.count(len(files), 'file')} could not run", "failed"))
    if run["status"] == "interrupted":
        parts.append(("interrupted", "failed"))
    if (repetitions := run.get("repetitions", 1)) > 1:
        parts.append((f"over {repetitions:,} repetitions", "plain"))
    return [piece for part in parts for piece in ((", ", "plain"), part)][1:]


def step_rows(record: Record, file: str, name_width: int = 36) -> list[list[Piece]]:
    rows = [_headline(record, name_width)]

    def add(*pieces: Piece) -> None:
        rows.append([(INDENT, "plain"), *pieces])

    if record["verdict"] == "pass" and not record["pin_disagrees"]:
        add((record["reasoning"], "dim"))
    if record["outcome"] == "failed":
        request = f"{record['method']} {text.shorten(record['url'], 300)}".strip()
        add((f"{request}  {file}:{record['line']}", "dim"))
        for hop in record["redirects"]:
            add((f"↪ {hop}", "dim"))
        if record["verdict"] in ("fail", "unjudged") or record["pin_disagrees"]:
            add((f"assert: {record['assert']}", "plain"))
        for error in errors_apart_from_checks(record):
            add((error, "failed"))
        if withheld := record.get("credentials_withheld"):
            add((withheld, "skipped"))
        for check in (each for each in record["checks"] if each["passed"] is False):
            add((check["check"], "failed"), (f"  {file}:{check['line']}", "dim"))
            for violation in check["violations"]:
                add((f"  {violation}", "plain"))
            for side in () if check["violations"] else ("actual", "expected"):
                add((f"  {side:10}", "dim"), (check[side], "plain"))
        if body := record.get("error_body"):
            add(("body: ", "dim"), (body, "plain"))
    for check in (each for each in record["checks"] if each["passed"] is None):
        add((f"{MARKS['skipped']} {check['check']}  {check['actual']}", "dim"))
    for regression in record["regressions"]:
        add(("regression: ", "badge"), (regression, "plain"))
    return rows


def _headline(record: Record, name_width: int) -> list[Piece]:
    outcome = record["outcome"]
    took = "" if record["mocked"] or record["duration_ms"] is None else text.duration(record["duration_ms"])
    name = text.shorten(record["name"], 60)
    if iteration := record.get("iteration"):
        name += f" [{text.shorten(iteration, 50)}]"
    pieces = [
        ("  ", "plain"),
        (MARKS[outcome], outcome),
        (f" {record['number']} {name:{name_width}} ", "plain"),
    ]
    if outcome == "skipped":
        return [*pieces, (f"skipped: {record['skipped']}", "skipped")]
    pieces += (
        (f"{record['status'] or ('---' if outcome == 'failed' and record['url'] else ''):3} ", "plain"),
        (f"{took:>7}", "dim"),
    )
    pieces += ((f"  {badge}", "badge") for badge in record["badges"])
    if record["note"]:
        pieces.append((f"  {record['note']}", "plain"))
    if record["extracted"]:
        pieces.append((f"  → {', '.join(record['extracted'])}", "dim"))
    return pieces
