"""Every key of a collection, as data."""

import re
from dataclasses import replace
from typing import Any

from wasptui.core import limits
from wasptui.core.collection.security_format import SECURITY
from wasptui.core.errors import ParseError, suggest
from wasptui.core.expressions import checks, template
from wasptui.core.expressions.paths import parse_extraction
from wasptui.core.model.shapes import (
    FLAG,
    JSON,
    TEMPLATE,
    TEXT,
    Shape,
    listed,
    mapping,
    not_empty,
    number,
    one_or_list,
    table,
    text,
)
from wasptui.core.model.steps import VARIABLE_KEYS
from wasptui.core.protocols.http.auth_format import AUTH
from wasptui.core.protocols.http.keys import HEADERS
from wasptui.core.protocols.kinds import KINDS, kind_of, sends

BODY_KEYS = tuple(key for kind in KINDS.values() for key in kind.body_keys)


def variable_name(name: str) -> None:
    if not template.is_name(name):
        raise ParseError(f"`{name}` is not a variable name; use letters, digits, `_`, `-` and `.`")


def _origin(value: str) -> None:
    if not (
        any(template.variables(value)) or re.fullmatch(r"(?i)(?:http|ws|grpc)s?://[\w.:\[\]-]+/?", value)
    ):
        raise ParseError(
            f'`{value}` is not an origin; write one like "https://files.example.com", with no path'
        )


def _condition(value: str) -> None:
    if checks.parse_check(value).looks_at_response:
        raise ParseError(
            "`when` is decided before the request, so it looks only at variables; extract the value in an earlier step"
        )


def _sentence(value: str) -> None:
    if not value.strip():
        raise ParseError("`assert` is empty")
    if not checks.as_check(value):
        template.parse(value)


def _items(value: Any) -> None:
    assert JSON.rule
    JSON.rule(value)
    if isinstance(value, str) and [type(part) for part in template.parse(value)] != [template.Marker]:
        raise ParseError('`for_each` takes a list, or a variable that holds one, such as "<<ids>>"')


def _pages(pages: dict[str, Any]) -> None:
    if ("next" in pages) == bool(pages.get("query") or pages.get("vars")):
        raise ParseError(
            '`pages` takes either a link, as in next = "$.next", or what to send, as in query = { cursor = "$.cursor" }'
        )


def _unsent_step(step: dict[str, Any]) -> None:
    texts = listed(step.get("check"))
    is_exact = "assert" not in step or checks.is_check(step["assert"])
    if (
        not (step.get("set") or texts or step.get("todo"))
        or not is_exact
        or step.keys() - _KEYS_WITHOUT_A_REQUEST
    ):
        raise ParseError("`url` is missing")
    for each in (*texts, *listed(step.get("assert"))):
        if checks.parse_check(each).looks_at_response:
            raise ParseError(f"`url` is missing, so `{each}` has no response to look at")


def _at_most_one(data: dict[str, Any], keys: tuple[str, ...]) -> None:
    if len(given := [key for key in keys if key in data]) > 1:
        raise ParseError(f"`{given[0]}` and `{given[1]}` both give a body; keep one")


def _pin(pin: dict[str, Any]) -> None:
    if not pin["check"]:
        raise ParseError("a pin needs at least one check")


def _no_stray_check(data: dict[str, Any]) -> None:
    """A `check` typed below [step.json] joins that table, and the step would pass unchecked."""
    for key in ("headers", "query", "form", "json", "multipart", "vars"):
        if key not in data or not isinstance(data[key], dict):
            continue
        stray = data[key].get("check")
        first = stray[0] if isinstance(stray, list) and stray else stray
        if isinstance(first, str) and checks.is_check(first):
            raise ParseError(f"`check` is inside `{key}`, so it checks nothing; move it up, below `url`")


def _mock(mock: dict[str, Any]) -> None:
    _at_most_one(mock, ("json", "body"))
    _no_stray_check(mock)


def _step(step: dict[str, Any]) -> None:
    if not sends(step):
        _unsent_step(step)
    kind_of(step).check(step)
    _no_stray_check(step)
    if "pin" in step and "assert" not in step:
        raise ParseError(
            "a `pin` stands in for an `assert`, and this step has none; move its checks to `check`"
        )
    waits_for_checks = "poll" in step and "while" not in step["poll"]
    if waits_for_checks and not (
        step.get("check") or "pin" in step or checks.as_check(step.get("assert", ""))
    ):
        raise ParseError("`poll` sends again until the exact checks pass, so the step needs a `check`")
    _at_most_one(step, BODY_KEYS)
    secret, extracted = (
        step.get("secret", []),
        [name for key in VARIABLE_KEYS for name in step.get(key, {})],
    )
    if twice := step.get("extract", {}).keys() & step.get("collect", {}).keys():
        raise ParseError(f"`{min(twice)}` is in both `extract` and `collect`; keep one")
    if twice := step.get("for_each", {}).keys() & {*extracted}:
        raise ParseError(
            f"`{min(twice)}` is the item of `for_each`, so give this step's own variable another name"
        )
    for name in [secret] if isinstance(secret, str) else secret:
        if name not in extracted:
            raise ParseError(
                f"`secret` names `{name}`, which this step does not set or extract{suggest(name, extracted)}"
            )


