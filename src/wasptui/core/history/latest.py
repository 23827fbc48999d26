"""Which collections failed the last time, for `run --failed`."""

from wasptui.core.engine.events import Event, StepFinished
from wasptui.core.engine.results import BAILED


class LatestOutcomes:
    """A sink that notes how each whole collection fared."""

    def __init__(self) -> None:
        self._failed: set[str] = set()
        self._passed: set[str] = set()
        self._cut_short: set[str] = set()

    def __call__(self, event: Event) -> None:
        if isinstance(event, StepFinished) and event.of.is_whole:
            record = event.record
            if record["outcome"] == "failed" or record["regressions"]:
                self._failed.add(event.of.path)
            elif record["outcome"] == "passed":
                self._passed.add(event.of.path)
            elif event.result.skipped == BAILED:
                self._cut_short.add(event.of.path)

    def has_failed(self, is_completed: bool) -> dict[str, bool]:
        """By path. A collection that did not get to its end has not shown that it passes."""
        passed = self._passed - self._cut_short if is_completed else set()
        return dict.fromkeys(passed, False) | dict.fromkeys(self._failed, True)
