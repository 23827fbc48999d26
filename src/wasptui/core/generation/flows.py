"""A run of steps that makes its own data, works on that, and deletes only that."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from wasptui.core.expressions import paths
from wasptui.core.generation import requests
from wasptui.core.generation.naming import snake, variable_of
from wasptui.core.generation.requests import READS, Table
from wasptui.core.generation.resources import id_names, is_own_id, named, noun_of, shape_of
from wasptui.core.generation.response_checks import field_checks
from wasptui.core.generation.samples import ABSENT, BODY, Sample
from wasptui.core.generation.step_maker import GeneratedStep, StepMaker
from wasptui.core.openapi.model import PLACEHOLDER, Operation
from wasptui.core.openapi.references import SpecError

SHARED_TOKEN, _OWN_TOKEN = "token", "own_token"
_LONGEST_CHAIN = 6


class Created(NamedTuple):
    """A resource that a flow has created."""

    sample: Sample
    step: Table
    state: dict[str, Any]  # what its fields were last set to


@dataclass
class Flow:
    """A sequence of generated steps, and the resources that they have created."""

    maker: StepMaker
    variables: dict[str, Any]  # its collection's; None for one that is extracted
    token: str = SHARED_TOKEN
    is_skipped: bool = False  # only such a flow may hold a step that is not known to be safe
    steps: list[GeneratedStep] = field(default_factory=list)
    made: dict[Operation, Created] = field(default_factory=dict)  # by what made them, oldest first
    _making: list[Operation] = field(default_factory=list)

    @property
    def has_own_account(self) -> bool:
        return self.token == _OWN_TOKEN

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """A case that cannot be finished leaves no half of itself behind."""
        before = list(self.steps), dict(self.made), self.token, dict(self.variables)
        extracted = [(each.table, each.table.get("extract")) for each in self.steps if each.statuses[0] < 400]
        try:
            yield
        except SpecError:
            self.steps, self.made, self.token, variables = before
            for step, extract in extracted:
                step.pop("extract", None)
                if extract:
                    step["extract"] = extract
            self.variables.clear()
            self.variables.update(variables)
            raise

    def may_send(self, operation: Operation) -> bool:
        return self.is_skipped or self.maker.effects.risk(operation) is None

    def _require_safe(self, operation: Operation) -> None:
        if not self.may_send(operation):
            raise SpecError(f"it needs {operation.label}, which is not known to be safe")

    def send(
        self, sample: Sample, statuses: tuple[int, ...], remark: str = "", *, is_anonymous: bool = False
    ) -> Table:
        self._require_safe(sample.operation)
        self.steps.append(self.maker.write(sample, statuses, remark, None if is_anonymous else self.token))
        return self.steps[-1].table

    def sample(self, operation: Operation, *, is_kept: bool = False) -> Sample:
        """A valid request. One that `is_kept` has its fresh values in variables, to be used again."""
        sample = self.unconnected(operation, self.ids(operation), is_kept)
        field_names: dict[Operation, str] = {}
        for each, creator in list(self.maker.references(sample)):
            if self._making[1:] and not each.is_required:  # a thing that only supports another stays plain
                sample.put(each.keys, ABSENT)
                continue
            try:
                if creator in (operation, *self._making):
                    raise SpecError(f"its `{each.name}` must name one that is there already")
                if field_names.setdefault(creator, each.name) != each.name:
                    noun = noun_of(creator.path)
                    raise SpecError(f"its `{each.name}` needs a second {noun}, and a flow makes one")
                with self.all_or_nothing():
                    sample.put(each.keys, self.id_of(creator, self.maker.resources.key_of(creator)))
            except SpecError:
                if each.is_required:
                    raise
                sample.put(each.keys, ABSENT)
        if key := self.maker.resources.key_in_body(operation):
            sample.put((BODY, *key[1].keys), self.id_of(key[0], "id"))
        return sample

    def unconnected(self, operation: Operation, ids: dict[str, Any], is_kept: bool = False) -> Sample:
        """The things that its body names are still the spec's examples."""
        return self.maker.sample(operation, ids, partial(self._keep, is_kept))

    def _keep(self, is_kept: bool, name: str, value: str, is_secret: bool) -> str:
        if not (is_kept or is_secret):
            return value
        same = (variable for variable, known in self.variables.items() if is_secret and known == value)
        return f"<<{next(same, None) or self._define(name, value)}>>"

    def _define(self, name: str, value: str | None = None) -> str:
        """Not as `order_id`: an environment's variable of that name could stand in, and name a real order."""
        free, number = f"new_{snake(name)}", 1
        while free in self.variables:
            number += 1
            free = f"new{number}_{snake(name)}"
        self.variables[free] = value
        return free

    def ids(self, operation: Operation, leaving: int = 0) -> dict[str, Any]:
        """For the parameters of its path, but for the last few. Only a read may use what others made."""
        if operation.problem:
            raise SpecError(operation.problem)
        names = PLACEHOLDER.findall(operation.path)
        found: dict[str, Any] = {}
        for name in names[: len(names) - leaving]:
            collection = self.maker.resources.collection_of(operation, name)
            try:
                creator = None if collection is None else self.maker.resources.at("POST", collection)
                if not creator:
                    raise SpecError(f"no POST makes its `{name}`, and a test changes only what it has made")
                with self.all_or_nothing():
                    found[name] = self.id_of(creator, name)
            except SpecError:
                if operation.method not in READS:
                    raise
                found[name] = self._existing(operation, name, collection)
        return found

    def _existing(self, operation: Operation, name: str, collection: str | None) -> Any:
        resources = self.maker.resources
        lister = None if collection is None else resources.at("GET", collection)
        if lister and self.may_send(lister) and (keys := resources.first_listed(lister, name)):
            wanted = lister, requests.successes(lister)
            earlier = (each.table for each in self.steps if (each.operation, each.statuses) == wanted)
            step = next(earlier, None) or self.succeed(self.sample(lister))
            variable = variable_of(operation, name)
            step["extract"] = step.get("extract", {}) | {variable: paths.spell(keys)}
            return f"<<{variable}>>"
        in_path = (each for each in operation.parameters if each.place == "path")
        content = next(each.content for each in in_path if each.name == name)
        if not self.maker.examples.stated(content):
            raise SpecError(f"no response gives its `{name}`; add an example to the spec")
        return self.maker.examples.value(content, name)

    def make(
        self, creator: Operation, changes: dict[tuple[str, ...], Any] | None = None, remark: str = ""
    ) -> Created:
        if creator not in self.made:
            self._require_safe(creator)
            if len(self._making) >= _LONGEST_CHAIN:
                raise SpecError(f"it needs a chain of more than {_LONGEST_CHAIN} things to be made first")
            self._making.append(creator)
            try:
                sample = self.sample(creator, is_kept=True).changed(changes or {})
            finally:
                self._making.pop()
            self.made[creator] = Created(sample, self.succeed(sample, remark), self._state_of(sample))
            must_delete = not self.is_skipped and self.maker.effects.makes(creator)
            is_account = self.maker.effects.signs_up_or_in(creator)
            if must_delete and not is_account and not self.on_made("DELETE", creator):
                raise SpecError(f"the test could not delete the {noun_of(creator.path)} that it would make")
        return self.made[creator]

    def id_of(self, creator: Operation, parameter: str) -> Any:
        """From the response if it is there, so that nothing follows a creation that failed."""
        resources, noun = self.maker.resources, noun_of(creator.path)
        names, made = id_names(parameter, noun), self.make(creator)
        sent = named(resources.sent(creator), names)
        value = made.sample.get((BODY, *sent.keys)) if sent else ABSENT
        if value is not ABSENT and not self.maker.is_fresh(value):
            raise SpecError(f"{creator.label} is given its `{parameter}`, and no unused one can be made up")
        if value is ABSENT and not is_own_id(parameter, noun):
            raise SpecError(f"the `{parameter}` of a new {noun} may be that of older ones too")
        if returned := named(resources.returned(creator), names):
            path, extract = paths.spell(returned.keys), made.step.get("extract", {})
            variable = next((name for name in extract if extract[name] == path), None)
            variable = variable or self._define(f"{noun}_{snake(returned.name).removeprefix(noun)}")
            made.step["extract"] = extract | {variable: path}
            return f"<<{variable}>>"
        if value is not ABSENT:
            return value
        raise SpecError(f"the spec does not say where {creator.label} gives back the `{parameter}`")

    def succeed(self, sample: Sample, remark: str = "", state: dict[str, Any] | None = None) -> Table:
        """What was sent must come back. The plain case also asks for the fields that are required."""
        operation = sample.operation
        step = self.send(sample, requests.successes(operation), remark)
        state = self._state_of(sample) if state is None else state
        with suppress(SpecError):  # a response that is not described is still a response
            if checks := field_checks(self.maker, operation, state, with_types=not remark):
                step["check"] = [step["check"], *checks]
        return step

    def _state_of(self, sample: Sample) -> dict[str, Any]:
        sent = self.maker.resources.sent(sample.operation)
        state = {each.name: sample.get((BODY, *each.keys)) for each in sent}
        return {name: value for name, value in state.items() if value is not ABSENT}

    def creator_of(self, operation: Operation) -> Operation | None:
        """What made the thing that this operation is on, if this flow made it."""
        shape = shape_of(operation.path)
        creator = self.maker.resources.at("POST", shape.removesuffix("/{}"))
        is_on_one = shape.endswith("/{}") or operation.method in ("PUT", "PATCH")
        return creator if creator in self.made and is_on_one else None

    def on_made(self, method: str, creator: Operation) -> Sample | None:
        operation = self.maker.resources.on_item(method, creator)
        with suppress(SpecError), self.all_or_nothing():
            if operation and self.may_send(operation):
                sample = self.sample(operation)
                self.maker.write(sample, (200,), "", self.token)
                is_own = self.id_of(creator, PLACEHOLDER.findall(operation.path)[-1]) in sample.ids.values()
                return sample if is_own else None
        return None

    def read(self, sample: Sample, remark: str = "") -> None:
        """It must be the thing that was asked for, as it was last written."""
        state = {}
        if creator := self.creator_of(sample.operation):
            made = self.made[creator]
            extracted = {path: f"<<{name}>>" for name, path in made.step.get("extract", {}).items()}
            own_ids = (*extracted.values(), *filter(self.maker.is_fresh, made.state.values()))
            if [*sample.ids.values()][-1] in own_ids:  # and not one from a list
                returned = self.maker.resources.returned(creator) if extracted else []
                names = {paths.spell(each.keys): each.name for each in returned}
                state = made.state | {names[path]: extracted[path] for path in extracted if path in names}
        self.succeed(sample, remark, state)

    def update(self, sample: Sample, remark: str = "") -> None:
        step, creator = self.succeed(sample, remark), self.creator_of(sample.operation)
        if creator is None:
            return
        made = self.made[creator]
        returned = {paths.spell(each.keys) for each in self.maker.resources.returned(sample.operation)}
        kept = {name: value for name, value in made.state.items() if value in sample.ids.values()}
        # A slug may follow the title.
        moving = {name: path for name, path in made.step.get("extract", {}).items() if name.endswith("_slug")}
        if moving and returned.issuperset(moving.values()):
            step["extract"] = moving
        self.made[creator] = made._replace(state=kept | self._state_of(sample))

    def delete(self, creator: Operation, is_verified: bool = False) -> None:
        """What was made after it may depend on it, and goes first."""
        while creator in self.made:
            last = next(reversed(self.made))
            login = self.maker.resources.login
            is_another_user = login is not None and last is login.sign_up and not self.has_own_account
            if not is_another_user and (deletion := self.on_made("DELETE", last)):
                remark = "" if is_verified and last is creator else "to clean up"
                self.send(deletion, requests.successes(deletion.operation), remark)["always"] = True
                is_logged_out = login is not None and last is login.sign_up
                reading = None if remark or is_logged_out else self.on_made("GET", last)
                if reading and "404" in reading.operation.responses:
                    self.send(reading, (404,), "after it is deleted")
            del self.made[last]

    def clean_up(self) -> None:
        if self.made:
            self.delete(next(iter(self.made)))

    def login_sample(self) -> Sample:
        """As a user that this flow has signed up."""
        login = self.maker.resources.login
        assert login
        account, sample = self.make(login.sign_up).state, self.sample(login.log_in)
        for each in self.maker.resources.sent(login.log_in):
            sample.put((BODY, *each.keys), account.get(each.name, sample.get((BODY, *each.keys))))
        return sample

    def log_in(self, variable: str = _OWN_TOKEN) -> None:
        login = self.maker.resources.login
        assert login
        self.succeed(self.login_sample(), state={})["extract"] = {variable: paths.spell(login.token)}
        self.token = variable
