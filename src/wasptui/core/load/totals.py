"""Merging the workers' ticks into the figures of the whole run."""

from collections import defaultdict
from dataclasses import replace
from math import ceil
from typing import Any

from wasptui.core.load.counting import Counts
from wasptui.core.load.generator import Tick
from wasptui.core.load.histogram import Histogram
from wasptui.core.load.snapshot import Cause, Point, Snapshot, StepFigures
from wasptui.core.load.workload import Workload

MOST_POINTS = 1200

_BUSY = 0.9
_LAG_MS = 20


class _Stretch:
    """One second of all workers, or several."""

    def __init__(self) -> None:
        self.seconds = 1
        self.end = self.requests = self.failures = 0.0  # each worker's are scaled to a whole second
        self.users = 0
        self.times = Histogram()
        self.is_limited = False

    def extend(self, later: _Stretch) -> None:
        self.seconds += later.seconds
        self.requests += later.requests
        self.failures += later.failures
        self.end, self.users = later.end, later.users
        self.times.merge(later.times.buckets, later.times.longest)

    def point(self) -> Point:
        rps, failures = (round(each / self.seconds, 1) for each in (self.requests, self.failures))
        return Point(round(self.end, 1), self.users, rps, failures, *self.times.percentiles(50, 95, 99))


class Totals:
    """Counts are added and histograms merged, so the result is what one worker would have found."""

    def __init__(self, workload: Workload, duration: float) -> None:
        self.elapsed = 0.0
        self.held = self.unsent = self.idle_users = 0
        self.seconds = self.limited_seconds = 0
        self._workload = workload
        self._whole = Counts()
        self._steps = [Counts() for _ in workload.steps]
        self._users: dict[str, int] = {}  # the most that each worker has had
        self._reached: dict[str, float] = {}  # by each worker that is still running
        self._open: defaultdict[int, _Stretch] = defaultdict(_Stretch)
        self._latest: _Stretch | None = None  # of the last point
        self._points: list[Point] = []
        self._seconds_a_point = ceil(duration / MOST_POINTS)

    def expect(self, worker: str) -> None:
        self._reached[worker] = 0

    def add(self, worker: str, tick: Tick) -> None:
        self.elapsed = max(self.elapsed, tick.elapsed)
        self.held += tick.held
        self.unsent += tick.unsent
        self.idle_users += tick.idle_users
        self._users[worker] = max(self._users.get(worker, 0), tick.users + tick.idle_users)
        own = Counts()
        for number, packed in tick.steps.items():
            self._steps[number].merge(packed)
            own.merge(packed)
        self._whole.merge(own.packed())
        if not tick.is_last or tick.seconds > 0.5:  # a rate over a moment is mostly chance
            stretch = self._open[int(tick.elapsed - tick.seconds) + 1]
            stretch.end = max(stretch.end, tick.elapsed)
            stretch.requests += own.requests / tick.seconds
            stretch.failures += own.causes.total() / tick.seconds
            stretch.users += tick.users
            stretch.times.merge(own.times.buckets, own.times.longest)
            stretch.is_limited |= tick.busy > _BUSY or tick.lag_ms > _LAG_MS
        self._reached[worker] = tick.elapsed
        if tick.is_last:
            del self._reached[worker]
        self.close_seconds(min(self._reached.values(), default=float("inf")))

    def close_seconds(self, until: float) -> None:
        for second in sorted(each for each in self._open if each <= until):
            stretch = self._open.pop(second)
            self.seconds += 1
            self.limited_seconds += stretch.is_limited
            if self._latest and self._latest.seconds < self._seconds_a_point:
                self._latest.extend(stretch)
                self._points.pop()
            else:
                self._latest = stretch
            self._points.append(self._latest.point())

    def fill(self, snapshot: Snapshot) -> Snapshot:
        """Mocks, and steps that send nothing, are listed only if they have failed."""
        steps: list[StepFigures] = []
        causes: list[Cause] = []
        for entry, blank, counts in zip(
            self._workload.entries, self._workload.steps, self._steps, strict=True
        ):
            if entry.sends or counts.causes:
                steps.append(replace(blank, **self._figures_of(counts)))
                causes += (Cause(text, blank.name, count) for text, count in counts.causes.items())
        return replace(
            snapshot,
            **self._figures_of(self._whole),
            elapsed=round(self.elapsed, 3),
            users=sum(self._users.values()),
            unsent=self.unsent,
            is_generator_limited=self.limited_seconds * 4 > self.seconds
            and self._whole.causes.total() < self._whole.runs,
            steps=tuple(steps),
            causes=tuple(sorted(causes, key=lambda each: -each.count)),
            series=tuple(self._points),
        )

    def _figures_of(self, counts: Counts) -> dict[str, Any]:
        times = counts.times.percentiles(50, 90, 95, 99, 100)
        return {
            "requests": counts.requests,
            "runs": counts.runs,
            "failures": counts.causes.total(),
            "skipped": counts.skipped,
            "rps": round(counts.requests / self.elapsed, 2) if self.elapsed else 0,
            **dict(zip(("p50", "p90", "p95", "p99", "max"), times, strict=True)),
        }
