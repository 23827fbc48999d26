"""Time limits on requests. `asyncio.timeout` makes a timer for each, which is a large part of a quick one's cost."""

import asyncio
from math import inf
from time import monotonic

_BETWEEN_LOOKS = 0.005  # seconds; thousands of limits may pass, each at a moment of its own


class Deadlines:
    """The limits that are running, and the one timer for the earliest."""

    def __init__(self) -> None:
        self.ends: dict[Deadline, float] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._next_look = inf

    def start(self, deadline: Deadline, seconds: float) -> None:
        self.ends[deadline] = end = monotonic() + seconds
        if end < self._next_look:
            self._look_at(end)

    def _look_at(self, moment: float) -> None:
        self.close()
        self._next_look = moment
        self._timer = asyncio.get_running_loop().call_later(moment - monotonic(), self._look)

    def _look(self) -> None:
        now, self._next_look = monotonic(), inf
        for deadline in [each for each, end in self.ends.items() if end <= now]:
            del self.ends[deadline]
            deadline.expire()
        if (earliest := min(self.ends.values(), default=inf)) < inf:
            self._look_at(max(earliest, now + _BETWEEN_LOOKS))

    def close(self) -> None:
        self._next_look = inf
        if self._timer:
            self._timer.cancel()


class Deadline:
    """As `asyncio.timeout`, but for a plain `with`, and its clock can be stopped."""

    __slots__ = ("_all", "_cancels_before", "_has_expired", "_left", "_task")

    def __init__(self, deadlines: Deadlines, seconds: float | None) -> None:
        task = asyncio.current_task()
        assert task
        self._all = deadlines
        self._left = inf if seconds is None else seconds
        self._task = task
        self._cancels_before = task.cancelling()
        self._has_expired = False

    def __enter__(self) -> None:
        self._all.start(self, self._left)

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        self._all.ends.pop(self, None)
        is_only_cancel = self._has_expired and self._task.uncancel() <= self._cancels_before
        if is_only_cancel and kind is asyncio.CancelledError:
            raise TimeoutError

    def pause(self) -> None:
        self._left = self._all.ends.pop(self, inf) - monotonic()

    def resume(self) -> None:
        self._all.start(self, self._left)

    def expire(self) -> None:
        self._has_expired = True
        self._task.cancel()
