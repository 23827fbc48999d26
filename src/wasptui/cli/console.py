"""A run, streamed as readable lines."""

import shutil
from collections import Counter, deque
from collections.abc import Iterator
from time import monotonic

from wasptui.cli.output import ERASE_LINE, Output
from wasptui.core import text
from wasptui.core.engine.events import Event, RunFinished, RunStarted, StepFinished, StepProgressed
from wasptui.core.engine.planning import Pass
from wasptui.core.engine.results import INTERRUPTED, MARKS, RunResult
from wasptui.core.history.summaries import step_rows
from wasptui.core.reports.causes import UNREACHABLE, Causes
from wasptui.core.reports.records import Record, judge_record
from wasptui.core.secrets.masker import Masker

_MOST_CAUSES = 10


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
        elif isinstance(event, StepFinished):
            place = event.of, event.result.step.index
            if event.result.skipped != INTERRUPTED:
                self._finished.setdefault(place, []).append(event.record)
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
                    lines.append(
                        self._output.format((self._masker.mask(current.name), "strong"), (f"  {file}", "dim"))
                    )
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
        totals = run.tally.outcomes
        parts = [(f"{totals[name]} {name}", name) for name in MARKS if totals[name] or name == "passed"]
        if regressed := run.tally.regressed:
            parts.append((f"{regressed} regressed", "badge"))
        if files := sum(any(problem.path for problem in problems) for problems in run.broken.values()):
            parts.append((f"{text.count(files, 'file')} could not run", "failed"))
        if run.is_interrupted:
            parts.append(("interrupted", "failed"))
        joined = [piece for part in parts for piece in (", ", part)][1:]
        environment = f" on {run.environment}" if run.environment else ""
        notes = [(f"warning: {warning}", "skipped") for warning in run.warnings]
        if used := judge_record(run.tally):
            tokens = f"{used['input_tokens']:,} tokens in, {used['output_tokens']:,} out"
            notes.append(
                (f"{text.count(used['calls'], 'verdict')} by {', '.join(used['models'])}: {tokens}", "dim")
            )
        notes += _about_the_baseline(run)
        total = self._output.format(*joined, (f" in {text.duration(run.duration_ms)}{environment}", "dim"))
        return "\n" + "".join((*self._cause_lines(), *map(self._output.format, notes))) + total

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
    elif tally.unjudged:
        yield f"{text.count(tally.unjudged, 'step')} could not be judged, so the gate stays shut.", "failed"
    elif tally.new_failures:
        what = f"{text.count(tally.new_failures, 'step')} failed in a way that the baseline does not know"
        yield f"{what}. To let that through from now on, run once with --accept.", "failed"
    elif failed := tally.outcomes["failed"]:
        yield (
            f"The gate lets {text.count(failed, 'failed step')} through, as known to the baseline.",
            "skipped",
        )
