"""A run, streamed as readable lines."""

from collections import Counter, deque
from collections.abc import Iterator
from math import ceil
from time import monotonic
lazy import shutil

from wasptui.cli.output import ERASE_LINE, Output
from wasptui.core import text
from wasptui.core.engine.events import (
    Event,
    RepetitionFinished,
    RunFinished,
    RunStarted,
    StepFinished,
    StepProgressed,
)
from wasptui.core.engine.planning import Pass
from wasptui.core.engine.results import INTERRUPTED, RunResult, StepId
from wasptui.core.history.summaries import step_rows, totals
from wasptui.core.reports.causes import UNREACHABLE, Causes
from wasptui.core.reports.records import Record, judge_record, needs_attention
from wasptui.core.reports.run_report import RunReport
from wasptui.core.secrets.masker import Masker

_MOST_CAUSES = 10
_MOST_PROGRESS_LINES = 20
_ERROR_CHARACTERS = 300


class Console:
    """A sink. Collections run side by side but print one after another, so the output never interleaves."""

    def __init__(self, output: Output, masker: Masker) -> None:
        self._output = output
        self._masker = masker
        self._waiting: deque[Pass] = deque()
        self._finished: dict[tuple[Pass, int], list[Record]] = {}  # by step index, until they are printed
        self._complete: set[tuple[Pass, int]] = set()
        self._file = ""  # of the first waiting collection, once its title is printed
        self._printed = 0  # steps of the first waiting collection
        self._total = 0
        self._done: Counter[str] = Counter()
        self._activity = ""
        self._bar_drawn_at = 0.0
        self._said_of_model: set[str] = set()
        self._causes = Causes()
        self._failed_names: dict[StepId, str] = {}
        self._failed_repetitions: Counter[StepId] = Counter()

    def __call__(self, event: Event) -> None:
        lines: list[str] = []
        if isinstance(event, RunStarted):
            self._waiting.extend(each for each in event.plan.passes if each.steps)
            self._total = sum(len(each.steps) for each in self._waiting)
            if event.plan.target.environment.network.insecure:
                lines.append(self._output.format(("INSECURE: certificates are not verified", "failed")))
        elif isinstance(event, StepProgressed):
            heard = f" ({event.result.event_count} events)" if event.phase == "streaming" else ""
            self._activity = f"{event.phase} {event.result.step.name}{heard}"
            if event.phase == "logging in":
                lines.append(self._output.format((self._masker.mask(event.result.notice or ""), "strong")))
        elif isinstance(event, RepetitionFinished):
            lines = self._after_repetition(event)
        elif isinstance(event, StepFinished) and event.repetition > 1:
            lines = self._of_later_repetition(event)
        elif isinstance(event, StepFinished):
            self._note_failure(event)
            place = event.of, event.result.step.index
            if event.result.skipped != INTERRUPTED:
                self._finished.setdefault(place, []).append(self._with_error_body(event))
            if event.is_last:
                self._complete.add(place)
                self._done[event.record["outcome"]] += 1
            lines = self._ready_lines()
        elif isinstance(event, RunFinished):
            self._write(self._summary(event.run))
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
            self._output.stream.write(ERASE_LINE + content if self._output.is_fancy else content)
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

    def _ready_lines(self) -> list[str]:
        lines = []
        while self._waiting:
            current = self._waiting[0]
            place = current, current.steps[self._printed].index
            for record in self._finished.pop(place, ()):
                if not (file := self._file):
                    file = self._file = text.display_path(current.collection.path)
                    lines.append(self._title(current))
                rows, cause = step_rows(self._without_repeats(record), file), self._causes.add(record, file)
                if cause and cause.count > 1 and record["unreachable"]:  # the first has said why
                    rows = [[*rows[0], (f"  {UNREACHABLE}", "failed")]]
                lines += (self._output.format(*row) for row in rows)
            if place not in self._complete:
                break
            self._complete.remove(place)
            self._printed += 1
            if self._printed == len(current.steps):
                self._waiting.popleft()
                self._printed, self._file = 0, ""
        return lines

    def _title(self, current: Pass, aside: str = "") -> str:
        file = text.display_path(current.collection.path)
        return self._output.format((self._masker.mask(current.name), "strong"), (f"  {file}{aside}", "dim"))

    def _note_failure(self, event: StepFinished) -> bool:
        """Whether it is the step's first."""
        if event.record["outcome"] != "failed" or event.result.id in self._failed_names:
            return False
        row = f" [row {event.of.row}]" if event.of.row else ""
        name = text.shorten(event.record["label"], 80)
        self._failed_names[event.result.id] = f"{text.display_path(event.of.collection.path)}{row}: {name}"
        return True

    def _of_later_repetition(self, event: StepFinished) -> list[str]:
        """Only what is worth a look, and new."""
        record, file = self._with_error_body(event), text.display_path(event.of.collection.path)
        if self._note_failure(event):
            self._causes.add(record, file)
        if not (needs_attention(record) or record["retries"]):
            return []
        rows = step_rows(self._without_repeats(record), file)
        title = self._title(event.of, f", repetition {event.repetition:,}")
        return [title, *(self._output.format(*row) for row in rows)]

    def _after_repetition(self, event: RepetitionFinished) -> list[str]:
        if event.number == 1:  # from here on, the bar counts repetitions
            self._total, self._done = event.total, Counter()
        self._done["failed" if event.failed else "passed"] += 1
        self._failed_repetitions.update(event.failed)
        if event.number % ceil(event.total / _MOST_PROGRESS_LINES):
            return []
        failed = f", {self._done['failed']:,} with a failure" if self._done["failed"] else ""
        return [self._output.format((f"{event.number:,} of {event.total:,} repetitions done{failed}", "dim"))]

    def _repetition_lines(self, total: int) -> Iterator[str]:
        worst = self._failed_repetitions.most_common(_MOST_CAUSES)
        for id, count in worst:
            name = self._masker.mask(self._failed_names[id])
            yield self._output.format((f"failed in {count:,} of {total:,} repetitions: ", "failed"), name)
        if more := len(self._failed_repetitions) - len(worst):
            yield self._output.format((f"and {text.count(more, 'more step')}", "dim"))

    def _with_error_body(self, event: StepFinished) -> Record:
        """An error's body usually says why, and a CI log is all that many will read. A page of HTML does not."""
        record, response = event.record, event.result.response
        if record["outcome"] != "failed" or not response or response.status < 400:
            return record
        if response.is_binary or "html" in response.media_type:
            return record
        # An error may echo a password under any name, and a mask in the middle of prose would give the word away.
        if self._masker.holds_secret_word(response.text[: 2 * _ERROR_CHARACTERS], "password"):
            return record
        return record | {
            "error_body": " ".join(self._masker.excerpt(response.text, _ERROR_CHARACTERS).split())
        }

    def _without_repeats(self, record: Record) -> Record:
        """Why the model could not be asked is said once."""
        if record["verdict"] != "unjudged":
            return record
        if record["reasoning"] in self._said_of_model:
            return record | {
                "errors": [each.replace(record["reasoning"], "as above") for each in record["errors"]]
            }
        self._said_of_model.add(record["reasoning"])
        return record

    def _summary(self, run: RunResult) -> str:
        environment = f" on {run.environment}" if run.environment else ""
        notes = [(f"warning: {warning}", "skipped") for warning in run.warnings]
        if used := judge_record(run.tally):
            tokens = f"{used['input_tokens']:,} tokens in, {used['output_tokens']:,} out"
            notes.append(
                (f"{text.count(used['calls'], 'verdict')} by {', '.join(used['models'])}: {tokens}", "dim")
            )
        notes += _about_the_baseline(run)
        counts = totals(RunReport(self._masker).record(run))
        total = self._output.format(*counts, (f" in {text.duration(run.duration_ms)}{environment}", "dim"))
        lines = (
            *self._repetition_lines(run.repetitions),
            *self._cause_lines(),
            *map(self._output.format, notes),
        )
        return "\n" + "".join(lines) + total

    def _cause_lines(self) -> Iterator[str]:
        shared = self._causes.shared()
        width = len(f"{shared[0].count:,}") if shared else 0
        for each in shared[:_MOST_CAUSES]:
            said = text.shorten(self._masker.mask(each.text), 200)
            first = "" if each.text.startswith(UNREACHABLE) else f"  first in {self._masker.mask(each.first)}"
            yield self._output.format(
                (f"{each.count:{width},} failed: ", "failed"), (said, "plain"), (first, "dim")
            )
        if shared[_MOST_CAUSES:]:
            yield self._output.format((f"and {text.count(len(shared) - _MOST_CAUSES, 'more cause')}", "dim"))


