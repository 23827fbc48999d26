"""Turning a sentence into exact checks. The model proposes; nothing that it says is trusted until it is tried."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from wasptui.core.checking.checks import evaluate
from wasptui.core.checking.volatility import holds_a_changing_value
from wasptui.core.errors import WasptuiError
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import Check, parse_check
from wasptui.core.expressions.reference import CHECKS_IN_BRIEF
from wasptui.core.judge.model import Model
from wasptui.core.judge.verdicts import ABOUT_THE_EXCHANGE, element, exchange_element
from wasptui.core.model.messages import Request, Response, UnreadableBody
from wasptui.core.model.variables import BUILT_IN, Binding, Variables
from wasptui.core.secrets.masker import MASK, Masker

CHECK_LANGUAGE = f"""\
{CHECKS_IN_BRIEF}
Never write a secret, or a value that is new on each run (an id, a time, a token): check its type, or compare \
it with one of the given variables."""

SYSTEM = f"""\
You turn one English assertion in an API test into exact checks that will stand in for it on every later run. \
{ABOUT_THE_EXCHANGE}
{CHECK_LANGUAGE}
The checks must pass on this response, and must fail on any response of which the assertion is false, such as \
one with the same status that carries an error. Check the status, and nothing that the assertion does not claim. \
If exact checks cannot express the whole assertion (tone, meaning), give no checks and \
say why in one sentence."""

_ANSWER = {"reason": {"type": "string"}, "checks": {"type": "array", "items": {"type": "string"}}}
_MOST_CHECKS = 20
_CLAUSE_BREAK = re.compile(r"(?i)\b(?:and|but|because|with(?:out)?|while)\b|[,;]")
_ENVELOPE = r"(?:status|http|response) code|http status|headers?|cookies?|redirect\w*|\d*ms|\w*seconds?"
_ERROR_BODY = b'{"zz_spoiled": "zz"}'


class Sample(NamedTuple):
    """A response of which the sentence is true, with the variables that the step could see."""

    request: Request
    response: Response
    known: Mapping[str, Any]


class NotPinned(WasptuiError):
    """No checks were found that can stand in for the sentence."""


def variables_element(sample: Sample, masker: Masker) -> str:
    return element(
        "variables", {name: masker.preview(value, 100, (name,)) for name, value in sample.known.items()}
    )


async def propose_pin(model: Model, sentence: str, samples: Sequence[Sample], masker: Masker) -> list[str]:
    """Raises NotPinned or ModelError. A first answer that does not hold up earns one more try."""
    first = samples[0]
    parts = [exchange_element(first.request, first.response, masker), variables_element(first, masker)]
    parts.append(element("assertion", masker.mask(sentence)))
    for _ in range(2):
        fields = (await model.ask(SYSTEM, "\n".join(parts), _ANSWER)).fields
        checks = fields.get("checks")
        if not (isinstance(checks, list) and all(isinstance(check, str) for check in checks)):
            raise NotPinned("the model's answer held no checks")
        if not checks:
            raise NotPinned(f"exact checks cannot express it: {fields.get('reason')}")
        checks = list(dict.fromkeys(check.strip() for check in checks))
        objections = list(
            dict.fromkeys(
                each for sample in samples for each in objections_to(checks, sentence, sample, masker)
            )
        )
        if not objections:
            return checks
        parts.append(element("refused_answer", masker.mask_value({"checks": checks, "why": objections})))
    raise NotPinned(f"the model's checks were refused: {objections[0]}")


def objections_to(texts: Sequence[str], sentence: str, sample: Sample, masker: Masker) -> Iterator[str]:
    if len(texts) > _MOST_CHECKS:
        yield f"there are more than {_MOST_CHECKS} checks"
        return
    faults = [f"`{text}` {fault}" for text in texts if (fault := fault_of(text, sentence, sample, masker))]
    yield from faults
    if faults:
        return
    response = sample.response
    checks = [parse_check(text) for text in texts]
    used = {template.root_of(name, sample.known) for check in checks for name in check.variables}
    for name in dict.fromkeys(template.variables(sentence)):
        if (
            template.root_of(name, sample.known) not in used and name not in BUILT_IN
        ):  # they would go on passing for today's value
            yield f"they do not use <<{name}>>, as the sentence does"
    if response.content and _is_about_the_body(sentence, response):
        if all(_passes(check, replace(response, content=_ERROR_BODY), sample) for check in checks):
            yield "they would also pass on a response with the same status and another body"
    elif all(_passes(check, spoiled, sample) for check in checks for spoiled in _spoiled_copies(response)):
        yield "they would pass on any response"


def _is_about_the_body(sentence: str, response: Response) -> bool:
    """Unless every clause names this status, a header or a time. "The order's status is paid" does not."""
    headers = [re.escape(name) for name, _ in response.headers if "-" in name or name.lower() == "location"]
    words = "|".join([_ENVELOPE, str(response.status), f"{response.status // 100}xx", *headers])
    clauses = _CLAUSE_BREAK.split(re.sub(rf"(?i)\bwith (?=(\w+ )?({words})\b)", "", sentence))
    return not all(re.search(rf"(?i)\b({words})\b", clause) for clause in clauses if clause.strip())


def fault_of(text: str, sentence: str, sample: Sample, masker: Masker) -> str | None:
    """Why one check is unfit to be kept, if it is."""
    if MASK[0] in text or masker.spans(text):
        return "holds a secret"
    try:
        check, known = parse_check(text), {*sample.known, *BUILT_IN}
        if unknown := [name for name in check.variables if template.root_of(name, known) not in known]:
            return f"uses <<{unknown[0]}>>, which is not among the variables"
        if not text.isprintable():
            return "is not one line of text"
        outcome = evaluate(check, sample.response, _lookup(sample))
    except WasptuiError as error:
        return f"is not a check: {error}"
    if outcome.passed is None:
        return "does not apply to this response, so it cannot be tried"
    if outcome.failed:
        return f"fails on this response: got {outcome.describe_actual(masker)}"
    if any(holds_a_changing_value(claim, sentence, sample.known) for claim in check.claims):
        return "holds a value that is new on each run"
    forbids = all(claim.forbids for claim in check.claims)  # no general spoiling can plant what it forbids
    if not forbids and all(_passes(check, spoiled, sample) for spoiled in _spoiled_copies(sample.response)):
        return "also passes on a spoiled response"
    return None


def _lookup(sample: Sample) -> template.Lookup:
    known = {name: Binding(value, "the step") for name, value in sample.known.items()}
    return Variables([known], {}, Masker(), frozenset())


def _passes(check: Check, response: Response, sample: Sample) -> bool:
    return not evaluate(check, response, _lookup(sample)).failed


def _spoiled_copies(response: Response) -> Iterator[Response]:
    for status in (200, 404, 500):
        yield replace(response, status=status)
    yield replace(response, headers=(), earlier_cookies=(), duration_ms=1e9, content=_ERROR_BODY)
    yield replace(response, content=b"")
    try:
        if isinstance(response.json, list):
            yield replace(response, content=b"[]" if response.json else b"[0]")
    except UnreadableBody:
        return
