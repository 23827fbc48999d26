"""`--repeat`: each step is reported once, by the worst of its results, with a count of the others."""

from collections import Counter
from dataclasses import dataclass, field
from typing import Any

from wasptui.core import text
from wasptui.core.engine.results import INTERRUPTED, StepId, StepResult, Tally
from wasptui.core.policy.rules import Policy
from wasptui.core.reports.records import Record
from wasptui.core.secrets.masker import Masker

_MOST_FAILURES_LISTED = 10
_SPENT = ("verdicts", "input_tokens", "output_tokens")


@dataclass(slots=True)
class _Seen:
    """One step, over the repetitions so far."""

    severity: tuple[bool, ...] = ()  # of its worst result
    counts: tuple[tuple[str, int], ...] = ()  # what that result adds to a Tally
    outcome: str = ""
    shown: int = 0  # the repetition that it is from
    count: int = 0
    failed: int = 0
    retried: int = 0
    failures: list[tuple[int, str]] = field(default_factory=list)


class Repetitions:
    """Keeps a few numbers for each step, however often it runs."""

    def __init__(self, policy: Policy) -> None:
        self.number = 1  # of the one under way
        self.failed: list[StepId] = []  # in that one
        self._is_gated = policy.gate == "regression"
        self._seen: dict[StepId, _Seen] = {}

    def begin_next(self) -> None:
        self.number += 1
        self.failed = []

    def add(self, result: StepResult, record: Record) -> bool:
        """Whether this result is the step's worst so far, and so the one to report."""
        if result.skipped == INTERRUPTED and self.number > 1:
            return False
        seen, outcome = self._seen.setdefault(result.id, _Seen()), record["outcome"]
        if outcome == "failed":
            self.failed.append(result.id)
        seen.count += outcome != "skipped"
        if outcome == "failed" and not result.is_failed_by_strict:
            seen.failed += 1
            if len(seen.failures) < _MOST_FAILURES_LISTED:
                seen.failures.append((self.number, record["errors"][0]))
        else:
            seen.retried += result.retries > 0
        severity = self._severity(result, outcome)
        if severity <= seen.severity:
            return False
        (alone := Tally()).add(result)
        seen.counts = tuple(
            (name, each) for name, each in vars(alone).items() if each and name not in (*_SPENT, "outcomes")
        )
        seen.severity, seen.outcome, seen.shown = severity, outcome, self.number
        return True

    def _severity(self, result: StepResult, outcome: str) -> tuple[bool, ...]:
        """What decides the exit code comes first."""
        has_failed, has_regressed = outcome == "failed", bool(result.regressions)
        is_new = has_regressed or (has_failed and not result.is_known_failure)
        return (
            result.is_kept_from_running,
            is_new and self._is_gated,
            has_failed and not result.is_failed_by_strict,
            has_failed,
            has_regressed,
            result.response is not None,
            outcome != "skipped",
            result.retries > 0,
        )

    def tally(self, of_all: Tally) -> Tally:
        """Of the reported results. What the model was asked counts in every repetition."""
        counts: Counter[str] = Counter()
        for seen in self._seen.values():
            counts.update(dict(seen.counts) | ({"retried": 1} if seen.retried else {}))
        outcomes = Counter(seen.outcome for seen in self._seen.values())
        fields: dict[str, Any] = {name: getattr(of_all, name) for name in _SPENT} | counts
        return Tally(outcomes, **fields)

    def add_counts(self, id: StepId, step: Record, masker: Masker) -> None:
        """To the record of the step's worst result."""
        seen = self._seen[id]
        if seen.failed:
            step["badges"].append(f"FAILED {seen.failed:,} OF {seen.count:,}")
        step["repetitions"] = {
            "shown": seen.shown,
            "count": seen.count,
            "failed": seen.failed,
            "retried": seen.retried,
            "failures": [
                {"repetition": number, "error": text.shorten(masker.mask(error), 1000)}
                for number, error in seen.failures
            ],
        }
