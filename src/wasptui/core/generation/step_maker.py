"""What every generated flow shares: making a valid request, and writing it as a step."""

import re
from collections.abc import Callable, Iterator, Mapping
from itertools import count
from typing import Any, NamedTuple

from wasptui.core.expressions import template
from wasptui.core.generation import probes, requests
from wasptui.core.generation.effects import Effects
from wasptui.core.generation.examples import Examples, SchemaField
from wasptui.core.generation.given_values import GivenValues
from wasptui.core.generation.items import Items
from wasptui.core.generation.naming import plain_name, snake, title_of
from wasptui.core.generation.publicity import Publicity
from wasptui.core.generation.requests import READS, Table
from wasptui.core.generation.resources import Resources, id_names, is_password, named, noun_of
from wasptui.core.generation.samples import ABSENT, BODY, Sample, plain_sample
from wasptui.core.generation.schemas import Schema, stated_value
from wasptui.core.generation.security import NO_AUTH, Credentials
from wasptui.core.openapi.matching import Matcher
from wasptui.core.openapi.model import Operation, Spec
from wasptui.core.openapi.references import SpecError
from wasptui.core.secrets.names import is_credential_name

_FIRST_OWN_NUMBER = probes.HUGE_INT32 - 10_000_000
_REAL_KEY = re.compile(r"(?i)\b(ssh|[gp]{2}g|pgp|public|armored)[ _]key|\bcertificate$")


KeepFresh = Callable[[str, str, bool], str]  # from a name, a fresh value, and whether it is a password


class GeneratedStep(NamedTuple):
    """A generated step, and the operation that it tests."""

    table: Table
    operation: Operation
    statuses: tuple[int, ...]  # that it accepts
    ids: dict[str, Any]  # in its path