_LABEL = TEXT.with_role("label")
VARS = mapping(JSON, variable_name).with_role("sent")
_CHECKS = one_or_list(text(checks.parse_check))
_EXTRACTION = text(parse_extraction)
_EXTRACTIONS = mapping(_EXTRACTION, variable_name)
_KEYS_WITHOUT_A_REQUEST = {
    "name",
    "set",
    "when",
    "delay",
    "for_each",
    "check",
    "assert",
    "secret",
    "skip",
    "always",
    "todo",
}
ORIGINS = one_or_list(text(_origin)).about("Further origins of this API, which get its credentials.")
SECONDS = number(0.001, 86400)

SETTINGS = {
    "auth": AUTH.with_role("credential"),
    "retries": number(0, limits.RETRIES, whole=True).about(
        "Further attempts after a timeout, a failed connection or a 5xx."
    ),
    "retry_writes": FLAG.about("Let a POST or PATCH that may have acted be sent again."),
    "timeout": SECONDS.about("Seconds for one whole attempt."),
    "follow_redirects": FLAG.about("Follow 3xx responses."),
}

MOCK = table(
    {
        "status": number(100, 599, whole=True),
        "json": JSON,
        "body": TEMPLATE,
        "headers": HEADERS,
        "note": TEMPLATE.about("Why the step is mocked; shown beside the MOCK badge."),
        "enabled": FLAG.about("false keeps the mock in the file and sends for real."),
    },
    rule=_mock,
)

_JUDGING = {
    "assert": text(_sentence).about("A sentence for the model to judge."),
    "pin": table({"for": TEXT, "check": _CHECKS}, "for", "check", rule=_pin).about(
        "Exact checks that stand in for the sentence while `for` equals it."
    ),
    "check": _CHECKS.about("Exact checks, such as status == 200."),
    "inconclusive": table({"if": text(checks.parse_check), "reason": text(not_empty)}, "if", "reason").about(
        "Skip the step, and do not fail it, on a response for which `if` holds."
    ),
    "extract": _EXTRACTIONS.about("Variables to take from the response."),
    "collect": _EXTRACTIONS.about(
        "As extract, but each variable is one list of the values of all pages or items."
    ),
}

_POLL = {
    "every": SECONDS,
    "timeout": SECONDS,
    "while": text(checks.parse_check).about("Send again only while this holds. Each response must pass."),
}
_PAGES = {
    "next": _EXTRACTION.about("Where the next page's link is, such as $.next or @link.next."),
    "query": mapping(_EXTRACTION).about("Parameters of the next page, each taken from this one."),
    "vars": _EXTRACTIONS.about(
        "Variables for the next page's request. On the first they are null, unless they are defined."
    ),
    "while": text(checks.parse_check).about("Stop at a page for which this check is false."),
    "max": number(1, limits.LOOP_ITEMS, whole=True).about(
        "Fail if there are more pages than this; 100 by default."
    ),
}

_FLOW = {
    "when": text(_condition).about("A check on variables. If it is false, the step is skipped."),
    "for_each": replace(
        mapping(Shape((str, list), "a list", rule=_items), variable_name), rule=not_empty
    ).about('Run once for each item: { id = "<<ids>>" }.'),
    "delay": number(0, 86400).about("Seconds to wait before each request."),
    "set": mapping(JSON, variable_name).about(
        "Variables to compute before the request. Later steps see them too."
    ),
}

STEP = table(
    {
        "name": _LABEL,
        **_FLOW,
        **{key: shape for kind in KINDS.values() for key, shape in kind.keys.items() if shape.role == "sent"},
        **{key: shape.with_role("judged") for key, shape in _JUDGING.items()},
        "pages": table(_PAGES, rule=_pages).about("Send again for each further page."),
        "secret": one_or_list(TEXT)
        .about("Names in `set`, `extract` or `collect` to mask.")
        .with_role("label"),
        **SETTINGS,
        "poll": table(_POLL).about("Send again until the exact checks pass, or `while` something holds."),
        **{key: shape for kind in KINDS.values() for key, shape in kind.keys.items() if shape.role != "sent"},
        "skip": Shape((str, bool), "a reason in quotes")
        .about("A reason not to run this step.")
        .with_role("label"),
        "todo": one_or_list(text(not_empty))
        .about("What an import could not carry over. The step fails until this is removed.")
        .with_role("label"),
        "always": FLAG.about("Run it even after --bail, to clean up."),
        "security": SECURITY,
        "mock": MOCK.about("A response to use instead of sending."),
    },
    rule=_step,
)
STEP = replace(
    STEP,
    bounds={
        "anyOf": [
            {"required": [key]} for key in ("url", "set", "check", "todo", "websocket", "stream", "grpc")
        ]
    },
)

COLLECTION = table(
    {
        "name": _LABEL,
        "base_url": TEMPLATE.with_role("sent"),
        "origins": ORIGINS,
        "tags": one_or_list(TEXT).with_role("label"),
        "needs": one_or_list(text(not_empty))
        .about("Collections that run first, relative to this one.")
        .with_role("label"),
        "data": text(not_empty)
        .about("A CSV or JSON file; the collection runs once a row.")
        .with_role("label"),
        "confined": FLAG.about("Hold it to the environment's origin, and keep secrets from its checks."),
        "exclusive": FLAG.about("Run while no other collection does."),
        **SETTINGS,
        "vars": VARS.about("Variables, evaluated once a run."),
        "headers": HEADERS.about("Headers for every step."),
        "step": Shape((list,), "a list of [[step]] blocks, with two brackets", items=STEP),
    },
    rule=_no_stray_check,
)

SENT_STEP_KEYS = STEP.keys_for("sent", "credential")
SENT_HEAD_KEYS = COLLECTION.keys_for("sent", "credential")
