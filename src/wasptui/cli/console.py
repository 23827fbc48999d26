"""A run, streamed as readable lines."""

import shutil
from collections import Counter, deque
from time import monotonic

from wasptui.cli.output import Output
from wasptui.core import text
from wasptui.core.engine.events import Event, RunFinished, RunStarted, StepFinished, StepProgressed
from wasptui.core.engine.results import MARKS, CollectionResult, RunResult, StepResult
from wasptui.core.history.summaries import step_rows
from wasptui.core.reports.records import judge_record, step_record
from wasptui.core.secrets.masker import Masker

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
        self._said_of_model: set[str] = set()

    def __call__(self, event: Event) -> None:
        lines: list[str] = []
        if isinstance(event, RunStarted):
            self._waiting.extend(collection for collection in event.run.collections if collection.planned)
            self._total = sum(len(collection.planned) for collection in self._waiting)
            if event.run.is_insecure:
                lines.append(self._output.format(("INSECURE: certificates are not verified", "failed")))
        elif isinstance(event, StepProgressed):
            heard = f" ({len(event.result.events)} events)" if event.phase == "streaming" else ""
            self._activity = f"{event.phase} {event.result.step.name}{heard}"
            if event.phase == "logging in":
                lines.append(self._output.format((self._masker.mask(event.result.notice or ""), "strong")))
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
        except OSError:  # the pipe or the terminal is gone; clean-up steps and reports still matter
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
        record = step_record(collection.collection, result, self._masker, with_passing_checks=False)
        if record["verdict"] == "unjudged" and record["reasoning"] in self._said_of_model:
            record["errors"] = [error.replace(record["reasoning"], "as above") for error in record["errors"]]
        elif record["verdict"] == "unjudged":
            self._said_of_model.add(record["reasoning"])
        file = text.display_path(collection.collection.path)
        return [self._output.format(*row) for row in step_rows(record, file)]

    def _summary(self, run: RunResult) -> str:
        totals = run.totals()
        parts = [(f"{totals[name]} {name}", name) for name in MARKS if totals[name] or name == "passed"]
        if regressed := run.regressed:
            parts.append((f"{regressed} regressed", "badge"))
        if files := sum(any(problem.path for problem in problems) for problems in run.broken.values()):
            parts.append((f"{text.count(files, 'file')} could not run", "failed"))
        if run.status == "interrupted":
            parts.append(("interrupted", "failed"))
        joined = [piece for part in parts for piece in (", ", part)][1:]
        environment = f" on {run.environment}" if run.environment else ""
        notes = [(f"warning: {warning}", "skipped") for warning in run.warnings]
        if used := judge_record(run):
            tokens = f"{used['input_tokens']:,} tokens in, {used['output_tokens']:,} out"
            notes.append(
                (f"{text.count(used['calls'], 'verdict')} by {', '.join(used['models'])}: {tokens}", "dim")
            )
        notes += _about_the_baseline(run)
        total = self._output.format(*joined, (f" in {text.duration(run.duration_ms)}{environment}", "dim"))
        return "\n" + "".join(map(self._output.format, notes)) + total


def _about_the_baseline(run: RunResult) -> list[tuple[str, str]]:
    comparable = sum(step.snapshot is not None for step in run.steps())
    if run.accepts:
        is_kept = comparable and run.status == "completed" and not run.warnings
        return [("This run is now the baseline.", "dim")] if is_kept else []
    # Accepting is no cure for a step that was not sent, or a sentence that no model could judge.
    sent = (step for step in run.steps() if step.attempts)
    judged = (step for step in sent if not (step.verdict and step.verdict.outcome == "unjudged"))
    notes = [("If a change is intended, run again with --accept.", "dim")] * any(
        step.regressions for step in judged
    )
    if run.gate == "regression" and (left := comparable - run.compared):
        notes.append(
            (f"{left:,} of {text.count(comparable, 'step')} had no baseline to be compared with.", "skipped")
        )
    if run.gate == "regression" and not run.regressed and comparable and run.got_no_response:
        notes.append(("No step got a response, so the gate stays shut.", "failed"))
    elif run.gate == "regression" and not run.regressed and (new := run.new_failures):
        what = f"{text.count(new, 'step')} failed in a way that the baseline does not know"
        notes.append((f"{what}. To let that through from now on, run once with --accept.", "failed"))
    elif run.gate == "regression" and not run.regressed and (failed := run.totals()["failed"]):
        notes.append(
            (
                f"The gate lets {text.count(failed, 'failed step')} through, as known to the baseline.",
                "skipped",
            )
        )
    return notes
