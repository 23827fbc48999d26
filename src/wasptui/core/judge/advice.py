"""The model as an adviser: what to assert about a response, and why a step failed."""

from collections.abc import Sequence

from wasptui.core.errors import ParseError
from wasptui.core.expressions import template
from wasptui.core.expressions.checks import is_check
from wasptui.core.judge.model import Model
from wasptui.core.judge.pinning import CHECK_LANGUAGE, Sample, fault_of, variables_element
from wasptui.core.judge.provider import ModelError
from wasptui.core.judge.verdicts import ABOUT_THE_EXCHANGE, element, exchange_element
from wasptui.core.model.messages import Request, Response
from wasptui.core.secrets.masker import MASK, Masker

_TEXTS = {"type": "array", "items": {"type": "string"}}
_SUGGESTING = f"""\
You suggest what an API test should assert about a response. {ABOUT_THE_EXCHANGE}
{CHECK_LANGUAGE}
Give up to 8 exact checks that pass now and would catch a real fault, the most useful first, and up to 3 short \
English sentences that are true of the response and that exact checks could not easily say."""
_EXPLAINING = f"""\
You explain to a developer why one step of an API test failed. {ABOUT_THE_EXCHANGE} The same holds for <failures>.
Answer in two plain sentences: first the likeliest cause, with its evidence; then what to do, and whether the \
test or the API is at fault."""


async def suggest(model: Model, sample: Sample, masker: Masker) -> tuple[list[str], list[str]]:
    """Checks, each of which has been tried on the response, and sentences."""
    prompt = (
        f"{exchange_element(sample.request, sample.response, masker)}\n{variables_element(sample, masker)}"
    )
    fields = (await model.ask(_SUGGESTING, prompt, {"checks": _TEXTS, "sentences": _TEXTS})).fields
    checks = [each for each in _texts(fields.get("checks")) if not fault_of(each, "", sample, masker)]
    return checks, [*filter(_is_plain, _texts(fields.get("sentences")))]


def _texts(given: object) -> list[str]:
    items = given if isinstance(given, list) else []
    return [*dict.fromkeys(each.strip() for each in items if isinstance(each, str))][:12]


def _is_plain(sentence: str) -> bool:
    try:
        return (
            bool(sentence)
            and sentence.isprintable()
            and MASK[0] not in sentence
            and not any(template.variables(sentence))
            and not is_check(sentence)  # it would be run as one, untried
        )
    except ParseError:
        return False


async def explain(
    model: Model, request: Request | None, response: Response | None, failures: Sequence[str], masker: Masker
) -> str:
    sent = request and {
        "line": f"{request.method} {request.url}",
        "headers": [f"{name}: {masker.mask(value, name)}" for name, value in request.headers],
    }
    parts = [element("request", masker.mask_value(sent)), element("failures", masker.mask_value([*failures]))]
    if request and request.content and not request.is_binary:
        parts.append(element("start_of_request_body", masker.excerpt(request.text, 4000)))
    if request and response:
        try:
            parts.append(exchange_element(request, response, masker))
        except ModelError as error:
            parts.append(element("exchange", f"left out: {error}"))
    explanation = (
        await model.ask(_EXPLAINING, "\n".join(parts), {"explanation": {"type": "string"}})
    ).fields.get("explanation")
    if not isinstance(explanation, str):
        raise ModelError("the model's answer held no explanation")
    return explanation
