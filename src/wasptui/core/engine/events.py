"""What a run tells its front end, as it happens."""

from collections.abc import Callable
from typing import Literal, NamedTuple

from wasptui.core.engine.results import CollectionResult, RunResult, StepResult

Phase = Literal["running", "logging in", "retrying", "polling", "streaming", "judging"]


class RunStarted(NamedTuple):
    run: RunResult


class StepProgressed(NamedTuple):
    collection: CollectionResult
    result: StepResult  # still being filled in
    phase: Phase


class StepFinished(NamedTuple):
    collection: CollectionResult
    result: StepResult


class CollectionFinished(NamedTuple):
    collection: CollectionResult


class RunFinished(NamedTuple):
    run: RunResult


Event = RunStarted | StepProgressed | StepFinished | CollectionFinished | RunFinished
Listener = Callable[[Event], None]
