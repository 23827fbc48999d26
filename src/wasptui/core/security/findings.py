"""What a security run gives. All of it is masked, so any of it may be shown or stored."""

from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any, Literal

from wasptui.core.security.rules import RULES
from wasptui.core.text import count, shorten

Severity = Literal["high", "medium"]
REPORT_VERSION = 1
HOW_TO_REPEAT = "if that does no harm, give it security = { repeat = true }"


@dataclass(frozen=True, kw_only=True)
class Place:
    """A step of a collection."""

    path: str  # of the collection, within the workspace
    line: int
    number: int  # from 1
    step: str  # its name


@dataclass(frozen=True, kw_only=True)
class Exchange:
    """A request and its answer, each as `records.message_record` gives it."""

    method: str
    url: str
    request: dict[str, Any]
    status: int | None
    response: dict[str, Any] | None


@dataclass(frozen=True, kw_only=True)
class Repeat:
    """What to add to the collection, so that `wasptui run` fails while the hole is there."""

    index: int  # to insert the steps at, which is just before the finding's own
    steps: tuple[dict[str, Any], ...]
    needs: dict[str, str]  # variables that are still to be defined, each with what it must hold
    check: str | None = (
        None  # in place of steps, for a write that must not be sent twice: add it to that step
    )


@dataclass(frozen=True, kw_only=True)
class Finding(Place):
    """A hole, and how to see it again."""

    rule: str
    severity: Severity
    owasp: str
    method: str
    url: str
    evidence: str
    accepted: str | None = None  # the step's reason
    also: int = 0  # further steps that show the same
    original: Exchange | None  # the suite's own
    probe: Exchange | None  # None where the suite's own answer shows it
    repeat: Repeat

    @property
    def title(self) -> str:
        return RULES[self.rule].title

    @property
    def advice(self) -> str:
        return RULES[self.rule].advice


@dataclass(frozen=True, kw_only=True)
class NotTested(Place):
    """Rules that were not tried on a step, or were tried with no clear answer."""

    rules: tuple[str, ...]  # none stands for all that send a request
    reason: str


@dataclass(frozen=True, kw_only=True)
class Leftover(Place):
    """What a probe made or changed, or may have, and the run could not undo."""

    what: str


@dataclass(frozen=True, kw_only=True)
class Progress:
    """How far a run has come."""

    done: int  # steps
    total: int
    step: str  # the name of the one under way
    probes: int
    findings: int


@dataclass(frozen=True, kw_only=True)
class SecurityReport:
    """A run that has ended."""

    run_id: str
    started: str  # ISO 8601
    environment: str = ""
    other_environment: str | None = None
    is_interrupted: bool = False
    duration_ms: float = 0
    steps: int = 0
    probes: int = 0  # requests that the run added to the suite's own
    tested: dict[str, int]  # by rule, the probes that got a clear answer
    findings: tuple[Finding, ...] = ()  # the worst first
    accepted: tuple[Finding, ...] = ()
    not_tested: tuple[NotTested, ...] = ()
    leftovers: tuple[Leftover, ...] = ()
    problems: tuple[str, ...] = ()  # why it is incomplete
    warnings: tuple[str, ...] = ()

    @property
    def exit_code(self) -> int:
        if self.is_interrupted:
            return 130
        if any(each.severity == "high" for each in self.findings):
            return 1
        return 2 if self.problems else 0

    @property
    def verdict(self) -> str:
        return {0: "Passed", 1: "Failed", 2: "Incomplete", 130: "Interrupted"}[self.exit_code]

    @property
    def severities(self) -> Counter[str]:
        return Counter(each.severity for each in self.findings)

    @property
    def summary(self) -> str:
        found = ", ".join(f"{number:,} {severity}" for severity, number in self.severities.items())
        accepted = f", {len(self.accepted):,} accepted" if self.accepted else ""
        spared = sum(each.reason.endswith(HOW_TO_REPEAT) for each in self.not_tested)
        probed = f"{count(self.probes, 'probe')} on {count(self.steps, 'step')}"
        left_out = f", {count(spared, 'write')} not tested" if spared else ""
        return f"{found or 'no findings'}{accepted}; {probed}{left_out}"

    def not_tested_by_reason(self) -> dict[str, list[NotTested]]:
        """The most common first."""
        groups: dict[str, list[NotTested]] = {}
        for each in self.not_tested:
            groups.setdefault(each.reason, []).append(each)
        return dict(sorted(groups.items(), key=lambda group: -len(group[1])))

    def not_tested_in_brief(self) -> list[str]:
        """A line for each reason."""
        lines = []
        for reason, steps in self.not_tested_by_reason().items():
            which = shorten(steps[0].step, 40) + (f" and {len(steps) - 1:,} more" if len(steps) > 1 else "")
            rules = ", ".join(dict.fromkeys(rule for each in steps for rule in each.rules))
            lines.append(f"{which}{f' ({rules})' if rules else ''}: {reason}")
        return lines

    def record(self) -> dict[str, Any]:
        """As in the JSON report."""
        return {"version": REPORT_VERSION, "exit_code": self.exit_code, **_with_lists(asdict(self))}


def _with_lists(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_lists(item) for key, item in value.items()}
    return [*map(_with_lists, value)] if isinstance(value, list | tuple) else value
