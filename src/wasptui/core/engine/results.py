"""What a step and a run found. Values here are not masked: `reports.records` makes the form that may leave."""

import os
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from datetime import datetime
from operator import attrgetter
from pathlib import Path
from typing import Any, Literal, NamedTuple

from wasptui.core.checking.results import CheckResult, Extraction
from wasptui.core.collection.workspace import SecretCommand
from wasptui.core.errors import Problem
from wasptui.core.judge.verdicts import Verdict
from wasptui.core.model.frozen import frozen_with_slots
from wasptui.core.model.messages import Request, Response
from wasptui.core.model.steps import Step
from wasptui.core.policy.rules import Policy

Outcome = Literal["passed", "failed", "skipped"]
MARKS = {"passed": "✓", "failed": "✗", "skipped": "–"}
BAILED = "an earlier step failed, and the run bails"  # stored runs are recognised by these very words
INTERRUPTED = "the run was interrupted"


def new_id() -> str:
    """For a run, or a machine that takes part in one."""
    return os.urandom(6).hex()


class StepId(NamedTuple):
    """Which execution of which step."""

    path: str  # of the collection, within the workspace
    row: int | None  # of its data file
    step: int  # the index
    iteration: int | None = None  # the page or item, from 1


class Attempt(NamedTuple):
    """How one try ended."""

    summary: str
    duration_ms: float


