"""A load run's figures at one moment. Every text in them is masked, and times are in milliseconds."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

type Status = Literal["starting", "running", "stopping", "completed", "interrupted"]

RECORD_VERSION = 1


@dataclass(frozen=True, kw_only=True)
class Figures:
    """Of a step, or of all of them."""

    requests: int = 0  # as the server counts them: each redirect, poll and login is one
    runs: int = 0  # of a step, passed or failed
    failures: int = 0  # of those runs
    skipped: int = 0
    rps: float = 0
    p50: float | None = None
    p90: float | None = None
    p95: float | None = None
    p99: float | None = None
    max: float | None = None

    @property
    def error_percent(self) -> float:
        return 100 * self.failures / self.runs if self.runs else 0


@dataclass(frozen=True, kw_only=True)
class StepFigures(Figures):
    """One step, over all its users, rows, pages and items."""

    name: str
    collection: str
    path: str
    line: int


@dataclass(frozen=True)
class Cause:
    """One way in which one step failed."""

    text: str
    step: str
    count: int


@dataclass(frozen=True)
class Point:
    """A second of the run or, in a long run, several."""

    second: float  # at its end
    users: int
    rps: float
    failures: float  # a second
    p50: float | None
    p95: float | None
    p99: float | None


@dataclass(frozen=True)
class Verdict:
    """How a threshold came out."""

    text: str
    passed: bool
    actual: str


@dataclass(frozen=True, kw_only=True)
class Earlier(Figures):
    """The last completed run of the same collections on the same environment."""

    run_id: str
    started: str
    load: str
    step_p95: tuple[float | None, ...]  # in the order of this run's steps


@dataclass(frozen=True, kw_only=True)
class Snapshot(Figures):
    """The whole run so far."""

    run_id: str
    started: str
    status: Status = "starting"
    waiting: str = ""  # for which machines, while it is starting
    exit_code: int | None = None  # once it has ended
    title: str = ""
    environment: str = ""
    load: str = ""  # the options, in words
    duration: float = 0  # seconds, as asked for
    elapsed: float = 0
    users: int = 0  # the most that there have been
    workers: int = 0
    unsent: int = 0  # requests that a rate called for, and that were still held up at the end
    is_generator_limited: bool = False
    steps: tuple[StepFigures, ...] = ()
    causes: tuple[Cause, ...] = ()  # the most common first
    series: tuple[Point, ...] = ()
    thresholds: tuple[Verdict, ...] = ()
    notices: tuple[str, ...] = ()  # what a reader of the figures must know
    problems: tuple[str, ...] = ()  # what kept the run from being whole
    earlier: Earlier | None = None

    @property
    def has_ended(self) -> bool:
        return self.exit_code is not None

    @property
    def verdict(self) -> tuple[str, str]:
        """A word, and the role in which to show it."""
        if self.exit_code is None:
            return self.status.capitalize(), "strong"
        words = {0: ("Passed", "passed"), 1: ("Failed", "failed"), 130: ("Interrupted", "skipped")}
        return words.get(self.exit_code, ("Incomplete" if self.requests else "Did not run", "failed"))


def to_record(snapshot: Snapshot) -> dict[str, Any]:
    """As the JSON report and the history have it."""
    fields: dict[str, Any] = {
        key: list(each) if isinstance(each, tuple) else each for key, each in asdict(snapshot).items()
    }
    del fields["waiting"]
    if earlier := fields["earlier"]:
        earlier["step_p95"] = list(earlier["step_p95"])
    return {"kind": "load", "version": RECORD_VERSION, "passed": snapshot.exit_code == 0, **fields}


def from_record(record: dict[str, Any]) -> Snapshot:
    fields = {key: each for key, each in record.items() if key not in ("kind", "version", "passed")}
    for key, kind in (("steps", StepFigures), ("causes", Cause), ("series", Point), ("thresholds", Verdict)):
        fields[key] = tuple(kind(**each) for each in fields[key])
    for key in ("notices", "problems"):
        fields[key] = tuple(fields[key])
    if earlier := fields["earlier"]:
        fields["earlier"] = Earlier(**earlier | {"step_p95": tuple(earlier["step_p95"])})
    return Snapshot(**fields)


def milliseconds(value: float | None) -> str:
    """Three digits or more, with no unit."""
    if value is None:
        return "-"
    return f"{value:,.{2 if value < 9.995 else 1 if value < 99.95 else 0}f}"


def change(now: float | None, before: float | None) -> str:
    """Such as `+12%`, or "" if there is nothing to compare."""
    return f"{100 * (now - before) / before:+z,.0f}%" if now is not None and before else ""
