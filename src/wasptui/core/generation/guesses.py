"""Refusals that a test may bring about by its own guess. They make it inconclusive."""

from contextlib import suppress

from wasptui.core.generation import requests
from wasptui.core.generation.naming import snake
from wasptui.core.generation.requests import READS, Table
from wasptui.core.generation.resources import shape_of
from wasptui.core.generation.samples import Sample
from wasptui.core.generation.step_maker import StepMaker
from wasptui.core.generation.wording import is_plural, words_of
from wasptui.core.openapi.model import Operation, Parameter
from wasptui.core.openapi.references import SpecError

_WRONG_STATE = (405, 409, 412)


def allow_for_read(maker: StepMaker, step: Table, sample: Sample) -> None:
    """No 404 of a thing that the test has made is excused: that is how a lost thing looks."""
    operation = sample.operation
    reasons = _state_reasons(operation)
    if "404" in operation.responses and (setup := _unsent_setup(maker, operation)):
        reasons["status == 404"] = f"there may be nothing to read without {setup.label}"
    for each in operation.parameters:
        if _is_made_up(maker, sample, each):
            reasons[_one_of(400, *_documented(operation, 404))] = (
                f"the spec does not say what `{each.name}` may be; give it in the variable `{snake(each.name)}`"
            )
    for each in operation.path_parameters:
        value = str(sample.ids.get(each.name))
        is_listed = value.startswith("<<") and not (value.startswith("<<new_") or maker.given.is_one(value))
        if is_listed and _is_free_text(maker, each):
            reasons[f"status == 404 and {value} contains '/'"] = f"its `{each.name}` holds a slash"
    _allow(step, reasons)


def allow_for_unknown(maker: StepMaker, step: Table, operation: Operation) -> None:
    """A server may refuse a made-up name for its form, before it looks for the thing."""
    last, reasons = operation.path_parameters[-1], _state_reasons(operation)
    refusals = _documented(operation, 400, 422)
    if refusals and _is_free_text(maker, last) and not snake(last.name).endswith("id"):
        reasons[_one_of(*refusals)] = f"the spec does not say what form `{last.name}` has"
    _allow(step, reasons)


def _state_reasons(operation: Operation) -> dict[str, str]:
    refusals = _documented(operation, *_WRONG_STATE)
    if refusals and operation.method in READS and operation.path_parameters:
        return {_one_of(*refusals): "the spec does not say what state the thing must be in"}
    return {}


def _unsent_setup(maker: StepMaker, read: Operation) -> Operation | None:
    """POST /orders/{id}/invoice, for GET /orders/{id}/invoice/lines. A list is there even while it is empty."""
    holder, brace, rest = shape_of(read.path).rpartition("}")
    part = rest.strip("/").partition("/")[0]
    if not (brace and part) or any(map(is_plural, words_of(part)[-1:])):
        return None
    within = maker.resources.within(f"{holder}}}/{part}")
    writes = [each for each in within if each.method in ("POST", "PUT")]
    return writes[0] if writes and all(map(maker.effects.risk, writes)) else None


def _is_made_up(maker: StepMaker, sample: Sample, parameter: Parameter) -> bool:
    if not (parameter.required and parameter.place == "query" and _is_free_text(maker, parameter)):
        return False
    return not (
        maker.examples.stated(parameter.content) or maker.is_fresh(sample.get(("query", parameter.name)))
    )


def _is_free_text(maker: StepMaker, parameter: Parameter) -> bool:
    with suppress(SpecError):
        schema = maker.examples.flat(parameter.content.schema)
        return schema["type"] == "string" and not schema.keys() & {"format", "pattern", "enum", "const"}
    return False


def _documented(operation: Operation, *statuses: int) -> list[int]:
    return [each for each in statuses if str(each) in operation.responses]


def _one_of(*statuses: int) -> str:
    return requests.status_check(statuses)


def _allow(step: Table, reasons: dict[str, str]) -> None:
    """The reasons are by their conditions."""
    if reasons:
        requests.set_inconclusive(step, " or ".join(reasons), ", or ".join(reasons.values()))