class StepMaker:
    """Makes sample requests, and writes them as steps."""

    def __init__(self, spec: Spec, prefix: str, earlier_steps: int, given: Mapping[str, Any]) -> None:
        self.examples = Examples(spec)
        self.resources = Resources(spec, self.examples)
        self.items = Items(spec, self.examples, self.resources)
        self.effects = Effects(self.resources, self.items)
        self.publicity = Publicity(spec, self.resources, self.effects)
        self.given = GivenValues(given)
        self._credentials = Credentials(spec)
        self._matcher = Matcher(spec)
        self._prefix = prefix
        self._own_numbers = count(_FIRST_OWN_NUMBER + 10 * earlier_steps)  # past those of earlier tests

    def is_fresh(self, value: Any) -> bool:
        return any(template.variables(value)) or (type(value) is int and value >= _FIRST_OWN_NUMBER)

    def key_fields(self, operation: Operation) -> list[SchemaField]:
        """Those of its body that say which thing is meant."""
        chosen = {item.sources[-1].sent for item in self.items.of(operation)}
        names = ("id", *self._key_names(operation))
        return [
            each
            for each in self.resources.sent(operation)
            if snake(each.name) in names or each.keys in chosen
        ]

    def _key_names(self, operation: Operation) -> tuple[str, ...]:
        """What a body may call the key at the end of its path."""
        if not operation.path.rstrip("/").endswith("}"):
            return ()
        names = [snake(item.sources[-1].name or "name") for item in self.items.at(operation)]
        return (*id_names(operation.path_parameters[-1].name, noun_of(operation.path)), *names)

    def new_key(self, name: str, schema: Schema) -> Any:
        """A value that nothing has yet. None if the schema leaves no room for one."""
        if schema["type"] == "integer" and self.examples.fits(schema, number := next(self._own_numbers)):
            return number
        return probes.fresh_text(self.examples, name, schema)

    def sample(self, operation: Operation, ids: dict[str, Any], keep: KeepFresh) -> Sample:
        """An example's name or id may belong to something real, so neither is sent as it stands."""
        sample = plain_sample(self.examples, operation, ids)
        if operation.method in READS:
            self.given.fill(sample, sample.fields(self.examples))
            return self._with_secrets(sample)
        if isinstance(sample.parts.get(BODY), str) and self.resources.sent(operation):
            raise SpecError("its example is text, in which names and ids cannot be made the test's own")
        keys = {(BODY, *each.keys) for each in self.key_fields(operation)}
        fields = list(sample.fields(self.examples))
        free = [each for each in fields if each.keys not in keys and not probes.is_made_fresh(each)]
        self.given.fill(sample, free, lambda each: self.items.named_by(operation, each) is not None)
        for each in fields:
            is_there = each.keys[0] == BODY and sample.get(each.keys) is not ABSENT
            is_secret = is_password(each.name)  # in a variable, so that its confirmation is the same
            if is_secret and operation.method == "POST" and snake(each.name) == "password" and not is_there:
                is_there = each.keys[0] == BODY  # servers need it more often than specs say
            if each.keys in keys:
                sample.put(each.keys, self._key(sample, each, keep))
            elif snake(each.name).split("_")[-1] == "ids" and sample.get(each.keys) not in (ABSENT, []):
                if each.is_required:
                    raise SpecError(f"its `{each.name}` would name things that the test has not made")
                sample.put(each.keys, ABSENT)
            elif each.is_required and _is_real_key(each) and not self.given.is_one(sample.get(each.keys)):
                raise SpecError(
                    f"its `{each.name}` cannot be made up; give it in the variable `{snake(each.name)}`"
                )
            elif is_there and probes.is_made_fresh(each):
                fresh = probes.fresh_text(self.examples, each.name, each.schema)
                sample.put(each.keys, keep(each.name, fresh, is_secret) if fresh else sample.get(each.keys))
        return self._with_secrets(sample)

    def _key(self, sample: Sample, key: SchemaField, keep: KeepFresh) -> Any:
        """The id in the path if there is one. Else the server chooses, unless it would not say what it chose."""
        operation = sample.operation
        if names := self._key_names(operation):
            meant = named(self.key_fields(operation), names)
            is_wanted = meant is not None and meant.name == key.name and sample.get(key.keys) is not ABSENT
            return sample.ids[operation.path_parameters[-1].name] if is_wanted else ABSENT
        is_optional_id = snake(key.name).endswith("id") and not key.is_required
        is_told = named(self.resources.returned(operation), (snake(key.name),))
        if is_optional_id and (is_told or not self.items.on_item("DELETE", operation)):
            return ABSENT
        if fresh := self.new_key(key.name, key.schema):
            return (
                keep(f"{noun_of(operation.path)}_{key.name}", fresh, False)
                if isinstance(fresh, str)
                else fresh
            )
        if key.is_required:
            raise SpecError(f"every `{key.name}` that the spec allows could exist")
        return ABSENT

    def _with_secrets(self, sample: Sample) -> Sample:
        """No example stands in for a token."""
        keys = [(each.place, each.name) for each in sample.operation.parameters]
        for each in (*keys, *(field.keys for field in sample.fields(self.examples))):
            value = sample.get(each)
            if isinstance(value, str) and is_credential_name(each[-1]) and not self.is_fresh(value):
                sample.put(each, f"<<{snake(each[-1])}>>")
        return sample

    def references(self, sample: Sample) -> Iterator[tuple[SchemaField, Operation]]:
        """The fields of a change that name another thing, each with what makes such a thing."""
        if sample.operation.method in READS:
            return
        for each in (*sample.fields(self.examples), *sample.fields_in_lists(self.examples)):
            value = sample.get(each.keys)
            is_open = value is not ABSENT and not self.given.is_one(value)
            if is_open and (creator := self.items.named_by(sample.operation, each)):
                yield each, creator

    def write(
        self, sample: Sample, statuses: tuple[int, ...], remark: str, token: str | None
    ) -> GeneratedStep:
        """With no token's variable, it sends no credentials at all, and no cookie of a login."""
        operation, login = sample.operation, self.resources.login
        step = {"name": plain_name(", ".join(filter(None, (title_of(operation), remark))))}
        table: Table = step | sample.request(self.examples)
        found = self._matcher.find(operation.method, template.substitute(table["url"], lambda _: "~"))
        if found is not operation:
            raise SpecError("its URL cannot be told from another operation's")
        table["url"] = self._prefix + table["url"]
        if token is None:
            table |= {"auth": dict(NO_AUTH), "cookies": False}
        else:
            self._credentials.add(table, operation, login.auth_with(token) if login else None)
        if (
            statuses == requests.NO_SERVER_ERROR
        ):  # some servers drop the connection after an error, unannounced
            table.setdefault("headers", {})["Connection"] = "close"
        table["check"] = requests.status_check(statuses)
        return GeneratedStep(table, operation, statuses, sample.ids)


def _is_real_key(field: SchemaField) -> bool:
    """As an SSH key is: the server parses it."""
    if stated_value(field.schema) or not snake(field.name).endswith(("key", "certificate")):
        return False
    return any(map(_REAL_KEY.search, (field.name.replace("_", " "), str(field.schema.get("description")))))
