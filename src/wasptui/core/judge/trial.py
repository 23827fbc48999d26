"""The known cases that a self-hosted model must get right before its verdicts count.

The result is kept outside the workspace, where neither a clone nor an agent's collection can put one.
"""

import hashlib
import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from wasptui.core.errors import LoadError
from wasptui.core.files import read_text, user_state_folder, write_atomically
from wasptui.core.judge.judge_test import Case, Tried, built_in_cases, try_case
from wasptui.core.judge.model import Model
from wasptui.core.judge.self_hosted import completions_url
from wasptui.core.judge.verdicts import SYSTEM, VERDICT_FIELDS
from wasptui.core.text import shorten

MOST_FALSE_FAILS = 1


def trial_cases() -> list[Case]:
    return [case for case in built_in_cases() if case.is_in_trial]


async def why_untrusted(model: Model, name: str) -> str | None:
    """None if the model that answers under this name has passed, now or before."""
    try:
        failure = _kept_failure(model, name)
    except LookupError:
        tried: list[Tried] = []
        failure = None
        for case in trial_cases():
            tried.append(await try_case(model, case))
            if obstacle := _obstacle(tried[-1], name):  # it says nothing of the model, so it is not kept
                return f"the trial of {name} on known cases could not be finished: {obstacle}"
            if failure := _failure(tried):
                break
        _keep(model, name, failure)
    if failure:
        advice = "Use a stronger model, or a pin; `wasptui judge-test` tries it again"
        return f"{name} failed its trial on known cases: {failure}. {advice}"
    return None


def renew(model: Model, everything: Iterable[Tried]) -> str:
    """Keep the result that these cases give, if they give one, and say it."""
    tried = [each for each in everything if each.case.is_in_trial]
    name = next((each.verdict.model for each in tried if each.verdict.model), "")
    answered = [each for each in tried if not _obstacle(each, name)]
    failure = _failure(answered)
    if not failure and answered != tried:
        return "not finished"
    _keep(model, name, failure)
    return f"failed, so its verdicts do not count: {failure}" if failure else "passed"


def _obstacle(tried: Tried, name: str) -> str | None:
    if tried.verdict.outcome == "unjudged":
        return tried.verdict.reason
    return None if tried.verdict.model == name else f"another model answered, {tried.verdict.model}"


def _failure(tried: list[Tried]) -> str | None:
    for case in (each.case for each in tried if each.mark == "false pass"):
        return f"it passed “{case.sentence}” where that is false ({case.trap})"
    wrong = [f"“{each.case.sentence}”" for each in tried if each.mark == "false fail"]
    return f"it failed true sentences, {' and '.join(wrong)}" if len(wrong) > MOST_FALSE_FAILS else None


def _file(model: Model, name: str) -> Path:
    cases = [(case.sentence, case.response.text, case.is_true) for case in trial_cases()]
    asked = [completions_url(model.config), model.config.model, name, SYSTEM, VERDICT_FIELDS, cases]
    return user_state_folder() / "trials" / f"{hashlib.sha256(json.dumps(asked).encode()).hexdigest()}.json"


def _kept_failure(model: Model, name: str) -> str | None:
    """Raises LookupError unless a whole result is kept."""
    with suppress(LoadError, ValueError):
        match json.loads(read_text(_file(model, name))):
            case {"passed": True, "failure": None}:
                return None
            case {"passed": False, "failure": str(failure)} if failure:
                return failure
    raise LookupError(name)


def _keep(model: Model, name: str, failure: str | None) -> None:
    file = _file(model, name)
    record = {"model": shorten(name, 200), "passed": failure is None, "failure": failure}
    with suppress(OSError):  # then the next run holds the trial again
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_atomically(file, json.dumps(record).encode(), mode=0o600)
