"""What a request's own words say that it does."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import parse_qsl

from wasptui.core import values
from wasptui.core.checking.examining import Examiner
from wasptui.core.coerce import word_set
from wasptui.core.expressions import template
from wasptui.core.generation.naming import singular, split_words
from wasptui.core.generation.requests import READS
from wasptui.core.generation.wording import is_plural
from wasptui.core.model.messages import Message, Response, UnreadableBody
from wasptui.core.protocols.kinds import KINDS
from wasptui.core.security.subject import Subject

# Some APIs have GET /jobs/stop.
_ACTIONS = word_set(
    """logout signout logoff out delete remove destroy cancel send resend reset verify confirm activate deactivate
    approve reject revoke refresh renew rotate start stop restart run trigger execute pay charge refund subscribe
    unsubscribe redeem consume claim accept create add update set toggle enable disable sync callback purge clear
    flush notify publish increment vote checkout invite transfer close submit pop dequeue generate"""
)
# What these make has been felt outside the API by the time that it is deleted.
_OUTWARD = word_set(
    """payment pay payout charge refund transfer transaction withdrawal deposit purchase checkout invoice
    subscription email mail sms message notification invite invitation send call shipment hook webhook mirror
    import migrate migration deployment"""
)
_SEARCHES = word_set("search find lookup")
_LOGINS = word_set("login signin in token session auth authenticate authentication jwt")
_SIGN_UPS = word_set("signup up register registration user account customer")
_ACCESS = word_set("user account customer me token session key auth password logout signout logoff out")
_PASSWORD = re.compile(r"(?i)pass(?:word|wd|phrase)?\d?$|pwd|client_?secret")


def words_of(subject: Subject) -> list[str]:
    """Of its path as it is written, so that a thing's own name says nothing."""
    written = template.without_markers(subject.step.url).partition("?")[0]
    if not written.strip("/"):  # the whole URL is a variable
        written = subject.url.partition("?")[0]
    return [
        word for word in split_words(re.sub(r"^\w+://[^/]*", "", written)) if not re.fullmatch(r"v?\d+", word)
    ]


def json_of(message: Message) -> Any:
    with suppress(UnreadableBody):
        return message.json
    return None


def fields_of(message: Message) -> Iterator[tuple[str, Any]]:
    """The named values at the top of a JSON body or a form, or one level down."""
    if message.media_type.endswith("urlencoded"):
        yield from parse_qsl(message.text)
    elif isinstance(body := json_of(message), dict):
        for name, value in body.items():
            yield from value.items() if isinstance(value, dict) else [(name, value)]


def is_password(name: str) -> bool:
    return _PASSWORD.search(name) is not None


def is_read(subject: Subject) -> bool:
    """Whether sending it again changes nothing."""
    step, words = subject.step, words_of(subject)
    if step.kind == "graphql":
        return KINDS["graphql"].is_repeatable(subject.request) and "mutation" not in subject.request.text
    if step.method == "POST":
        return step.kind == "http" and subject.response.status == 200 and bool(_SEARCHES & {*words[-1:]})
    asked = dict(parse_qsl(subject.url.partition("?")[2]))
    named = (
        word for key in ("action", "op", "cmd", "do", "method") for word in split_words(asked.get(key, ""))
    )
    return step.method in READS and _ACTIONS.isdisjoint((*words, *named))


def names_a_list(subject: Subject) -> bool:
    """/orders does, and /orders/7/approve does not."""
    return any(map(is_plural, words_of(subject)[-1:]))


def reaches_outside(subject: Subject) -> bool:
    return not _OUTWARD.isdisjoint(map(singular, words_of(subject)))


def ends_access(subject: Subject) -> bool:
    """Whether credentials that have worked so far may not after it, as after a logout."""
    words = {*map(singular, words_of(subject)[-1:])}
    if subject.step.method == "DELETE":
        return bool(words & _ACCESS)
    return bool(words & {"logout", "signout", "logoff", "out", "revoke", "password"})


def _sends_password(subject: Subject) -> bool:
    return subject.step.method == "POST" and any(is_password(name) for name, _ in fields_of(subject.request))


def logs_in(subject: Subject) -> bool:
    return _sends_password(subject) and not _LOGINS.isdisjoint(map(singular, words_of(subject)[-2:]))


def makes_account(subject: Subject) -> bool:
    last = map(singular, words_of(subject)[-1:])
    return _sends_password(subject) and not _SIGN_UPS.isdisjoint(last)


def signs_up_or_in(subject: Subject) -> bool:
    return (logs_in(subject) or makes_account(subject)) and "admin" not in words_of(subject)


def gives_access(subject: Subject) -> bool:
    """Whether it is a part of logging in."""
    if subject.step.kind is None or is_read(subject) or makes_account(subject):
        return True
    words = {*map(singular, words_of(subject)[-2:])}
    return subject.step.method == "POST" and bool(words & (_LOGINS | {"key"}))


def expects_success(subject: Subject) -> bool:
    """Before it is sent: whether its checks would take some 2xx."""
    context = subject.context
    checks = [each.check for each in subject.step.checks if all(c.is_on_status for c in each.check.claims)]
    examiners = (
        Examiner(Response(status=status), context.variables, context.attachments, context.target.masker)
        for status in (200, 202, 204)
    )
    return any(not any(examiner.check(each).failed for each in checks) for examiner in examiners)


def is_echoed(subject: Subject) -> bool:
    """Whether the answer holds a value that was sent, which shows that the server reads the body."""
    sent = {values.as_text(value) for _, value in fields_of(subject.request)}
    return any(values.as_text(leaf) in sent for leaf in values.leaves(json_of(subject.response)))
