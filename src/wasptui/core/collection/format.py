"""Every key of a collection and of wasptui.toml, as data."""

import re
from dataclasses import replace
from typing import Any

from wasptui.core import limits
from wasptui.core.errors import ParseError, suggest
from wasptui.core.expressions import checks, template
from wasptui.core.expressions.paths import parse_extraction
from wasptui.core.model.shapes import (
    FLAG,
    JSON,
    TEMPLATE,
    TEXT,
    Shape,
    choice,
    listed,
    mapping,
    not_empty,
    number,
    one_or_list,
    table,
    text,
)
from wasptui.core.protocols.http.auth_format import AUTH
from wasptui.core.protocols.http.keys import HEADERS
from wasptui.core.protocols.kinds import KINDS

BODY_KEYS = tuple(key for kind in KINDS.values() for key in kind.body_keys)


def _variable_name(name: str) -> None:
    if not template.is_name(name):
        raise ParseError(f"`{name}` is not a variable name; use letters, digits, `_`, `-` and `.`")


def _origin(value: str) -> None:
    if not (any(template.variables(value)) or re.fullmatch(r"(?i)https?://[\w.:\[\]-]+/?", value)):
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
    if not (step.get("set") or texts) or not is_exact or step.keys() - _KEYS_WITHOUT_A_REQUEST:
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
        stray = data[key].get("check") if isinstance(data.get(key), dict) else None
        first = stray[0] if isinstance(stray, list) and stray else stray
        if isinstance(first, str) and checks.is_check(first):
            raise ParseError(f"`check` is inside `{key}`, so it checks nothing; move it up, below `url`")


def _mock(mock: dict[str, Any]) -> None:
    _at_most_one(mock, ("json", "body"))
    _no_stray_check(mock)


def _step(step: dict[str, Any]) -> None:
    if "url" not in step:
        _unsent_step(step)
    _no_stray_check(step)
    if "pin" in step and "assert" not in step:
        raise ParseError(
            "a `pin` stands in for an `assert`, and this step has none; move its checks to `check`"
        )
    if "poll" in step and not (step.get("check") or "pin" in step or checks.as_check(step.get("assert", ""))):
        raise ParseError("`poll` sends again until the exact checks pass, so the step needs a `check`")
    _at_most_one(step, BODY_KEYS)
    secret, extracted = (
        step.get("secret", []),
        [name for key in ("set", "extract", "collect") for name in step.get(key, {})],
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


def _secret_name(name: str) -> None:
    if not re.fullmatch(r"[A-Za-z_][\w.]*", name):  # not quoted: it may be the secret itself
        raise ParseError(
            "give the name of a variable in the process environment or .env, not the secret itself"
        )


def _proxy(value: str | bool) -> None:
    if value is True:
        raise ParseError("`proxy` takes a URL, or false for none")
    template.parse(value or "")


def _environment(environment: dict[str, Any]) -> None:
    if len(ways := [key for key in ("ssh", "proxy", "unix_socket") if environment.get(key)]) > 1:
        raise ParseError(f"`{ways[0]}` and `{ways[1]}` are two ways to the server; keep one")
    if "key" in environment and "cert" not in environment:
        raise ParseError("`key` is the private key of a client certificate, and `cert` is missing")


def _judge(judge: dict[str, Any]) -> None:
    if judge.get("provider", "anthropic") == "anthropic":
        if stray := judge.keys() & {"base_url", "api_key_env"}:
            raise ParseError(f'`{min(stray)}` is for provider = "openai-compatible"')
    elif not ("model" in judge and re.match(r"https?://[\w\[]", judge.get("base_url", ""))):
        raise ParseError("an openai-compatible judge needs `model`, and a `base_url` that starts with http")
    elif judge.get("api_key_env", "").startswith("ANTHROPIC_"):
        raise ParseError("the Anthropic key is never sent to another provider")


_LABEL = TEXT.with_role("label")
_VARS = mapping(JSON, _variable_name).with_role("sent")
_CHECKS = one_or_list(text(checks.parse_check))
_EXTRACTION = text(parse_extraction)
_EXTRACTIONS = mapping(_EXTRACTION, _variable_name)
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
}
_ORIGINS = one_or_list(text(_origin)).about("Further origins of this API, which get its credentials.")
_SECONDS = number(0.001, 86400)
_PROXY = Shape((str, bool), "a URL in quotes, or false", rule=_proxy)

