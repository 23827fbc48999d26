"""Values that fit a schema. Their texts are templates, so nothing in a spec can name a variable."""

import math
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from wasptui.core import limits, values
from wasptui.core.coerce import items, scalar_text, table
from wasptui.core.expressions import template
from wasptui.core.generation.patterns import text_matching
from wasptui.core.generation.schemas import (
    CHOSEN,
    Schema,
    is_deprecated,
    merge,
    number_range,
    stated_value,
    type_of,
    whole,
)
from wasptui.core.openapi.model import Content, Spec
from wasptui.core.openapi.references import SpecError, reference_of
from wasptui.core.openapi.validators import validator_for

LONGEST_TEXT = 2000
_MOST_VALUES = 5000
_MOST_OPTIONAL = 60  # past this many values, only what is required is added
_DEEPEST = 30
_SAMPLES = {"$uuid": "3fa85f64-5717-4562-b3fc-2c963f66afa6", "$timestamp": 1700000000, "$random_int": 123456}
_FORMATS = {
    "date": "2030-01-15",
    "date-time": "2030-01-15T12:00:00Z",
    "time": "12:00:00Z",
    "duration": "P1D",
    "email": "ada@example.com",
    "uuid": "<<$uuid>>",
    "hostname": "example.test",
    "ipv4": "192.0.2.1",
    "ipv6": "2001:db8::1",
    "byte": "ZXhhbXBsZQ==",
    **dict.fromkeys(("uri", "url", "iri"), "https://example.test/"),
}
_ADDRESS_LISTS = ("urls", "uris")
_FORMATS_BY_NAME = {
    "email": "email",
    "base64": "byte",
    **dict.fromkeys(("url", "uri", "website", *_ADDRESS_LISTS), "url"),
}


class SchemaField(NamedTuple):
    """A member of an object schema, and the keys that lead to it."""

    keys: tuple[str, ...]
    schema: Schema  # flat
    is_required: bool

    @property
    def name(self) -> str:
        return self.keys[-1]


