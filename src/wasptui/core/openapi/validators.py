"""A spec's schemas as JSON Schema validators."""

import json
from collections.abc import Container
from typing import Any

lazy import jsonschema_rs

from wasptui.core import values
from wasptui.core.coerce import items, table
from wasptui.core.openapi.model import Spec
from wasptui.core.openapi.references import SpecError, reference_of

_ONE_SCHEMA = frozenset(
    {"items", "additionalProperties", "not", "if", "then", "else", "contains", "propertyNames"}
    | {"unevaluatedProperties", "unevaluatedItems"}
)
_SCHEMA_LISTS = frozenset({"allOf", "anyOf", "oneOf", "prefixItems"})
_SCHEMA_TABLES = frozenset({"properties", "patternProperties", "dependentSchemas"})
_PLAIN = frozenset(
    {"type", "enum", "const", "format", "pattern", "multipleOf", "uniqueItems", "dependentRequired"}
    | {f"{end}{what}" for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")}
)


def bounds(schema: dict[str, Any]) -> dict[str, Any]:
    """As JSON Schema writes them today. Before 3.1, `exclusiveMinimum` is a flag on `minimum`."""
    found = {}
    for plain, exclusive in (("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")):
        if values.is_number(schema.get(exclusive)):
            found[exclusive] = schema[exclusive]
        if values.is_number(schema.get(plain)):
            found[exclusive if schema.get(exclusive) is True else plain] = schema[plain]
    return found


def validator_for(
    spec: Spec, schema: Any, hidden: str = "writeOnly", members: Container[str] | None = None
) -> Any:
    """Raises SpecError. A property that is marked `hidden` is not required.

    For values with no member names but `members`, other properties and all that they refer to are left out.
    """
    try:
        bundle = json.loads(json.dumps(_Bundle(spec, hidden, members).of(schema)))
        return jsonschema_rs.Draft202012Validator(bundle, validate_formats=True)
    except (ValueError, RecursionError, jsonschema_rs.ReferencingError) as error:
        reason = str(error).partition("\n")[0]
        raise SpecError(f"a schema is not valid: {reason}") from None


class _Bundle:
    """One schema and all that it refers to, with nothing left for the validator to retrieve."""

    def __init__(self, spec: Spec, hidden: str, members: Container[str] | None) -> None:
        self._spec = spec
        self._hidden = hidden
        self._members = members
        self._numbers: dict[str, int] = {}
        self._referred: list[str] = []

    def of(self, schema: Any) -> dict[str, Any]:
        root, target = self._convert(schema), self._spec.references.target
        # The list grows as it is read.
        definitions = {str(at): self._convert(target(each)) for at, each in enumerate(self._referred)}
        return {"allOf": [root], "$defs": definitions}

    def _convert(self, node: Any) -> Any:
        if not isinstance(node, dict):
            return node is not False
        schema = bounds(node)
        if (reference := reference_of(node)) is not None:
            self._spec.references.follow(node)  # refuses one that leads only to itself
            if reference not in self._numbers:
                self._numbers[reference] = len(self._referred)
                self._referred.append(reference)
            schema["$ref"] = f"#/$defs/{self._numbers[reference]}"
        for key, value in node.items():
            if key in _PLAIN and (value is not None or key == "const"):
                schema[key] = value
            elif key == "properties" and self._members is not None:
                present = (name for name in table(value) if name in self._members)
                schema[key] = {name: self._convert(value[name]) for name in present}
            elif key in _SCHEMA_TABLES:
                schema[key] = {name: self._convert(each) for name, each in table(value).items()}
            elif (key in _SCHEMA_LISTS or key == "items") and items(value):
                schema["prefixItems" if key == "items" else key] = [self._convert(each) for each in value]
            elif key in _ONE_SCHEMA:
                schema[key] = self._convert(value)
        if required := items(node.get("required")):
            properties, follow = table(node.get("properties")), self._spec.references.follow
            schema["required"] = [
                name
                for name in dict.fromkeys(map(str, required))
                if follow(properties.get(name)).get(self._hidden) is not True
            ]
        if schema.get("type") == "file":
            del schema["type"]
        if "discriminator" in node and "oneOf" in schema and "anyOf" not in schema:
            schema["anyOf"] = schema.pop("oneOf")  # the discriminator tells apart what the schemas do not
        if node.get("nullable") is True or node.get("x-nullable") is True:
            return {"if": {"type": "null"}, "else": schema}
        return schema
