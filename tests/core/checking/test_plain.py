"""The short way through plain checks, held against the evaluator."""

from itertools import product

import pytest

from wasptui.core.checking import plain
from wasptui.core.checking.checks import evaluate
from wasptui.core.checking.extraction import extract
from wasptui.core.errors import ParseError
from wasptui.core.expressions.checks import parse_check
from wasptui.core.expressions.evaluation import ABSENT
from wasptui.core.model.messages import Response

VALUES = [
    *("1", "1.0", "1.00", "0", "-0.0", "200", "0.1", "0.10000000000000000001", "true", "false", "null"),
    *('"1"', '"a"', '"abc"', '""', '"true"', "[]", '["a"]', "[1]", "{}", '{"0": 1}', '{"b": 1}'),
]
RESPONSES = [
    *(Response(status=200, content=f'{{"a": {each}}}'.encode()) for each in VALUES),
    *(Response(status=201, content=each.encode(), duration_ms=1) for each in (*VALUES, "", "not JSON")),
    *(Response(status=404, headers=(("X-A", each),)) for each in ("1", "a", "", "true")),
]
PATHS = ["$.a", "$.a[0]", "$.a[-1]", "$.a.0", "$.a.b", "$['a']", "$[0]", "$", "$.b"]
OPERANDS = ["1", "0.1", "200", "2xx", "'1'", "'a'", "true", "null", "[1, 'a']", "[2xx, 404]", "[]"]
ENDINGS = [
    *map(" ".join, product(["==", "!=", "<", ">=", "in", "contains", "starts_with", "ends_with"], OPERANDS)),
    *(f"is {name}" for name in ("string", "integer", "null", "empty", "not null", "unique")),
    *("exists", "not exists", "length == 1", "== 1 if status == 500", "== 1 and status == 500"),
]


@pytest.mark.parametrize("subject", [*PATHS, "status", "duration", "header.x-a"])
def test_what_it_passes_the_evaluator_passes_alike(subject):
    passed = 0
    for ending, response in product(ENDINGS, RESPONSES):
        try:
            check = parse_check(f"{subject} {ending}")
        except ParseError:
            continue
        if result := plain.passing(check, response):
            assert repr(result) == repr(evaluate(check, response, str))
            passed += 1
    assert passed or subject == "$"


def test_what_it_extracts_the_evaluator_extracts():
    found = [(path, each, plain.extracted(path, each)) for path, each in product(PATHS, RESPONSES)]
    found = [(path, each, value) for path, each, value in found if value is not ABSENT]
    assert len(found) > 20
    for path, response, value in found:
        assert repr(extract("", path, response, str).value) == repr(value)
