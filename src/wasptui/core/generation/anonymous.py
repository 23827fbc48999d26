"""The test of a request without credentials."""

from contextlib import suppress
from dataclasses import replace

from wasptui.core.coverage.measurement import HIDING
from wasptui.core.generation import requests
from wasptui.core.generation.flows import Flow
from wasptui.core.generation.items import key_shapes
from wasptui.core.generation.requests import READS, Table
from wasptui.core.generation.resources import named, noun_of
from wasptui.core.generation.samples import ABSENT, Sample
from wasptui.core.generation.step_sequences import Created, StepSequence
from wasptui.core.openapi.model import Operation
from wasptui.core.openapi.references import SpecError
from wasptui.core.secrets.names import is_credential_name

Statuses = tuple[int, ...]


def without_credentials(flow: Flow, operation: Operation, statuses: Statuses) -> None:
    """On a thing that exists, since a server may look for it first. A write is on the test's own."""
    sample = flow.steady_sample(operation)
    if flow.earlier(sample, statuses):
        return
    gate = _refusal_of_holder(flow, sample, statuses)
    step = _expect_refusal(flow, sample, statuses)
    if gate:
        requests.add_condition(step, f"<<{gate}>> >= 400")


def _refusal_of_holder(flow: Flow, sample: Sample, statuses: Statuses) -> str | None:
    """The variable for the status of the same test on the outermost thing in a read's path.

    If that thing is public, one test says so, and not one for each of its parts.
    """
    operation = sample.operation
    shapes = key_shapes(operation) if operation.method in READS else []
    outer = flow.maker.resources.at("GET", shapes[0]) if shapes else None
    if not outer or outer is operation or outer.security != operation.security or not flow.may_send(outer):
        return None
    names = (each.name for each in outer.path_parameters)
    reading = flow.unconnected(outer, dict(zip(names, sample.ids.values(), strict=False)))
    step = flow.earlier(reading, statuses) or _expect_refusal(flow, reading, statuses)
    return flow.extract(step, "@status", f"{noun_of(outer.path)}_status", start="anonymous_")


def _expect_refusal(flow: Flow, sample: Sample, statuses: Statuses) -> Table:
    """A read that may be public is inconclusive on a server with other public reads. It must hide a private thing."""
    operation, publicity = sample.operation, flow.maker.publicity
    witnesses = publicity.witnesses(operation) if not flow.is_skipped else []
    if not witnesses:
        return _send(flow, sample, statuses, "without credentials")
    conditions = [f"<<{_status_of(flow.opening or flow, each)}>> < 300" for each in witnesses]
    apart = replace(flow, made={})  # a private thing would hide the lost guards of its other operations
    if not sample.ids and (name := _private_name(apart, operation)):
        conditions.append(f"body not contains {name}")
    step = _send(flow, sample, statuses, "without credentials")
    paths = " and ".join(each.path for each in witnesses)
    reason = f"it may be public, as {paths} {'are' if witnesses[1:] else 'is'}"
    requests.set_inconclusive(step, " and ".join(("status == 2xx", *conditions)), reason)
    if sample.subject and _make_private(apart, sample.subject):
        _send(apart, apart.sample(operation), tuple(sorted(HIDING)), "private and without credentials")
    apart.clean_up()
    return step


def _send(flow: StepSequence, sample: Sample, statuses: Statuses, remark: str) -> Table:
    credentials = (each for each in sample.operation.parameters if is_credential_name(each.name))
    bare = sample.changed({(each.place, each.name): ABSENT for each in credentials})
    return flow.send(bare, statuses, remark, is_anonymous=True)


def _status_of(flow: StepSequence, read: Operation) -> str:
    """The variable for what it answers without credentials."""
    sample, statuses = flow.unconnected(read, {}), requests.NO_SERVER_ERROR
    remark = "to see if it is public"
    earlier = (each.table for each in flow.expecting(read, statuses) if each.table.get("cookies") is False)
    step = next(earlier, None) or _send(flow, sample, statuses, remark)
    return flow.extract(step, "@status", f"{read.path}_status", start="anonymous_")


def _make_private(flow: Flow, creator: Operation) -> Created | None:
    if flow.maker.effects.makes(creator) and (changes := flow.maker.publicity.making_private(creator)):
        with suppress(SpecError), flow.all_or_nothing():
            return flow.make(creator, changes, "private")
    return None


def _private_name(flow: Flow, read: Operation) -> str | None:
    """That of a new private thing, which a public list or search must not show."""
    maker = flow.maker
    for creator in maker.publicity.creators(read):
        key = named(maker.key_fields(creator), ("name", "username", "slug", "key"))
        if key and (made := _make_private(flow, creator)):
            name = made.state.get(key.name)
            return name if isinstance(name, str) and maker.is_fresh(name) else None
    return None
