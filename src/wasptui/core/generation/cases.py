"""The tests that one operation can have."""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, NamedTuple

from wasptui.core.coverage.measurement import REFUSALS
from wasptui.core.generation import guesses, probes, requests, samples
from wasptui.core.generation.anonymous import Statuses, without_credentials
from wasptui.core.generation.edge_cases import edge_values
from wasptui.core.generation.flows import Flow
from wasptui.core.generation.naming import snake
from wasptui.core.generation.requests import READS
from wasptui.core.generation.resources import is_password, noun_of
from wasptui.core.generation.samples import ABSENT, BODY, Changes, Sample
from wasptui.core.generation.step_maker import StepMaker
from wasptui.core.openapi.model import Operation, Parameter
from wasptui.core.openapi.references import SpecError

_REFUSALS = tuple(sorted(REFUSALS))


class Case(NamedTuple):
    """One test of an operation: the statuses that it expects, and how to write it."""

    statuses: Statuses
    write: Callable[[Flow, Operation, Statuses], None]  # raises SpecError


def cases_of(maker: StepMaker, operation: Operation) -> Iterator[Case]:
    """A write's refusals come first, while its thing is as it was."""
    plain = Case(requests.successes(operation), success)
    refusals = _refusals(maker, operation)
    yield from (plain, *refusals) if operation.method in READS else (*refusals, plain)
    yield Case(requests.NO_SERVER_ERROR, edge_values)
    if "409" in operation.responses and operation.method == "POST":
        yield Case((409,), _repeated)


def _refusals(maker: StepMaker, operation: Operation) -> Iterator[Case]:
    login, documented = maker.resources.login, operation.responses
    if operation.needs_credentials:
        yield Case(_REFUSALS, without_credentials)
    elif login and operation is login.log_in:
        refused = next(((each,) for each in (401, 403) if str(each) in documented), (400, 401, 403))
        yield Case(refused, _wrong_password)
    yield Case(_invalid_statuses(operation), _invalid)
    last = operation.path_parameters[-1:]
    is_on_one = operation.method == "GET" and any(
        maker.resources.names_one_thing(operation, each.name) for each in last
    )
    if (is_on_one or documented.keys() & {"404", "4XX"}) and not maker.items.takes_new_name(operation):
        yield Case((404,), _unknown)


def _invalid_statuses(operation: Operation) -> Statuses:
    described = (
        int(status)
        for status, reply in operation.responses.items()
        if status.isdigit()
        and status[0] == "4"
        and re.search("(?i)invalid input|validation", reply.description)
    )
    found = (*described, *(each for each in (422, 400) if str(each) in operation.responses))
    is_either = set(found) in ({400}, {422}, set())  # specs often name one where the server gives the other
    return (400, 422) if is_either else found[:1]


def success(flow: Flow, operation: Operation, _: Statuses = ()) -> None:
    maker, login = flow.maker, flow.maker.resources.login
    if login and operation is login.log_in:
        flow.succeed(flow.login_sample(), state={})
    elif operation.method == "POST" or maker.items.of(operation):
        _create(flow, operation)
    elif operation.method in ("PUT", "PATCH"):
        _update(flow, operation)
    elif operation.method in READS:
        sample = flow.sample(operation)
        guesses.allow_for_read(maker, plain := flow.read(sample), sample)
        for side, changes in samples.extremes(maker.examples, sample, set()).items():
            step = flow.succeed(sample.changed(changes), _remark_on(side, changes), {})
            if "inconclusive" in plain:
                flow.only_after(plain, step)
    else:
        sample = flow.sample(operation)
        if operation.method == "DELETE" and sample.subject:
            flow.delete(sample.subject, test=sample)
        else:
            flow.succeed(sample)
    if operation.method not in ("PUT", "PATCH") and "{" not in operation.path and flow.has_own_account:
        flow.made.clear()  # the account may be gone or logged out


def _remark_on(side: str, changes: Changes) -> str:
    names = [keys[-1] for keys in changes]
    if len(names) > 2:
        return f"{side} values"
    is_text = all(isinstance(value, str | list) for value in changes.values())
    adjective = {"lowest": "shortest", "highest": "longest"}[side] if is_text else side
    return f"{adjective} {' and '.join(names)}"


def _extremes(flow: Flow, sample: Sample) -> dict[str, Changes]:
    fixed = {(BODY, *each.keys) for each in flow.maker.key_fields(sample.operation)}
    passwords = {each.keys for each in sample.fields(flow.maker.examples) if is_password(each.name)}
    return samples.extremes(flow.maker.examples, sample, fixed | (passwords if len(passwords) > 1 else set()))


def _create(flow: Flow, operation: Operation) -> None:
    """The plain one comes last, and stays for the operations that follow."""
    sample = flow.sample(operation)
    if not flow.maker.items.on_item("DELETE", operation) and "{" in operation.path:
        flow.make(operation)  # an action, such as /orders/{id}/cancel, may work only once
        return
    for side, changes in _extremes(flow, sample).items():
        flow.delete(operation)
        flow.make(operation, changes, _remark_on(side, changes))
        flow.delete(operation)
    flow.make(operation)


