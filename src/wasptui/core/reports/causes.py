"""Failed steps, grouped by what went wrong first in each."""

import re
from dataclasses import dataclass

from wasptui.core import text
from wasptui.core.reports.records import Record, errors_apart_from_checks

UNREACHABLE = "unreachable"

_ON_STATUS = re.compile(r"(?:grpc_)?status\b")
_ANSWERED = re.compile(r"[1-4]\d\d\b")
_ORIGIN = re.compile(r"[\w+.-]+://(?:[^/?#]*@)?([^/?#]*)")
# What differs from step to step in one message: an index, and the value that the spec does not allow.
_PARTICULARS = re.compile(r"(?<=\[)\d+(?=\])")
_BREACH_VALUE = re.compile(r"^(breaks the spec at \S+): .*? (is not|does not match) ")


@dataclass
class Cause:
    """One thing that went wrong, and the steps that it made fail."""

    text: str
    first: str  # the file and the name of the first step
    count: int = 0


def cause_of(step: Record) -> str | None:
    """In the same words for all steps that share it. None for a step that did not fail."""
    if step["outcome"] != "failed":
        return None
    if step.get("failed_by_strict"):
        return str(step["errors"][0]).partition(":")[0]
    if step.get("unreachable"):
        host = _ORIGIN.match(step["url"])
        return f"{UNREACHABLE}: {host[1]}" if host else UNREACHABLE
    status = step["status"]
    failed = [each["check"] for each in step["checks"] if each["passed"] is False]
    on_status = [each for each in step["checks"] if _ON_STATUS.match(each["check"])]
    if status and status >= 400 and not (on_status and all(each["passed"] for each in on_status)):
        return f"the server answered {status}"  # whatever else failed follows from that
    if wrong := next(filter(_ON_STATUS.match, failed), None):
        return f"the server answered {status}, against `{wrong}`"
    if failed:
        return f"`{failed[0]}` failed"
    error = next(iter(errors_apart_from_checks(step)), "the step failed").partition("\n")[0]
    return _BREACH_VALUE.sub(r"\1: it \2 ", _PARTICULARS.sub("*", error))


def retried_attempts(step: Record) -> list[str]:
    """How each attempt ended that was followed by a retry, and not by a poll."""
    earlier = step["attempt_log"][:-1]
    failures = [each for each in earlier if not _ANSWERED.match(each)]
    return list(failures if len(failures) >= step["retries"] else earlier)[: step["retries"]]


class Causes:
    """Counts the causes of a run's failures, as its steps finish. It keeps no record."""

    def __init__(self) -> None:
        self._by_text: dict[str, Cause] = {}

    def add(self, step: Record, file: str) -> Cause | None:
        if (said := cause_of(step)) is None:
            return None
        cause = self._by_text.setdefault(said, Cause(said, f"{file}: {text.shorten(step['name'], 60)}"))
        cause.count += 1
        return cause

    def shared(self) -> list[Cause]:
        """Those of more than one step, and every unreachable server; the most common first."""
        found = (
            each for each in self._by_text.values() if each.count > 1 or each.text.startswith(UNREACHABLE)
        )
        return sorted(found, key=lambda each: -each.count)


def first_failure(steps: list[Record]) -> str | None:
    """Which step failed first, and why, with nothing of a response but its status."""
    for step in steps:
        if cause := cause_of(step):
            quotes_response = step["status"] and not cause.startswith(
                ("`", "the server answered", UNREACHABLE)
            )
            said = cause.partition(": ")[0] if quotes_response else cause
            if said.startswith(("extract ", "collect ")):
                said = "it could not " + said
            return f"step {step['number']}: {text.shorten(said, 240)}"
    return None
