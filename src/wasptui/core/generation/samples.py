"""A valid request for an operation, and changes that make it invalid or extreme."""

import re
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import dataclass, field, replace
from typing import Any

from wasptui.core.coerce import items
from wasptui.core.generation import probes, requests
from wasptui.core.generation.examples import Examples, SchemaField, literal
from wasptui.core.generation.naming import snake
from wasptui.core.generation.requests import Table
from wasptui.core.generation.schemas import CHOSEN, GUESSED
from wasptui.core.openapi.model import Content, Operation, is_json
from wasptui.core.openapi.references import SpecError

ABSENT: Any = object()
BODY = "body"
Changes = dict[tuple[str, ...], Any]  # by the keys of a field
_MOST_FAULTS = 12
_MOST_WRONG_TYPES = 4
_FREE_TEXT = re.compile(r"(\w+_)?(description|title|body|text|notes?|bio|comment|summary)|name")
_FILLS_IT = re.compile(r"(^|_)init(iali[sz]e)?(_|$)")


@dataclass
class Sample:
    """A request's values. Keys start with the place: ("query", "limit"), or ("body", "user", "email")."""

    operation: Operation
    ids: dict[str, Any]  # for its path
    parts: dict[str, Any] = field(default_factory=dict)  # by place
    subject: Operation | None = None  # what made the thing that it is on, if the test did

    @property
    def is_json(self) -> bool:
        body = requests.body_of(self.operation)
        return body is not None and is_json(body[0])

    def get(self, keys: tuple[str, ...]) -> Any:
        value: Any = self.parts
        for key in keys:
            value = {str(at): item for at, item in enumerate(value)} if isinstance(value, list) else value
            value = value.get(literal(key), ABSENT) if isinstance(value, dict) else ABSENT
        return value

    def put(self, keys: tuple[str, ...], value: Any) -> None:
        """Only into an object that is there."""
        if isinstance(parent := self.get(keys[:-1]), dict):
            if value is ABSENT:
                parent.pop(literal(keys[-1]), None)
            else:
                parent[literal(keys[-1])] = value

    def changed(self, changes: Changes) -> Sample:
        copy = replace(self, parts=deepcopy(self.parts))
        for keys, value in changes.items():
            copy.put(keys, value)
        return copy

    def fields(self, examples: Examples) -> Iterator[SchemaField]:
        """Those that it has, and those that could be added to it."""
        for each in self.operation.parameters:
            if each.place == "query":
                yield SchemaField(("query", each.name), examples.flat(each.content.schema), each.required)
        if (body := requests.body_of(self.operation)) and requests.has_fields(body[0]):
            yield from self._members(examples, examples.flat(body[1].schema), (BODY,))

    def fields_in_lists(self, examples: Examples) -> Iterator[SchemaField]:
        """Those of the objects in its lists, such as ("body", "lines", "0", "product_id")."""
        for each in self.fields(examples):
            for at, item in enumerate(items(self.get(each.keys))):
                if isinstance(item, dict):
                    yield from examples.fields(each.schema.get("items"), 1, (*each.keys, str(at)))

    def _members(self, examples: Examples, schema: Table, keys: tuple[str, ...]) -> Iterator[SchemaField]:
        if isinstance(self.get(keys), dict):
            for each in examples.fields(schema, 1, keys):
                if each.schema.get("readOnly") is not True:
                    # What one alternative requires or limits, another may not.
                    is_sure = CHOSEN not in schema and CHOSEN not in each.schema
                    yield each if is_sure else SchemaField(each.keys, each.schema | {CHOSEN: True}, False)
                    inner = each.schema if is_sure else each.schema | {CHOSEN: True}
                    yield from self._members(examples, inner, each.keys)

    def request(self, examples: Examples) -> Table:
        operation = self.operation
        step: Table = {} if operation.method == "GET" else {"method": operation.method}
        step["url"] = requests.address(operation, self.ids)
        for each in operation.parameters:
            if (value := self.get((each.place, each.name))) is not ABSENT:
                requests.add_parameter(step, each, value)
        if body := requests.body_of(operation):
            requests.add_body(step, examples, *body, deepcopy(self.parts[BODY]))
        return step


