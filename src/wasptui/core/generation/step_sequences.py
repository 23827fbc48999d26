"""Generated steps in order, with the variables that pass values from one to another."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from wasptui.core.generation import probes, requests
from wasptui.core.generation.naming import snake
from wasptui.core.generation.requests import READS, Table
from wasptui.core.generation.response_checks import field_checks
from wasptui.core.generation.samples import ABSENT, BODY, Sample
from wasptui.core.generation.step_maker import GeneratedStep, StepMaker
from wasptui.core.openapi.model import Operation
from wasptui.core.openapi.references import SpecError

SHARED_TOKEN, OWN_TOKEN = "token", "own_token"
_VERSIONS = ("version", "revision", "rev", "etag", "sha")


class Created(NamedTuple):
    """A resource that a flow has created."""

    sample: Sample
    step: Table
    state: dict[str, Any]  # what its fields were last set to
    needs: frozenset[Operation]  # what made the things that it is in, or names


@dataclass
class StepSequence:
    """A sequence of generated steps, and the resources that they have created."""

    maker: StepMaker
    variables: dict[str, Any]  # its collection's; None for one that is extracted
    token: str = SHARED_TOKEN
    is_skipped: bool = False  # only such a flow may hold a step that is not known to be safe
    steps: list[GeneratedStep] = field(default_factory=list)
    made: dict[Operation, Created] = field(default_factory=dict)  # by what made them, oldest first
    _by_operation: dict[Operation, list[GeneratedStep]] = field(default_factory=dict)
    _last_numbers: dict[str, int] = field(default_factory=dict)  # of the variables that share a name
    _optional: set[str] = field(default_factory=set)  # variables that may be null
    _unproven: dict[str, str] = field(default_factory=dict)  # ids, each with what shows that its thing is new

    @property
    def has_own_account(self) -> bool:
        return self.token == OWN_TOKEN

    @contextmanager
    def all_or_nothing(self) -> Iterator[None]:
        """A case that cannot be finished leaves no half of itself behind."""
        steps, variables, made, token = len(self.steps), len(self.variables), dict(self.made), self.token
        try:
            yield
        except SpecError:
            self.made, self.token = made, token
            while len(self.steps) > steps:
                self._by_operation[self.steps.pop().operation].pop()
            dropped = {self.variables.popitem()[0] for _ in range(len(self.variables) - variables)}
            for step in (each.table for each in self.steps if dropped and "extract" in each.table):
                if kept := {name: path for name, path in step.pop("extract").items() if name not in dropped}:
                    step["extract"] = kept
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
        step = self.maker.write(sample, statuses, remark, None if is_anonymous else self.token)
        for each in sample.ids.values():
            if isinstance(each, str) and each in self._optional:
                requests.add_condition(step.table, f"{each} != null")
        if sample.operation.method not in READS:
            sent = f"{step.table['url']} {sample.parts}"
            for condition in dict.fromkeys(each for marker, each in self._unproven.items() if marker in sent):
                requests.add_condition(step.table, condition)
        self.steps.append(step)
        self._by_operation.setdefault(sample.operation, []).append(step)
        return step.table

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
        return {name: value for name, value in state.items() if value is not ABSENT and not is_version(name)}

    def expecting(self, operation: Operation, statuses: tuple[int, ...]) -> list[GeneratedStep]:
        return [each for each in self._by_operation.get(operation, ()) if each.statuses == statuses]

    def earlier(self, sample: Sample, statuses: tuple[int, ...]) -> Table | None:
        """The step that has made this request already, and expected these."""
        return next(
            (each.table for each in self.expecting(sample.operation, statuses) if each.ids == sample.ids),
            None,
        )

    def read_once(self, sample: Sample) -> Table:
        return self.earlier(sample, requests.successes(sample.operation)) or self.succeed(sample)

    def define(self, name: str, value: Any = None, start: str = "new_") -> str:
        """Not as `order_id`: an environment's variable of that name could stand in, and name a real order."""
        name = start + "_".join(dict.fromkeys(snake(name).split("_")))
        free = name
        while free in self.variables or free in (SHARED_TOKEN, OWN_TOKEN):
            self._last_numbers[name] = self._last_numbers.get(name, 1) + 1
            free = f"{name}_{self._last_numbers[name]}"
        self.variables[free] = value
        return free

    def extract(self, step: Table, extraction: str, name: str, start: str = "new_") -> str:
        """The variable that holds it."""
        extract = step.get("extract", {})
        variable = next((each for each in extract if extract[each] == extraction), None)
        variable = variable or self.define(name, None, start)
        step["extract"] = extract | {variable: extraction}
        return variable

    def extract_if_there(self, step: Table, extraction: str, name: str) -> str:
        """Its marker. A list may be empty, and then the steps that use the value do not run."""
        variable = self.extract(step, f"{extraction} | default(null)", name, start="")
        self._optional.add(f"<<{variable}>>")
        return f"<<{variable}>>"

    def only_after(self, first: Table, *others: Table) -> None:
        """They run only if the first succeeds, since otherwise they would report its failure again."""
        for step in others:
            requests.add_condition(step, f"<<{self.extract(first, '@status', 'status', 'plain_')}>> < 400")

    def _guard_if_nameless(self, marker: str, creation: Sample, step: Table) -> None:
        """With no new name in it, a creation may find an equal thing, and give that back with a 200."""
        operation = creation.operation
        has_new_name = any(
            probes.is_made_fresh(each) and self.maker.is_fresh(creation.get((BODY, *each.keys)))
            for each in self.maker.resources.sent(operation)
        )
        self._unproven.pop(marker, None)
        if requests.successes(operation) == (201,) and not (creation.ids or has_new_name):
            self._unproven[marker] = f"<<{self.extract(step, '@status', 'status')}>> == 201"

    def remember(self, names: Iterable[str]) -> dict[str, str]:
        """The `set` for a step that extracts them anew. If it fails they are unset, and the clean-up needs them."""
        definitions = {}
        for name in names:
            earlier = f"earlier_{name}"
            definitions[earlier] = self.restore([name]).get(name, f"<<{name}>>")
            self.variables[earlier] = None
        return definitions

    def restore(self, names: Iterable[str]) -> dict[str, str]:
        """The `set` that gives those which are unset the values that they had."""
        remembered = (name for name in names if f"earlier_{name}" in self.variables)
        return {name: f"<<{name} | default(earlier_{name})>>" for name in remembered}

    def _if_made(self, step: Table, extraction: str, name: str) -> str:
        """The marker for a value of a creation that may be refused."""
        if extraction.startswith("@header."):
            return f"<<{self.extract(step, f'{extraction} | default(null)', name)}>>"
        if not (path := re.fullmatch(r"\$\.([\w.-]+)", extraction)):
            raise SpecError(f"`{extraction}` may not be there to extract")
        return f"<<{self.extract(step, '@body', 'reply')} | from_json | get('{path[1]}')>>"

    def unconnected(self, operation: Operation, ids: dict[str, Any], is_kept: bool = False) -> Sample:
        """The things that its body names are still the spec's examples."""
        return self.maker.sample(operation, ids, partial(self._keep, is_kept))

    def _keep(self, is_kept: bool, name: str, value: str, is_secret: bool) -> str:
        if not (is_kept or is_secret):
            return value
        same = (variable for variable, known in self.variables.items() if is_secret and known == value)
        return f"<<{next(same, None) or self.define(name, value)}>>"


def is_version(name: str) -> bool:
    return snake(name).split("_")[-1] in _VERSIONS
