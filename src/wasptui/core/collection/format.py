"""Every key of a collection and of wasptui.toml, as data."""

from __future__ import annotations

import re
from typing import Any

from wasptui.core.collection.shapes import (
    FLAG,
    JSON,
    SCALAR,
    TEMPLATE,
    TEXT,
    Shape,
    mapping,
    number,
    one_or_list,
    table,
    text,
)
from wasptui.core.errors import ParseError, suggest
from wasptui.core.language import checks, template

HTTP_TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]+")
BODY_KEYS = ("json", "body", "form")


def _method(value: str) -> None:
    if not HTTP_TOKEN.fullmatch(value.strip()):
        raise ParseError(f"`{value}` is not an HTTP method")


def _header_name(name: str) -> None:
    if not HTTP_TOKEN.fullmatch(template.render(name, lambda _: "x")):
        raise ParseError(f"`{name}` is not a header name")


def _variable_name(name: str) -> None:
    if not re.fullmatch(template.NAME, name):
        raise ParseError(f"`{name}` is not a variable name; use letters, digits, `_`, `-` and `.`")


def _check(value: str) -> None:
    template.parse(value)
    checks.parse_check(value)


def _extraction(value: str) -> None:
    template.parse(value)
    checks.parse_extraction(value)


def _sentence(value: str) -> None:
    if not value.strip():
        raise ParseError("`assert` is empty")
    template.parse(value)


def _at_most_one(data: dict[str, Any], keys: tuple[str, ...]) -> None:
    if len(given := [key for key in keys if key in data]) > 1:
        raise ParseError(f"`{given[0]}` and `{given[1]}` both give a body; keep one")


def _pin(pin: dict[str, Any]) -> None:
    if not pin["check"]:
        raise ParseError("a pin needs at least one check")


def _no_stray_check(data: dict[str, Any]) -> None:
    """A `check` typed below [step.json] joins that table, and the step would pass unchecked."""
    for key in ("headers", "query", "form", "json"):
        stray = data[key].get("check") if isinstance(data.get(key), dict) else None
        first = stray[0] if isinstance(stray, list) and stray else stray
        if isinstance(first, str) and checks.as_check(first):
            raise ParseError(f"`check` is inside `{key}`, so it checks nothing; move it up, below `url`")


def _mock(mock: dict[str, Any]) -> None:
    _at_most_one(mock, ("json", "body"))
    _no_stray_check(mock)


def _step(step: dict[str, Any]) -> None:
    _no_stray_check(step)
    _at_most_one(step, BODY_KEYS)
    secret, extracted = step.get("secret", []), step.get("extract", {})
    for name in [secret] if isinstance(secret, str) else secret:
        if name not in extracted:
            raise ParseError(
                f"`secret` names `{name}`, which this step does not extract{suggest(name, extracted)}"
            )


_PAIRS = mapping(one_or_list(SCALAR), template.parse)
_HEADERS = mapping(one_or_list(SCALAR), _header_name)
_VARS = mapping(JSON, _variable_name)
_CHECKS = one_or_list(text(_check))

SETTINGS = {
    "retries": number(0, 100, whole=True).about(
        "Further attempts after a timeout, a failed connection or a 5xx."
    ),
    "timeout": number(0.001, 86400).about("Seconds for one whole attempt."),
    "follow_redirects": FLAG.about("Follow 3xx responses."),
}

MOCK = table(
    {
        "status": number(100, 599, whole=True),
        "json": JSON,
        "body": TEMPLATE,
        "headers": _HEADERS,
        "note": TEMPLATE.about("Why the step is mocked; shown beside the MOCK badge."),
        "enabled": FLAG.about("false keeps the mock in the file and sends for real."),
    },
    rule=_mock,
)

STEP = table(
    {
        "name": TEXT,
        "method": text(_method),
        "url": TEMPLATE.about("Appended to the base URL, unless it starts with http:// or https://."),
        "query": _PAIRS,
        "headers": _HEADERS,
        "json": JSON.about("A JSON body."),
        "body": TEMPLATE.about("A text body."),
        "form": _PAIRS.about("A URL-encoded form body."),
        "assert": text(_sentence).about("A sentence for the model to judge."),
        "pin": table({"for": TEXT, "check": _CHECKS}, "for", "check", rule=_pin).about(
            "Exact checks that stand in for the sentence while `for` equals it."
        ),
        "check": _CHECKS.about("Exact checks, such as status == 200."),
        "extract": mapping(text(_extraction), _variable_name).about("Variables to take from the response."),
        "secret": one_or_list(TEXT).about("Names in `extract` to mask."),
        **SETTINGS,
        "mock": MOCK.about("A response to use instead of sending."),
    },
    "url",
    rule=_step,
)

COLLECTION = table(
    {
        "name": TEXT,
        "base_url": TEMPLATE,
        "tags": one_or_list(TEXT),
        **SETTINGS,
        "vars": _VARS.about("Variables, evaluated once a run."),
        "headers": _HEADERS.about("Headers for every step."),
        "step": Shape((list,), "a list of [[step]] blocks, with two brackets", items=STEP),
    }
)

ENVIRONMENT = table(
    {
        "base_url": TEMPLATE,
        "vars": _VARS,
        "secrets": mapping(TEXT, _variable_name).about(
            "variable = its name in the process environment or .env"
        ),
        **SETTINGS,
    }
)

JUDGE = table({"model": TEXT})

WORKSPACE = table({"default_env": TEXT, "env": mapping(ENVIRONMENT), "judge": JUDGE})