@frozen_with_slots
class StepResult:
    """One execution of a step: finished, or as far as it has come."""

    id: StepId
    step: Step
    request: Request | None = None
    iteration: str | None = None  # which page or item, in words
    response: Response | None = None  # of the last attempt
    attempts: tuple[Attempt, ...] = ()
    checks: tuple[CheckResult, ...] = ()  # in the order of step.checks
    extractions: tuple[Extraction, ...] = ()
    sentence: str | None = None  # with its variables filled in
    known: Mapping[str, Any] = frozendict()  # the variables that a pin for its sentence may use
    verdict: Verdict | None = None
    errors: tuple[str, ...] = ()  # failures that are not a check's, extraction's or verdict's
    skipped: str | None = None  # the reason
    note: str | None = None  # the mock's
    withheld: str | None = None  # why inherited credentials were not sent
    notice: str | None = None  # what the user must do for the step to go on
    locked: str | None = None  # the production environment that kept it from being sent
    unapproved: tuple[SecretCommand, ...] = ()  # the environment's, if one of them kept it from being sent
    is_kept_from_running: bool = False  # by those, an unreadable file, a command, or a browser login
    is_unreachable: bool = False  # no attempt got a connection
    lacks_variable: bool = False  # it is skipped, because an earlier step did not give that
    is_failed_by_strict: bool = False  # and by nothing else
    retries: int = 0
    polls: int = 0
    event_count: int = 0  # server-sent, so far
    latest_events: tuple[dict[str, Any], ...] = ()
    snapshot: dict[str, Any] | None = None  # what this result would be as a baseline
    baseline: dict[str, Any] | None = None  # what it was compared with
    regressions: tuple[str, ...] = ()
    is_known_failure: bool = False  # the baseline fails in every way that this result does

    def changed(self, **changes: Any) -> StepResult:
        """As dataclasses.replace, which is too slow to be called several times a step."""
        copy = StepResult(*_values_of(self))
        for name, value in changes.items():
            setattr(copy, name, value)
        return copy

    @property
    def can_be_compared(self) -> bool:
        """With a baseline."""
        return not (self.step.mock or self.step.todo or self.skipped is not None or self.is_kept_from_running)

    @property
    def mocked(self) -> bool:
        return self.step.mock is not None and bool(self.attempts)

    @property
    def fails_only_by_pin(self) -> bool | None:
        """False if its pin's checks pass too; None if something else has failed it."""
        failed = [
            placed.key[0] for placed, each in zip(self.step.checks, self.checks, strict=False) if each.failed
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
        if self.errors or (self.verdict is not None and self.verdict.outcome != "pass"):
            return "failed"
        for check in self.checks:  # loops, since this is asked several times a step
            if check.passed is False:
                return "failed"
        for extraction in self.extractions:
            if extraction.error:
                return "failed"
        return "passed"

    @property
    def badges(self) -> list[str]:
        worn = {
            "REGRESSED": bool(self.regressions),
            "MOCK": self.mocked,
            f"RETRY {self.retries}": self.retries > 0,
            f"POLL {self.polls}": self.polls > 0,
            "PINNED": self.step.is_pinned and self.response is not None,
            "STALE PIN": self.step.pin is not None and not self.step.is_pinned,
            "TODO": bool(self.step.todo),
            "LOCKED": self.locked is not None,
        }
        return [badge for badge, is_worn in worn.items() if is_worn]


_values_of = attrgetter(*(each.name for each in fields(StepResult)))


@dataclass
class Tally:
    """Counts of a run's steps, which is all of them that the run itself keeps."""

    outcomes: Counter[str] = field(default_factory=Counter)
    mocked: int = 0
    retried: int = 0
    failed_by_strict: int = 0
    regressed: int = 0
    acceptable: int = 0  # regressed, in a way that --accept would cure
    new_failures: int = 0
    unjudged: int = 0
    answered: int = 0
    kept_from_running: int = 0
    comparable: int = 0
    compared: int = 0
    verdicts: Counter[str] = field(default_factory=Counter)  # by model
    input_tokens: int = 0
    output_tokens: int = 0

    def add(self, result: StepResult) -> None:
        outcome, verdict = result.outcome, result.verdict
        self.outcomes[outcome] += 1
        self.mocked += result.mocked
        self.retried += result.retries > 0
        self.failed_by_strict += result.is_failed_by_strict
        self.new_failures += outcome == "failed" and not result.is_known_failure
        self.answered += result.response is not None
        self.kept_from_running += result.is_kept_from_running
        self.comparable += result.snapshot is not None
        self.compared += result.baseline is not None
        if result.regressions:
            self.regressed += 1
            self.acceptable += bool(result.attempts) and not (verdict and verdict.outcome == "unjudged")
        if verdict and verdict.outcome == "unjudged":
            self.unjudged += 1
        if verdict and verdict.model:
            self.verdicts[verdict.model] += 1
            self.input_tokens += verdict.input_tokens
            self.output_tokens += verdict.output_tokens


@dataclass(frozen=True, kw_only=True)
class RunResult:
    """How a run ended."""

    run_id: str
    started: datetime
    policy: Policy
    environment: str = ""
    is_insecure: bool = False
    is_interrupted: bool = False
    duration_ms: float = 0
    tally: Tally = field(default_factory=Tally)
    broken: Mapping[Path, tuple[Problem, ...]] = (
        frozendict()
    )  # a key that is not absolute stands for an option
    warnings: tuple[str, ...] = ()
    is_baseline_unreadable: bool = False
    repetitions: int = 1  # that were begun
    is_spare_shard: bool = False  # the other shards have all the collections

    @property
    def status(self) -> str:
        return "interrupted" if self.is_interrupted else "completed"

    @property
    def passed(self) -> bool:
        return self.exit_code == 0 and not self.tally.outcomes["failed"]

    @property
    def exit_code(self) -> int:
        tally = self.tally
        if self.is_interrupted:
            return 130
        if self.is_spare_shard and not self.broken:
            return 0
        if (
            self.broken
            or tally.kept_from_running
            or not (tally.outcomes["passed"] or tally.outcomes["failed"])
        ):
            return 2
        if self.policy.gate == "failure":
            return 1 if tally.outcomes["failed"] else 0
        if not tally.regressed and (self.is_baseline_unreadable or not tally.answered):
            return 2  # it cannot have seen that nothing regressed
        return 1 if tally.regressed or tally.new_failures else 0
