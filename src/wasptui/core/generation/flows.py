"""A run of steps that makes its own data, works on that, and deletes only that."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from wasptui.core.expressions import paths
from wasptui.core.generation import probes, requests
from wasptui.core.generation.examples import SchemaField
from wasptui.core.generation.items import Binding
from wasptui.core.generation.keys import Source, returned_as
from wasptui.core.generation.naming import snake, variable_of
from wasptui.core.generation.requests import READS, Table
from wasptui.core.generation.resources import named, noun_of, shape_of
from wasptui.core.generation.samples import ABSENT, BODY, Changes, Sample
from wasptui.core.generation.step_sequences import OWN_TOKEN, Created, StepSequence, is_version
from wasptui.core.openapi.model import Operation, Parameter
from wasptui.core.openapi.references import SpecError

Ids = dict[str, Any]
_LONGEST_CHAIN = 6


@dataclass
class Flow(StepSequence):
    """Makes the things that a request needs, and deletes them again."""

    opening: StepSequence | None = None  # steps that come before all flows of its collection
    _making: dict[Operation, set[Operation]] = field(default_factory=dict)  # each with what it needs

    def sample(self, operation: Operation, *, is_kept: bool = False) -> Sample:
        """A valid request. One that `is_kept` has its fresh values in variables, to be used again."""
        ids, subject = self.ids(operation)
        sample = self.unconnected(operation, ids, is_kept)
        if key := self.maker.resources.key_in_body(operation):
            subject = key[0]
            sample.put((BODY, *key[1].keys), self._id_of(subject, key[1]))
        return self.connect(sample, subject)

    def connect(self, sample: Sample, subject: Operation | None = None) -> Sample:
        """Makes the things that its body names. `subject` made the thing that it is on."""
        sample.subject = subject
        field_names: dict[Operation, str] = {}
        for each, creator in list(self.maker.references(sample)):
            if (
                len(self._making) > 1 and not each.is_required
            ):  # a thing that only supports another stays plain
                sample.put(each.keys, ABSENT)
                continue
            try:
                if creator is sample.operation or creator in self._making:
                    raise SpecError(f"its `{each.name}` must name one that is there already")
                if field_names.setdefault(creator, each.name) != each.name:
                    noun = noun_of(creator.path)
                    raise SpecError(f"its `{each.name}` needs a second {noun}, and a flow makes one")
                with self.all_or_nothing():
                    sample.put(each.keys, self._id_of(creator, each))
            except SpecError:
                if each.is_required:
                    raise
                sample.put(each.keys, ABSENT)
        if subject and sample.operation.method not in READS:
            self._give_back(sample, subject)
        return sample

    def _give_back(self, sample: Sample, creator: Operation) -> None:
        """A change may have to repeat what the server chose, such as the thing's version or its owner's id."""
        resources = self.maker.resources
        for each in resources.sent(sample.operation):
            is_loose_id = snake(each.name).endswith("_id") and not self.maker.is_fresh(
                sample.get((BODY, *each.keys))
            )
            is_wanted = each.is_required and (is_version(each.name) or is_loose_id)
            if is_wanted and (told := named(resources.returned(creator), (snake(each.name),))):
                sample.put((BODY, *each.keys), self.value_of(Binding(creator, returned_as(told))))

    def ids(self, operation: Operation, leaving: int = 0) -> tuple[Ids, Operation | None]:
        """For all parameters but the last few, and what made the thing that the path ends in. Raises SpecError."""
        if operation.problem:
            raise SpecError(operation.problem)
        maker, is_read, parameters = self.maker, operation.method in READS, operation.path_parameters
        wanted = parameters[: len(parameters) - leaving]
        given = maker.given.for_path(operation) if is_read else {}
        if len(given) == len(parameters) or not wanted:
            return {each.name: given[each.name] for each in wanted}, None
        found, subject = self._made_ids(operation, wanted)
        for each in wanted:
            if each.name in found:
                continue
            if is_read:
                found[each.name] = given.get(each.name) or self._existing(operation, each, found)
            elif each is parameters[-1] and maker.items.takes_new_name(operation):
                found[each.name] = self._new_name(each)
            else:
                raise SpecError(f"no POST makes its `{each.name}`, and a test changes only what it has made")
        return {each.name: found[each.name] for each in wanted}, subject

    def _made_ids(self, operation: Operation, wanted: tuple[Parameter, ...]) -> tuple[Ids, Operation | None]:
        """A read does without a thing that cannot be made."""
        items, is_read, failed = self.maker.items, operation.method in READS, set[Operation]()

        def usable(source: Operation) -> bool:
            if source in failed or source is operation or source in self._making:
                return False
            if source.method in READS:
                return self.may_send(source)
            return self.maker.effects.gives_own(source) or (self.is_skipped and not is_read)

        while True:
            bound, holder = items.bindings(operation, usable), items.holder(operation, usable)
            found, source = {}, None
            try:
                with self.all_or_nothing():
                    for each in wanted:
                        if binding := bound.get(each.name):
                            source = binding.operation
                            found[each.name] = self.value_of(binding)
                is_on_it = holder and holder.shape == shape_of(operation.path) and len(found) == len(bound)
                return found, holder.creator if holder and is_on_it else None
            except SpecError:
                if not (is_read and source):
                    raise
                failed.add(source)

    def _new_name(self, parameter: Parameter) -> Any:
        fresh = self.maker.new_key(parameter.name, self.maker.examples.flat(parameter.content.schema))
        if fresh is None:
            raise SpecError(f"every `{parameter.name}` that the spec allows could exist")
        return f"<<{self.define(parameter.name, fresh)}>>" if isinstance(fresh, str) else fresh

    def _existing(self, operation: Operation, parameter: Parameter, parents: Ids) -> Any:
        """The first of a list, or the spec's example. A new thing's list is empty until something is posted to it."""
        maker, variable = self.maker, variable_of(operation, parameter.name)
        collection = maker.resources.collection_of(operation, parameter.name)
        lister = None if collection is None else maker.resources.at("GET", collection)
        is_in_new = any(str(each).startswith("<<new_") for each in parents.values())
        if lister and self.may_send(lister) and not (is_in_new and maker.resources.at("POST", lister.path)):
            names = maker.items.keys.names_for(parameter, noun_of(lister.path))
            if keys := maker.resources.first_listed(lister, names):
                pairs = zip(lister.path_parameters, operation.path_parameters, strict=False)
                listing = self.unconnected(lister, {own.name: parents[other.name] for own, other in pairs})
                return self.extract_if_there(self.read_once(listing), paths.spell(keys), variable)
        if not maker.examples.stated(parameter.content):
            raise SpecError(f"no response gives its `{parameter.name}`; give it in the variable `{variable}`")
        return maker.examples.value(parameter.content, parameter.name)

    def make(self, creator: Operation, changes: Changes | None = None, remark: str = "") -> Created:
        def send(sample: Sample) -> tuple[Sample, Table]:
            sample = sample.changed(changes or {})
            return sample, self.succeed(sample, remark)

        return self.make_by(creator, send)

    def make_by(self, creator: Operation, send: Callable[[Sample], tuple[Sample, Table]]) -> Created:
        """`send` is given a valid request, and tells what it sent in its place."""
        for waiting in self._making.values():
            waiting.add(creator)
        if creator not in self.made:
            self._require_safe(creator)
            if len(self._making) >= _LONGEST_CHAIN:
                raise SpecError(f"it needs a chain of more than {_LONGEST_CHAIN} things to be made first")
            self._making[creator] = set()
            try:
                sample = self.sample(creator, is_kept=True)
            finally:
                needs = self._making.pop(creator)
            sample, step = send(sample)
            self.made[creator] = Created(sample, step, self._state_of(sample), frozenset(needs))
            must_delete = not self.is_skipped and self.maker.effects.makes(creator)
            is_account = self.maker.effects.signs_up_or_in(creator)
            if must_delete and not is_account and not self.on_made("DELETE", creator):
                raise SpecError(f"the test could not delete the {noun_of(creator.path)} that it would make")
        return self.made[creator]

    def _id_of(self, creator: Operation, naming: SchemaField) -> Any:
        if source := self.maker.items.source_for(creator, naming):
            return self.value_of(Binding(creator, source))
        raise SpecError(f"the spec does not say where {creator.label} gives back the id")

    def value_of(self, binding: Binding) -> Any:
        """From the response if it is there, so that nothing follows a creation that failed."""
        operation, source = binding
        if operation.method in READS:
            self._making[operation] = set()  # links may go round in a circle
            try:
                sample = self.sample(operation)
            finally:
                del self._making[operation]
            step = self.read_once(sample)
        else:
            sample, step, *_ = self.make(operation)
        return self._value_in(sample, step, source)

    def _value_in(self, sample: Sample, step: Table, source: Source) -> Any:
        operation, noun = sample.operation, noun_of(sample.operation.path)
        if source.parameter in sample.ids:
            return sample.ids[source.parameter]
        value = sample.get((BODY, *source.sent)) if source.sent else ABSENT
        if value is not ABSENT and (not self.maker.is_fresh(value) or self.maker.given.is_one(value)):
            raise SpecError(
                f"{operation.label} is given its `{source.name}`, and no unused one can be made up"
            )
        if source.extraction:
            name = f"{noun}_{snake(source.name).removeprefix(noun)}"
            if operation.method in READS:
                return self.extract_if_there(step, source.extraction, name)
            if step["check"] == requests.status_check(requests.NO_SERVER_ERROR):  # a refusal may not be JSON
                marker = self._if_made(step, source.extraction, name)
            else:
                marker = f"<<{self.extract(step, source.extraction, name)}>>"
            self._guard_if_nameless(marker, sample, step)
            return marker
        if value is ABSENT:
            raise SpecError(f"the spec does not say where {operation.label} gives back the `{source.name}`")
        return value

    def on_made(self, method: str, creator: Operation) -> Sample | None:
        """A request on the very thing that it made."""
        operation, item = self.maker.items.on_item(method, creator) or (None, None)
        with suppress(SpecError), self.all_or_nothing():
            if operation and item and self.may_send(operation):
                values = [self.value_of(Binding(creator, each)) for each in item.sources]
                ids = dict(zip((each.name for each in operation.path_parameters), values, strict=False))
                sample = self.connect(self.unconnected(operation, ids), creator)
                self.maker.write(sample, (200,), "", self.token)
                return sample
        return None

    def read(self, sample: Sample, remark: str = "") -> Table:
        """It must be the thing that was asked for, as it was last written."""
        state = {}
        if sample.subject:
            made = self.made[sample.subject]
            extracted = {path: f"<<{name}>>" for name, path in made.step.get("extract", {}).items()}
            returned = self.maker.resources.returned(sample.subject) if extracted else []
            names = {paths.spell(each.keys): each.name for each in returned}
            state = made.state | {names[path]: extracted[path] for path in extracted if path in names}
        return self.succeed(sample, remark, state)

    def moving_values(self, creator: Operation) -> dict[str, str]:
        """The extractions that a change outdates: a version, or a slug that follows the title."""
        extracted = self.made[creator].step.get("extract", {})
        return {name: path for name, path in extracted.items() if is_version(path) or path.endswith("slug")}

    def read_version(self, creator: Operation) -> None:
        """A server that takes a change which it should refuse outdates the version that later steps send."""
        wanted = {name: path for name, path in self.moving_values(creator).items() if is_version(path)}
        if wanted and (reading := self.on_made("GET", creator)):
            returned = self.maker.resources.returned(reading.operation)
            found = {
                name: named(returned, (snake(path.rpartition(".")[2]),)) for name, path in wanted.items()
            }
            if extract := {name: paths.spell(each.keys) for name, each in found.items() if each}:
                self.succeed(reading, "for its version", {})["extract"] = extract

    def steady_sample(self, operation: Operation) -> Sample:
        """For a request that a server may take or refuse: its thing keeps the name that its slug follows."""
        sample = self.sample(operation)
        moving = (
            self.moving_values(sample.subject) if sample.subject and operation.method not in READS else {}
        )
        if sample.subject and any(path.endswith("slug") for path in moving.values()):
            state = self.made[sample.subject].state
            for each in filter(probes.is_made_fresh, self.maker.resources.sent(operation)):
                if each.is_required and "<<$" in str(state.get(each.name, "<<$")):
                    raise SpecError(f"a new `{each.name}` would move the thing")
                sample.put((BODY, *each.keys), state[each.name] if each.is_required else ABSENT)
        return sample

    def update(self, sample: Sample, remark: str = "") -> Table:
        step, creator = self.succeed(sample, remark), sample.subject
        if creator is None:
            return step
        made = self.made[creator]
        returned = {paths.spell(each.keys) for each in self.maker.resources.returned(sample.operation)}
        kept = {name: value for name, value in made.state.items() if value in sample.ids.values()}
        if moving := {name: path for name, path in self.moving_values(creator).items() if path in returned}:
            step |= {"set": self.remember(moving), "extract": moving}
        self.made[creator] = made._replace(state=kept | self._state_of(sample))
        return step

    def delete(self, creator: Operation, test: Sample | None = None) -> Table | None:
        """What depends on it goes first. With a `test`, that request deletes it, and then it must be gone."""
        for other in [*reversed(self.made)]:
            if other in self.made and creator in self.made[other].needs:
                self.delete(other)
        if creator not in self.made:
            return None
        login, step = self.maker.resources.login, None
        is_account = login is not None and creator is login.sign_up
        if (self.has_own_account or not is_account) and (deletion := test or self.on_made("DELETE", creator)):
            step = self.send(deletion, requests.successes(deletion.operation), "" if test else "to clean up")
            step["always"] = True
            if restored := self.restore(self.moving_values(creator)):
                step["set"] = restored
            reading = self.on_made("GET", creator) if test and not is_account else None
            is_keyed = reading and reading.operation.path.rstrip("/").endswith(
                "}"
            )  # a part may read as empty
            if reading and is_keyed and "404" in reading.operation.responses:
                self.only_after(step, self.send(reading, (404,), "after it is deleted"))
        del self.made[creator]
        return step

    def clean_up(self) -> None:
        while self.made:
            self.delete(next(reversed(self.made)))

    def login_sample(self) -> Sample:
        """As a user that this flow has signed up."""
        login = self.maker.resources.login
        assert login
        account, sample = self.make(login.sign_up).state, self.sample(login.log_in)
        for each in self.maker.resources.sent(login.log_in):
            sample.put((BODY, *each.keys), account.get(each.name, sample.get((BODY, *each.keys))))
        return sample

    def log_in(self, variable: str = OWN_TOKEN) -> None:
        login = self.maker.resources.login
        assert login
        self.succeed(self.login_sample(), state={})["extract"] = {variable: paths.spell(login.token)}
        self.token = variable
