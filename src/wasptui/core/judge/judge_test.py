"""Trying a model on cases whose right verdict is known."""

from importlib.resources import files
from typing import Any, NamedTuple

import tomli

from wasptui.core.judge.model import Model
from wasptui.core.judge.verdicts import Verdict, ask_for_verdict
from wasptui.core.model.messages import Request, Response
from wasptui.core.secrets import scanning
from wasptui.core.secrets.masker import Masker


class Case(NamedTuple):
    """A sentence and a response whose right verdict is known."""

    trap: str  # cases come in pairs; this is what makes the false one false
    sentence: str
    request: Request
    response: Response
    is_true: bool
    is_in_trial: bool


class Tried(NamedTuple):
    """A case, with the verdict that the model gave."""

    case: Case
    verdict: Verdict

    @property
    def mark(self) -> str:
        """right, false pass, false fail or unjudged."""
        outcome = self.verdict.outcome
        if outcome == "unjudged":
            return outcome
        return "right" if (outcome == "pass") == self.case.is_true else f"false {outcome}"


def built_in_cases() -> list[Case]:
    text = files("wasptui.core.judge").joinpath("judge_test_cases.toml").read_text("utf-8")
    return [_case(pair, side) for pair in tomli.loads(text)["pair"] for side in ("true", "false")]


def _case(pair: dict[str, Any], side: str) -> Case:
    method, path = pair["request"].split()
    given = pair[side]
    response = Response(
        status=given.get("status", 200),
        headers=tuple({"Content-Type": "application/json", **given.get("headers", {})}.items()),
        content=given["body"].encode(),
    )
    request = Request(method=method, url=f"https://api.example.test{path}")
    return Case(pair["trap"], pair["assert"], request, response, side == "true", pair.get("trial", False))


async def try_case(model: Model, case: Case) -> Tried:
    masker = Masker()
    masker.learn(scanning.in_text(case.response.text))  # as a run does, so that a token is hidden here too
    return Tried(case, await ask_for_verdict(model, case.sentence, case.request, case.response, masker))
