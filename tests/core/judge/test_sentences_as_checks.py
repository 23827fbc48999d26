"""Each sentence of `judge-test`, as exact checks that a pin may hold."""

from importlib.resources import files

import pytest
import tomli

from wasptui.core.checking.checks import evaluate
from wasptui.core.expressions.checks import parse_check
from wasptui.core.judge.pinning import Sample, objections_to
from wasptui.core.model.messages import Request, Response
from wasptui.core.secrets.masker import Masker

PAIRS = tomli.loads(files("wasptui.core.judge").joinpath("judge_test_cases.toml").read_text())["pair"]
CHECKS = [
    "$.ok == true and $.user.id is integer",
    "$.data.order.total is number",
    "each $.rows[*].result == 'imported'",
    "$.invoices is array",
    "$.id is integer and $.name is string and $.email is email",
    "each $[*].price is number",
    "$.access_token is string",
    "status == 201 and header.Location | regex('/orders/(.+)$') | number == $.id",
    "$.items[*].price is ascending",
    "$[0].published == $[*].published | max",
    "$.total == $.lines[*].price * $.lines[*].quantity | sum",
    "$.quantity is number",
    "any $.results[*].name | lower contains 'lamp'",
    "status == 422 and any $.errors[*].field == 'password'",
    r"$.error is string and body not matches '(?i)traceback|/\w+/\w+|line \d'",
    "$.payment == 'paid' and $.delivery == 'shipped'",
    "$.state == 'succeeded'",
    "$.state == 'active'",
    "$.database == 'up'",
    "$.deleted == true",
]


def response(side):
    headers = tuple(side.get("headers", {}).items())
    return Response(status=side.get("status", 200), headers=headers, content=side["body"].encode())


@pytest.mark.parametrize(
    ("pair", "check"), list(zip(PAIRS, CHECKS, strict=True)), ids=[each["trap"] for each in PAIRS]
)
def test_the_check_tells_the_two_responses_apart(pair, check):
    true, false = response(pair["true"]), response(pair["false"])
    assert [evaluate(parse_check(check), each, str).passed for each in (true, false)] == [True, False]
    sample = Sample(Request(method="GET", url="http://a.test"), true, {})
    assert [*objections_to([check], pair["assert"], sample, Masker())] == []
