"""Results as plain, masked data. The console and every report are made from these, so none can forget."""

from collections import Counter
from functools import lru_cache
from typing import Any

from wasptui.core import limits
from wasptui.core.engine.results import BAILED, CollectionResult, RunResult, StepResult
from wasptui.core.errors import Problem
from wasptui.core.model.steps import Collection
from wasptui.core.protocols.http.messages import Message
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import Masker
from wasptui.core.text import display_path

Record = dict[str, Any]

REPORT_VERSION = 1


def run_record(
    run: RunResult, masker: Masker, *, with_messages: bool = False, with_baselines: bool = True
) -> Record:
    """`with_messages` gives each step a `request` and a `response`, with headers and the start of the body."""
    totals = run.totals()
    collections: list[Record] = [
        collection_record(each, masker) | {"needs": run.needs.get(each.path, [])} for each in run.collections
    ]
    pairs = list(zip(run.steps(), (step for each in collections for step in each["steps"]), strict=True))
    for result, record in pairs if with_baselines else ():
        record["baseline"] = result.baseline
    room = limits.RECORDED_RUN_CHARACTERS
    for result, record in (
        sorted(pairs, key=lambda pair: not needs_attention(pair[1])) if with_messages else ()
    ):
        for side, message in (("request", result.request), ("response", result.response)):
            record[side] = message and message_record(message, masker, room)
            room -= len(record[side]["body"]) if message else 0
    return {
        "version": REPORT_VERSION,
        "run_id": run.run_id,
        "status": run.status,
        "passed": run.exit_code_under("failure") == 0 and run.exit_code == 0,
        "gate": run.gate,
        "exit_code": run.exit_code,
        "environment": run.environment or None,
        "insecure": run.is_insecure,
        "started": run.started.isoformat(timespec="seconds"),
        "duration_ms": round(run.duration_ms, 1),
        "steps_total": totals.total(),
        "steps_passed": totals["passed"],
        "steps_failed": totals["failed"],
        "steps_skipped": totals["skipped"],
        "issues_found": totals["failed"] + len(run.broken),
        "regressions_found": run.regressed,
        "steps_compared": run.compared,
        "baseline_unreadable": run.is_baseline_unreadable,
        "warnings": run.warnings,
        "judge": judge_record(run),
        "problems": [
            problem_record(problem, masker) | {"path": run.broken_paths.get(key)}
            for key, found in run.broken.items()
            for problem in found
        ],
        "collections": collections,
        **({"other_baselines": run.other_baselines} if with_baselines else {}),
    }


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
    return {
        "headers": [[masker.mask(name), masker.mask(value, name)] for name, value in message.headers],
        "bytes": len(message.content),
        "is_binary": is_binary,
        "is_cut": not is_binary and len(message.text) > limit,
        "body": "" if is_binary else masker.excerpt(message.text, limit),
    }


def judge_record(run: RunResult) -> Record | None:
    answered = [step.verdict for step in run.steps() if step.verdict and step.verdict.model]
    if not answered:
        return None
    return {
        "models": sorted({str(verdict.model) for verdict in answered}),
        "calls": len(answered),
        "input_tokens": sum(verdict.input_tokens for verdict in answered),
        "output_tokens": sum(verdict.output_tokens for verdict in answered),
    }


def problem_record(problem: Problem, masker: Masker) -> Record:
    message, path, line, source = masker.mask_problem(problem)
    return {"file": path and display_path(path), "line": line, "message": message, "source": source}


@lru_cache(maxsize=8)  # asked again for each row of data
def step_labels(collection: Collection) -> list[str]:
    """The steps' names, with a count on those that repeat one. Not masked."""
    uses: Counter[str] = Counter()
    labels = []
    for step in collection.steps:
        uses[step.name] += 1
        labels.append(step.name if uses[step.name] == 1 else f"{step.name} ({uses[step.name]})")
    return labels


def collection_record(result: CollectionResult, masker: Masker) -> Record:
    labels = dict(enumerate(step_labels(result.collection)))
    return {
        "file": result.path if (file := display_path(result.collection.path)).startswith("/") else file,
        "name": masker.mask(result.name),
        "path": result.path,
        "row": result.row,
        "steps": [
            step_record(result.collection, each, masker)
            | {"label": masker.mask(labels.get(each.step.index, each.step.name))}
            for each in result.steps
        ],
    }


def step_record(
    collection: Collection, result: StepResult, masker: Masker, with_passing_checks: bool = True
) -> Record:
    step, response, verdict = result.step, result.response, result.verdict
    if result.request is None:  # a request that was never built has not shown the masker its URL
        masker.learn(scanning.in_url(step.url))

    def masked(text: str | None) -> str | None:
        return text and masker.mask(text)

    checks: list[Record] = [
        {
            "check": masker.mask(outcome.check.text),
            "passed": outcome.passed,
            "actual": outcome.describe_actual(masker),
            "expected": outcome.describe_expected(masker),
            "violations": outcome.describe_violations(masker),
            "line": None if outcome.passed else collection.line_of(step, *placed.key),
        }
        for placed, outcome in zip(step.checks, result.checks, strict=False)
        if with_passing_checks or not outcome.passed
    ]
    other_errors = [masker.mask(error) for error in other_failures(result)]
    failed_checks = [
        f"{check['check']}: "
        + ("; ".join(check["violations"]) or f"got {check['actual']}, expected {check['expected']}")
        for check in checks
        if not check["passed"]
    ]
    return {
        "number": step.index + 1,
        "name": masker.mask(step.name),
        "method": step.method,
        "url": masker.mask(result.request.url if result.request else step.url),
        "line": collection.line_of(step) if result.outcome == "failed" else None,
        "outcome": result.outcome,
        "kept_from_running": result.is_kept_from_running,
        "skipped": masked(result.skipped),
        "status": response.status if response else None,
        "duration_ms": round(result.attempts[-1].duration_ms, 1) if result.attempts else None,
        "timing_ms": response
        and response.timing
        and {name: round(took, 1) for name, took in response.timing._asdict().items()},
        "redirects": [
            masker.mask(f"{hop.status} {hop.url} → {hop.location}")
            for hop in (response.hops if response else ())
        ],
        "attempts": len(result.attempts),
        "attempt_log": [masker.mask(attempt.summary) for attempt in result.attempts],
        "mocked": result.mocked,
        "note": masked(result.note),
        "badges": result.badges,
        "checks": checks,
        "assert": step.assertion and masker.mask(result.sentence or step.assertion, *step.judging_variables),
        "verdict": verdict and verdict.outcome,
        "reasoning": masked(verdict and verdict.reason),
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
        "credentials_withheld": masked(result.withheld),
        "known_failure": result.is_known_failure,
        "regressions": [masker.mask(regression) for regression in result.regressions],
        "errors": other_errors + failed_checks,
    }


def errors_apart_from_checks(step: Record) -> list[str]:
    failed_checks = sum(not check["passed"] for check in step["checks"])
    return list(step["errors"][: len(step["errors"]) - failed_checks])


def other_failures(result: StepResult) -> list[str]:
    """Why a step failed, apart from its checks. Not masked."""
    failures = result.errors + [
        f"extract {each.name}: {each.error}" for each in result.extractions if each.error
    ]
    if result.disagreement:
        failures.append(result.disagreement)
    elif (verdict := result.verdict) and verdict.outcome != "pass":
        what = "is false" if verdict.outcome == "fail" else "could not be judged"
        failures.append(f"the assertion {what}: {verdict.reason}")
    return failures
