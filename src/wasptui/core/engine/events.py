"""What a run tells its sinks, as it happens."""

from collections.abc import Callable, Sequence
from typing import Any, Literal, NamedTuple

from wasptui.core.engine.planning import Pass, Plan
from wasptui.core.engine.results import RunResult, StepId, StepResult
from wasptui.core.engine.target import Scope

Phase = Literal["pausing", "running", "logging in", "retrying", "polling", "streaming", "judging"]


class RunStarted(NamedTuple):
    """Nothing has been sent yet."""

    plan: Plan


class PassStarted(NamedTuple):
    """A collection, or a row of its data, begins. The scope fills as its steps run."""

    of: Pass
    scope: Scope


class StepProgressed(NamedTuple):
    """A step is under way."""

    of: Pass
    result: StepResult
    phase: Phase


class StepFinished(NamedTuple):
    """A step, or a page or item of one, has its result. Its body is dropped unless a sink keeps it."""

    of: Pass
    result: StepResult
    record: dict[str, Any]  # the same, masked, as reports have it
    is_last: bool  # of this step's results
    repetition: int = 1  # a later one tells only of a result that is worse, and takes the earlier one's place


class RepetitionFinished(NamedTuple):
    """Once through the plan, in a run that repeats it."""

    number: int
    total: int
    failed: Sequence[StepId]


class RunFinished(NamedTuple):
    """The last event, also of a run that was interrupted."""

    run: RunResult


type Event = RunStarted | PassStarted | StepProgressed | StepFinished | RepetitionFinished | RunFinished
type Sink = Callable[[Event], None]
