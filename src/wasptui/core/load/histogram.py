"""Response times, in a form that can be merged without loss."""

from collections import Counter
from collections.abc import Mapping
from math import ceil, exp, log

_SHORTEST = 0.001  # ms
_STEP = log(1.01)  # each bucket is 1% wider than the one before


class Histogram:
    """Milliseconds. A percentile is never below the true one, and at most 1% above it."""

    __slots__ = ("buckets", "longest")

    def __init__(self) -> None:
        self.buckets: Counter[int] = Counter()
        self.longest = 0.0

    def add(self, milliseconds: float, times: int = 1) -> None:
        self.buckets[ceil(log(max(milliseconds, _SHORTEST)) / _STEP)] += times
        if milliseconds > self.longest:
            self.longest = milliseconds

    def merge(self, buckets: Mapping[int, int], longest: float) -> None:
        self.buckets.update(buckets)
        self.longest = max(self.longest, longest)

    def percentiles(self, *percents: int) -> list[float | None]:
        """They are asked for in rising order. Each is None if there are no times."""
        total = self.buckets.total()
        if not total:
            return [None] * len(percents)
        found: list[float | None] = []
        rising, seen, bucket = iter(sorted(self.buckets)), 0, 0
        for percent in percents:
            while seen * 100 < total * percent:
                seen += self.buckets[bucket := next(rising)]
            found.append(round(min(exp(bucket * _STEP), self.longest), 3))
        return found