def plain_sample(examples: Examples, operation: Operation, ids: dict[str, Any]) -> Sample:
    """What is required, and what the spec has an example for. Raises SpecError."""
    if operation.problem:
        raise SpecError(operation.problem)
    if operation.servers and any("//" in each.url for each in operation.servers[:1]):
        raise SpecError("it is on a server of its own, and generated tests go only to the base URL")
    sample = Sample(operation, ids, {"query": {}, "querystring": {}, "header": {}, "cookie": {}})
    for each in operation.parameters:
        if each.place != "path" and (each.required or (each.content.examples and each.place == "query")):
            sample.put((each.place, each.name), examples.value(each.content, each.name))
    if body := requests.body_of(operation):
        kind, content = body
        if requests.is_upload(examples, kind, content) and kind != "application/octet-stream":
            raise SpecError(f"it needs a real {kind} file")
        is_empty = is_json(kind) and content == Content(None)
        sample.parts[BODY] = {} if is_empty else examples.value(content, BODY)
        if not content.examples:
            _choose_optional(examples, sample)
    return sample


def _choose_optional(examples: Examples, sample: Sample) -> None:
    """A PATCH of every setting at once would lock or break the thing, and an empty thing has little to read."""
    fields = [each for each in sample.fields(examples) if each.keys[0] == BODY and not each.is_required]
    if sample.operation.method == "POST":
        for each in fields:
            if each.schema["type"] == "boolean" and _FILLS_IT.search(snake(each.name)):
                sample.put(each.keys, True)
        for each in fields:
            if _depends_on_another(each, fields):
                sample.put(each.keys, ABSENT)
    elif sample.operation.method == "PATCH":
        sent = [each for each in fields if sample.get(each.keys) is not ABSENT]
        if any(_FREE_TEXT.fullmatch(snake(each.name)) for each in sent):
            for each in sent:
                if each.schema["type"] not in ("object", "array") and not _FREE_TEXT.fullmatch(
                    snake(each.name)
                ):
                    sample.put(each.keys, ABSENT)


def _depends_on_another(field: SchemaField, fields: list[SchemaField]) -> bool:
    """As in "Not together with start_date": the schema does not hold the rule, so the field is not safe to send."""
    words = set(re.findall(r"\w+", str(field.schema.get("description"))))
    compound = (each.name for each in fields if each is not field and "_" in snake(each.name))
    return not words.isdisjoint(compound)


def faults(examples: Examples, sample: Sample, with_query: bool) -> list[tuple[str, Changes]]:
    """Each is one thing wrong: its words, and the change that does it."""
    fields = [each for each in sample.fields(examples) if with_query or each.keys[0] == BODY]
    missing = [
        (f"without {each.name}", {each.keys: ABSENT})
        for each in fields
        if each.is_required and "default" not in each.schema and sample.get(each.keys) is not ABSENT
    ]
    beyond = [
        (f"{each.name} {edge.fault}", {each.keys: edge.beyond})
        for each in fields
        if CHOSEN not in each.schema
        for edge in probes.edges(examples, each.name, each.schema)
        if each.keys[0] == BODY or edge.beyond not in ("", [])  # an empty parameter is often taken as none
    ]
    missing = missing[: max(_MOST_FAULTS // 2, _MOST_FAULTS - len(beyond))]
    return missing + beyond[:_MOST_FAULTS] + _wrong_types(sample, fields)[:_MOST_WRONG_TYPES]


def _wrong_types(sample: Sample, fields: list[SchemaField]) -> list[tuple[str, Changes]]:
    """No lenient server could convert these, as it might 1 to "1". The first field of each type comes first."""
    if not sample.is_json:
        return []
    typed = [
        each
        for each in sorted(fields, key=lambda each: sample.get(each.keys) is ABSENT)
        if each.keys[0] == BODY and not (each.schema[GUESSED] or CHOSEN in each.schema)
    ]
    firsts = {each.schema["type"]: each.keys for each in reversed(typed)}.values()
    return [
        (f"{each.name} of the wrong type", {each.keys: 7 if each.schema["type"] == "object" else {"a": 7}})
        for each in sorted(typed, key=lambda each: each.keys not in firsts)
    ]


def extremes(examples: Examples, sample: Sample, fixed: set[tuple[str, ...]]) -> dict[str, Changes]:
    """The changes that put every bounded field at its lowest, and at its highest."""
    found: dict[str, Changes] = {"lowest": {}, "highest": {}}
    for each in sample.fields(examples):
        if each.keys not in fixed and not snake(each.name).endswith("_id"):
            for edge in probes.edges(examples, each.name, each.schema):
                if edge.last is not None:
                    found[edge.side][each.keys] = edge.last
    return {
        side: changes
        for side, changes in found.items()
        if any(sample.get(keys) != value for keys, value in changes.items())
    }