def _about_the_baseline(run: RunResult) -> Iterator[tuple[str, str]]:
    tally = run.tally
    if run.policy.accepts:
        if tally.comparable and not (run.is_interrupted or run.warnings):
            yield "This run is now the baseline.", "dim"
        return
    if tally.acceptable:
        yield "If a change is intended, run again with --accept.", "dim"
    if run.policy.gate != "regression":
        return
    if left := tally.comparable - tally.compared:
        yield (
            f"{left:,} of {text.count(tally.comparable, 'step')} had no baseline to be compared with.",
            "skipped",
        )
    if tally.regressed:
        return
    if tally.comparable and not tally.answered:
        yield "No step got a response, so the gate stays shut.", "failed"
    elif tally.kept_from_running:
        yield (
            f"{text.count(tally.kept_from_running, 'step')} could not be sent, so the gate stays shut.",
            "failed",
        )
    elif tally.unjudged:
        yield f"{text.count(tally.unjudged, 'step')} could not be judged, so the gate stays shut.", "failed"
    elif unknown := tally.new_failures - tally.failed_by_strict:
        what = f"{text.count(unknown, 'step')} failed in a way that the baseline does not know"
        yield f"{what}. To let that through from now on, run once with --accept.", "failed"
    elif failed := tally.outcomes["failed"] - tally.failed_by_strict:
        yield (
            f"The gate lets {text.count(failed, 'failed step')} through, as known to the baseline.",
            "skipped",
        )
