"""Results as plain, masked data. The console and every report are made from these, so none can forget."""

import json
from collections import Counter
from functools import lru_cache
from typing import Any, NamedTuple

from wasptui.core import limits
from wasptui.core.engine.results import BAILED, StepResult, Tally
from wasptui.core.errors import Problem
from wasptui.core.model.messages import Certificate, Message, Timing
from wasptui.core.model.steps import Collection
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import display_path

Record = dict[str, Any]

REPORT_VERSION = 1

_encode = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_TEXTS = (
    "name",
    "label",
    "iteration",
    "url",
    "skipped",
    "peer",
    "certificate",
    "redirects",
    "attempt_log",
    "note",
    "assert",
    "reasoning",
    "extracted",
    "credentials_withheld",
    "regressions",
    "errors",
)
_CHECK_TEXTS = ("check", "actual", "expected", "violations")


class StepSummary(NamedTuple):
    """What the history lists of a step."""

    label: str
    outcome: str
    status: int | None
    duration_ms: float | None
    has_regressed: bool
    times: int  # that it reached the server
    failures: int  # among those
    recoveries: int  # among those: it passed, on a retry


def summary_of(step: Record) -> StepSummary:
    took = None if step["mocked"] else step["duration_ms"]
    if took is None or step["unreachable"] or step["kept_from_running"] or step["verdict"] == "unjudged":
        counts = 0, 0, 0
    elif repetitions := step.get("repetitions"):
        counts = repetitions["count"], repetitions["failed"], repetitions["retried"]
    elif step["outcome"] == "failed" and not step["failed_by_strict"]:
        counts = 1, 1, 0
    else:
        counts = 1, 0, int(step["retries"] > 0)
    return StepSummary(
        step["label"], step["outcome"], step["status"], took, bool(step["regressions"]), *counts
    )


def compact(record: Record) -> bytes:
    return _encode(record).encode()


def steps_of(run: Record) -> list[Record]:
    return [step for collection in run["collections"] for step in collection["steps"]]


def needs_attention(step: Record) -> bool:
    return step["outcome"] == "failed" or bool(step["regressions"])


def is_incomplete(steps: list[Record]) -> bool:
    """None of them failed, but a failure elsewhere kept some from running."""
    has_failed = any(step["outcome"] == "failed" for step in steps)
    return not has_failed and any(step["skipped"] == BAILED for step in steps)


def problem_text(problem: Record) -> str:
    place = ":".join(str(problem[key]) for key in ("file", "line") if problem[key])
    return f"{place}: {problem['message']}" if place else str(problem["message"])


def message_record(message: Message, masker: Masker, room: int = limits.RECORDED_BODY_CHARACTERS) -> Record:
    is_binary, limit = message.is_binary, max(0, min(room, limits.RECORDED_BODY_CHARACTERS))
    text = "" if is_binary or not message.content else message.text
    return {
        "headers": [[masker.mask(name), masker.mask(value, name)] for name, value in message.headers],
        "bytes": len(message.content),
        "is_binary": is_binary,
        "is_cut": len(text) > limit,
        "body": text and masker.excerpt(text, limit),
    }


def judge_record(tally: Tally) -> Record | None:
    if not tally.verdicts:
        return None
    return {
        "models": sorted(tally.verdicts),
        "calls": tally.verdicts.total(),
        "input_tokens": tally.input_tokens,
        "output_tokens": tally.output_tokens,
    }


def problem_record(problem: Problem, masker: Masker) -> Record:
    message, path, line, source, _ = masker.mask_problem(problem)
    return {"file": path and display_path(path), "line": line, "message": message, "source": source}


@lru_cache(maxsize=64)  # asked again for each step
def step_labels(collection: Collection) -> list[str]:
    """The steps' names, with a count on those that repeat one. Not masked."""
    uses: Counter[str] = Counter()
    labels = []
    for step in collection.steps:
        uses[step.name] += 1
        labels.append(step.name if uses[step.name] == 1 else f"{step.name} ({uses[step.name]})")
    return labels


def _timing_record(timing: Timing) -> Record:
    return {name: _in_tenths(took) for name, took in zip(timing._fields, timing, strict=True)}


def _in_tenths(milliseconds: float) -> float:
    return round(milliseconds * 10) / 10  # quicker than round(…, 1), which goes by way of text


def _certificate_record(certificate: Certificate, masker: Masker) -> Record:
    return {
        "subject": masker.mask(certificate.subject),
        "issuer": masker.mask(certificate.issuer),
        "names": [masker.mask(name) for name in certificate.names],
        "expires": certificate.expires.isoformat(),
    }


