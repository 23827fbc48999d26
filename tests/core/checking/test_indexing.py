"""One long list against another: the same verdicts as item by item, for a number of comparisons that is linear."""

from itertools import product
from types import SimpleNamespace

import pytest

from wasptui.core import values
from wasptui.core.checking import operators
from wasptui.core.checking.checks import evaluate
from wasptui.core.checking.indexing import IndexedList
from wasptui.core.errors import Incomparable
from wasptui.core.expressions import comparing
from wasptui.core.expressions.checks import parse_check
from wasptui.core.values import TimeText, UntypedText

TEXTS = [
    "1",
    " 01.0 ",
    "2",
    "TRUE",
    "null",
    "a",
    "A",
    '"a"',
    "",
    "[1]",
    '{"A": "1"}',
    "2030-01-01T01:00:00+01:00",
]
VALUES = [
    *(1, 1.0, values.parse_float("1.00"), 0.1, 2, True, False, None, [1], ["1"], {"A": 1}, {"A": 1, "b": 2}),
    *(TimeText("2030-01-01T00:00:00Z"), *TEXTS, *map(UntypedText, TEXTS)),
]


def verdict(operator, actual, expected):
    try:
        return operators.holds(operator, actual, expected)
    except Incomparable as error:
        return str(error)


def test_an_index_changes_no_verdict():
    for items in map(list, product(VALUES, repeat=2)):
        indexed = IndexedList(items)
        for wanted in VALUES:
            assert verdict("in", wanted, indexed) == verdict("in", wanted, items), (wanted, items)
    for item, wanted in product(VALUES, repeat=2):
        items = [item, {"c": 3}]
        assert verdict("includes", items, [wanted] * 20) == verdict("includes", items, [wanted])


@pytest.mark.parametrize(
    ("check", "passes"),
    [
        ("$[*].id includes <<ids>>", True),
        ("$[*].id includes <<cells>>", True),
        ("$ includes <<objects>>", True),
        ("each $[*].id in <<ids>>", True),
        ("each $[*].id in <<others>>", False),
        ("each $[*].id not in <<others>>", True),
        ("$[?@.id == <<ids | index_of(0)>>] length == 1", True),
    ],
)
def test_comparisons_grow_with_the_lists(monkeypatch, check, passes):
    ids, calls, equal = [*range(300)][::-1], [], comparing.equal
    variables = {
        "ids": ids,
        "cells": [UntypedText(each) for each in ids],
        "others": [each + 1000 for each in ids],
        "objects": [{"owner": {"id": each}} for each in ids],
    }
    body = [{"id": each, "owner": {"id": each, "name": "a"}} for each in range(300)]
    monkeypatch.setattr(comparing, "equal", lambda *pair: calls.append(1) or equal(*pair))
    response = SimpleNamespace(content=b"json", json=body, outline=None)
    assert evaluate(parse_check(check), response, variables.__getitem__).passed is passes
    assert len(calls) < 1000