def literal(value: Any) -> Any:
    """The value, with its texts made into templates that yield them."""
    if isinstance(value, dict):
        return {literal(key): literal(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(literal, value))
    if isinstance(value, float) and not math.isfinite(value):
        return 1
    return template.quote(value.encode(errors="replace").decode()) if isinstance(value, str) else value


class Examples:
    """Flattens a spec's schemas, and makes values that fit them."""

    def __init__(self, spec: Spec) -> None:
        self._spec = spec
        self._flat: dict[int, tuple[Any, Schema]] = {}  # the node is kept, so that its id stays its own
        self._validators: dict[tuple[int, frozenset[str]], tuple[Any, Any]] = {}
        self._made = 0

    def flat(self, node: Any, depth: int = 0) -> Schema:
        """With its `$ref` followed, its `allOf` merged, the first of its alternatives, and one `type`."""
        if id(node) in self._flat:
            return self._flat[id(node)][1]
        if depth > limits.NESTING:
            raise SpecError(f"a schema is made of others more than {limits.NESTING} deep")
        own = self._spec.references.follow(node)
        if own is not node and reference_of(node):
            self._flat[id(node)] = node, self.flat(own, depth + 1)
            return self._flat[id(node)][1]
        merged: Schema = {}
        self._flat[id(node)] = node, {}  # a part may refer back to the whole
        try:
            for part in (*(self.flat(each, depth + 1) for each in items(own.get("allOf"))), own):
                merge(merged, part)
            merge(merged, self._first_alternative(own, depth))
        finally:
            del self._flat[id(node)]
        self._flat[id(node)] = node, merged | {"type": type_of(merged)}
        return self._flat[id(node)][1]

    def _first_alternative(self, schema: Schema, depth: int) -> Schema:
        offered = items(schema.get("oneOf") or schema.get("anyOf"))
        choices = [each for each in offered if table(each).get("type", "") not in ("null", None)]
        if not choices:
            return {}
        chosen = self.flat(choices[0], depth + 1) | ({CHOSEN: True} if choices[1:] else {})
        if "description" in schema:  # it speaks of this use, and the alternative's of any
            chosen.pop("description", None)
        if len(choices) < len(offered):
            chosen["nullable"] = True
        discriminator, reference = table(schema.get("discriminator")), reference_of(choices[0])
        if reference and (name := scalar_text(discriminator.get("propertyName"))):
            mapped = (key for key, to in table(discriminator.get("mapping")).items() if to == reference)
            declared = self.flat(table(chosen.get("properties")).get(name), depth + 1)
            if not declared.keys() & {"const", "enum"} or discriminator.get("mapping"):
                constant = {"const": next(mapped, reference.rpartition("/")[2])}
                merge(chosen, {"properties": {name: constant}, "required": [name]})
        return chosen

    def fields(self, node: Any, depth: int = 3, keys: tuple[str, ...] = ()) -> Iterator[SchemaField]:
        """An object's members, and those of the objects in it."""
        schema = self.flat(node)
        for name, each in table(schema.get("properties")).items():
            try:
                field = SchemaField((*keys, name), self.flat(each), name in schema.get("required", ()))
            except SpecError:  # it matters only to a value that needs it
                continue
            yield field
            if depth > 1 and field.schema["type"] == "object":
                yield from self.fields(field.schema, depth - 1, field.keys)

    def fits(self, schema: Schema, value: Any) -> bool:
        """For a flat schema. The value may use the built-in variables."""
        sample = template.render_value(value, _SAMPLES.get)
        members = frozenset(_member_names(sample))
        if (key := (id(schema), members)) not in self._validators:
            self._validators[key] = schema, validator_for(self._spec, schema, "readOnly", members)
        return bool(self._validators[key][1].is_valid(sample))

    def stated(self, content: Content) -> tuple[Any, ...]:
        """The value that the spec itself gives, if it gives one."""
        given = content.examples or stated_value(self.flat(content.schema))
        return tuple(map(literal, given))

    def value(self, content: Content, name: str = "", *, is_full: bool = False) -> Any:
        """A full one has the optional members too. Raises SpecError."""
        self._made = 0
        if content.examples:
            return literal(content.examples[0])
        return self._value(self.flat(content.schema), name, is_full, ())

    def _value(self, schema: Schema, name: str, is_full: bool, within: tuple[int, ...]) -> Any:
        self._made += 1
        if self._made > _MOST_VALUES:
            raise SpecError(f"an example of its schema would hold more than {_MOST_VALUES:,} values")
        kind, stated = schema["type"], stated_value(schema)
        if stated and (is_full or stated[0] is not None):
            needs_quotes = kind == "string" and values.is_number(stated[0])
            return literal(values.as_text(stated[0]) if needs_quotes else stated[0])
        if kind in ("object", "array") and (id(schema) in within or len(within) > _DEEPEST):
            return {} if kind == "object" else []
        within = (*within, id(schema))
        if kind == "object":
            return self._object(schema, is_full, within)
        if kind == "array":
            return self._array(schema, name, is_full, within)
        if kind in ("integer", "number"):
            return _number(schema)
        try:
            return self._text(schema, name) if kind == "string" else {"boolean": True}.get(kind)
        except SpecError:
            if is_full:  # it is for a person to edit
                return "example"
            raise

    def _object(self, schema: Schema, is_full: bool, within: tuple[int, ...]) -> dict[str, Any]:
        required = schema.get("required", ())
        members = table(schema.get("properties"))
        found = {}
        for name, node in (members | {name: None for name in required if name not in members}).items():
            has_room = self._made < _MOST_OPTIONAL and len(within) <= 3
            if name not in required and not has_room:
                continue
            try:
                member = self.flat(node)
            except SpecError:
                if name in required:
                    raise
                continue
            is_plain = member["type"] not in ("object", "array")
            has_example = "example" in member or "examples" in member
            is_envelope = len(members) == 1
            is_wanted = (is_plain or name.lower().endswith(_ADDRESS_LISTS)) and not required
            is_wanted = is_wanted or (has_example and (is_plain or member["type"] == "array"))
            is_wanted = is_full or is_envelope or (is_wanted and not is_deprecated(member))
            is_included = name in required or (is_wanted and id(member) not in within)
            if is_included and member.get("readOnly") is not True:
                found[literal(name)] = self._value(member, name, is_full, within)
        return found

    def _array(self, schema: Schema, name: str, is_full: bool, within: tuple[int, ...]) -> list[Any]:
        if fixed := items(schema.get("prefixItems") or schema.get("items")):
            return [self._value(self.flat(each), name, is_full, within) for each in fixed]
        item, least = self.flat(schema.get("items")), whole(schema, "minItems", 0)
        length = min(max(least, 0 if id(item) in within else 1), whole(schema, "maxItems", least + 1))
        made = [self._value(item, name, is_full, within) for _ in range(length)]
        if schema.get("uniqueItems"):
            for at in range(1, length):
                unused = (each for each in self.others(item, made[0], length) if each not in made)
                made[at] = next(unused, made[0])
        return made

    def others(self, schema: Schema, value: Any, count: int = 1) -> Iterator[Any]:
        """Different values that fit as well."""
        steps = range(1, count + 1)
        if "enum" in schema:
            candidates = literal(items(schema["enum"]))
        elif isinstance(value, bool):
            candidates = [not value]
        elif values.is_number(value):
            candidates = [value + sign * step for sign in (1, -1) for step in steps]
        else:
            is_free = isinstance(value, str) and value not in _FORMATS.values()
            candidates = [f"{value} {step + 1}" for step in steps] if is_free else []
        return (each for each in candidates if each != value and self.fits(schema, each))

    def _text(self, schema: Schema, name: str) -> str:
        least, most = whole(schema, "minLength", 0), whole(schema, "maxLength", LONGEST_TEXT)
        if least > LONGEST_TEXT:
            raise SpecError(f"`{name}` must be longer than {LONGEST_TEXT:,} characters")
        guessed = next((kind for end, kind in _FORMATS_BY_NAME.items() if name.lower().endswith(end)), "")
        if re.search(r"(?i)\bbase-?64[- ]encoded", scalar_text(schema.get("description"))):
            guessed = "byte"
        text = _FORMATS.get(scalar_text(schema.get("format")) or guessed) or "example"
        if not isinstance(pattern := schema.get("pattern"), str):
            return text if "<<" in text else text.ljust(least, "x")[:most]
        lengths = (1, *range(max(2, least - 12), least + 1), 2, 3, 4)
        for candidate in (text, *(literal(text_matching(pattern, each)) for each in lengths)):
            if candidate and self.fits(schema, candidate):
                return str(candidate)
        raise SpecError(f"no text was found for the pattern of `{name}`; give it an example in the spec")


def _member_names(value: Any) -> Iterator[str]:
    yield from table(value)
    for item in (*table(value).values(), *items(value)):
        yield from _member_names(item)


def _number(schema: Schema) -> float:
    low, high = number_range(schema)
    number = min(max(1, 1 if low is None else low), math.inf if high is None else high)
    step = schema.get("multipleOf")
    if step and values.is_number(step) and 1e-9 < step < 2**53:
        above = math.ceil(number / step) * step
        number = round(above if high is None or above <= high else above - step, 10)
    return int(number) if number == int(number) else number
