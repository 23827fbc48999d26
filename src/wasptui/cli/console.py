"""A run, streamed as readable lines."""

from __future__ import annotations

import shutil
from collections import Counter, deque
from time import monotonic

from wasptui.cli.output import Output, Piece
from wasptui.core import text
from wasptui.core.masking import Masker
from wasptui.core.reports.records import Record, other_failures, step_record
from wasptui.core.run.events import Event, RunFinished, RunStarted, StepFinished, StepProgressed
from wasptui.core.run.results import MARKS, CollectionResult, RunResult, StepResult

_INDENT = " " * 6
_ERASE_LINE = "\r\x1b[K"


class Console:
    """Collections run side by side but print one after another, so the output never interleaves."""

    def __init__(self, output: Output, masker: Masker) -> None:
        self._output = output
        self._masker = masker
        self._waiting: deque[CollectionResult] = deque()
        self._printed = 0  # steps of the first waiting collection
        self._total = 0
        self._done: Counter[str] = Counter()
        self._activity = ""
        self._bar_drawn_at = 0.0

    def __call__(self, event: Event) -> None:
        lines: list[str] = []
        if isinstance(event, RunStarted):
            self._waiting.extend(collection for collection in event.run.collections if collection.planned)
            self._total = sum(len(collection.planned) for collection in self._waiting)
        elif isinstance(event, StepProgressed):
            self._activity = f"{event.phase} {event.result.step.name}"
        elif isinstance(event, StepFinished):
            self._done[event.result.outcome] += 1
            lines = self._ready_lines()
        elif isinstance(event, RunFinished):
            self._write(
                "".join(self._ready_lines(event.run.status == "interrupted")) + self._summary(event.run)
            )
            return
        if self._output.is_fancy and (
            lines or monotonic() - self._bar_drawn_at > 0.05 or not self._activity.startswith("running")
        ):
            self._bar_drawn_at = monotonic()
            lines.append(self._bar())
        if lines:
            self._write("".join(lines))

    def _write(self, content: str) -> None:
        try:
            self._output.stream.write(_ERASE_LINE * self._output.is_fancy + content)
            self._output.stream.flush()
        except BrokenPipeError:  # `| head` has seen enough; clean-up steps and reports still matter
            self._output.discard_the_rest()

    def _bar(self) -> str:
        done = self._done.total()
        filled = 20 * done // max(1, self._total)
        failed = f"  {self._done['failed']} failed" if self._done["failed"] else ""
        bar = f"{'█' * filled}{'░' * (20 - filled)} {done}/{self._total}{failed}  {self._masker.mask(self._activity)}"
        # With wrapping off, a line of wide characters cannot spill over and outlive the erase.
        return f"\x1b[?7l{text.shorten(text.visible(bar), shutil.get_terminal_size().columns - 1)}\x1b[?7h"

    def _ready_lines(self, was_interrupted: bool = False) -> list[str]:
        lines = []
        while self._waiting:
            collection = self._waiting[0]
            result = collection.finished.get(collection.planned[self._printed].index)
            if result is None:
                break
            if not (was_interrupted and result.outcome == "skipped"):
                if self._printed == 0:
                    path = text.display_path(collection.collection.path)
                    lines.append(
                        self._output.format(
                            (self._masker.mask(collection.name), "strong"), (f"  {path}", "dim")
                        )
                    )
                lines += self._step_lines(collection, result)
            self._printed += 1
            if self._printed == len(collection.planned):
                self._waiting.popleft()
                self._printed = 0
        return lines

    def _step_lines(self, collection: CollectionResult, result: StepResult) -> list[str]:
        record = step_record(collection.collection, result, self._masker)
        rows: list[list[Piece]] = [_headline(record)]
        if record["verdict"] == "pass":
            rows.append([(f"{_INDENT}{record['reasoning']}", "dim")])
        if record["outcome"] == "failed":
            file = text.display_path(collection.collection.path)
            rows.append(
                [
                    (
                        f"{_INDENT}{record['method']} {text.shorten(record['url'], 300)}  {file}:{record['line']}",
                        "dim",
                    )
                ]
            )
            if record["verdict"] in ("fail", "unjudged"):
                rows.append([f"{_INDENT}assert: {record['assert']}"])
            rows += ([_INDENT, (self._masker.mask(error), "failed")] for error in other_failures(result))
            for check in record["checks"]:
                if not check["passed"]:
                    rows.append([_INDENT, (check["check"], "failed"), (f"  {file}:{check['line']}", "dim")])
                    rows += (
                        [(f"{_INDENT}  {side:10}", "dim"), check[side]] for side in ("actual", "expected")
                    )
        return [self._output.format(*row) for row in rows]

    def _summary(self, run: RunResult) -> str:
        totals = run.totals()
        parts = [(f"{totals[name]} {name}", name) for name in MARKS if totals[name] or name == "passed"]
        if run.broken:
            parts.append((f"{text.count(len(run.broken), 'file')} could not run", "failed"))
        if run.status == "interrupted":
            parts.append(("interrupted", "failed"))
        joined = [piece for part in parts for piece in (", ", part)][1:]
        environment = f" on {run.environment}" if run.environment else ""
        return "\n" + self._output.format(
            *joined, (f" in {text.duration(run.duration_ms)}{environment}", "dim")
        )


def _headline(record: Record) -> list[Piece]:
    outcome = record["outcome"]
    name = text.shorten(record["name"], 60)
    took = "" if record["mocked"] or record["duration_ms"] is None else text.duration(record["duration_ms"])
    pieces: list[Piece] = ["  ", (MARKS[outcome], outcome), f" {record['number']} {name:36} "]
    if outcome == "skipped":
        return [*pieces, (f"skipped: {record['skipped']}", "skipped")]
    pieces += (f"{record['status'] or '---'} ", (f"{took:>7}", "dim"))
    pieces += ((f"  {badge}", "badge") for badge in record["badges"])
    if record["note"]:
        pieces.append(f"  {record['note']}")
    if record["extracted"]:
        pieces.append((f"  → {', '.join(record['extracted'])}", "dim"))
    return pieces
