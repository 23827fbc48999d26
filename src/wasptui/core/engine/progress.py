"""A step's result while the step is under way."""

from collections.abc import Callable
from typing import Any

from wasptui.core.engine.events import Phase
from wasptui.core.engine.results import StepResult

type OnProgress = Callable[[StepResult, Phase], object]


class Progress:
    """It fills one result in, and hands out copies, so one that has been handed out never changes."""

    def __init__(self, begun: StepResult, on_progress: OnProgress | None) -> None:
        self.result = begun
        self.draft: Any = begun  # the same, for writing to
        self._on_progress = on_progress

    def announce(self, phase: Phase) -> None:
        if self._on_progress:
            self._on_progress(self.result.changed(), phase)

    def fail(self, *errors: str) -> None:
        self.draft.errors += errors