def _update(flow: Flow, operation: Operation) -> None:
    sample, examples = flow.sample(operation, is_kept=True), flow.maker.examples
    creator = sample.subject
    before = flow.made[creator].state if creator else {}
    keys = [each.name for each in flow.maker.key_fields(operation)]
    sent = flow.maker.resources.sent(operation)
    if creator and sent and all(each.name in keys for each in sent):
        raise SpecError("it could only rename the thing, which the test would then lose")
    for each in sent:  # an update that changes nothing shows nothing
        value, is_key = sample.get((BODY, *each.keys)), each.name in keys or each.name.lower().endswith("id")
        is_unchanged = value is not ABSENT and value == before.get(each.name)
        if is_unchanged and not is_key and not flow.maker.is_fresh(value):
            sample.put((BODY, *each.keys), next(examples.others(each.schema, value), value))
    upload = creator and requests.body_of(creator)
    for each in sent if upload and upload[0].startswith("multipart/") else ():
        if snake(each.name) in ("name", "filename", "file_name") and each.name not in keys:
            sample.put((BODY, *each.keys), "renamed.txt")  # a file keeps its extension
    step = flow.update(sample)
    if creator and (reading := flow.on_made("GET", creator)):
        flow.only_after(step, flow.read(reading, "after the change"))
    for side, changes in _extremes(flow, sample).items():
        flow.update(sample.changed(changes), _remark_on(side, changes))


def _invalid(flow: Flow, operation: Operation, statuses: Statuses) -> None:
    sample = flow.steady_sample(operation)
    is_documented = any(str(each) in operation.responses for each in statuses)
    faults = samples.faults(flow.maker.examples, sample, with_query=is_documented)
    if key := flow.maker.resources.key_in_body(operation):  # without its id, it could fall on anything
        id_keys = (BODY, *key[1].keys)
        faults = [each for each in faults if not any(id_keys[: len(keys)] == keys for keys in each[1])]
    if not faults:
        raise SpecError("it has no field to leave out or to get wrong")
    for remark, changes in faults:
        flow.send(sample.changed(changes), statuses, remark)
    if sample.subject and operation.method in ("PUT", "PATCH"):
        flow.read_version(sample.subject)


def _unknown_for(flow: Flow, parameter: Parameter) -> Any:
    examples = flow.maker.examples
    return probes.unknown_id(examples, parameter.name, examples.flat(parameter.content.schema))


def _with_unknown_ids(flow: Flow, operation: Operation, ids: dict[str, Any]) -> Sample:
    """A request in which every id that is not given names nothing."""
    maker = flow.maker
    unknown = {
        each.name: _unknown_for(flow, each) for each in operation.path_parameters if each.name not in ids
    }
    is_change = operation.method not in READS
    for name, value in unknown.items():
        if is_change and isinstance(value, int) and not maker.resources.names_one_thing(operation, name):
            raise SpecError(f"its `{name}` may be a limit and no id, and then a high one covers real data")
    sample = flow.unconnected(operation, ids | unknown)
    if unknown and not maker.resources.key_in_body(operation):  # a server may look at the body first
        with suppress(SpecError), flow.all_or_nothing():
            return flow.connect(sample.changed({}))
    named = [each for each, _ in maker.references(sample)]
    if key := maker.resources.key_in_body(operation):
        named.append(key[1]._replace(keys=(BODY, *key[1].keys)))
    for each in named:
        sample.put(each.keys, probes.unknown_id(maker.examples, each.name, each.schema))
    return sample


def _unknown(flow: Flow, operation: Operation, statuses: Statuses) -> None:
    maker = flow.maker
    if in_path := operation.path_parameters:
        try:
            with flow.all_or_nothing():
                ids, _ = flow.ids(operation, leaving=1)
        except SpecError:
            ids = {}
        step = flow.send(_with_unknown_ids(flow, operation, ids), statuses, f"unknown {in_path[-1].name}")
        guesses.allow_for_unknown(maker, step, operation)
        return
    if maker.resources.key_in_body(operation):
        flow.send(_with_unknown_ids(flow, operation, {}), statuses, f"unknown {noun_of(operation.path)}")
        return
    for each in operation.parameters:
        is_id = snake(each.name).split("_")[-1] == "id" or maker.resources.collection_named_by(each.name)
        if operation.method in READS and each.place == "query" and is_id:
            sample = flow.sample(operation).changed({("query", each.name): _unknown_for(flow, each)})
            flow.send(sample, statuses, f"unknown {each.name}")
            return
    raise SpecError("it takes no id that could be unknown")


def _wrong_password(flow: Flow, operation: Operation, statuses: Statuses) -> None:
    sample, examples = flow.login_sample(), flow.maker.examples
    for each in sample.fields(examples):
        if is_password(each.name):
            sample.put(each.keys, probes.fresh_text(examples, each.name, each.schema) or "wrong-password")
    flow.send(sample, statuses, "wrong password")


def _repeated(flow: Flow, operation: Operation, statuses: Statuses) -> None:
    sample = flow.make(operation).sample
    fields = (each for each in sample.fields(flow.maker.examples) if each.keys[0] == BODY)
    keys = [each.name for each in flow.maker.key_fields(operation)]
    unique = (each for each in fields if each.name in keys or probes.is_often_unique(each.name, each.schema))
    if not any(flow.maker.is_fresh(sample.get(each.keys)) for each in unique):
        raise SpecError("the spec does not say what conflicts")
    flow.send(sample, statuses, "a second time")
