"""Turning a sentence into exact checks. The model proposes; nothing that it says is trusted until it is tried."""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.errors import StepError, WasptuiError
from wasptui.core.http.messages import Request, Response, UnreadableBody
from wasptui.core.language import template
from wasptui.core.language.checks import TYPES, Check, StatusClass, parse_check
from wasptui.core.masking import MASK, Masker
from wasptui.core.verdict.checking import evaluate
from wasptui.core.verdict.judge import ABOUT_THE_EXCHANGE, element, exchange_element
from wasptui.core.verdict.model import Model
from wasptui.core.verdict.volatility import name_changes_each_run, value_changes_each_run

CHECK_LANGUAGE = f"""\
A check is `SUBJECT [length] [not] OPERATOR [VALUE]`.
Subjects: status, duration (ms), body (text), header.NAME, cookie.NAME, or a JSONPath such as $.data.id, \
$.items[*].name or $.items[?@.price <= 0]. A path with a wildcard or filter yields a list.
Operators: == != < <= > >= in contains starts_with ends_with matches exists, and `is` with one of: \
{" ".join(TYPES)}. A value is JSON, a 'quoted string' or a <<variable>>. There is no `and` or `or`.
Examples: status == 201 | $.data.id is integer | $.email == <<email>> | $.items length > 0 | \
$.items[?@.price <= 0] not exists | $.error matches '(?i)password'
Never write a secret, or a value that is new on each run (an id, a time, a token): check its type, or compare \
it with one of the given variables."""

SYSTEM = f"""\
You turn one English assertion in an API test into exact checks that will stand in for it on every later run. \
{ABOUT_THE_EXCHANGE}
{CHECK_LANGUAGE}
The checks must pass on this response, and must fail on any response of which the assertion is false, such as \
one with the same status that carries an error. Check the status, and nothing that the assertion does not claim. \
If exact checks cannot express the whole assertion (tone, meaning, sort order, arithmetic), give no checks and \
say why in one sentence."""

_ANSWER = {"reason": {"type": "string"}, "checks": {"type": "array", "items": {"type": "string"}}}
_MOST_CHECKS = 20
_NOT_ABOUT_THE_BODY = re.compile(
    r"(?i)\b(status|code|[1-5](\d\d|xx)|headers?|cookies?|redirect\w*|ms|\w*seconds?)\b"
)
_ERROR_BODY = b'{"zz_spoiled": "zz"}'


class Sample(NamedTuple):
    """A response of which the sentence is true, with the variables that the step could see."""

    request: Request
    response: Response
    known: Mapping[str, Any]


class NotPinned(WasptuiError):
    pass


async def propose_pin(model: Model, sentence: str, samples: Sequence[Sample], masker: Masker) -> list[str]:
    """Raises NotPinned or ModelError. A first answer that does not hold up earns one more try."""
    first = samples[0]
    known = {name: masker.preview(value, 100) for name, value in first.known.items()}
    parts = [exchange_element(first.request, first.response, masker), element("variables", known)]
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
    same_status = replace(response, content=_ERROR_BODY)
    if response.content and not _NOT_ABOUT_THE_BODY.search(sentence):
        if all(_passes(check, same_status, sample) for check in checks):
            yield "they would also pass on a response with the same status and another body"
    elif all(_passes(check, spoiled, sample) for check in checks for spoiled in _spoiled_copies(response)):
        yield "they would pass on any response"


def fault_of(text: str, sentence: str, sample: Sample, masker: Masker) -> str | None:
    """Why one check is unfit to be kept, if it is."""
    if MASK[0] in text or masker.spans(text):
        return "holds a secret"
    try:
        check = parse_check(text)
        if unknown := [name for name in template.names(text) if name not in sample.known]:
            return f"uses <<{unknown[0]}>>, which is not among the variables"
        if not text.isprintable():
            return "is not one line of text"
        outcome = evaluate(check, sample.response, _lookup(sample))
    except WasptuiError as error:
        return f"is not a check: {error}"
    if not outcome.passed:
        return f"fails on this response: got {outcome.describe_actual(masker)}"
    if _holds_a_passing_value(check, sentence, sample):
        return "holds a value that is new on each run"
    forbids = check.negated or check.operator == "!="  # no general spoiling can plant what it forbids
    if not forbids and all(_passes(check, spoiled, sample) for spoiled in _spoiled_copies(sample.response)):
        return "also passes on a spoiled response"
    return None


def _holds_a_passing_value(check: Check, sentence: str, sample: Sample) -> bool:
    def is_stated(value: Any) -> bool:
        return re.search(rf"(?<!\w){re.escape(values.as_text(value))}(?!\w)", sentence) is not None

    path = template.MARKER.sub("", check.subject.name)
    in_filters = re.findall(r"(@[\w.]*)\s*==\s*([^\s\]&|)]+)", path)
    if value_changes_each_run(path) or any(
        name_changes_each_run(name) and not is_stated(value.strip("'\"")) and value.strip("'\"")
        for name, value in in_filters
    ):
        return True
    if check.operator in ("is", "exists") or check.subject.kind == "status" or check.of_length:
        return False
    if check.subject.kind == "duration":
        return check.operator == "=="
    extracted = [values.as_text(value) for value in sample.known.values() if value_changes_each_run(value)]
    for named, literal in _literals(check.operand, check.subject.name):
        if isinstance(literal, str) and not (literal := template.MARKER.sub("", literal)):
            continue
        is_exact = check.operator in ("==", "in", "contains", "ends_with") and not check.negated
        is_an_id = name_changes_each_run(named) or (
            named.lower() == "location" and re.search(r"/\d", str(literal))
        )
        is_part_of_one = (
            len(str(literal)) >= 8
            and any(char.isdigit() for char in str(literal))
            and any(str(literal) in each for each in extracted)
        )
        if ((is_exact and is_an_id) or value_changes_each_run(literal) or is_part_of_one) and not is_stated(
            literal
        ):
            return True
    return False


def _literals(operand: Any, name: str) -> Iterator[tuple[str, Any]]:
    """Each number and text in a check's value, with the name that it stands under."""
    if isinstance(operand, dict):
        for key, item in operand.items():
            yield from _literals(item, key)
    elif isinstance(operand, list):
        for item in operand:
            yield from _literals(item, name)
    elif not isinstance(operand, template.Variable | StatusClass | bool | None):
        yield name, operand


def _lookup(sample: Sample) -> template.Lookup:
    def lookup(name: str) -> Any:
        if name not in sample.known:
            raise StepError(f"unknown variable `{name}`")
        return sample.known[name]

    return lookup


def _passes(check: Check, response: Response, sample: Sample) -> bool:
    return evaluate(check, response, _lookup(sample)).passed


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