SETTINGS = {
    "auth": AUTH.with_role("credential"),
    "retries": number(0, 100, whole=True).about(
        "Further attempts after a timeout, a failed connection or a 5xx."
    ),
    "retry_writes": FLAG.about("Let a POST or PATCH that may have acted be sent again."),
    "timeout": _SECONDS.about("Seconds for one whole attempt."),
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
    "extract": _EXTRACTIONS.about("Variables to take from the response."),
    "collect": _EXTRACTIONS.about(
        "As extract, but each variable is one list of the values of all pages or items."
    ),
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
        mapping(Shape((str, list), "a list", rule=_items), _variable_name), rule=not_empty
    ).about('Run once for each item: { id = "<<ids>>" }.'),
    "delay": number(0, 86400).about("Seconds to wait before each request."),
    "set": mapping(JSON, _variable_name).about(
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
        "poll": table({"every": _SECONDS, "timeout": _SECONDS}).about(
            "Send again until the exact checks pass."
        ),
        **{key: shape for kind in KINDS.values() for key, shape in kind.keys.items() if shape.role != "sent"},
        "skip": Shape((str, bool), "a reason in quotes")
        .about("A reason not to run this step.")
        .with_role("label"),
        "always": FLAG.about("Run it even after --bail, to clean up."),
        "mock": MOCK.about("A response to use instead of sending."),
    },
    rule=_step,
)
STEP = replace(STEP, bounds={"anyOf": [{"required": [key]} for key in ("url", "set", "check")]})

COLLECTION = table(
    {
        "name": _LABEL,
        "base_url": TEMPLATE.with_role("sent"),
        "origins": _ORIGINS,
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
        "vars": _VARS.about("Variables, evaluated once a run."),
        "headers": HEADERS.about("Headers for every step."),
        "step": Shape((list,), "a list of [[step]] blocks, with two brackets", items=STEP),
    },
    rule=_no_stray_check,
)

SENT_STEP_KEYS = STEP.keys_for("sent", "credential")
SENT_HEAD_KEYS = COLLECTION.keys_for("sent", "credential")

ENVIRONMENT = table(
    {
        "base_url": TEMPLATE,
        "origins": _ORIGINS,
        "vars": _VARS,
        "secrets": mapping(text(_secret_name), _variable_name).about(
            "variable = its name in the process environment or .env"
        ),
        **SETTINGS,
        "production": FLAG.about("Lock this environment's origin until a person allows it."),
        "ssh": TEMPLATE.about("user@host: send requests through the system's ssh."),
        "proxy": _PROXY.about(
            "An http://, https:// or socks5:// proxy; false or empty for none, whatever HTTP_PROXY says."
        ),
        "unix_socket": TEXT.about("A socket that serves the base URL."),
        "ca": TEXT.about("A PEM file of further certificates to trust."),
        "cert": TEXT.about("A PEM client certificate."),
        "key": TEXT.about("Its private key, if that is in another file."),
        "insecure": FLAG.about("Do not verify certificates."),
        "http2": FLAG.about("Offer HTTP/2 over TLS."),
    },
    rule=_environment,
)

JUDGE = table(
    {
        "provider": choice("anthropic", "openai-compatible"),
        "model": TEXT,
        "base_url": TEXT,
        "api_key_env": text(_secret_name).about("The name of the variable that holds the endpoint's key."),
        "at_once": number(1, 200, whole=True).about("Verdicts fetched side by side."),
        "timeout": _SECONDS.about("Seconds for one verdict, retries included."),
    },
    rule=_judge,
)

_SPEC = text(not_empty).about("An OpenAPI file, relative to this one. Real responses must fit its schemas.")

_FUNCTIONS = text(not_empty).about(
    "A Python file, relative to this one, whose public functions expressions may call."
)

WORKSPACE = table(
    {
        "default_env": TEXT,
        "openapi": _SPEC,
        "functions": _FUNCTIONS,
        "env": mapping(ENVIRONMENT),
        "judge": JUDGE,
    }
)
