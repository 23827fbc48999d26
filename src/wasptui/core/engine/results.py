"""What a run found. Values here are not masked: `reports.records` makes the form that may leave."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple
from uuid import uuid4

from wasptui.core.checking.checks import CheckResult
from wasptui.core.checking.subjects import Extraction
from wasptui.core.engine.target import Scope
from wasptui.core.errors import Problem
from wasptui.core.judge.verdicts import Verdict
from wasptui.core.model.steps import Collection, Step
from wasptui.core.protocols.http.messages import Request, Response

Outcome = Literal["passed", "failed", "skipped"]
MARKS = {"passed": "✓", "failed": "✗", "skipped": "–"}
BAILED = "an earlier step failed, and the run bails"  # stored runs are recognised by these very words
_PASSED, _ERROR = attrgetter("passed"), attrgetter("error")


class Attempt(NamedTuple):
    request: Request
    response: Response | None
    error: str | None
    duration_ms: float

    @property
    def summary(self) -> str:
        return self.error or (
            f"{self.response.status} {self.response.reason}".strip() if self.response else ""
        )


@dataclass(eq=False)
class StepResult:
    step: Step
    request: Request | None = None
    attempts: list[Attempt] = field(default_factory=list)
    checks: list[CheckResult] = field(default_factory=list)  # in the order of step.checks
    extractions: list[Extraction] = field(default_factory=list)
    sentence: str | None = None  # with its variables filled in
    verdict: Verdict | None = None
    errors: list[str] = field(
        default_factory=list
    )  # failures that are not a check's, extraction's or verdict's
    skipped: str | None = None  # the reason
    note: str | None = None
    withheld: str | None = None  # why inherited credentials were not sent
    is_known_failure: bool = False  # the baseline fails in every way that this result does
    notice: str | None = None  # what the user must do for the step to go on
    locked: str | None = None  # the production environment that kept it from being sent
    is_kept_from_running: bool = False  # by a lock, or by a file that cannot be read
    retries: int = 0
    polls: int = 0
    regressions: list[str] = field(default_factory=list)
    snapshot: dict[str, Any] | None = None  # what this result would be as a baseline
    baseline: dict[str, Any] | None = None  # what the next run is to be held against
    events: list[dict[str, Any]] = field(default_factory=list)  # server-sent, so far
    known: dict[str, Any] = field(default_factory=dict)  # the variables that a pin for its sentence may use

    @property
    def response(self) -> Response | None:
        return self.attempts[-1].response if self.attempts else None

    @property
    def mocked(self) -> bool:
        return self.step.mock is not None and bool(self.attempts)

    @property
    def fails_only_by_pin(self) -> bool | None:
        """False if its pin's checks pass too; None if something else has failed it."""
        failed = [
            placed.key[0]
            for placed, each in zip(self.step.checks, self.checks, strict=False)
            if not each.passed
        ]
        if self.errors or any(each.error for each in self.extractions) or set(failed) - {"pin"}:
            return None
        return bool(failed)

    @property
    def disagreement(self) -> str | None:
        """Between a pin and a model that was asked as well."""
        if not (self.step.is_pinned and self.verdict) or self.verdict.outcome == "unjudged":
            return None
        if self.fails_only_by_pin != (self.verdict.outcome == "pass"):
            return None
        pin, model = ("fails", "true") if self.fails_only_by_pin else ("passes", "false")
        return f"the pin {pin}, but the model finds the sentence {model}: {self.verdict.reason}"

    @property
    def outcome(self) -> Outcome:
        if self.skipped is not None:
            return "skipped"
        failed = (
            self.errors
            or not all(map(_PASSED, self.checks))
            or any(map(_ERROR, self.extractions))
            or (self.verdict is not None and self.verdict.outcome != "pass")
        )
        return "failed" if failed else "passed"

    @property
    def badges(self) -> list[str]:
        worn = {
            "REGRESSED": bool(self.regressions),
            "MOCK": self.mocked,
            f"RETRY {self.retries}": self.retries > 0,
            f"POLL {self.polls}": self.polls > 0,
            "PINNED": self.step.is_pinned and self.response is not None,
            "STALE PIN": self.step.pin is not None and not self.step.is_pinned,
            "LOCKED": self.locked is not None,
        }
        return [badge for badge, is_worn in worn.items() if is_worn]


@dataclass(eq=False)
class CollectionResult:
    collection: Collection
    path: str  # within the workspace
    planned: tuple[Step, ...]
    scope: Scope
    is_whole: bool  # every step, from a fresh start; only such a run is held against a baseline
    row: int | None = None  # of its data file
    finished: dict[int, StepResult] = field(default_factory=dict)  # by step index

    @property
    def name(self) -> str:
        return self.collection.name + (f" [row {self.row}]" if self.row else "")

    @property
    def steps(self) -> list[StepResult]:
        return [self.finished[step.index] for step in self.planned if step.index in self.finished]


@dataclass(eq=False)
class RunResult:
    environment: str
    collections: list[CollectionResult] = field(default_factory=list)
    broken: dict[Path, tuple[Problem, ...]] = field(default_factory=dict)
    status: Literal["running", "completed", "interrupted"] = "running"
    run_id: str = field(default_factory=lambda: uuid4().hex[:12])
    started: datetime = field(default_factory=lambda: datetime.now(UTC))
    duration_ms: float = 0
    is_insecure: bool = False
    gate: str = "failure"
    compared: int = 0  # steps that had a baseline
    warnings: list[str] = field(default_factory=list)
    accepts: bool = False  # it becomes the baseline, whatever has changed
    is_baseline_unreadable: bool = False
    # Paths in text are within the workspace.
    needs: dict[str, list[str]] = field(default_factory=dict)
    broken_paths: dict[Path, str] = field(default_factory=dict)
    other_baselines: dict[str, list[dict[str, Any]]] = field(default_factory=dict)  # of steps not in the run

    def steps(self) -> Iterator[StepResult]:
        return (step for collection in self.collections for step in collection.steps)

    def totals(self) -> Counter[str]:
        return Counter(step.outcome for step in self.steps())

    @property
    def regressed(self) -> int:
        return sum(bool(step.regressions) for step in self.steps())

    @property
    def new_failures(self) -> int:
        return sum(step.outcome == "failed" and not step.is_known_failure for step in self.steps())

    @property
    def got_no_response(self) -> bool:
        """Then it cannot have seen that nothing regressed."""
        return not any(step.response for step in self.steps())

    @property
    def exit_code(self) -> int:
        return self.exit_code_under(self.gate)

    def exit_code_under(self, gate: str) -> int:
        totals = self.totals()
        if self.status == "interrupted":
            return 130
        if (
            self.broken
            or not (totals["passed"] or totals["failed"])
            or any(step.is_kept_from_running for step in self.steps())
        ):
            return 2
        if gate == "regression":
            if self.regressed:
                return 1
            if self.is_baseline_unreadable or self.got_no_response:
                return 2
            return 1 if self.new_failures else 0
        return 1 if totals["failed"] else 0
