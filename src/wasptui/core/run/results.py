"""What a run found. Values here are not masked: `reports.records` makes the form that may leave."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal, NamedTuple
from uuid import uuid4

from wasptui.core.collection.model import Collection, Step
from wasptui.core.errors import Problem
from wasptui.core.http.messages import Request, Response
from wasptui.core.verdict.checking import CheckResult
from wasptui.core.verdict.judge import Verdict
from wasptui.core.verdict.subjects import Extraction

Outcome = Literal["passed", "failed", "skipped"]
MARKS = {"passed": "✓", "failed": "✗", "skipped": "–"}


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

    @property
    def response(self) -> Response | None:
        return self.attempts[-1].response if self.attempts else None

    @property
    def mocked(self) -> bool:
        return self.step.mock is not None and bool(self.attempts)

    @property
    def retries(self) -> int:
        return max(0, len(self.attempts) - 1)

    @property
    def outcome(self) -> Outcome:
        if self.skipped is not None:
            return "skipped"
        failed = (
            self.errors
            or not all(check.passed for check in self.checks)
            or any(extraction.error for extraction in self.extractions)
            or (self.verdict is not None and self.verdict.outcome != "pass")
        )
        return "failed" if failed else "passed"

    @property
    def badges(self) -> list[str]:
        worn = {
            "MOCK": self.mocked,
            f"RETRY {self.retries}": self.retries > 0,
            "PINNED": self.step.is_pinned and self.response is not None,
        }
        return [badge for badge, is_worn in worn.items() if is_worn]


@dataclass(eq=False)
class CollectionResult:
    collection: Collection
    planned: tuple[Step, ...]
    finished: dict[int, StepResult] = field(default_factory=dict)  # by step index

    @property
    def name(self) -> str:
        return self.collection.name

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

    def steps(self) -> Iterator[StepResult]:
        return (step for collection in self.collections for step in collection.steps)

    def totals(self) -> Counter[str]:
        return Counter(step.outcome for step in self.steps())

    @property
    def exit_code(self) -> int:
        totals = self.totals()
        if self.status == "interrupted":
            return 130
        if self.broken or not (totals["passed"] or totals["failed"]):
            return 2
        return 1 if totals["failed"] else 0
