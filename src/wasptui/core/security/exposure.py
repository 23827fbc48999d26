"""What an answer gives away: password hashes, keys, stack traces, and session cookies that lack a flag."""

import re
from collections.abc import Container, Iterator
from typing import NamedTuple

from wasptui.core.model.messages import Request, Response
from wasptui.core.protocols.network import urls
from wasptui.core.security.credentials import is_csrf_name, is_session_cookie
from wasptui.core.security.findings import Severity

# Each pattern goes into a check as well, so none holds a single quote.
_SECRETS = {
    "password-hash": {
        "a bcrypt hash": r"\$2[abxy]\$\d\d\$[./\\A-Za-z0-9]{53,}",
        "an Argon2 hash": r"\$argon2(?:id|i|d)\$[\w$=,+/\\]{20,}",
        "a PBKDF2 or scrypt hash": r"(?:pbkdf2|scrypt)[\w:-]{0,30}\$[\w$=,+/.\\-]{30,}",
        "a crypt hash": r"\$[156y]\$[\w./=]{1,30}\$[\w$./\\]{22,}",
    },
    "exposed-key": {
        "a private key": r"-----BEGIN [A-Z ]*PRIVATE KEY-----[^-]{16,}",
        "a Stripe key": r"[sr]k_live_\w{16,}",
        "a GitHub token": r"gh[pousr]_[A-Za-z0-9]{36,}|github_pat_\w{40,}",
        "a GitLab token": r"glpat-[\w-]{20,}",
        "a Slack token": r"xox[abp]-\d[\w-]{20,}",
    },
}
_SECRET_FIELDS = {
    "password-hash": re.compile(r"(?:hashed|encrypted)?(?:password|passwd|pwd|pw)(?:hash|digest)?"),
    "exposed-key": re.compile(r"(?:aws)?secret(?:access)?key|privatekey|signing(?:key|secret)|jwtsecret"),
}
_LONG_FIELD = re.compile(r'"([\w-]{2,30}+)"\s*+:\s*+"([^"\s]{16,}+)"')
_TRACES = {
    "Python": r"Traceback \(most recent call last\)|\.py\\?\x22, line \d+",
    "Java": r"at [\w$.]{1,200}\([\w$]+\.(?:java|kt|scala):\d+\)",
    "JavaScript": r"at [^\n]{1,300}?\.[cm]?[jt]s:\d+:\d+",
    "Go": r"goroutine \d+ \[|\.go:\d+ \+0x",
    ".NET": r"\.cs:line \d+",
    "PHP": r"\.php(?:</b>)? on line|\.php\(\d+\): ",
    "Ruby": r"\.rb:\d+:in ",
}


class Exposed(NamedTuple):
    """Something in an answer that should not be."""

    rule: str
    severity: Severity
    evidence: str
    check: str  # that fails while it is there
    value: str = ""  # to be masked
    field: str = ""  # that it stands in, where only that gives it away
    group: str | None = None  # equal for steps that show the same


def secrets_in(response: Response) -> Iterator[Exposed]:
    if response.is_binary:
        return
    for rule, patterns in _SECRETS.items():
        for what, pattern in patterns.items():
            for found in re.finditer(pattern, response.text):
                check = f"body not matches '{pattern}'"
                yield Exposed(rule, "high", f"the answer holds {what}", check, found[0].rstrip("\\"))
    for name, value in _LONG_FIELD.findall(response.text):
        for rule, names in _SECRET_FIELDS.items():
            if names.fullmatch(re.sub("[_-]", "", name).lower()) and re.search(r"\d", value):
                check = rf"""body not matches '"{name}"\s*:\s*"[^"*]{{16}}'"""
                yield Exposed(rule, "high", f"the answer has a value for `{name}`", check, value, name)


def given_away(request: Request, response: Response, is_creation: bool) -> Iterator[Exposed]:
    """One for each rule. What the request itself held is no news, and what is new is shown once to its maker."""
    rules = set()
    for each in secrets_in(response):
        is_new_password = each.field.lower() == "password" and not re.fullmatch(r"[\da-f]{32,}", each.value)
        is_handed_over = is_creation and (each.rule == "exposed-key" or is_new_password)
        if each.rule not in rules and not is_handed_over and each.value not in request.text:
            rules.add(each.rule)
            yield each


def stack_trace(response: Response) -> tuple[str, str] | None:
    """Its language, and a check that fails while it is there."""
    text = "" if response.is_binary else response.text[:200_000]
    found = (pair for pair in _TRACES.items() if re.search(pair[1], text))
    return next(((language, f"body not matches '{pattern}'") for language, pattern in found), None)


def cookies_set(response: Response) -> Iterator[tuple[str, str]]:
    """Each name with its attributes. One that is being ended is left out."""
    for key, line in (*response.earlier_cookies, *response.headers):
        pair, _, attributes = line.partition(";")
        name, _, value = pair.partition("=")
        is_ended = not value.strip(' "') or re.search(r"(?i)max-age=(?:0|-)|expires=[^;]*1970", attributes)
        if key.lower() == "set-cookie" and not is_ended:
            yield name.strip(), attributes


def unsafe_cookies(request: Request, response: Response, from_logins: Container[str]) -> Iterator[Exposed]:
    wanted = ("HttpOnly", "Secure") if urls.origin(request.url)[0] == "https" else ("HttpOnly",)
    for name, attributes in cookies_set(response):
        flags = {each.strip().lower() for each in attributes.split(";")}
        lacking = [flag for flag in wanted if flag.lower() not in flags]
        value = response.cookie(name) or ""
        is_session = is_session_cookie(name) or (
            name.lower() in from_logins and not is_csrf_name(name) and len(value) > 15
        )
        if lacking and is_session and re.fullmatch(r"[\w.-]+", name):
            # The header's lines are joined with commas, and only a date has one of its own.
            rest = r"(?:[^,]|,\s*\d)*"
            each_flag = "".join(rf"(?={rest};\s*{flag})" for flag in lacking)
            check = f"header.Set-Cookie matches '(?i){re.escape(name)}={each_flag}'"
            evidence = f"the cookie `{name}` is set without {' and '.join(lacking)}"
            yield Exposed("cookie-flags", "medium", evidence, check, group=evidence)
