"""What a worker counts, and sends each second. Nothing but numbers and masked causes is in it."""

import re
from collections import Counter, defaultdict
from typing import Any

from wasptui.core.engine.results import StepResult
from wasptui.core.load.histogram import Histogram
from wasptui.core.load.workload import Entry
from wasptui.core.reports.causes import cause_of
from wasptui.core.reports.records import other_failures
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import shorten

OTHER_CAUSES = "other causes"

_CAUSES_A_STEP = 10
_REFUSED_MS = 1000  # a connection that fails sooner would make a dead server look fast
# A query, or an id: each would make a cause of its own, and may be a secret of another user.
_PARTICULARS = re.compile(r"(?<=\S\?)[^\s;]+|(?<![\w+=-])(?=[\w+=-]*\d)[\w+=-]{12,}")


class Counts:
    """Of one step."""

    __slots__ = ("causes", "requests", "runs", "skipped", "times")

    def __init__(self) -> None:
        self.requests = self.runs = self.skipped = 0
        self.times = Histogram()
        self.causes: Counter[str] = Counter()

    def packed(self) -> list[Any]:
        times = self.times
        return [self.requests, self.runs, self.skipped, dict(times.buckets), times.longest, dict(self.causes)]

    def merge(self, packed: list[Any]) -> None:
        requests, runs, skipped, buckets, longest, causes = packed
        self.requests += requests
        self.runs += runs
        self.skipped += skipped
        self.times.merge(buckets, longest)
        for cause, count in causes.items():
            self.fail(cause, count)

    def fail(self, cause: str, count: int = 1) -> None:
        is_kept = cause in self.causes or len(self.causes) < _CAUSES_A_STEP
        self.causes[cause if is_kept else OTHER_CAUSES] += count


class Tally:
    """The counts since they were last taken."""

    def __init__(self) -> None:
        self.by_step: defaultdict[int, Counts] = defaultdict(Counts)
        self.problem: str | None = None  # why some step was kept from running

    def add(self, entry: Entry, result: StepResult, requests: int, held_ms: float, masker: Masker) -> None:
        """`held_ms` is how long after its time the step began."""
        counts, outcome = self.by_step[entry.number], result.outcome
        if requests:  # also of a step that was then skipped as inconclusive
            counts.requests += requests
            for attempt in result.attempts:
                took = attempt.duration_ms + held_ms
                if took >= _REFUSED_MS or not result.is_unreachable:
                    counts.times.add(took)
                held_ms = 0
        if outcome == "skipped":
            counts.skipped += 1
        elif outcome == "failed":
            counts.runs += 1
            counts.fail(cause := _cause(entry, result, masker))
            if result.is_kept_from_running:
                self.problem = self.problem or cause
        elif entry.sends:
            counts.runs += 1

    def take(self) -> dict[int, list[Any]]:
        taken = {number: counts.packed() for number, counts in self.by_step.items()}
        self.by_step.clear()
        return taken


def _cause(entry: Entry, result: StepResult, masker: Masker) -> str:
    """A check is given as it is written, with none of the values that failed it."""
    checks = [
        {"check": text, "passed": each.passed}
        for text, each in zip(entry.check_texts, result.checks, strict=False)
    ]
    errors = [] if any(each.failed for each in result.checks) else other_failures(result)[:1]
    if errors and result.request and result.response:
        masker.learn_echoes(result.request.whole_text, result.response.text)
    step = {
        "outcome": "failed",
        "status": result.response and result.response.status,
        "checks": checks,
        "errors": [_PARTICULARS.sub("*", masker.excerpt(each, 1000)) for each in errors],
    }
    return shorten(cause_of(step) or OTHER_CAUSES, 300)
