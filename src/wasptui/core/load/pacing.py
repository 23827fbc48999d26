"""When each request of a run with a rate is due."""

from math import sqrt


class Timetable:
    """One worker's share of the moments, in seconds from the start. They never move, whatever the server does."""

    def __init__(self, rate: float, ramp: float, worker: int, workers: int) -> None:
        self._rate = rate
        self._ramp = ramp
        self._next = worker
        self._workers = workers

    @property
    def next_due(self) -> float:
        if self._next < self._rate * self._ramp / 2:
            return sqrt(2 * self._next * self._ramp / self._rate)
        return self._next / self._rate + self._ramp / 2

    def take(self, count: int = 1) -> float:
        """When the first of them is due."""
        due = self.next_due
        self._next += count * self._workers
        return due
