"""Under GitHub Actions: annotations on the files' lines, and the job's summary."""

import os
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from wasptui.cli.output import Output, without_commands
from wasptui.core import text
from wasptui.core.engine.planning import Plan
from wasptui.core.history.summaries import INDENT, step_rows, totals
from wasptui.core.model.steps import Collection
from wasptui.core.reports.causes import retried_attempts
from wasptui.core.reports.records import Record, needs_attention

_MOST_ANNOTATIONS = 10  # of each level; GitHub shows no more for one step of a job
_MOST_LISTED = 50
_MOST_LINES, _LONGEST_LINE = 12, 350  # which keeps a summary under GitHub's 1 MiB
_VERDICTS = {0: "passed", 1: "failed", 2: "something could not run", 130: "interrupted"}


class _Finding(NamedTuple):
    """A step or a problem that is worth a look. Its texts are masked."""

    level: str
    title: str
    path: Path | None
    line: int | None
    lines: list[str]


def report(run: Record, plan: Plan | None, output: Output) -> None:
    """`plan` is None for a run that could not start."""
    errors = [*map(_of_problem, run["problems"][:_MOST_LISTED])]
    warnings: list[_Finding] = []
    count = len(run["problems"])
    seen = set()
    for record, collection, step in _troubled_steps(run, plan) if plan else ():
        count += 1
        level, found = ("error", errors) if _fails_the_run(step, run["gate"]) else ("warning", warnings)
        place = level, record["path"], step["number"]  # the first of its rows or items stands for the rest
        if len(found) < _MOST_LISTED and place not in seen:
            seen.add(place)
            found.append(_of_step(level, step, record, collection))
    for each in (*errors[:_MOST_ANNOTATIONS], *warnings[:_MOST_ANNOTATIONS]):
        output.write(_annotation(each))
    if file := os.environ.get("GITHUB_STEP_SUMMARY"):
        try:
            with open(file, "a", encoding="utf-8") as summary:
                summary.write(_summary(run, [*errors, *warnings][:_MOST_LISTED], count))
        except OSError as error:
            output.line((f"warning: the job summary cannot be written: {error.strerror}", "skipped"))


def _of_problem(problem: Record) -> _Finding:
    path = Path(problem["file"]) if problem["file"] else None
    return _Finding("error", "Could not run", path, problem["line"], [problem["message"]])


def _troubled_steps(run: Record, plan: Plan) -> Iterator[tuple[Record, Collection, Record]]:
    collections = {passes[0].path: passes[0].collection for passes in plan.by_file.values()}
    for record in run["collections"]:
        for step in record["steps"]:
            if needs_attention(step) or step["retries"]:
                yield record, collections[record["path"]], step


def _fails_the_run(step: Record, gate: str) -> bool:
    if gate == "failure":
        return bool(step["outcome"] == "failed")
    return bool(step["regressions"] or (step["outcome"] == "failed" and not step["known_failure"]))


def _of_step(level: str, step: Record, record: Record, collection: Collection) -> _Finding:
    line = next((check["line"] for check in step["checks"] if check["line"]), step["line"])
    lines = ["".join(words for words, _ in row) for row in step_rows(step, record["file"])[1:]]
    lines = [each.removeprefix(INDENT) for each in lines]
    if step["retries"] and step["outcome"] == "passed":
        lines.append(f"flaky: it passed on a retry, after {retried_attempts(step)[0]}")
    if (counts := step.get("repetitions")) and counts["failed"]:
        lines.insert(0, f"failed in {counts['failed']:,} of {counts['count']:,} repetitions")
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = [f"and {len(lines) - _MOST_LINES + 1:,} more lines"]
    return _Finding(
        level,
        f"{text.shorten(record['name'], 80)}: {text.shorten(step['label'], 120)}",
        collection.path,
        line or collection.line_of(collection.steps[step["number"] - 1]),
        [text.shorten(text.visible(each), _LONGEST_LINE) for each in lines],
    )


def _in_repository(path: Path) -> str:
    root = os.environ.get("GITHUB_WORKSPACE") or os.curdir
    return os.path.relpath(os.path.realpath(path), os.path.realpath(root))


def _annotation(finding: _Finding) -> str:
    properties = {
        "file": finding.path and _in_repository(finding.path),
        "line": finding.line,
        "title": finding.title,
    }
    listed = ",".join(
        f"{name}={_escaped(str(value)).replace(':', '%3A').replace(',', '%2C')}"
        for name, value in properties.items()
        if value
    )
    return f"::{finding.level} {listed}::{'%0A'.join(map(_escaped, finding.lines))}\n"


def _escaped(words: str) -> str:
    return without_commands(text.visible(words)).replace("%", "%25")


def _summary(run: Record, findings: list[_Finding], count: int) -> str:
    """All that a user or a server wrote stands in code, where Markdown and HTML mean nothing."""
    environment = f" on {_code(run['environment'])}" if run["environment"] else ""
    counts = "".join(words for words, _ in totals(run))
    blocks = [
        f"### wasptui: {_VERDICTS[run['exit_code']]}",
        f"{counts} in {text.duration(run['duration_ms'])}{environment}",
        *map(_code, run["warnings"]),
    ]
    for each in findings:
        place = each.path and _in_repository(each.path) + (f":{each.line}" if each.line else "")
        mark = "❌" if each.level == "error" else "⚠️"
        blocks.append(f"{mark} {_code(each.title)}" + (f" at {_code(place)}" if place else ""))
        blocks.append("\n".join(f"    {text.visible(line)}" for line in each.lines))
    if count > len(findings):
        blocks.append(f"And {count - len(findings):,} more, in the log.")
    return "\n" + "\n\n".join(blocks) + "\n"


def _code(words: str) -> str:
    fence = "`" * (1 + max(map(len, re.findall("`+", words)), default=0))
    return f"{fence} {text.visible(words)} {fence}"