def step_record(collection: Collection, result: StepResult, masker: Masker) -> Record:
    step, response, verdict, outcome = result.step, result.response, result.verdict, result.outcome
    mask = masker.mask
    checks: list[Record] = [
        {
            "check": mask(each.check.text),
            "passed": each.passed,  # None where it is not applicable
            "actual": each.describe_actual(masker),
            "expected": each.describe_expected(masker),
            "violations": each.describe_violations(masker),
            "line": collection.line_of(step, *placed.key) if each.failed else None,
        }
        for placed, each in zip(step.checks, result.checks, strict=False)
    ]
    other_errors = [mask(error) for error in other_failures(result)]
    failed_checks = [
        f"{check['check']}: "
        + ("; ".join(check["violations"]) or f"got {check['actual']}, expected {check['expected']}")
        for check in checks
        if check["passed"] is False
    ]
    iteration = result.iteration and mask(result.iteration)
    return {
        "number": step.index + 1,
        "name": mask(step.name),
        "iteration": iteration,
        "method": step.method,
        "url": mask(result.request.url if result.request else step.url),
        "line": collection.line_of(step) if outcome == "failed" else None,
        "outcome": outcome,
        "kept_from_running": result.is_kept_from_running,
        "unreachable": result.is_unreachable,
        "skipped": result.skipped and mask(result.skipped),
        "status": response.status if response else None,
        "duration_ms": _in_tenths(result.attempts[-1].duration_ms) if result.attempts else None,
        "timing_ms": _timing_record(response.timing) if response and response.timing else None,
        "protocol": response.version if response and response.peer else None,
        "peer": response and response.peer and mask(response.peer),
        "certificate": _certificate_record(response.certificate, masker)
        if response and response.certificate
        else None,
        "redirects": [
            mask(f"{hop.status} {hop.url} → {hop.location}") for hop in (response.hops if response else ())
        ],
        "attempts": len(result.attempts),
        "retries": result.retries,
        "attempt_log": [mask(attempt.summary) for attempt in result.attempts],
        "mocked": result.mocked,
        "note": result.note and mask(result.note),
        "badges": result.badges,
        "checks": checks,
        "assert": step.assertion and mask(result.sentence or step.assertion, *step.judging_variables),
        "verdict": verdict and verdict.outcome,
        "reasoning": verdict and mask(verdict.reason),
        "model": verdict and verdict.model,
        "tokens": {"input": verdict.input_tokens, "output": verdict.output_tokens}
        if verdict and verdict.model
        else None,
        "pin_disagrees": result.disagreement is not None,
        "extracted": {
            each.name: masker.mask_value(each.value, *each.names)
            for each in result.extractions
            if not each.error
        },
        "credentials_withheld": result.withheld and mask(result.withheld),
        "failed_by_strict": result.is_failed_by_strict,
        "known_failure": result.is_known_failure,
        "regressions": [mask(regression) for regression in result.regressions],
        "errors": other_errors + failed_checks,
        "label": mask(step_labels(collection)[step.index]) + (f" [{iteration}]" if iteration else ""),
    }


def masked_again(record: Record, masker: Masker) -> Record:
    """A value may turn out to be a secret only after its step has been recorded."""
    again = {key: masker.mask_value(record[key]) for key in _TEXTS}
    again["checks"] = [
        each | {key: masker.mask_value(each[key]) for key in _CHECK_TEXTS} for each in record["checks"]
    ]
    for side in ("request", "response"):
        if message := record.get(side):
            headers = [[masker.mask(name), masker.mask(value, name)] for name, value in message["headers"]]
            again[side] = message | {"headers": headers, "body": masker.mask(message["body"])}
    return record | again


def errors_apart_from_checks(step: Record) -> list[str]:
    failed_checks = sum(check["passed"] is False for check in step["checks"])
    return list(step["errors"][: len(step["errors"]) - failed_checks])


def other_failures(result: StepResult) -> list[str]:
    """Why a step failed, apart from its checks. Not masked."""
    failures = [*result.errors]
    failures += (
        f"{'collect' if each.name in result.step.collect else 'extract'} {each.name}: {each.error}"
        for each in result.extractions
        if each.error
    )
    if result.disagreement:
        failures.append(result.disagreement)
    elif (verdict := result.verdict) and verdict.outcome != "pass":
        what = "is false" if verdict.outcome == "fail" else "could not be judged"
        failures.append(f"the assertion {what}: {verdict.reason}")
    return failures
