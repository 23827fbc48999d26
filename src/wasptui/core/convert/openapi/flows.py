"""A run of steps that makes its own data, works on that, and deletes only that."""

from __future__ import annotations

import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from wasptui.core import values
from wasptui.core.convert.openapi import requests
from wasptui.core.convert.openapi.examples import CHOSEN
from wasptui.core.convert.openapi.kit import Kit, Written
from wasptui.core.convert.openapi.requests import Table, snake
from wasptui.core.convert.openapi.resources import id_names, is_password, named, noun_of, shape_of
from wasptui.core.convert.openapi.samples import ABSENT, BODY, Sample
from wasptui.core.language import paths
from wasptui.core.openapi.model import PLACEHOLDER, Operation
from wasptui.core.openapi.references import SpecError

SHARED_TOKEN, _OWN_TOKEN = "token", "own_token"
_MOST_FIELD_CHECKS = 8
_PLAIN_TEXT = re.compile(r"(?:[\w .@+-]|<<\w+>>)*")


class Made(NamedTuple):
    sample: Sample
    step: Table
    state: dict[str, Any]  # what its fields were last set to


@dataclass
class Flow:
    kit: Kit
    variables: dict[str, Any]  # its collection's
    token: str = SHARED_TOKEN
    steps: list[Written] = field(default_factory=list)
    made: dict[Operation, Made] = field(default_factory=dict)  # by what made them, oldest first
    _listed: dict[Operation, str] = field(default_factory=dict)
    _making: list[Operation] = field(default_factory=list)

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """A case that cannot be finished leaves no half of itself behind."""
        before = list(self.steps), dict(self.made), dict(self._listed), self.token, dict(self.variables)
        try:
            yield
        except SpecError:
            self.steps, self.made, self._listed, self.token, variables = before
            self.variables.clear()
            self.variables.update(variables)
            raise

    def send(self, sample: Sample, statuses: tuple[int, ...], remark: str = "") -> Table:
        self.steps.append(self.kit.write(sample, statuses, remark, self.token))
        return self.steps[-1].table

    def sample(self, operation: Operation, *, is_kept: bool = False) -> Sample:
        """A sound request. One that `is_kept` has its fresh values in variables, to be used again."""
        sample = self.unconnected(operation, self.ids(operation), is_kept)
        for each, creator in self.kit.references(sample):
            if creator not in (operation, *self._making):
                sample.put(each.keys, self.id_of(creator, self.kit.resources.key_of(creator)))
        if key := self.kit.key_in_body(operation):
            sample.put((BODY, *key[1].keys), self.id_of(key[0], "id"))
        return sample

    def unconnected(self, operation: Operation, ids: dict[str, Any], is_kept: bool = False) -> Sample:
        """The things that its body names are still the spec's examples."""
        return self.kit.sample(operation, ids, partial(self._keep, is_kept))

    def _keep(self, is_kept: bool, name: str, value: str, is_secret: bool) -> str:
        """Not under the field's own name: an environment's `email` or `password` would win over it."""
        wanted = free = f"new_{snake(name)}"
        number = 1
        if not (is_kept or is_secret):
            return value
        while free in self.variables and not (is_secret and self.variables[free] == value):
            number += 1
            free = f"new{number}_{wanted[4:]}"
        self.variables[free] = value
        return f"<<{free}>>"

    def ids(self, operation: Operation, leaving: int = 0) -> dict[str, Any]:
        """For the parameters of its path, but for the last few. Only a read may use what others made."""
        names = PLACEHOLDER.findall(operation.path)
        found: dict[str, Any] = {}
        for name in names[: len(names) - leaving]:
            collection = self.kit.resources.collection_of(operation, name)
            try:
                creator = collection is not None and self.kit.resources.at("POST", collection)
                if not creator:
                    raise SpecError(f"no POST makes a `{name}`, and a test changes only what it has made")
                with self.all_or_nothing():
                    found[name] = self.id_of(creator, name)
            except SpecError:
                if operation.method not in requests.READS:
                    raise
                found[name] = self._existing(operation, name, collection)
        return found

    def _existing(self, operation: Operation, name: str, collection: str | None) -> Any:
        resources = self.kit.resources
        lister = None if collection is None else resources.at("GET", collection)
        if lister and (keys := resources.first_listed(lister, name)):
            if lister not in self._listed:
                variable = requests.variable_of(operation, name)
                self.succeed(self.sample(lister))["extract"] = {variable: paths.spell(keys)}
                self._listed[lister] = f"<<{variable}>>"
            return self._listed[lister]
        content = next(
            each.content for each in operation.parameters if (each.place, each.name) == ("path", name)
        )
        if not self.kit.examples.stated(content):
            raise SpecError(f"nothing makes or lists a `{name}`; give it an example in the spec")
        return self.kit.examples.value(content, name)

    def make(
        self, creator: Operation, changes: dict[tuple[str, ...], Any] | None = None, remark: str = ""
    ) -> Made:
        if creator not in self.made:
            self.kit.require_harmless(creator)
            self._making.append(creator)
            try:
                sample = self.sample(creator, is_kept=True).changed(changes or {})
            finally:
                self._making.pop()
            self.made[creator] = Made(sample, self.succeed(sample, remark), self._state_of(sample))
        return self.made[creator]

    def id_of(self, creator: Operation, parameter: str) -> Any:
        """From the response if it is there, so that nothing follows a creation that failed."""
        resources, noun = self.kit.resources, noun_of(creator.path)
        names, made = id_names(parameter, noun), self.make(creator)
        sent = named(resources.sent(creator), names)
        value = made.sample.get((BODY, *sent.keys)) if sent else ABSENT
        if value is not ABSENT and not self.kit.is_fresh(value):
            raise SpecError(f"{creator.label} is given its `{parameter}`, and no unused one can be made up")
        if returned := named(resources.returned(creator), names):
            variable = snake(f"{noun}_{snake(returned.name).removeprefix(f'{noun}_')}")
            if any(
                variable in other.step.get("extract", ()) for other in self.made.values() if other is not made
            ):
                variable = f"inner_{variable}"
            made.step.setdefault("extract", {})[variable] = paths.spell(returned.keys)
            return f"<<{variable}>>"
        if isinstance(value, str):
            return value
        raise SpecError(f"the spec does not say where {creator.label} gives back the `{parameter}`")

    def succeed(self, sample: Sample, remark: str = "", state: dict[str, Any] | None = None) -> Table:
        """The response must have its required fields, and those that were sent must come back."""
        operation, state = sample.operation, self._state_of(sample) if state is None else state
        step = self.send(sample, requests.successes(operation), remark)
        same, typed = [], []
        with suppress(SpecError):
            for each in self.kit.resources.returned(operation) if operation.method != "HEAD" else ():
                kind, value = each.schema["type"], state.get(each.name, ABSENT)
                is_sure = not (
                    each.schema.get("writeOnly") or is_password(each.name) or self.kit.is_loose(operation)
                )
                if is_sure and value is not ABSENT and self._comes_back(value, each.schema):
                    is_variable = isinstance(value, str) and re.fullmatch(r"<<\w+>>", value)
                    same.append(
                        f"{paths.spell(each.keys)} == {value if is_variable else values.dumps(value)}"
                    )
                elif is_sure and each.is_required:
                    is_exact = not each.schema.keys() & {"nullable", "x-nullable", CHOSEN}
                    is_exact &= not each.schema["x-guessed"]
                    typed.append(f"{paths.spell(each.keys)} {f'is {kind}' if is_exact else 'exists'}")
        if same or typed:
            step["check"] = [step["check"], *(same + typed)[:_MOST_FIELD_CHECKS]]
        return step

    def _comes_back(self, value: Any, schema: Table) -> bool:
        if isinstance(value, str):  # a server may spell a date or a URL in its own way
            return schema.get("format") in (None, "email") and _PLAIN_TEXT.fullmatch(value) is not None
        return schema["type"] in ("integer", "number", "boolean") and isinstance(value, int | float)

    def _state_of(self, sample: Sample) -> dict[str, Any]:
        sent = self.kit.resources.sent(sample.operation)
        state = {each.name: sample.get((BODY, *each.keys)) for each in sent}
        return {name: value for name, value in state.items() if value is not ABSENT}

    def creator_of(self, operation: Operation) -> Operation | None:
        """What made the thing that this operation is on, if this flow made it."""
        shape = shape_of(operation.path)
        creator = self.kit.resources.at("POST", shape.removesuffix("/{}"))
        is_on_one = shape.endswith("/{}") or operation.method in ("PUT", "PATCH")
        return creator if creator in self.made and is_on_one else None

    def on_made(self, method: str, creator: Operation) -> Sample | None:
        operation = self.kit.resources.on_item(method, creator)
        with suppress(SpecError), self.all_or_nothing():
            if operation:
                sample = self.sample(operation)
                self.kit.write(sample, (200,), "", self.token)
                is_own = self.id_of(creator, PLACEHOLDER.findall(operation.path)[-1]) in sample.ids.values()
                return sample if is_own else None
        return None

    def read(self, sample: Sample, remark: str = "") -> None:
        creator = self.creator_of(sample.operation)
        self.succeed(sample, remark, self.made[creator].state if creator else None)

    def update(self, sample: Sample, remark: str = "") -> None:
        step, creator = self.succeed(sample, remark), self.creator_of(sample.operation)
        if creator is None:
            return
        made, returned = (
            self.made[creator],
            {paths.spell(each.keys) for each in self.kit.resources.returned(sample.operation)},
        )
        # A slug may follow the title.
        moving = {name: path for name, path in made.step.get("extract", {}).items() if name.endswith("_slug")}
        if moving and returned.issuperset(moving.values()):
            step["extract"] = moving
        self.made[creator] = made._replace(state=self._state_of(sample))

    def unmake(self, creator: Operation, is_verified: bool = False) -> None:
        """What was made after it may depend on it, and goes first."""
        while creator in self.made:
            last = next(reversed(self.made))
            login = self.kit.resources.login
            is_another_user = login and last is login.sign_up and self.token != _OWN_TOKEN
            if not is_another_user and (deletion := self.on_made("DELETE", last)):
                remark = "" if is_verified and last is creator else "to clean up"
                self.send(deletion, requests.successes(deletion.operation), remark)["always"] = True
                is_logged_out = login and last is login.sign_up
                reading = None if remark or is_logged_out else self.on_made("GET", last)
                if reading and "404" in reading.operation.responses:
                    self.send(reading, (404,), "after it is deleted")
            del self.made[last]

    def clean_up(self) -> None:
        if self.made:
            self.unmake(next(iter(self.made)))

    def logging_in(self) -> Sample:
        """As a user that this flow has signed up."""
        login = self.kit.resources.login
        assert login
        account, sample = self.make(login.sign_up).state, self.sample(login.log_in)
        for each in self.kit.resources.sent(login.log_in):
            sample.put((BODY, *each.keys), account.get(each.name, sample.get((BODY, *each.keys))))
        return sample

    def log_in(self, variable: str = _OWN_TOKEN) -> None:
        login = self.kit.resources.login
        assert login
        self.succeed(self.logging_in(), state={})["extract"] = {variable: paths.spell(login.token)}
        self.token = variable
